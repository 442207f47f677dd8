"""Judging focus by the microscope's own curve, in place of a fixed limit on the width of edges.

A frame is sharp enough where the curve can still correct its radii. Pits that the curve does not know are judged by
the fixed limit, and left as they are.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pitwatch.focusing.correcting import Corrected, correct, glance
from pitwatch.focusing.curve import FocusCurve
from pitwatch.records import MEASURED_VERDICTS, MIN_PITS, Image, Reading, Verdict, usable
from pitwatch.vision.focus import FocusLimit
from pitwatch.vision.judging import polarity_of

_WIDTH_SLACK = 1.5  # how far the width of edges may be from what the curve gives for their defocus
_SURE_MARGIN_DEPTHS = 0.15


def judge_by_curve(
    frame: Image, curve: FocusCurve, width_px: float | None, judge: Callable[[FocusLimit], Reading], fixed: FocusLimit
) -> Reading:
    """`judge` gives the frame's reading under a limit, and should remember the pits that it finds. `width_px`, that of
    the strongest edges, is only passed on: far from focus, a pit's bright core is as sharp as any edge."""
    rough = glance(frame, curve)
    if rough and rough.beyond_use:
        return _blurred(rough.defocus_steps, curve, width_px, confidence=0.99)
    reading = _by_pits(frame, curve, judge, fixed)
    if rough and reading.verdict is Verdict.BLURRED and reading.defocus_steps is None:
        return replace(reading, defocus_steps=rough.defocus_steps)
    return reading


def _by_pits(frame: Image, curve: FocusCurve, judge: Callable[[FocusLimit], Reading], fixed: FocusLimit) -> Reading:
    narrower, wider = sorted(map(curve.edge_width_px, curve.usable_steps))
    lenient = judge(_limit(max(_WIDTH_SLACK * wider, fixed.width_px)))
    if lenient.verdict not in MEASURED_VERDICTS:
        return lenient
    if not usable(lenient.pits).any():
        # Held to a narrower range than frames with pits, these would be too few, and the density too high.
        return replace(judge(_limit((narrower + wider) / 2)), focus_corrected=True)
    result = correct(frame, lenient.pits, curve)
    if isinstance(result, Corrected):
        return _within_range(lenient, result, curve)
    strict = judge(fixed)
    return _left_uncorrected(strict, result.cause) if strict.verdict in MEASURED_VERDICTS else strict


def corrected_regardless(reading: Reading, frame: Image, curve: FocusCurve) -> Reading:
    """For a frame that a person has accepted: all its pits stay in, however far from focus."""
    result = correct(frame, reading.pits, curve)
    if not isinstance(result, Corrected):
        return _left_uncorrected(reading, result.cause)
    result.pits["in_focus"] = True
    return replace(reading, pits=result.pits, defocus_steps=result.defocus_steps, focus_corrected=True)


def _limit(width_px: float) -> FocusLimit:
    """The same for pits of any size, since the magnification is known."""
    return FocusLimit(width_px, at_radius_px=1e6, least_px=width_px, most_px=width_px)


def _within_range(lenient: Reading, result: Corrected, curve: FocusCurve) -> Reading:
    pits = result.pits
    pits["in_focus"] &= lenient.pits["in_focus"]
    counted, whole_frame = pits[usable(pits)], bool(result.sharp_regions.all())
    sureness = 0.5 + 0.5 * math.tanh(abs(result.margin) / _SURE_MARGIN_DEPTHS)
    if not whole_frame and len(counted) < MIN_PITS:
        return _blurred(result.defocus_steps, curve, lenient.edge_width_px, sureness)
    reason = lenient.reason
    if not whole_frame:
        share = result.sharp_regions.mean()
        reason = f"{share:.0%} of the frame is near enough to focus, with {len(counted)} pits; the rest is left out."
    defocus = "" if result.defocus_steps is None else f", which is {result.defocus_steps:+.1f} steps off"
    return replace(
        lenient,
        confidence=lenient.confidence * (sureness if whole_frame else 0.75),
        reason=f"{reason} Radii are corrected for focus{defocus}.",
        pits=pits,
        polarity=polarity_of(counted),
        edge_width_px=float(np.median(counted["edge_width"])),
        sharp_regions=lenient.sharp_regions & result.sharp_regions,
        defocus_steps=result.defocus_steps,
        focus_corrected=True,
    )


def _left_uncorrected(reading: Reading, cause: str) -> Reading:
    return replace(reading, reason=f"{reading.reason} Radii are not corrected for focus: {cause}.")


def _blurred(steps: float | None, curve: FocusCurve, width_px: float | None, confidence: float) -> Reading:
    reason = "Too far from focus for the radii of these pits to be corrected."
    if steps is not None:
        reason += f" Turn the focus {abs(steps):.1f} steps {curve.turned.of_change(-steps)}."
    return Reading(Verdict.BLURRED, confidence, reason, edge_width_px=width_px, defocus_steps=steps)
