"""A chip's pits and frames as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from pitwatch.records import Table, as_text
from pitwatch.reports.readings import pit_records
from pitwatch.store.database import Row

_PIT_COLUMNS = {
    "x": "x_px", "y": "y_px", "radius": "radius_px", "semi_major": "semi_major_px", "semi_minor": "semi_minor_px",
    "angle_deg": "angle_deg", "contrast": "contrast", "edge_width": "edge_width_px", "fit_error": "fit_error_px",
    "white": "white", "overlaps": "overlaps",
}  # fmt: skip
_FRAME_COLUMNS = (
    "page", "burst", "verdict", "machine_verdict", "reviewed", "confidence", "reason", "polarity", "pit_count",
    "edge_width_px", "excluded", "on_disk", "content_hash", "analysis",
)  # fmt: skip


def pits_csv(pits_by_frame: Iterable[tuple[Row, Table]]) -> bytes:
    rows = (
        [as_text(frame["path"]), frame["page"], *(pit[name] for name in _PIT_COLUMNS)]
        for frame, pits in pits_by_frame
        for pit in pit_records(pits)
    )
    return _csv(["frame", "page", *_PIT_COLUMNS.values()], rows)


def frames_csv(frames: Iterable[Row]) -> bytes:
    rows = ([as_text(frame["path"]), *(frame[column] for column in _FRAME_COLUMNS)] for frame in frames)
    return _csv(["frame", *_FRAME_COLUMNS], rows)


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_inert, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")  # the mark makes Excel read accents rightly


def _inert(cell: object) -> object:
    """A spreadsheet would run a name such as =1+1."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
