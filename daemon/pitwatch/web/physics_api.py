"""Calibrations and spectra."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Query, Response
from pydantic import ConfigDict

from pitwatch.chips import calibrations, corrections
from pitwatch.physics.calibration import Calibration
from pitwatch.physics.choices import Choices
from pitwatch.physics.figures import Figures
from pitwatch.physics.looks import contrast_band
from pitwatch.physics.proton_radius import Polarities
from pitwatch.physics.spectrum import Spectrum
from pitwatch.reports import tables
from pitwatch.reports.apart import plot_apart
from pitwatch.reports.text import provenance
from pitwatch.store import calibrations as stored
from pitwatch.web.common import Browser, Daemon, Db, attachment
from pitwatch.web.details_api import Upload
from pitwatch.web.models import Changed, Model

_MOST_PITS_PLOTTED = 1500

router = APIRouter(prefix="/api")


Confirmed = Annotated[list[str] | None, Query()]


@router.get("/series")
def draft(backend: Daemon, db: Db, name: str, polarity: Polarities = "all", confirm: Confirmed = None) -> Calibration:
    """The calibration that the series would give now."""
    return calibrations.draft(db, backend.summaries, name, polarity, confirm or ())


class CalibrationNames(Model):
    calibrations: list[str]  # the newest first
    retired: list[str]


@router.get("/calibrations")
def list_calibrations(db: Db) -> CalibrationNames:
    return CalibrationNames(calibrations=stored.names(db), retired=stored.names(db, retired=True))


@router.post("/calibrations/retire")
def retire(
    db: Db, name: Annotated[str, Body()], retired: Annotated[bool, Body()] = True, browser: Browser = None
) -> Changed:
    """A retired calibration is no longer offered, but keeps its name and still gives spectra."""
    calibrations.stored(db, name)
    return Changed.by(corrections.retire_calibration(db, name, retired, browser))


@router.post("/calibrations")
def freeze(
    backend: Daemon,
    db: Db,
    series: Annotated[str, Body()],
    name: Annotated[str, Body(max_length=200)],
    polarity: Annotated[Polarities | None, Body()] = None,
    confirm: Annotated[list[str] | None, Body()] = None,
) -> Calibration:
    drafted = calibrations.draft(db, backend.summaries, series, polarity or "all", confirm or ())
    return calibrations.freeze(db, drafted, name)


@router.post("/calibrations/import")
def import_calibration(
    db: Db, content: Upload, name: Annotated[str | None, Query(max_length=200)] = None
) -> Calibration:
    """Under its own name, unless another is given."""
    calibration = calibrations.from_file(content)
    return calibrations.freeze(db, calibration, name or calibration.name)


@router.get("/calibration", response_class=Response)
def download_calibration(db: Db, name: str) -> Response:
    return attachment(calibrations.stored(db, name).model_dump_json(indent=1).encode(), f"{name}_calibration.json")


@router.get("/calibration/calibration.{kind}", response_class=Response)
def download_calibration_as(db: Db, name: str, kind: Literal["csv", "png", "pdf"]) -> Response:
    calibration = calibrations.stored(db, name)
    content = tables.calibration_csv(calibration) if kind == "csv" else plot_apart(calibration, kind)
    return attachment(content, f"{name}_calibration.{kind}")


class SpectrumQuery(Choices):
    model_config = ConfigDict(extra="ignore")
    id: str
    calibration: str
    blank: str | None = None


class ShownSpectrum(Figures):
    looks: list[tuple[float, float, str]]  # radius, contrast and fate of some of the pits
    contrast_band: list[list[float]]


def _spectrum(backend: Daemon, db: Db, query: Annotated[SpectrumQuery, Query()]) -> Spectrum:
    choices = Choices(**query.model_dump(include=set(Choices.model_fields)))
    calibration = calibrations.stored(db, query.calibration)
    return calibrations.apply(db, backend.summaries, query.id, calibration, choices, query.blank)


Result = Annotated[Spectrum, Depends(_spectrum)]


@router.get("/spectrum")
def show_spectrum(spectrum: Result) -> ShownSpectrum:
    every = slice(None, None, 1 + len(spectrum.pits) // _MOST_PITS_PLOTTED)
    looks = zip(spectrum.pits[every][["radius", "contrast"]].tolist(), spectrum.energies["fate"][every], strict=True)
    return ShownSpectrum(
        looks=[(round(radius, 2), round(contrast, 3), str(fate)) for (radius, contrast), fate in looks],
        contrast_band=contrast_band(spectrum.calibration),
        **dict(spectrum.figures),
    )


@router.get("/spectrum/{name}", response_class=Response)
def download_spectrum(
    spectrum: Result, name: Literal["spectrum.csv", "energies.csv", "spectrum.json", "spectrum.png", "spectrum.pdf"]
) -> Response:
    match name:
        case "spectrum.csv":
            content = tables.spectrum_csv(spectrum)
        case "energies.csv":
            content = tables.energies_csv(spectrum)
        case "spectrum.json":
            content = spectrum.figures.model_dump_json(indent=1).encode()
        case _:
            content = plot_apart(spectrum, name.removeprefix("spectrum."))
    made_with = [value for value in provenance(spectrum.figures).values() if value != "none"]
    return attachment(content, f"{'_'.join([spectrum.figures.chip, *made_with])[:180]}_{name}")
