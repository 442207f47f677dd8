"""How far focus may have moved all of a chip's radii.

An edge of width w, where the microscope's best is w0, has a defocus blur of sqrt(w² − w0²), and the radius moves in
proportion to that, one way or the other. Without a focus curve neither w0 nor the proportion is known. Pits that were
photographed again at another focus tell something of both; where they do not, cautious figures stand in.
"""

import math
from dataclasses import dataclass

import numpy as np

from pitwatch.physics.repeated_pits import Repeat
from pitwatch.physics.views import Tally
from pitwatch.records import Floats, usable

CORRECTED_ERROR = 0.01  # a focus curve is used only as far from focus as it keeps within this
_SHARE_PER_BLUR_PX = 0.017  # of the radius, as a real focus stack gives it
_WEIGHT_OF_THAT_PX = 3  # it counts for as much as repeats whose blurs differ by so much in all
_SHARPEST_LIKELY_PX = 3.0  # the best edge width that a microscope is assumed to reach
_UNSEEN_BLUR, _LEAST_UNSEEN_PX = 0.4, 1.75  # the first is of the best width; so much hardly widens an edge
_PLAINLY_SOFTER, _PLAIN_CHANGE = 1.1, 0.005
_LEAST_PITS, _MOST_REPEATS = 5, 40
_MOST_ERROR = 0.15


@dataclass(frozen=True)
class _Change:
    """Of the same pits between two views."""

    softer_px: float  # their edge width
    sharper_px: float
    growth: float  # of the radius in the softer view, as a share


def focus_error(counted: Tally) -> float | None:
    """As a share of the radius (one SD), for the distinct pits. None if there are none."""
    pits_by_view = np.bincount(counted.view_of_pit[counted.distinct], minlength=len(counted.views))
    views = [view for view, pits in zip(counted.views, pits_by_view, strict=True) if pits]
    if not views:
        return None
    if all(view.reading.focus_corrected for view in views):
        return CORRECTED_ERROR
    widths_px = np.array([view.reading.edge_width_px or _SHARPEST_LIKELY_PX for view in views])
    changes = _changes(counted)
    best_px = float(widths_px.min())
    if not _passed_through_focus(changes):
        best_px = min(best_px, _SHARPEST_LIKELY_PX)
    blurs_px = np.hypot(_blur(widths_px, best_px), max(_UNSEEN_BLUR * best_px, _LEAST_UNSEEN_PX))
    # Which side of focus each frame is on is not known, so they are all taken to be on one.
    blur_px = float(np.average(blurs_px, weights=pits_by_view[pits_by_view > 0]))
    return float(np.clip(_share_per_blur_px(changes, best_px) * blur_px, CORRECTED_ERROR, _MOST_ERROR))


def _changes(counted: Tally) -> list[_Change]:
    pairs = [(view, *other) for view in counted.views for other in counted.overlaps[view.id]]
    changes = []
    for pair in pairs[:: 1 + len(pairs) // _MOST_REPEATS]:
        repeat = Repeat.of(*pair, counted.dust_rows)
        softer = repeat.softer.reading.pits[repeat.softer_rows]
        sharper = repeat.sharper.reading.pits[repeat.sharper_rows]
        both = usable(softer) & usable(sharper)
        if both.sum() >= _LEAST_PITS and math.isclose(repeat.alignment.scale, 1, abs_tol=0.02):
            figures = softer["edge_width"], sharper["edge_width"], softer["radius"] / sharper["radius"] - 1
            changes.append(_Change(*np.median(np.array(figures)[:, both], 1).tolist()))
    return changes


def _passed_through_focus(changes: list[_Change]) -> bool:
    """If blur has made pits both larger and smaller, the chip was seen on both sides, and near its best between."""
    growths = [change.growth for change in changes if change.softer_px > _PLAINLY_SOFTER * change.sharper_px]
    return min(growths, default=0) < -_PLAIN_CHANGE and max(growths, default=0) > _PLAIN_CHANGE


def _share_per_blur_px(changes: list[_Change], best_px: float) -> float:
    """Two views are taken to lie on one side of focus. If they did not, this comes out too large, which is safe."""
    blurs_px = _blur(np.array([(change.softer_px, change.sharper_px) for change in changes]).reshape(-1, 2), best_px)
    moved = sum(abs(change.growth) for change in changes) + _SHARE_PER_BLUR_PX * _WEIGHT_OF_THAT_PX
    return float(moved / (np.abs(np.diff(blurs_px)).sum() + _WEIGHT_OF_THAT_PX))


def _blur(widths_px: Floats, best_px: float) -> Floats:
    return np.asarray(np.sqrt(np.maximum(widths_px**2 - best_px**2, 0)))
