"""Chip details, calibrations and spectra."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Response

from pitwatch.chips import calibrations
from pitwatch.physics.calibration import Calibration, Direction
from pitwatch.physics.spectrum import Spectrum, contrast_band
from pitwatch.records import Polarity
from pitwatch.reports import tables
from pitwatch.store import calibrations as stored
from pitwatch.web.common import Chip, Daemon, Db, attachment
from pitwatch.web.details_api import Upload

_MOST_PITS_PLOTTED = 1500

router = APIRouter(prefix="/api")


@router.get("/series")
def draft(backend: Daemon, db: Db, name: str, polarity: Polarity | None = None) -> Calibration:
    """The calibration that the series would give now."""
    return calibrations.draft(db, backend.summaries, name, polarity)


@router.get("/calibrations")
def list_calibrations(db: Db) -> dict[str, Any]:
    return {"calibrations": stored.names(db)}


@router.post("/calibrations")
def freeze(
    backend: Daemon,
    db: Db,
    series: Annotated[str, Body()],
    name: Annotated[str, Body(max_length=200)],
    polarity: Annotated[Polarity | None, Body()] = None,
) -> Calibration:
    return calibrations.freeze(db, calibrations.draft(db, backend.summaries, series, polarity), name)


@router.post("/calibrations/import")
def import_calibration(db: Db, content: Upload) -> Calibration:
    calibration = calibrations.from_file(content)
    return calibrations.freeze(db, calibration, calibration.name)


@router.get("/calibration")
def download_calibration(db: Db, name: str) -> Response:
    return attachment(calibrations.stored(db, name).model_dump_json(indent=1).encode(), f"{name}_calibration.json")


def _spectrum(
    backend: Daemon, db: Db, chip: Chip, calibration: str, branch: Direction | None = None, blank: str | None = None
) -> Spectrum:
    return calibrations.apply(db, backend.summaries, chip.name, calibrations.stored(db, calibration), branch, blank)


Result = Annotated[Spectrum, Depends(_spectrum)]


@router.get("/spectrum")
def show_spectrum(db: Db, spectrum: Result, calibration: str) -> dict[str, Any]:
    every = slice(None, None, 1 + len(spectrum.pits) // _MOST_PITS_PLOTTED)
    looks = zip(spectrum.pits[every][["radius", "contrast"]].tolist(), spectrum.fates[every], strict=True)
    return spectrum.figures | {
        "looks": [[round(radius, 2), round(contrast, 3), fate] for (radius, contrast), fate in looks],
        "contrast_band": contrast_band(calibrations.stored(db, calibration)),
    }


@router.get("/spectrum/{name}")
def download_spectrum(spectrum: Result, name: Literal["spectrum.csv", "energies.csv"]) -> Response:
    table = tables.spectrum_csv if name == "spectrum.csv" else tables.energies_csv
    return attachment(table(spectrum), f"{spectrum.figures['chip']}_{name}")
