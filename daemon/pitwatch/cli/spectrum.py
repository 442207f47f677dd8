import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from pitwatch.cli.common import AsJson, Config, PlotFolder, State, stored_results


def spectrum(
    chip: str,
    calibration: Annotated[str, typer.Option(metavar="NAME", help="A frozen calibration, or its .json file.")],
    branch: Annotated[Literal["rising", "falling"] | None, typer.Option(help="If the other is ruled out.")] = None,
    blank: Annotated[str | None, typer.Option(metavar="CHIP", help="An unexposed chip to subtract.")] = None,
    as_json: AsJson = False,
    out: PlotFolder = None,
    config: Config = None,
    state: State = None,
) -> None:
    """Turn a chip's radii into a proton spectrum."""
    from pitwatch.chips import calibrations
    from pitwatch.reports.text import spectrum_lines

    with stored_results(config, state) as (db, summaries):
        if calibration.endswith(".json") and Path(calibration).is_file():
            curve = calibrations.from_file(Path(calibration).read_bytes())
        else:
            curve = calibrations.stored(db, calibration)
        result = calibrations.apply(db, summaries, chip, curve, branch, blank)
        if out:
            from pitwatch.reports.results import save_spectrum

            save_spectrum(result, curve, out)
    typer.echo(json.dumps(result.figures) if as_json else "\n".join(spectrum_lines(result.figures)))
