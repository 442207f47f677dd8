"""Adding another stack's looks to a curve, for pits of another depth."""

from dataclasses import replace

import numpy as np

from pitwatch.focusing.curve import FocusCurve, Look
from pitwatch.focusing.stack import StackError

_LIKE_DEPTHS = 1.8  # pale pits seem to keep their focus for longer, but not by so much


def joined(curve: FocusCurve, more: FocusCurve) -> FocusCurve:
    """Raises StackError unless both stacks went the same way, in steps of about the same size."""
    if _leaning(curve) * _leaning(more) < 0:
        raise StackError("This stack seems to go through focus the other way. Take it the same way as the first.")
    if not 1 / _LIKE_DEPTHS < more.depth_steps / curve.depth_steps < _LIKE_DEPTHS:
        raise StackError("This stack's steps seem to be of another size. Take it in the same steps as the first.")
    errors = [error for error in (curve.left_out_error, more.left_out_error) if error is not None]
    return replace(
        curve,
        looks=curve.looks + more.looks,
        left_out_error=max(errors, default=None),
        misfit=max(curve.misfit, more.misfit),
    )


def _leaning(curve: FocusCurve) -> float:
    """Any pit sends light inward on one side of focus and outward on the other. Positive if inward comes later."""

    def inward(look: Look) -> float:
        reach = min(-look.usable_steps[0], look.usable_steps[1])
        before, after = (look.profiles[np.abs(look.steps - step).argmin()] for step in (-reach, reach))
        near = np.abs(look.offsets_px) < look.radius_px
        return float((after - before)[near] @ -np.sign(look.offsets_px[near]))

    return float(np.median([inward(look) for look in curve.looks]))
