"""Learning a focus curve from one field photographed through focus, and trying it on what was left out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pitwatch.focusing.correcting import Corrected, correct
from pitwatch.focusing.curve import FocusCurve
from pitwatch.focusing.edges import StackEdges, measure_stack
from pitwatch.focusing.gauging import gauge
from pitwatch.focusing.stack import LEAST_FRAMES, Check, Lesson, StackError, StackFrame, require_pits
from pitwatch.focusing.tracking import Tracks, track
from pitwatch.records import Floats, Image, Mask, Table

_SAME_FIELD_LIKENESS = 0.5
_LEAST_TRIED = 2
_LEAST_FOUND = 0.88
_RADIUS_TOLERANCE = 0.01
# An edge wider than this share of the radius draws on the core, so what holds for one field fails for the next.
_WIDEST_EDGE, _ALWAYS_ALLOWED_WIDENING = 0.62, 1.8
_MOST_TRIM = 0.02  # a frame that is further off has failed, and is not to be patched
_BEYOND_LAST_PASS, _LEAST_USABLE, _SIDE_SHOWS, _CLOSE = 0.4, 0.25, 0.6, 1.2  # in depths of focus


@dataclass(frozen=True)
class _Trial:
    """A curve's result on some pits of one frame."""

    errors: Floats  # of each corrected radius, as a share
    steps: float | None


@dataclass(frozen=True)
class _Study:
    """A measured stack, from any part of which a curve can be made and tried."""

    stack: Sequence[StackFrame]
    found: list[Table]
    edges: StackEdges

    def trial(self, curve: FocusCurve, index: int, pits: Mask) -> _Trial | None:
        """None if too few of the pits were found in that frame, or the curve declines them."""
        pits = pits & (self.edges.rows[index] >= 0)
        rows, table = self.edges.rows[index, pits], self.found[index].copy()
        if len(rows) < _LEAST_TRIED:
            return None
        table["doubtful"] = ~np.isin(np.arange(len(table)), rows)
        # How well this microscope's edges usually fit is not known yet, so any misfit passes.
        result = correct(self.stack[index].pixels, table, replace(curve, misfit=1))
        if not isinstance(result, Corrected):
            return None
        return _Trial(result.pits["radius"][rows] / self.edges.radii_px[pits] - 1, result.defocus_steps)

    def leftovers(self, pits: Mask) -> Floats:
        """For each frame, the error that a curve from those pits leaves on the same pits; NaN where it fails."""
        curve = self.edges.curve(np.ones(len(self.stack), bool), pits)
        trials = (self.trial(curve, index, pits) for index in range(len(self.stack)))
        errors = np.array([np.nan if trial is None else np.median(trial.errors) for trial in trials])
        return np.where(np.abs(errors) <= _MOST_TRIM, errors, np.nan)

    def curve(self, pits: Mask, leftovers: Floats, without: int | None = None) -> FocusCurve:
        """From those pits in all frames but one, trimmed by their `leftovers`."""
        frames = np.arange(len(self.stack)) != without
        curve, known = self.edges.curve(frames, pits), frames & ~np.isnan(leftovers)
        if not known.any():
            return curve
        trim = 1 + np.interp(curve.looks[0].steps, self.edges.steps[known], leftovers[known])
        return replace(curve, looks=tuple(replace(look, trim=trim) for look in curve.looks))


def learn_curve(stack: Sequence[StackFrame], find: Callable[[Image], Table]) -> Lesson:
    """`find` gives a frame's pits, however blurred. Raises StackError, with the cause, for a stack that will not do."""
    if len(stack) < LEAST_FRAMES:
        raise StackError(f"A focus stack needs at least {LEAST_FRAMES} frames, and this has {len(stack)}.")
    for frame in stack:
        if frame.pixels.shape != stack[0].pixels.shape:
            raise StackError(f"The stack is not of one field: {stack[0].name} and {frame.name} differ in size.")
    found = [pits[~pits["doubtful"]] for pits in (find(frame.pixels) for frame in stack)]
    tracks = track([frame.pixels for frame in stack], found, _sharpest_frame(found))
    _require_one_field(stack, tracks)
    study = _Study(stack, found, measure_stack(stack, tracks))
    checks = _checks(study, _found_shares(tracks))
    every_pit = np.ones(len(study.edges.radii_px), bool)
    curve = study.curve(every_pit, study.leftovers(every_pit))
    widening = max(_WIDEST_EDGE * curve.looks[0].small_radius_px / curve.sharp_edge_px, _ALWAYS_ALLOWED_WIDENING)
    low, high = _usable_range(checks, curve.depth_steps, curve.depth_steps * math.sqrt(widening**2 - 1))
    usable = [index for index, check in enumerate(checks) if low <= check.steps <= high]
    gauged = (gauge(stack[index].pixels, found[index], curve) for index in usable)
    left_out_errors = [abs(error) for index in usable if (error := checks[index].left_out_error) is not None]
    curve = replace(
        curve,
        looks=tuple(replace(look, usable_steps=(low, high)) for look in curve.looks),
        left_out_error=max(left_out_errors, default=None),
        misfit=float(np.median([np.median(each.misfit) for each in gauged if each])),
    )
    return Lesson(curve, checks, len(every_pit), stack[0].step - float(study.edges.steps[0]))


def _sharpest_frame(found: list[Table]) -> int:
    most = max(map(len, found))
    require_pits(most)
    return int(np.argmin([np.median(pits["edge_width"]) if len(pits) > most / 2 else np.inf for pits in found]))


def _require_one_field(stack: Sequence[StackFrame], tracks: Tracks) -> None:
    strangers = np.flatnonzero(tracks.likeness < _SAME_FIELD_LIKENESS)
    if len(strangers):
        first = int(strangers[np.abs(strangers - tracks.reference).argmin()])
        beside = stack[first - 1 if first > tracks.reference else first + 1]
        raise StackError(
            f"The stack is not of one field: {stack[first].name} does not show what {beside.name} does. Keep the stage "
            "still, and leave out frames so blurred that no pit shows."
        )


def _found_shares(tracks: Tracks) -> Floats:
    """What only the sharpest frame shows is as likely to be dirt as a pit, and does not count."""
    found = tracks.rows >= 0
    whole = ~tracks.pits[tracks.reference]["cut"] & (found.sum(0) > 1)
    return np.asarray(found[:, whole].sum(1) / max(whole.sum(), 1))


def _checks(study: _Study, found_shares: Floats) -> list[Check]:
    """Each half of the field is tried on a curve from the other half: with all frames, and without the one tried."""
    edges = study.edges
    left = edges.centres.real < np.median(edges.centres.real)
    halves = [(pits, study.leftovers(pits)) for pits in (left, ~left)]
    curves = [study.curve(*half) for half in halves]

    def tried(curves: list[FocusCurve], index: int) -> list[_Trial]:
        trials = (study.trial(curve, index, ~pits) for curve, (pits, _) in zip(curves, halves, strict=True))
        return [trial for trial in trials if trial]

    checks = []
    for index, frame in enumerate(study.stack):
        check = Check(frame.name, float(edges.steps[index]), float(found_shares[index]))
        seen = edges.rows[index] >= 0
        if seen.any():
            radii_px = study.found[index]["radius"][edges.rows[index, seen]]
            check = replace(check, shift=_typical(radii_px / edges.radii_px[seen] - 1))
        if trials := tried(curves, index):
            errors = np.concatenate([trial.errors for trial in trials])
            spread = 1.5 * float(np.median(np.abs(errors - np.median(errors))))
            worse_half = max(abs(_typical(trial.errors)) for trial in trials)
            chance = spread / math.sqrt(len(errors) / len(trials))
            check = replace(check, error=_typical(errors), worse_half=worse_half, chance=chance)
        inner = 0 < index < len(study.stack) - 1
        if trials and inner and (trials := tried([study.curve(*half, without=index) for half in halves], index)):
            steps_off = [trial.steps - check.steps for trial in trials if trial.steps is not None]
            error = _typical(np.concatenate([trial.errors for trial in trials]))
            check = replace(
                check, left_out_error=error, left_out_steps=float(np.mean(steps_off)) if steps_off else None
            )
        checks.append(check)
    return checks


def _typical(errors: Floats) -> float:
    """The mean, without the pits that were mistaken for their neighbours."""
    return float(np.clip(errors, *np.quantile(errors, [0.1, 0.9])).mean())


def _passes(check: Check, depth_steps: float) -> bool:
    """Close to focus blur loses no pits, and only a gross error counts. Further out each half of the field must pass
    by itself, since their errors tend to cancel."""
    if check.error is None:
        return False
    if abs(check.steps) <= _CLOSE * depth_steps:
        return abs(check.error) <= _MOST_TRIM
    tolerance = _RADIUS_TOLERANCE + min(check.chance, _RADIUS_TOLERANCE / 4)
    return check.found_share >= _LEAST_FOUND and check.worse_half <= tolerance


def _usable_range(checks: list[Check], depth_steps: float, reach_steps: float) -> tuple[float, float]:
    """Outward from best focus while frames pass, and then part of the way to the first that fails."""
    passes = [_passes(check, depth_steps) for check in checks]
    steps = [check.steps for check in checks]
    nearest = int(np.argmin(np.abs(steps)))

    def limit(way: int) -> float:
        last = nearest
        while 0 <= last + way < len(checks) and passes[last + way]:
            last += way
        # Beyond the stack's end there is only room for the scatter of that frame's own reading.
        gap = abs(steps[last + way] - steps[last]) if 0 <= last + way < len(checks) else depth_steps / 4
        return steps[last] + way * min(gap / 2, _BEYOND_LAST_PASS * depth_steps)

    low, high = max(limit(-1), -reach_steps), min(limit(1), reach_steps)
    # Close to focus a frame on the wrong side would pass too, so the sides must have been told apart further out.
    outer = [check for check in checks if _SIDE_SHOWS < abs(check.steps) / depth_steps < 2 and check.error is not None]
    sides_differ = outer and all(abs(check.left_out_steps or 0) < abs(check.steps) for check in outer)
    if not (passes[nearest] and sides_differ) or min(-low, high) < _LEAST_USABLE * depth_steps:
        raise StackError(
            "The stack gives no curve that can be trusted: even near best focus, radii are not corrected to within "
            f"{_MOST_TRIM:.0%}. The frames may be too far apart or out of order, or the pits may look the same "
            "on both sides of focus."
        )
    return low, high
