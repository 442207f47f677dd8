"""Taking defocus out of a frame's radii, or saying why that cannot be done."""

import math
from dataclasses import dataclass

import numpy as np

from pitwatch.focusing.curve import SMALL_PITS, FocusCurve
from pitwatch.focusing.gauging import Gauged, gauge
from pitwatch.focusing.spots import dark_spots
from pitwatch.geometry import centres_of, region_centres
from pitwatch.records import AREA_GRID, FOCUS_GRID, Floats, Image, Mask, Table

_DARKNESS_TOLERANCE = 0.085  # pits of another depth differ by more, and their edges move otherwise
_MISFIT_ALLOWED, _TIMES_USUAL_MISFIT = 0.0025, 4
_LEAST_SIDE_EVIDENCE = 0.6
_SAME_EITHER_SIDE = 0.01
_LIKE_PITS, _LIKE_SIZE = 7, 0.15
_LEAST_FITTING_SHARE = 0.55
_ALWAYS_USABLE_DEPTHS, _MOST_WIDENED = 0.75, 1.2
_RANGE_POWER = 0.8  # of the radius
_LEAST_SPOTS, _MOST_SPOTS = 3, 10


@dataclass(frozen=True)
class Corrected:
    """A frame whose defocus is known."""

    defocus_steps: float | None  # at its centre; None if either side of focus would give these radii
    pits: Table  # as at best focus; `in_focus` within the usable range
    sharp_regions: Mask  # on AREA_GRID
    margin: float  # how far its centre lies within the usable range, in depths of focus; negative outside


@dataclass(frozen=True)
class Uncorrected:
    """`cause` completes the sentence "Radii are not corrected for focus:"."""

    cause: str


@dataclass(frozen=True)
class Glance:
    """A frame's rough defocus."""

    defocus_steps: float  # at its centre
    beyond_use: bool  # plainly, and all over


def correct(frame: Image, pits: Table, curve: FocusCurve) -> Corrected | Uncorrected:
    """Read the defocus from the pits' edges, as a plane over the frame, and give each pit its size at best focus."""
    height, width = frame.shape
    gauged = gauge(frame, pits, curve)
    if gauged is None:
        return Uncorrected("no pit shows enough of its edge")
    if cause := _unlikeness(gauged, curve):
        return Uncorrected(cause)
    side_known = gauged.side_evidence >= _LEAST_SIDE_EVIDENCE
    if not side_known and abs(np.median(gauged.mirror_enlargement / gauged.enlargement) - 1) > _SAME_EITHER_SIDE:
        return Uncorrected("the edges do not show which side of focus they are on")

    steps = gauged.plane.at(centres_of(pits))
    corrected, enlargement = pits.copy(), _enlargements(pits, steps / curve.depth_steps, gauged, curve)
    for length in ("radius", "semi_major", "semi_minor"):
        corrected[length] /= enlargement
    low, high = _usable_steps(corrected["radius"][gauged.rows], gauged, curve)
    corrected["in_focus"] = (low <= steps) & (steps <= high)
    regions = gauged.plane.at(region_centres(width, height, AREA_GRID))
    middle = float(regions.mean())
    margin = min(middle - low, high - middle) / curve.depth_steps
    return Corrected(middle if side_known else None, corrected, (low <= regions) & (regions <= high), margin)


def glance(frame: Image, curve: FocusCurve) -> Glance | None:
    """The defocus by a few dark spots; None if they do not tell it.

    It takes a fraction of the finder's time, and reaches as far from focus as the stack did.
    """
    spots = dark_spots(frame, _MOST_SPOTS)
    gauged = gauge(frame, spots, curve)
    if gauged is None or len(gauged.rows) < _LEAST_SPOTS:
        return None
    if _unlikeness(gauged, curve) or gauged.side_evidence < _LEAST_SIDE_EVIDENCE:
        return None
    regions = gauged.plane.at(region_centres(frame.shape[1], frame.shape[0], FOCUS_GRID))
    low, high = _usable_steps(spots["radius"][gauged.rows] / gauged.enlargement, gauged, curve)
    beyond = max(low - regions.max(), regions.min() - high) > curve.depth_steps / 4
    return Glance(float(regions.mean()), bool(beyond))


def _unlikeness(gauged: Gauged, curve: FocusCurve) -> str | None:
    darkness = float(np.median(gauged.darkness))
    chance = 2 * float(np.median(np.abs(gauged.darkness - darkness))) / math.sqrt(len(gauged.rows))
    if not gauged.within_stack:
        return "the pits are further from focus than the focus stack went, or unlike its pits"
    if abs(darkness - 1) > _DARKNESS_TOLERANCE + 2 * chance:
        return f"the pits are {'darker' if darkness > 1 else 'paler'} than those of the focus stack"
    if _fits_well(gauged, curve).mean() < _LEAST_FITTING_SHARE:
        return "the pits' edges are unlike those of the focus stack"
    return None


def _fits_well(gauged: Gauged, curve: FocusCurve) -> Mask:
    misfit_limit = max(_MISFIT_ALLOWED, _TIMES_USUAL_MISFIT * curve.misfit)
    return np.asarray((gauged.misfit <= misfit_limit) & (np.abs(gauged.darkness - 1) < 2 * _DARKNESS_TOLERANCE))


def _usable_steps(radii_px: Floats, gauged: Gauged, curve: FocusCurve) -> tuple[float, float]:
    """Pits smaller than a stack's are lost to blur sooner, nearly in proportion. A frame's smaller pits set its range,
    or its spectrum would lose them unnoticed."""
    reach = np.abs([look.usable_steps for look in curve.looks])[gauged.look]
    share = radii_px / np.array([look.small_radius_px for look in curve.looks])[gauged.look]
    reach = np.clip(
        share[:, None] ** _RANGE_POWER * reach, _ALWAYS_USABLE_DEPTHS * curve.depth_steps, _MOST_WIDENED * reach
    )
    before, after = np.quantile(reach, SMALL_PITS, 0).tolist()
    return -before, after


def _enlargements(pits: Table, depths: Floats, gauged: Gauged, curve: FocusCurve) -> Floats:
    """Each pit takes the median of the well-fitting pits that are most like it in size and defocus.

    Far from focus the finder's outlines wander, and a pit's own profile places its edge better. So one that fits well
    moves over to its own figure as the defocus, given in `depths` of focus, grows.
    """
    fits_well = _fits_well(gauged, curve)
    # Seen on one side only, an outline that is out of place could not be told from one that is too large.
    if (alone := fits_well & ~pits["overlaps"][gauged.rows]).any():
        fits_well = alone
    rows, own = gauged.rows[fits_well], gauged.enlargement[fits_well]
    traits = np.log(pits["radius_as_seen"]) / _LIKE_SIZE + 2j * depths
    count = min(_LIKE_PITS, len(rows))
    alike = np.argpartition(np.abs(traits[:, None] - traits[rows]), count - 1)[:, :count]
    enlargement = np.median(own[alike], 1)
    enlargement[rows] += (own - enlargement[rows]) * depths[rows] ** 2 / (1 + depths[rows] ** 2)
    return np.asarray(enlargement)
