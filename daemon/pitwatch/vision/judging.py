"""Telling good, empty and blurred frames apart, by their focus and their pits."""

import math

import numpy as np

from pitwatch.geometry import centres_of, look_up
from pitwatch.records import (
    AREA_GRID,
    FOCUS_GRID,
    MIN_PITS,
    Mask,
    Polarity,
    RadiusRange,
    Reading,
    Table,
    Verdict,
    usable,
)
from pitwatch.vision.focus import TYPICAL_SHARE, FocusLimit, sharp_regions
from pitwatch.vision.gauge import Survey
from pitwatch.vision.pits import Found

_MOVING = Reading(Verdict.BLURRED, 0.95, "Edges are smeared in one direction: the stage was moving.")
_SHARPEST_SHARE = 0.15
_LEAST_FOR_SIZE = 3  # fewer pits do not tell the magnification
_MOSTLY = 0.75
_FEW_PATCHES = 4  # fewer can all be mistaken, as on bowls, which the gauge is mostly unsure of
_PLAINLY = 1.4
_FAINT = 0.2  # contrast


def plainly_blurred(survey: Survey | None, focus: FocusLimit, search: RadiusRange) -> Reading | None:
    """The reading of a frame that is too blurred for pits of any size, so that none need be sought."""
    loosest_limit = focus.for_radius(search.max_radius_px)
    if survey and survey.decisive and (survey.moving or survey.width_px(_SHARPEST_SHARE) > loosest_limit):
        return _blurred(survey, loosest_limit)
    return None


def judge(found: Found, survey: Survey | None, size: tuple[int, int], focus: FocusLimit) -> Reading:
    """The survey judges the focus, region by region, against a limit for pits of this size. `size` is width, height."""
    pits = found.pits.copy()
    whole = pits[~pits["cut"] & ~pits["doubtful"]]
    limit = focus.for_radius(float(np.median(whole["radius"])) if len(whole) >= _LEAST_FOR_SIZE else None)
    survey = _better_of(survey and survey.within(found.examined, size), _survey_of_pits(whole), limit)
    regions: Mask = sharp_regions(survey, limit, *size) if survey else np.ones(FOCUS_GRID, bool)

    pits["in_focus"] = look_up(regions, centres_of(pits), *size)
    counted = pits[usable(pits)]
    if survey and len(counted) < MIN_PITS and regions.mean() < _MOSTLY:
        return _blurred(survey, limit)
    width = (survey.within(regions, size) or survey).width_px(TYPICAL_SHARE) if survey else None
    focus_confidence = 0.75  # with no edge to judge by, or only a part sharp
    if width and regions.all():
        focus_confidence = _sureness(max(math.log(limit / width), 0), 0.06)
    return Reading(
        Verdict.GOOD if len(counted) >= MIN_PITS else Verdict.EMPTY,
        focus_confidence * _sureness(abs(len(counted) - MIN_PITS + 0.5), 0.6),
        _describe(found, len(counted), float(regions.mean()), judged=width is not None),
        pits=pits,
        oversize_pits=found.oversize,
        polarity=polarity_of(counted),
        edge_width_px=width,
        sharp_regions=found.examined & np.kron(regions, np.ones(np.floor_divide(AREA_GRID, FOCUS_GRID), bool)),
    )


def _better_of(gauged: Survey | None, of_pits: Survey | None, limit_px: float) -> Survey | None:
    """The gauge's, unless it has too few patches, or has only some while the pits are plainly blurred."""
    if gauged is None or of_pits is None:
        return gauged or of_pits
    overruled = not gauged.decisive and of_pits.width_px(TYPICAL_SHARE) > _PLAINLY * limit_px
    return of_pits if overruled or len(gauged.places) < _FEW_PATCHES else gauged


def _survey_of_pits(pits: Table) -> Survey | None:
    """The examiner reads each pit's blur too, though less reliably than the gauge. Faint pits have no say, since far
    from focus a pit can leave a faint disc with a sharp edge."""
    plain = pits[pits["contrast"] > _FAINT]
    if len(plain) <= len(pits) / 2:
        return None
    return Survey(centres_of(plain), plain["edge_width"], plain["score"], moving=False)


def polarity_of(pits: Table) -> Polarity | None:
    if not len(pits):
        return None
    return Polarity.WHITE if pits["white"].mean() >= 0.5 else Polarity.BLACK


def _sureness(margin: float, scale: float) -> float:
    """One half at a threshold, and near one a few `scale`s clear of it."""
    return 0.5 + 0.5 * math.tanh(margin / scale / 2)


def _blurred(survey: Survey, limit_px: float) -> Reading:
    if survey.moving:
        return _MOVING
    width_px = max(survey.width_px(TYPICAL_SHARE), limit_px)
    reason = f"Out of focus: edges are {width_px:.1f} px wide, and sharp ones are under {limit_px:.1f} px."
    return Reading(Verdict.BLURRED, _sureness(math.log(width_px / limit_px), 0.06), reason, edge_width_px=width_px)


def _describe(found: Found, count: int, sharp_share: float, judged: bool) -> str:
    if count >= MIN_PITS:
        reason = f"In focus, with {count} pits."
    elif judged:
        reason = f"In focus, with {count} of the {MIN_PITS} pits that a good frame needs."
    else:
        reason = "No pits, and no edges to judge focus by."
    if doubtful := found.pits["doubtful"].sum():
        reason += f" Doubtful spots, which do not count: {doubtful}."
    if sharp_share < 1:
        reason += f" Only {sharp_share:.0%} of the frame is sharp; pits elsewhere are left out."
    if (hidden := 1 - found.examined.mean()) >= 0.005:
        reason += f" {hidden:.0%} of the frame is left out for a scale bar or text, a crosshair or a field stop."
    if found.oversize:
        reason += f" {found.oversize} larger than pits.max_radius_px were not measured."
    return reason
