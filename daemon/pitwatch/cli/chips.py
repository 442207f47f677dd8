from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from pitwatch.cli.common import INCOMPLETE, Config, State, command_session, fail, stored_results

app = typer.Typer(no_args_is_help=True, help="Enter details of chips.")


@app.command("import")
def import_table(
    table: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV or xlsx.")],
    choice: Annotated[
        Literal["replace", "keep", "wait"] | None,
        typer.Option(
            help="If chips have other details already: replace those, keep them and fill in the rest, or let the"
            " table wait for new chips."
        ),
    ] = None,
    config: Config = None,
    state: State = None,
) -> None:
    """Read beam energies and other details from the lab's table, before or after photographing."""
    with command_session():
        from pitwatch.capture import mark_as_output
        from pitwatch.chips import importing
        from pitwatch.chips.details import ConflictError
        from pitwatch.chips.table import MOST_BYTES
        from pitwatch.settings import load_settings
        from pitwatch.store import connect, prepare

        folder = load_settings(config, state=state).state.dir
        mark_as_output(folder)
        prepare(folder)
        with closing(connect(folder)) as db, table.open("rb") as file:
            try:
                typer.echo(importing.import_table(db, file.read(MOST_BYTES + 1), choice).report)
            except ConflictError as error:
                fail(
                    f"{error}\nNothing was imported. Run it again with --choice {' or '.join(error.choices)}.",
                    INCOMPLETE,
                )


@app.command()
def template(
    table: Annotated[Path, typer.Argument(dir_okay=False, help="The xlsx file to make.")] = Path("chips.xlsx"),
    config: Config = None,
    state: State = None,
) -> None:
    """Make a table to fill in and import, with the chips and details that there are."""
    if table.suffix.lower() != ".xlsx":
        fail("The template is a workbook, so its name must end in .xlsx.")
    with command_session():
        from pitwatch.chips.template import template_of, template_xlsx
        from pitwatch.settings import load_settings
        from pitwatch.store import open_existing
        from pitwatch.store.database import FILE_NAME

        folder, content = load_settings(config, state=state).state.dir, template_xlsx({})
        if (folder / FILE_NAME).is_file():
            with closing(open_existing(folder)) as db:
                content = template_of(db)
        with table.open("xb") as file:  # never over a table that someone has filled in
            file.write(content)
    typer.echo(f"Fill in {table}, and then run: pitwatch chips import {table}")


@app.command()
def exclude(
    chip: str,
    reason: Annotated[str, typer.Argument(help='Kept with each calibration. "" includes the chip again.')],
    config: Config = None,
    state: State = None,
) -> None:
    """Leave a chip out of calibrations."""
    from pitwatch.chips import calibrations, details
    from pitwatch.store import transaction

    with stored_results(config, state) as (db, _), transaction(db):
        (row,) = calibrations.chips_named(db, chip, series=False, chip=True)
        details.set_details(db, row, {"excluded_because": reason.strip() or None})
    typer.echo(f"{chip} is {'left out of' if reason.strip() else 'included in'} new calibrations.")
