"""The radius that a chip of one energy gives a calibration."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import PositiveFloat

from pitwatch.physics.frozen import Frozen
from pitwatch.physics.radii import passes_cuts, standard_error
from pitwatch.physics.views import Tally, View, tally
from pitwatch.records import Mask, Polarity, Verdict
from pitwatch.settings import HistogramSettings

LEAST_PITS = 10
LEAST_ROUNDNESS = 0.85  # a more oblique track's radius does not give its energy
FOCUS_SYSTEMATIC = 0.03  # of the radius, for the least change of focus that shows


class ProtonRadius(Frozen):
    radius_px: PositiveFloat
    radius_error_px: float
    error_assumed: bool  # too few fields to measure it, so a focus step for each is assumed
    focus_systematic_px: float
    spread_px: float  # of single pits
    contrast: float
    contrast_spread: float
    pits: int
    frame_hashes: list[str]


def proton_radii(views: Sequence[View], cuts: HistogramSettings) -> dict[Polarity, ProtonRadius]:
    """For each polarity that has enough round pits."""
    counted = tally([view for view in views if view.reading.verdict is Verdict.GOOD])
    pits = counted.pits
    round_ = counted.distinct & passes_cuts(pits, cuts) & (pits["semi_minor"] >= LEAST_ROUNDNESS * pits["semi_major"])
    chosen = {polarity: round_ & (pits["white"] == (polarity is Polarity.WHITE)) for polarity in Polarity}
    return {polarity: _radius(counted, kept) for polarity, kept in chosen.items() if kept.sum() >= LEAST_PITS}


def _radius(counted: Tally, kept: Mask) -> ProtonRadius:
    """The mean of the pits near the median: as precise as a mean, and unmoved by strays."""
    pits = counted.pits
    distance = np.abs(pits["radius"] - np.median(pits["radius"][kept]))
    kept = kept & (distance <= max(3.5 * 1.4826 * float(np.median(distance[kept])), 0.3))
    radii, contrasts = pits["radius"][kept].astype(float), pits["contrast"][kept]
    error = standard_error(radii, counted.view_of_pit[kept], counted.fields)
    systematic = FOCUS_SYSTEMATIC * radii.mean()
    assumed = math.hypot(systematic / math.sqrt(max(counted.fields, 1)), radii.std() / math.sqrt(len(radii)))
    return ProtonRadius(
        radius_px=radii.mean(),
        radius_error_px=error or assumed,
        error_assumed=not error,
        focus_systematic_px=systematic,
        spread_px=radii.std(ddof=1),
        contrast=float(contrasts.mean()),
        contrast_spread=float(contrasts.std()),
        pits=len(radii),
        frame_hashes=sorted(view.content_hash for view in counted.views),
    )
