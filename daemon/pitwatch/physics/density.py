"""Pits per area."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.physics.radii import passes_cuts
from pitwatch.physics.views import View, tally
from pitwatch.records import Verdict
from pitwatch.settings import HistogramSettings


@dataclass(frozen=True)
class Density:
    per_megapixel: float
    error_per_megapixel: float  # Poisson
    pits: int
    area_megapixels: float
    burst: str | None  # set when only this burst could be used


def density(views: Sequence[View], blurred_by_burst: Mapping[str, int], cuts: HistogramSettings) -> Density | None:
    """Of pits of either polarity, over the good and empty frames.

    Empty frames are too sparse to be recognised again, so a chip that has any is read from one burst: the one with
    the most frames known to be sharp.
    """
    burst = None
    if any(view.reading.verdict is Verdict.EMPTY for view in views):
        sharp = Counter(view.burst for view in views if view.reading.edge_width_px is not None)
        burst = max(sorted({view.burst for view in views}), key=lambda name: sharp[name])
        views = [view for view in views if view.burst == burst]
    counted = tally(views)
    width, height, sharp_share, judged = (
        np.array(
            [
                (frame.width, frame.height, frame.sharp_regions.mean(), frame.edge_width_px is not None)
                for frame in (view.reading for view in views)
            ]
        )
        .reshape(-1, 4)
        .T
    )
    credit = _credit_for_featureless(views, blurred_by_burst.get(burst or "", 0))
    area = float((width * height * sharp_share * counted.own_share * np.where(judged, 1, credit)).sum()) / 1e6
    if not area:
        return None

    passed = passes_cuts(counted.pits, cuts)
    frame, diameter = counted.view_of_pit[passed], 2 * counted.pits["radius"][passed]
    # The larger a pit, the likelier that the border cuts it.
    room = np.maximum(width[frame] - diameter, 1) * np.maximum(height[frame] - diameter, 1)
    rate = float((counted.own_share[frame] * width[frame] * height[frame] / room).sum()) / area
    distinct = int(counted.distinct[passed].sum())
    return Density(rate, rate / math.sqrt(distinct) if distinct else 1 / area, distinct, area, burst)


def _credit_for_featureless(views: Sequence[View], blurred: int) -> float:
    """The share of the frames with nothing at all in view that are taken to be sharp.

    Focus does not depend on content, so frames without pits are sharp as often as those with pits, whose focus shows.
    """
    with_pits = sum(len(view.reading.pits) > 0 for view in views)
    featureless = sum(view.reading.edge_width_px is None for view in views)
    if not featureless or not blurred:
        return 1
    without_pits = len(views) - with_pits
    sharp_without_pits = without_pits * with_pits / (with_pits + blurred)
    return max(0, sharp_without_pits - (without_pits - featureless)) / featureless
