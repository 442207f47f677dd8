"""Noticing that a chip was etched again between two sets of frames: the same pits, all larger.

Focus changes radii too, but it also widens edges. An edge of width w, where the best is w0, has a blur of
sqrt(w² − w0²), and defocus moves the radius in proportion to that blur, one way or the other.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from pitwatch.physics.matching import Mosaic, View
from pitwatch.physics.repeated_pits import Repeat
from pitwatch.physics.views import tally
from pitwatch.records import usable

_RADIUS_PER_BLUR = 0.4  # at most; a real focus stack gives 0.3 to 0.4
_UNSEEN_FOCUS = 0.055  # of the radius: a step to either side of best focus, where edges are hardly wider
_UNSEEN_CORRECTED_FOCUS = 0.025
_LIKE_EDGES = 0.12  # of their width
_LEAST_PITS = 5


class Etch(StrEnum):
    SAME = "same"
    LONGER = "longer"
    UNCLEAR = "unclear"  # either etching or focus could have changed the radii


@dataclass(frozen=True)
class EtchComparison:
    finding: Etch
    growth: float  # of the radii from the earlier views to the later; 0.08 is 8 %
    pits: int  # that both show

    @property
    def message(self) -> str:
        change = f"The same {self.pits} pits are {abs(self.growth):.0%} {'larger' if self.growth > 0 else 'smaller'}"
        return {
            Etch.SAME: f"The same {self.pits} pits have kept their size, as far as focus lets it be measured.",
            Etch.LONGER: f"{change}, and focus does not explain it. The chip seems to have been etched again.",
            Etch.UNCLEAR: f"{change}. Either the chip was etched again, or the focus is different.",
        }[self.finding]


@dataclass(frozen=True)
class _Field:
    """One field's change of radius, and what focus could give. All are logarithms of a ratio of radii."""

    growth: float
    pits: int
    unseen_focus: float  # without showing in the edges
    seen_focus: float = 0  # by the blur that shows against the chip's sharpest frame
    utmost_focus: float = 0  # if all the edges' width were blur
    like_edges: bool = True

    @property
    def changed_beyond_any_focus(self) -> bool:
        return abs(self.growth) > max(self.utmost_focus, self.unseen_focus)

    @property
    def changed_at_like_focus(self) -> bool:
        return self.like_edges and abs(self.growth) > max(self.seen_focus + self.unseen_focus / 2, self.unseen_focus)

    @property
    def kept_its_size(self) -> bool:
        return abs(self.growth) + self.seen_focus < self.unseen_focus / 2


def compare_etch(earlier: Sequence[View], later: Sequence[View]) -> EtchComparison | None:
    """Compare the radii of the pits that both sets of views show. None if they share too few.

    Etching grows every field alike, so the fields where focus leaves the least doubt decide.
    """
    fields = _shared_fields(earlier, later)
    if not fields:
        return None
    pits = [field.pits for field in fields]
    growth = float(np.median(np.repeat([field.growth for field in fields], pits)))
    changed = abs(growth) > min(field.unseen_focus for field in fields)
    at_like_focus = any(field.changed_at_like_focus for field in fields)
    if not changed or any(field.kept_its_size for field in fields):
        finding = Etch.SAME
    elif any(field.changed_beyond_any_focus for field in fields) or (growth > 0 and at_like_focus):
        finding = Etch.LONGER
    else:  # pits do not shrink, though frames can arrive out of order
        finding = Etch.UNCLEAR if growth > 0 or at_like_focus else Etch.SAME
    return EtchComparison(finding, math.expm1(growth), sum(pits))


def _shared_fields(earlier: Sequence[View], later: Sequence[View]) -> list[_Field]:
    before, after = tally(earlier), tally(later)
    dust_rows = before.dust_rows | after.dust_rows
    best_edges_px: dict[int, float] = {}  # by the frames' width
    for frame in (view.reading for view in sorted([*earlier, *later], key=lambda view: view.softness)):
        if len(frame.pits) >= _LEAST_PITS:
            best_edges_px.setdefault(frame.width, frame.edge_width_px or 0)
    mosaic = Mosaic(view for view, share in zip(earlier, before.own_share, strict=True) if share)
    fields = (
        _compare(Repeat.of(view, other, overlap, dust_rows), view, best_edges_px.get(view.reading.width, 0))
        for view, share in zip(later, after.own_share, strict=True)
        if share
        for other, overlap in mosaic.overlapping(view)
    )
    return [field for field in fields if field]


def _compare(repeat: Repeat, later: View, best_edge_px: float) -> _Field | None:
    softer, sharper = repeat.softer.reading, repeat.sharper.reading
    here, there = softer.pits[repeat.softer_rows], sharper.pits[repeat.sharper_rows]
    measured = usable(here) & usable(there)
    pits = int(measured.sum())
    if pits < _LEAST_PITS or not math.isclose(repeat.alignment.scale, 1, abs_tol=0.02):
        return None
    corrected = softer.focus_corrected and sharper.focus_corrected
    column = "radius" if corrected else "radius_as_seen"
    radii, others = here[column][measured], there[column][measured]
    growth = float(np.median(np.log(radii / others if later is repeat.softer else others / radii)))
    if corrected:
        return _Field(growth, pits, _UNSEEN_CORRECTED_FOCUS)

    edges_px = softer.edge_width_px or 0, sharper.edge_width_px or 0
    per_blur_px = _RADIUS_PER_BLUR / float(np.median(np.sqrt(radii * others)))
    seen_blur_px = sum(math.sqrt(max(edge**2 - best_edge_px**2, 0)) for edge in edges_px)
    like_edges = math.isclose(*edges_px, rel_tol=_LIKE_EDGES)
    return _Field(growth, pits, _UNSEEN_FOCUS, per_blur_px * seen_blur_px, per_blur_px * sum(edges_px), like_edges)
