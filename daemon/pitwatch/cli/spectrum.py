from typing import Annotated, Literal

import typer

from pitwatch.cli.common import AsJson, Config, PlotFolder, State, fail, stored_results

_KNOWN, _CUTS, _SOURCE = "What you know from elsewhere", "Cuts for this chip", "For protons per steradian"
Cut = Annotated[float | None, typer.Option(metavar="VALUE", rich_help_panel=_CUTS)]


def spectrum(
    chip: str,
    calibration: Annotated[str, typer.Option(metavar="NAME", help="A frozen calibration, or its .json file.")],
    blank: Annotated[str | None, typer.Option(metavar="CHIP", help="An unexposed chip, for the background.")] = None,
    branch: Annotated[
        Literal["rising", "falling"] | None, typer.Option(help="The other is ruled out.", rich_help_panel=_KNOWN)
    ] = None,
    min_mev: Annotated[
        float | None, typer.Option(metavar="E", help="No proton is slower at the chip.", rich_help_panel=_KNOWN)
    ] = None,
    max_mev: Annotated[
        float | None, typer.Option(metavar="E", help="No proton is faster at the chip.", rich_help_panel=_KNOWN)
    ] = None,
    min_radius_px: Cut = None,
    max_radius_px: Cut = None,
    min_contrast: Cut = None,
    max_contrast: Cut = None,
    distance_mm: Annotated[
        float | None, typer.Option(metavar="MM", help="From the source to the chip.", rich_help_panel=_SOURCE)
    ] = None,
    shots: Annotated[
        int | None, typer.Option(metavar="N", help="That the chip was exposed to.", rich_help_panel=_SOURCE)
    ] = None,
    as_json: AsJson = False,
    out: PlotFolder = None,
    config: Config = None,
    state: State = None,
) -> None:
    """Fit a proton spectrum to a chip's pits: dN/dE, fluence, temperature and cutoff."""
    from pydantic import ValidationError

    from pitwatch.chips import calibrations
    from pitwatch.physics.choices import Choices
    from pitwatch.reports.text import spectrum_lines

    try:
        choices = Choices(
            branch=branch,
            min_mev=min_mev,
            max_mev=max_mev,
            min_radius_px=min_radius_px,
            max_radius_px=max_radius_px,
            min_contrast=min_contrast,
            max_contrast=max_contrast,
            distance_mm=distance_mm,
            shots=shots,
        )
    except ValidationError as error:
        mistake = error.errors()[0]
        option = "".join(f"--{name}: " for name in mistake["loc"])
        fail(f"{option}{mistake['msg'].removeprefix('Value error, ')}.".replace("_", "-"))
    with stored_results(config, state) as (db, summaries):
        curve = calibrations.stored_or_in_file(db, calibration)
        result = calibrations.apply(db, summaries, chip, curve, choices, blank)
        if out:
            from pitwatch.reports.results import save_spectrum

            save_spectrum(result, out)
    typer.echo(result.figures.model_dump_json() if as_json else "\n".join(spectrum_lines(result.figures)))
