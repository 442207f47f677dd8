"""Pits per area."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.physics.radii import passes_cuts
from pitwatch.physics.views import Tally, View, tally
from pitwatch.records import Floats, Table, Verdict
from pitwatch.settings import HistogramSettings


@dataclass(frozen=True)
class Sample:
    """A chip's distinct pits of either polarity. The weights of any of them add up to their number per megapixel."""

    pits: Table
    weights: Floats
    area_megapixels: float  # examined
    burst: str | None  # the one whose empty frames were used, if there are any


@dataclass(frozen=True)
class Density:
    per_megapixel: float
    error_per_megapixel: float  # Poisson
    pits: int
    area_megapixels: float
    burst: str | None


def sample_of(views: Sequence[View], blurred_by_burst: Mapping[str, int]) -> Sample | None:
    """Empty frames are too sparse to be recognised again, so they come from one burst: the one with the most frames
    known to be sharp. That burst also decides what share of the chip the good frames of all bursts stand for."""
    good = [view for view in views if view.reading.verdict is Verdict.GOOD]
    strata = [(tally(good), 1.0)]
    burst = None
    if len(good) < len(views):
        sharp = Counter(view.burst for view in views if view.reading.edge_width_px is not None)
        burst = max(sorted({view.burst for view in views}), key=lambda name: sharp[name])
        chosen = [view for view in views if view.burst == burst]
        empty = [view for view in chosen if view.reading.verdict is not Verdict.GOOD]
        strata.append((tally(empty), _credit_for_featureless(chosen, blurred_by_burst.get(burst, 0))))
    examined = [_area(counted, credit) for counted, credit in strata]
    stands_for = examined
    if burst is not None:
        stands_for = [_area(tally([view for view in good if view.burst == burst]), 1), examined[1]]
    if not sum(stands_for):
        return None
    weights = [
        _border_weights(counted) * (share / sum(stands_for) / area if area else 0)
        for (counted, _), share, area in zip(strata, stands_for, examined, strict=True)
    ]
    pits = np.concatenate([counted.pits[counted.distinct] for counted, _ in strata])
    return Sample(pits, np.concatenate(weights), sum(examined), burst)


def density(sample: Sample, cuts: HistogramSettings) -> Density:
    weights = sample.weights[passes_cuts(sample.pits, cuts)]
    error = float(np.sqrt((weights**2).sum())) or 1 / sample.area_megapixels
    return Density(float(weights.sum()), error, len(weights), sample.area_megapixels, sample.burst)


def _area(counted: Tally, credit_for_featureless: float) -> float:
    """The sharp area, in megapixels, with what several frames show counted once."""
    total = 0.0
    for view, own_share in zip(counted.views, counted.own_share.tolist(), strict=True):
        frame = view.reading
        sharp_share = np.count_nonzero(frame.sharp_regions) / frame.sharp_regions.size
        credit = credit_for_featureless if frame.edge_width_px is None else 1
        total += frame.width * frame.height * sharp_share * own_share * credit
    return float(total) / 1e6


def _border_weights(counted: Tally) -> Floats:
    """How many pits each distinct one stands for: the larger a pit, the likelier that the border cuts it."""
    if not counted.distinct.any():
        return np.zeros(0)
    sizes = np.array([(view.reading.width, view.reading.height) for view in counted.views])[counted.view_of_pit]
    weights = (sizes / np.maximum(sizes - 2 * counted.pits["radius"][:, None], 1)).prod(1)
    # Where frames overlap, one shows pits that the other's border cut, and less needs making up.
    total = (weights * counted.own_share[counted.view_of_pit]).sum()
    return np.asarray(weights[counted.distinct] * total / weights[counted.distinct].sum())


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
