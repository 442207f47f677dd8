"""Whether a frame is sharp, and where."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from pitwatch.geometry import region_centres
from pitwatch.records import FOCUS_GRID, Mask
from pitwatch.vision.gauge import Survey

TYPICAL_SHARE = 0.4  # under a half, since the depths of pits lie out of focus even in the sharpest frame
_JURY = 9
_CLEARLY = 0.8  # of the limit: only so sharp a part rescues a frame that is blurred on the whole
_TILTED = 1.35  # a region this much softer than the best differs by more than chance
_LEAST_SHARP_SHARE = 0.2


@dataclass(frozen=True)
class FocusLimit:
    """The widest edge that is still sharp.

    A higher magnification widens edges and pits alike, and the pits are the only clue to it, so the limit grows with
    the square root of their radius, within bounds.
    """

    width_px: float
    at_radius_px: float
    least_px: float
    most_px: float

    def __post_init__(self) -> None:
        if not all(0 < length < math.inf for length in astuple(self)):
            raise ValueError("every length in its focus limit must be above zero")

    def scaled(self, factor: float) -> FocusLimit:
        width, least, most = (round(length * factor, 2) for length in (self.width_px, self.least_px, self.most_px))
        return FocusLimit(width, self.at_radius_px, least, most)

    def for_radius(self, radius_px: float | None) -> float:
        scale = 1 if radius_px is None else (radius_px / self.at_radius_px) ** 0.5
        # Pits far beyond the usual sizes are large through magnification alone.
        return float(min(max(self.width_px * scale, self.least_px), self.most_px * max(1, scale / 1.7)))


def sharp_regions(survey: Survey, limit_px: float, width: int, height: int) -> Mask:
    """Each region is judged by the patches nearest to it, since single ones are too noisy."""
    jury = min(len(survey.places), _JURY)
    distances = np.abs(region_centres(width, height, FOCUS_GRID).reshape(-1, 1) - survey.places)
    nearest = np.argpartition(distances, jury - 1)[:, :jury]
    local = np.median(survey.widths_px[nearest], 1).reshape(FOCUS_GRID)
    if survey.width_px(TYPICAL_SHARE) <= limit_px:
        return np.asarray(local <= max(limit_px, _TILTED * float(local.min())))
    sharp = local <= limit_px
    return np.asarray(sharp & (local.min() < _CLEARLY * limit_px and sharp.mean() >= _LEAST_SHARP_SHARE))
