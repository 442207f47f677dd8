from pathlib import Path
from typing import Annotated

import typer

from pitwatch.cli.common import Config, State, fail, stored_results, with_progress


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Each chip gets a folder in it.")],
    names: Annotated[list[str] | None, typer.Argument(metavar="[CHIP...]", help="Chips or series; else all.")] = None,
    config: Config = None,
    state: State = None,
) -> None:
    """Write chips' tables, histograms, circled frames and reports."""
    from pitwatch.reports.export import Exporter, ExportError

    with stored_results(config, state) as (db, summaries):
        try:
            exporter = Exporter(db, summaries, names or [], out)
        except ExportError as error:
            fail(str(error))
        for gap in filter(None, list(with_progress(exporter.run(), "Exporting", exporter.steps))):
            typer.echo(gap, err=True)
    typer.echo(f"Exported {len(exporter.chips)} chips to {out}")
