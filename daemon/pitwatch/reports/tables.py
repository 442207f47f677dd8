"""Results as CSV."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

from pitwatch.physics.calibration import Calibration, Point
from pitwatch.physics.spectrum import Spectrum
from pitwatch.records import Table, as_text
from pitwatch.reports.readings import pit_rows
from pitwatch.store.frames import Frame

_PIT_COLUMNS = {
    "x": "x_px", "y": "y_px", "radius": "radius_px", "semi_major": "semi_major_px", "semi_minor": "semi_minor_px",
    "angle_deg": "angle_deg", "contrast": "contrast", "edge_width": "edge_width_px", "fit_error": "fit_error_px",
    "white": "white", "overlaps": "overlaps",
}  # fmt: skip
_FRAME_COLUMNS = (
    "page", "burst", "verdict", "machine_verdict", "reviewed", "confidence", "reason", "polarity", "pit_count",
    "edge_width_px", "excluded", "on_disk", "content_hash", "analysis",
)  # fmt: skip


def pits_csv(pits_by_frame: Iterable[tuple[Frame, Table]]) -> bytes:
    sources = (((as_text(frame.path), frame.page), pits) for frame, pits in pits_by_frame)
    rows = (source + pit for source, pits in sources for pit in pit_rows(pits, _PIT_COLUMNS))
    return _csv(["frame", "page", *_PIT_COLUMNS.values()], rows)


def frames_csv(frames: Iterable[Frame]) -> bytes:
    rows = ([as_text(frame.path), *(_plain(getattr(frame, column)) for column in _FRAME_COLUMNS)] for frame in frames)
    return _csv(["frame", *_FRAME_COLUMNS], rows)


def circles_csv(pits: Table) -> bytes:
    columns = "x", "y", "radius"
    return _csv(columns, pit_rows(pits, columns))


def calibration_csv(calibration: Calibration) -> bytes:
    columns = [name for name in Point.model_fields if name != "frame_hashes"]
    return _csv(columns, ([getattr(point, name) for name in columns] for point in calibration.points))


def spectrum_csv(spectrum: Spectrum) -> bytes:
    figures = spectrum.figures
    edges, incident = figures["edges_mev"], figures["incident_edges_mev"] or figures["edges_mev"]
    rates = [figures[key] for key in ("counts", "dn_de", "dn_de_low", "dn_de_high")]
    per = "per_mev_cm2" if figures["area_unit"] == "cm²" else "per_mev_megapixel"
    header = ["from_mev", "to_mev", "incident_from_mev", "incident_to_mev", "pits", per, f"low_{per}", f"high_{per}"]
    return _csv(header, zip(edges, edges[1:], incident, incident[1:], *rates, strict=False))


def energies_csv(spectrum: Spectrum) -> bytes:
    pits = spectrum.pits
    numbers = (pits["radius"], pits["contrast"], spectrum.energies_mev, spectrum.errors_mev, spectrum.incident_mev)
    columns = ([None if math.isnan(value) else round(value, 4) for value in column.tolist()] for column in numbers)
    header = ["fate", "radius_px", "contrast", "energy_mev", "energy_error_mev", "incident_mev"]
    return _csv(header, zip(spectrum.fates, *columns, strict=True))


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_inert, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")  # the mark makes Excel read accents rightly


def _plain(value: object) -> object:
    return int(value) if isinstance(value, bool) else value


def _inert(cell: object) -> object:
    """A spreadsheet would run a name such as =1+1."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
