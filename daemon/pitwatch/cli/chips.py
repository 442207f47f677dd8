import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from pitwatch.cli.common import Config, State, command_session, stored_results

app = typer.Typer(no_args_is_help=True, help="Enter details of chips.")


@app.command("import")
def import_table(
    table: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV or xlsx.")],
    config: Config = None,
    state: State = None,
) -> None:
    """Read beam energies and other details from the lab's table, before or after photographing."""
    with command_session():
        from pitwatch.capture import mark_as_output
        from pitwatch.chips import details
        from pitwatch.chips.table import MOST_BYTES
        from pitwatch.settings import load_settings
        from pitwatch.store import connect, prepare

        folder = load_settings(config, state=state).state.dir
        mark_as_output(folder)
        prepare(folder)
        with closing(connect(folder)) as db, table.open("rb") as file:
            typer.echo(details.import_table(db, file.read(MOST_BYTES + 1), time.time()))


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
        details.set_details(db, row, {"excluded_because": reason.strip() or None}, time.time())
    typer.echo(f"{chip} is {'left out of' if reason.strip() else 'included in'} new calibrations.")
