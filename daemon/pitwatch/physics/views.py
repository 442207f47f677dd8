"""The sharp frames of one chip, and which of them repeat each other.

Frames are compared in pairs and ranked by sharpness alone, so the order in which they arrive changes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pitwatch.geometry import centres_of, close_pairs, look_up, within_reach
from pitwatch.physics.overlap import Takeover, area_points, take_over
from pitwatch.physics.patterns import PatternIndex
from pitwatch.records import PIT, Floats, Indices, Mask, Points, Reading, Table, usable

_DUST_WITNESSES = 12  # fields searched for spots that never move
_DUST_REACH_PX = 1.0


@dataclass
class View:
    id: int
    burst: str
    content_hash: str
    reading: Reading
    takeovers: dict[int, Takeover] = field(default_factory=dict)  # by the sharper view's id

    @property
    def softness(self) -> tuple[float, str]:
        return self.reading.edge_width_px or 0, self.content_hash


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

    @property
    def fields(self) -> int:
        return int((self.own_share > 0.5).sum())


class ChipViews:
    def __init__(self) -> None:
        self.views: dict[int, View] = {}
        self._patterns = PatternIndex()

    def add(self, view: View) -> None:
        self.views[view.id] = view
        pits = view.reading.pits
        for other_id, shift in self._patterns.add(view.id, centres_of(pits[~pits["cut"]])):
            other = self.views[other_id]
            softer, sharper, sign = (view, other, 1) if view.softness >= other.softness else (other, view, -1)
            if takeover := take_over(softer.reading, sharper.reading, sign * shift):
                softer.takeovers[sharper.id] = takeover


def tally(views: Sequence[View]) -> Tally:
    """A view gives way only to others among `views`."""
    present = {view.id for view in views}
    counts = [len(view.reading.pits) for view in views]
    # Joining as bytes is far quicker than numpy's check of each table's layout.
    pits = np.frombuffer(b"".join(view.reading.pits.data for view in views), PIT)
    distinct, own_share = np.ones(len(pits), bool), np.ones(len(views))
    for index, (view, stop) in enumerate(zip(views, np.cumsum(counts), strict=True)):
        if takeovers := [takeover for other, takeover in view.takeovers.items() if other in present]:
            distinct[stop - counts[index] : stop] = ~np.logical_or.reduce([each.pits for each in takeovers])
            own_share[index] = _own_share(view.reading, np.logical_or.reduce([each.area for each in takeovers]))

    dust = _camera_dust([view for view, share in zip(views, own_share, strict=True) if share > 0.5])
    kept = usable(pits)
    if len(dust):
        kept[within_reach(dust, centres_of(pits), 2 * _DUST_REACH_PX)[1]] = False
    view_of_pit = np.repeat(np.arange(len(views)), counts)[kept]
    row_of_pit = np.flatnonzero(kept) - (np.cumsum(counts, dtype=int) - counts)[view_of_pit]
    return Tally(views, pits[kept], view_of_pit, row_of_pit, distinct[kept], own_share, len(dust))


def _own_share(frame: Reading, taken: Mask) -> float:
    if not frame.sharp_regions.all():
        taken = taken[look_up(frame.sharp_regions, area_points(frame), frame.width, frame.height)]
    return 1 - np.count_nonzero(taken) / len(taken)


def _camera_dust(fields: list[View]) -> Points:
    """Spots that sit on the same pixel in most of several different fields."""
    witnesses = sorted(fields, key=lambda view: view.content_hash)[:_DUST_WITNESSES]
    pits = np.concatenate([np.zeros(0, PIT), *(view.reading.pits for view in witnesses)])
    centres = centres_of(pits)
    spot, twin = close_pairs(centres, _DUST_REACH_PX)
    alike = np.abs(pits["radius"][spot] - pits["radius"][twin]) < _DUST_REACH_PX
    spot, twin = spot[alike], twin[alike]
    fixed = np.bincount(spot, minlength=len(pits)) + 1 >= max(3, 0.6 * len(witnesses))
    if fixed.sum() > 0.8 * len(pits):  # the stage did not move
        return centres[:0]
    fixed[np.maximum(spot, twin)[fixed[spot] & fixed[twin]]] = False  # keep one sighting of each
    return np.asarray(centres[fixed])
