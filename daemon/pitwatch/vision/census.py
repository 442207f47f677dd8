"""Noticing that a frame is full of like features which are not pits as the networks know them.

This uses no network, since it must work on what none was trained for.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from pitwatch.records import Image, Table
from pitwatch.vision.finder import flatten
from pitwatch.vision.pits import Found
from pitwatch.vision.prepared import Prepared
from pitwatch.vision.sampling import quantile

_NOISE_MULTIPLE = 6  # of the plastic's median departure from its usual level
_LEAST_DEPARTURE = 7  # levels of the flattened frame
_ALIKE = 1.7  # the factor within which features' total departures from the plastic are alike
_MANY, _FEW_BUT_LARGE, _LARGE_COVER = 20, 5, 0.05


@dataclass(frozen=True)
class Strangers:
    count: int
    radius_px: float
    lighter: bool  # than the plastic


def find_strangers(frame: Prepared, found: Found) -> Strangers | None:
    """Debris comes in all sizes, and mostly faint. Features that are clear, many and alike are what the chip holds."""
    flattened = flatten(frame.half)[: frame.half.shape[0], : frame.half.shape[1]]
    plastic = round(quantile(flattened[::8, ::8], 0.5))
    departure = np.asarray(cv2.absdiff(flattened, np.full_like(flattened, plastic)), np.uint8)
    threshold = max(_NOISE_MULTIPLE * quantile(departure[::8, ::8], 0.5), _LEAST_DEPARTURE)
    examined = cv2.resize(found.examined.view(np.uint8), departure.shape[::-1], interpolation=cv2.INTER_NEAREST)
    departure[examined == 0] = 0
    _blot_out(departure, found.pits[~found.pits["doubtful"]])

    standing_out = departure > threshold
    count, labels = cv2.connectedComponents(standing_out.view(np.uint8))
    if count <= _FEW_BUT_LARGE:
        return None
    feature, levels = labels[standing_out].astype(np.intp) - 1, departure[standing_out]
    area, total = np.bincount(feature), np.bincount(feature, levels)
    peak = np.zeros(count - 1, np.uint8)
    np.maximum.at(peak, feature, levels)
    # Many faint specks must not outvote the features, nor one large crumb.
    votes = np.sqrt(total)
    typical = np.quantile(total, 0.5, weights=votes, method="inverted_cdf")
    alike = (np.abs(np.log(total / typical)) < np.log(_ALIKE)) & (peak > 2 * threshold)
    full = alike.sum() >= _MANY or (alike.sum() >= _FEW_BUT_LARGE and area[alike].sum() > _LARGE_COVER * labels.size)
    if not full or votes[alike].sum() < 0.5 * votes.sum():
        return None
    lighter = np.mean(flattened[standing_out][alike[feature]]) > plastic
    return Strangers(int(alike.sum()), 2 * float(np.sqrt(np.median(area[alike]) / np.pi)), bool(lighter))


def _blot_out(half_size: Image, pits: Table) -> None:
    for x, y, semi_major in pits[["x", "y", "semi_major"]].tolist():
        cv2.circle(half_size, (round(x / 2), round(y / 2)), round(0.75 * semi_major + 3), 0, -1)
