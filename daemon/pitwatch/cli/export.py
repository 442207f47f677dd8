from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from pitwatch.cli.common import Config, State, command_session, fail, with_progress


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Each chip gets a folder in it.")],
    names: Annotated[list[str] | None, typer.Argument(metavar="[CHIP...]", help="Chips or series; else all.")] = None,
    config: Config = None,
    state: State = None,
) -> None:
    """Write chips' tables, histograms, circled frames and reports."""
    with command_session():
        from pitwatch.chips import Summaries
        from pitwatch.reports.export import Exporter, ExportError
        from pitwatch.settings import load_settings
        from pitwatch.store import open_existing

        settings = load_settings(config, state=state)
        with closing(open_existing(settings.state.dir)) as db:
            try:
                exporter = Exporter(db, Summaries(settings), names or [], out)
            except ExportError as error:
                fail(str(error))
            for gap in filter(None, list(with_progress(exporter.run(), "Exporting", exporter.steps))):
                typer.echo(gap, err=True)
    typer.echo(f"Exported {len(exporter.chips)} chips to {out}")
