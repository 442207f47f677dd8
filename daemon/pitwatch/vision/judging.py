"""Telling good, empty and blurred frames apart, by their edges and their pits."""

import math
from collections.abc import Callable

import numpy as np

from pitwatch.geometry import centres_of, look_up
from pitwatch.records import FOCUS_GRID, MIN_PITS, Mask, Polarity, Reading, Table, Verdict, usable
from pitwatch.vision.edges import EdgeSurvey
from pitwatch.vision.focus import FocusLimit, sharp_regions
from pitwatch.vision.pits import Found

_MOVING = Reading(Verdict.BLURRED, 0.95, "Edges are smeared in one direction: the stage was moving.")
_SMEARED_PITS = 0.33
_SPECK_RADIUS_PX = 8
_HANDFUL, _LEAST_SURE, _SURE_SCORE = 15, 2, 0.9


def judge(
    survey: EdgeSurvey | None, find: Callable[[], Found], size: tuple[int, int], focus: FocusLimit, max_radius_px: float
) -> Reading:
    """`size` is width and height. `find` is slow, and is called only if the edges leave the frame a chance."""
    if survey and survey.streaked:
        return _MOVING
    allowance = survey.narrowing if survey else 1
    loosest_limit = allowance * focus.for_radius(max_radius_px)
    if survey and survey.sharpest_px > loosest_limit:
        return _blurred(survey.width_px, loosest_limit)

    found = find()
    if found.smear > _SMEARED_PITS:
        return _MOVING
    pits = found.pits
    witnesses = _without_specks(pits[~pits["cut"]])
    limit = allowance * focus.for_radius(float(np.median(witnesses["radius"])) if len(witnesses) else None)
    width = survey.width_px if survey else None
    regions: Mask = np.full(FOCUS_GRID, width is None or width <= limit)
    # Pale or clipped pits can look sharper than they are, so some of the strongest edges must be sharp too.
    hopeful = survey is None or (survey.width_px if allowance < 1 else survey.sharpest_px) <= limit
    if hopeful and len(witnesses) >= MIN_PITS:
        width = float(np.median(witnesses["edge_width"]))
        regions = sharp_regions(centres_of(witnesses), witnesses["edge_width"], limit, *size)
    if width is not None and not regions.any():
        return _blurred(width, limit)

    pits["in_focus"] = look_up(regions, centres_of(pits), *size)
    counted = _believable(_without_specks(pits[usable(pits)]))
    if len(counted) < MIN_PITS and width is not None and not regions.all():
        return _blurred(max(width, limit), limit)
    focus_confidence = 0.75  # with no edge to judge by, or only a part sharp
    if width is not None and regions.all():
        focus_confidence = _sureness(math.log(limit / max(width, 0.1)), 0.06)
    if len(counted):
        width = float(np.median(counted["edge_width"]))
    return Reading(
        Verdict.GOOD if len(counted) >= MIN_PITS else Verdict.EMPTY,
        focus_confidence * _sureness(abs(len(counted) - MIN_PITS + 0.5), 0.6),
        _describe(found, len(counted), float(regions.mean()), judged=width is not None),
        pits=pits,
        oversize_pits=found.oversize,
        polarity=polarity_of(counted),
        edge_width_px=width,
        sharp_regions=(regions & ~found.captioned).repeat(8, 0).repeat(8, 1),
    )


def _without_specks(pits: Table) -> Table:
    """Tiny pits are easily dust. They count only when they are plainly what the frame holds."""
    tiny = pits["radius"] < _SPECK_RADIUS_PX
    plain = (tiny & (pits["score"] > 0.85)).sum() >= max(MIN_PITS, (~tiny).sum())
    return pits if plain else np.asarray(pits[~tiny])


def _believable(pits: Table) -> Table:
    """A dirty chip can show a handful of bubbles. A handful of pits has some sure ones among it."""
    sure = pits[pits["score"] > _SURE_SCORE]
    return sure if MIN_PITS <= len(pits) < _HANDFUL and len(sure) < _LEAST_SURE else pits


def polarity_of(pits: Table) -> Polarity | None:
    if not len(pits):
        return None
    return Polarity.WHITE if pits["white"].mean() >= 0.5 else Polarity.BLACK


def _sureness(margin: float, scale: float) -> float:
    """One half at a threshold, and near one a few `scale`s clear of it."""
    return 0.5 + 0.5 * math.tanh(margin / scale / 2)


def _blurred(width_px: float, limit_px: float) -> Reading:
    reason = f"Out of focus: edges are {width_px:.1f} px wide, and sharp ones are under {limit_px:.1f} px."
    return Reading(Verdict.BLURRED, _sureness(math.log(width_px / limit_px), 0.06), reason, edge_width_px=width_px)


def _describe(found: Found, count: int, sharp_share: float, judged: bool) -> str:
    if count >= MIN_PITS:
        reason = f"In focus, with {usable(found.pits).sum()} pits."
    elif judged:
        reason = f"In focus, with {count} of the {MIN_PITS} pits that a good frame needs."
        if specks := usable(found.pits).sum() - count:
            reason += f" Doubtful spots, and specks under {_SPECK_RADIUS_PX} px, do not count: {specks}."
    else:
        reason = "No pits, and no edges to judge focus by."
    if sharp_share < 1:
        reason += f" Only {sharp_share:.0%} of the frame is sharp; pits elsewhere are left out."
    if found.captioned.any():
        reason += f" {found.captioned.mean():.0%} of the frame is left out for a scale bar or text."
    if found.oversize:
        reason += f" {found.oversize} larger than pits.max_radius_px were not measured."
    return reason
