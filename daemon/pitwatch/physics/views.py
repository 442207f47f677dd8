"""Counting each pit, and each part of a chip's area, once: in the sharpest view that shows it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.geometry import centres_of
from pitwatch.physics.dust import find_dust, on_dust
from pitwatch.physics.matching import ChipViews, Mosaic, View
from pitwatch.physics.overlap import LEAST_SHARED, Overlap
from pitwatch.records import PIT, Floats, Indices, Mask, Table, usable

__all__ = ["ChipViews", "Tally", "View", "tally"]


@dataclass(frozen=True)
class Tally:
    """The measurable pits of some views, repeats included, and what each view has to itself."""

    views: Sequence[View]
    pits: Table
    view_of_pit: Indices
    row_of_pit: Indices  # in its view's table
    distinct: Mask  # true for each pit's sharpest view
    own_share: Floats  # of each view's sharp area, what no sharper view shows
    camera_dust: int  # spots that were dropped
    dust_rows: dict[int, Indices]  # by view id, its sightings of those
    overlaps: dict[int, list[tuple[View, Overlap]]]  # by view id, with the sharper views that it gives way to

    @property
    def fields(self) -> int:
        return int((self.own_share > 0.5).sum())

    @property
    def sharper_views(self) -> dict[int, list[int]]:
        """By view id, the ids of those that it gives way to."""
        return {view_id: [sharper.id for sharper, _ in found] for view_id, found in self.overlaps.items()}


def tally(views: Sequence[View]) -> Tally:
    """Go through views from the sharpest down, leaving to each what none before it shows.

    The views are any of one ChipViews, and give way only to each other. The result's arrays must not be changed.
    """
    return _tally(tuple(views), tuple(id(view.reading) for view in views))


@functools.lru_cache(maxsize=2)  # one summary asks for the same tally several times
def _tally(views: tuple[View, ...], _readings: tuple[int, ...]) -> Tally:
    counts = np.array([len(view.reading.pits) for view in views], int)
    starts = np.cumsum(counts) - counts
    # Joining as bytes is far quicker than numpy's check of each table's layout.
    pits = np.frombuffer(b"".join(view.reading.pits.data for view in views), PIT)
    dust = find_dust([view.reading for view in sorted(views, key=lambda view: view.content_hash)])
    dusty = on_dust(centres_of(pits), dust) if len(dust) else np.zeros(len(pits), bool)
    kept = usable(pits) & ~dusty

    distinct, own_share = kept.copy(), np.ones(len(views))
    dust_rows: dict[int, Indices] = {}
    overlaps: dict[int, list[tuple[View, Overlap]]] = {view.id: [] for view in views}
    mosaic = Mosaic()
    for index in sorted(range(len(views)), key=lambda index: views[index].softness):
        view, rows = views[index], slice(starts[index], starts[index] + counts[index])
        dust_rows[view.id] = dusty[rows].nonzero()[0]
        if counts[index] - len(dust_rows[view.id]) < LEAST_SHARED:
            continue
        distinct[rows], own_share[index], overlaps[view.id] = _give_way(view, kept[rows], dusty[rows], mosaic)
        if own_share[index] or distinct[rows].any():
            mosaic.add(view)

    view_of_pit = np.repeat(np.arange(len(views)), counts)[kept]
    row_of_pit = np.flatnonzero(kept) - starts[view_of_pit]
    return Tally(views, pits[kept], view_of_pit, row_of_pit, distinct[kept], own_share, len(dust), dust_rows, overlaps)


def _give_way(view: View, pits: Mask, dusty: Mask, mosaic: Mosaic) -> tuple[Mask, float, list[tuple[View, Overlap]]]:
    """Which of the pits, and what share of its area, a view keeps from the sharper ones; and which those are."""
    area, overlaps = view.reading.sharp_regions, []
    for sharper, overlap in mosaic.overlapping(view):
        if np.count_nonzero(~dusty[overlap.softer_rows]) < LEAST_SHARED:
            continue
        overlaps.append((sharper, overlap))
        pits = pits & (~overlap.covered_pits | _accepted_here_alone(view, overlap))
        area = area & ~overlap.covered_area
        if not (pits.any() or area.any()):
            break
    if not overlaps:
        return pits, 1.0, overlaps
    return pits, float(np.count_nonzero(area) / (np.count_nonzero(view.reading.sharp_regions) or 1)), overlaps


def _accepted_here_alone(view: View, overlap: Overlap) -> Mask:
    """The doubtful pits that a person accepted, and that the sharper view did not find at all."""
    assert view.position
    accepted = view.position.pattern.frame.pits["doubtful"] & ~view.reading.pits["doubtful"]
    accepted[overlap.softer_rows] = False
    return np.asarray(accepted & (not overlap.is_preview))
