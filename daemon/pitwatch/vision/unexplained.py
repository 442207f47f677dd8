"""Saying so when a frame is outside the range that Pitwatch can read, and naming the remedy."""

import numpy as np

from pitwatch.records import MIN_PITS, RadiusRange, Reading, Verdict, usable
from pitwatch.vision.census import find_strangers
from pitwatch.vision.pits import Found
from pitwatch.vision.prepared import Prepared

DARK_FIELD = (
    "The features are lighter than their surroundings, as in dark-field light or a negative, and cannot be measured."
    " Photograph the chip in bright-field light."
)
_HANDFUL = 15  # so few pits may be mistakes, or the tail of something else
_OUTNUMBERED = 8
_AT_THE_LIMIT = 1.2


def unexplained(judged: Reading, frame: Prepared, found: Found, search: RadiusRange) -> Reading | None:
    """A reading in place of `judged`, if most of what the frame holds is not among its pits."""
    radii = judged.pits["radius"][usable(judged.pits)]
    # Counting only the pits on one side of a limit would give a wrong mean.
    typical = float(np.median(radii)) if len(radii) >= MIN_PITS else None
    if found.undersize > max(len(radii), _HANDFUL) and (not typical or typical < _AT_THE_LIMIT * search.min_radius_px):
        return _reading(_too_small(found.undersize, search))
    if found.oversize >= max(len(radii), MIN_PITS) and (not typical or typical * _AT_THE_LIMIT > search.max_radius_px):
        return _reading(_too_large(found.oversize, search), found.oversize)
    strangers = find_strangers(frame, found) if len(radii) < _HANDFUL else None
    if strangers is None or strangers.count < _OUTNUMBERED * len(radii) * (judged.verdict is Verdict.GOOD):
        return None
    if strangers.lighter:
        return _reading(DARK_FIELD)
    if strangers.radius_px < search.min_radius_px + 1:  # blur makes the smallest look larger
        return _reading(_too_small(strangers.count, search))
    if strangers.radius_px > search.max_radius_px:
        return _reading(_too_large(strangers.count, search), strangers.count)
    if judged.verdict is Verdict.BLURRED:
        return None
    return _reading(
        f"The frame holds {strangers.count} like features, about {2 * strangers.radius_px:.0f} px across, that do not"
        " look like pits. If they are pits, mark some on the page and teach the model with pitwatch train."
    )


def _too_small(count: int, search: RadiusRange) -> str:
    remedy = search.remedy_for_smaller_pits
    return f"The frame holds {count} features smaller than the {search.min_radius_px:g} px radius sought. {remedy}"


def _too_large(count: int, search: RadiusRange) -> str:
    return (
        f"The frame holds {count} features larger than the {search.max_radius_px:g} px radius sought."
        " Raise pits.max_radius_px, or use a lower magnification."
    )


def _reading(reason: str, oversize: int = 0) -> Reading:
    return Reading(Verdict.UNEXPLAINED, 0.8, reason, oversize_pits=oversize)
