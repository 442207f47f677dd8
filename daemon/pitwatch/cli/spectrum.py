import json
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from pitwatch.cli.common import AsJson, Config, PlotFolder, State, command_session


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
    with command_session():
        from pitwatch.chips import Summaries, calibrations
        from pitwatch.reports.text import spectrum_lines
        from pitwatch.settings import load_settings
        from pitwatch.store import open_existing

        settings = load_settings(config, state=state)
        with closing(open_existing(settings.state.dir)) as db:
            is_file = calibration.endswith(".json") and Path(calibration).is_file()
            curve = (
                calibrations.from_file(Path(calibration).read_bytes())
                if is_file
                else calibrations.stored(db, calibration)
            )
            result = calibrations.apply(db, Summaries(settings), chip, curve, branch, blank)
        if out:
            from pitwatch.reports.results import save_spectrum

            save_spectrum(result, curve, out)
    typer.echo(json.dumps(result.figures) if as_json else "\n".join(spectrum_lines(result.figures)))
