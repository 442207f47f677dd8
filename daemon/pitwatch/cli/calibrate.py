from typing import Annotated, Literal

import typer

from pitwatch.cli.common import AsJson, Config, PlotFolder, State, stored_results


def calibrate(
    series: Annotated[str, typer.Argument(help='A series; "." for the chips that have none.')],
    name: Annotated[str, typer.Option(help="To freeze it under.")],
    polarity: Annotated[Literal["all", "white", "black"], typer.Option(help="The pits to use.")] = "all",
    confirm: Annotated[
        list[str] | None, typer.Option(metavar="CHIP", help="Keep a chip that lies far from the others' curve.")
    ] = None,
    as_json: AsJson = False,
    out: PlotFolder = None,
    config: Config = None,
    state: State = None,
) -> None:
    """Fit the pits' radius and look against energy over a series, and freeze the result."""
    from pitwatch.chips import calibrations
    from pitwatch.reports.text import calibration_lines

    with stored_results(config, state) as (db, summaries):
        draft = calibrations.draft(db, summaries, series, polarity, confirm or ())
        calibration = calibrations.freeze(db, draft, name)
        if out:
            from pitwatch.reports.results import save_calibration

            save_calibration(calibration, out)
    typer.echo(calibration.model_dump_json() if as_json else "\n".join(calibration_lines(calibration)))
