from contextlib import closing
from typing import Annotated, Literal

import typer

from pitwatch.cli.common import AsJson, Config, PlotFolder, State, command_session


def calibrate(
    series: Annotated[str, typer.Argument(help='A series; "." for the chips that have none.')],
    name: Annotated[str, typer.Option(help="To freeze it under.")],
    polarity: Annotated[
        Literal["white", "black"] | None, typer.Option(help="By default, what most chips have.")
    ] = None,
    as_json: AsJson = False,
    out: PlotFolder = None,
    config: Config = None,
    state: State = None,
) -> None:
    """Fit radius against energy over a series, and freeze the result."""
    with command_session():
        from pitwatch.chips import Summaries, calibrations
        from pitwatch.records import Polarity
        from pitwatch.reports.text import calibration_lines
        from pitwatch.settings import load_settings
        from pitwatch.store import open_existing

        settings = load_settings(config, state=state)
        with closing(open_existing(settings.state.dir)) as db:
            draft = calibrations.draft(db, Summaries(settings), series, Polarity(polarity) if polarity else None)
            calibration = calibrations.freeze(db, draft, name)
        if out:
            from pitwatch.reports.results import save_calibration

            save_calibration(calibration, out)
    typer.echo(calibration.model_dump_json() if as_json else "\n".join(calibration_lines(calibration)))
