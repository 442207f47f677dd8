"""Following single pits from one view to another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.geometry import Alignment, centres_of
from pitwatch.physics.matching import Mosaic, View, softer_first
from pitwatch.physics.overlap import Overlap
from pitwatch.physics.views import tally
from pitwatch.records import Indices, Table

Sighting = tuple[int, int]  # a view's id, and a row of its pits


@dataclass(frozen=True)
class Repeat:
    """The pits that two views both found, pair by pair. Some may be cut, doubtful or out of focus in either."""

    softer: View
    sharper: View
    softer_rows: Indices
    sharper_rows: Indices
    alignment: Alignment  # from the softer view's pixels to the sharper's

    @classmethod
    def of(cls, view: View, other: View, overlap: Overlap, dust_rows: Mapping[int, Indices]) -> Repeat:
        """The pairs of an overlap, without the dust on the camera."""
        softer, sharper = softer_first(view, other)
        real = ~np.isin(overlap.softer_rows, dust_rows[softer.id])
        return cls(softer, sharper, overlap.softer_rows[real], overlap.sharper_rows[real], overlap.alignment)


def repeats(views: Sequence[View]) -> list[Repeat]:
    """Each view beside each of the sharpest views of its pits."""
    counted = tally(views)
    return [
        Repeat.of(view, sharper, overlap, counted.dust_rows)
        for view in views
        for sharper, overlap in counted.overlaps[view.id]
    ]


def previews(views: Sequence[View]) -> dict[int, int]:
    """By id, the views that are another's whole picture in fewer pixels, each with the id of that other."""
    originals = {}
    sharpest_first = sorted(views, key=lambda view: view.softness)
    for width in sorted({view.reading.width for view in views})[:-1]:
        larger = Mosaic(view for view in sharpest_first if view.reading.width > width)
        for view in (view for view in views if view.reading.width == width):
            if original := next((other for other, overlap in larger.overlapping(view) if overlap.is_preview), None):
                originals[view.id] = original.id
    return originals


def carry_marks[Mark](views: Sequence[View], marks: Mapping[Sighting, Mark]) -> dict[Sighting, Mark]:
    """Spread each mark, such as a removal, to every sighting of its pit. Of two marks on one pit the later holds."""
    by_id, mosaic = {view.id: view for view in views}, Mosaic(views if marks else ())
    carried = {}
    for (view_id, row), mark in marks.items():
        if (view := by_id.get(view_id)) is None:
            continue
        carried[view_id, row] = mark
        for other, overlap in mosaic.overlapping(view):
            mine, theirs = overlap.softer_rows, overlap.sharper_rows
            if view.softness < other.softness:
                mine, theirs = theirs, mine
            carried.update({(other.id, int(their_row)): mark for their_row in theirs[mine == row]})
    return carried


def row_at(pits: Table, x: float, y: float, radius: float) -> int | None:
    """The row of the pit that another analysis of the same frame found at that place and of that radius, in pixels."""
    if not len(pits):
        return None
    misses = np.hypot(np.abs(centres_of(pits) - complex(x, y)), pits["radius"] - radius)
    return int(misses.argmin()) if misses.min() < max(2, radius / 2) else None
