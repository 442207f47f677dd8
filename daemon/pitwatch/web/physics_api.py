"""Chip details, calibrations and spectra."""

import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, HTTPException, Request, Response
from pydantic import PositiveFloat

from pitwatch.chips import calibrations, details
from pitwatch.chips.table import MOST_BYTES
from pitwatch.physics.calibration import Calibration, Direction
from pitwatch.physics.specimen import ChipDetails
from pitwatch.physics.spectrum import Spectrum, contrast_band
from pitwatch.records import Polarity
from pitwatch.reports import tables
from pitwatch.store import calibrations as stored
from pitwatch.store import transaction
from pitwatch.web.common import Chip, Daemon, Db, attachment, last_edit

_MOST_PITS_PLOTTED = 1500

router = APIRouter(prefix="/api")


class DetailsChange(ChipDetails):
    um_per_px: PositiveFloat | None = None


async def _upload(request: Request) -> bytes:
    content = bytearray()
    async for piece in request.stream():
        content += piece
        if len(content) > MOST_BYTES:
            raise HTTPException(413, "The file is larger than the limit of 5 MB.")
    return bytes(content)


Upload = Annotated[bytes, Depends(_upload)]


@router.post("/chip/details")
def set_details(db: Db, chip: Chip, change: DetailsChange) -> dict[str, Any]:
    with transaction(db):
        details.set_details(db, chip, change.model_dump(exclude_unset=True), time.time())
        return last_edit(db)


@router.post("/chips/import")
def import_table(db: Db, content: Upload) -> dict[str, Any]:
    return {"report": details.import_table(db, content, time.time())} | last_edit(db)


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
    return calibrations.apply(db, backend.summaries, chip["id"], calibrations.stored(db, calibration), branch, blank)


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
