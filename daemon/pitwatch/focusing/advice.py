"""Which change of focus would bring in the most frames that a chip does not have yet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.focusing.curve import FocusCurve
from pitwatch.focusing.ways import Way
from pitwatch.records import Floats, Mask

_AIMED_SHARE = 0.85  # of the usable range; a knob is not set exactly
_TRIED_CHANGES = 401
_LEAST_IN_COMMON = 3
_LEAST_NEW_FRAMES = 2


@dataclass(frozen=True)
class BurstFocus:
    """A burst's frames in the order of shooting."""

    defocus_steps: Floats  # NaN where it is not known
    sharp: Mask
    blurred: Mask


@dataclass(frozen=True)
class Advice:
    """A change from the focus of the latest burst."""

    change_steps: float  # positive toward the stack's later frames
    new_frames: int  # at least; frames too blurred to tell may come in too
    way: Way

    @property
    def sentence(self) -> str:
        """It begins in lower case and has no full stop, to fit into an alert."""
        how = {Way.FORWARD: "forward (the way the focus stack went)", Way.BACK: "back (against the focus stack)"}
        return (
            f"turn the focus {abs(self.change_steps):.1f} steps {how.get(self.way, self.way)} and repeat, "
            f"which should bring in {self.new_frames} new frames"
        )


def advise(bursts: Sequence[BurstFocus], curve: FocusCurve) -> Advice | None:
    """For a chip's bursts, oldest first. None if no change is known to bring in more."""
    defocus, wanted = _fields(bursts, curve.depth_steps)
    known = defocus[wanted & ~np.isnan(defocus)]
    if len(known) < _LEAST_NEW_FRAMES:
        return None
    low, high = (_AIMED_SHARE * limit for limit in curve.usable_steps)
    changes = np.linspace(low - known.max(), high - known.min(), _TRIED_CHANGES)
    after = known + changes[:, None]
    comes_in = (low <= after) & (after <= high)
    best = np.flatnonzero(comes_in.sum(1) == comes_in.sum(1).max())
    new_frames = int(comes_in[best[0]].sum())
    if new_frames < _LEAST_NEW_FRAMES:
        return None
    if np.isnan(defocus[wanted]).sum() > new_frames:
        # On a steep chip the frames that are too blurred to tell lie just beyond these, so go as far as can be.
        chosen = best[np.abs(changes[best]).argmax()]
    else:
        chosen = best[(after[best] ** 2 * comes_in[best]).sum(1).argmin()]
    return Advice(float(changes[chosen]), new_frames, curve.turned.of_change(changes[chosen]))


def _fields(bursts: Sequence[BurstFocus], depth_steps: float) -> tuple[Floats, Mask]:
    """Each field's defocus at the latest burst's setting, and whether it has been blurred in every burst.

    A burst of the same length is taken to visit the same fields in the same order, unless the frames whose defocus both
    know fail to differ by one amount.
    """
    defocus, wanted = bursts[-1].defocus_steps.copy(), bursts[-1].blurred.copy()
    for earlier in reversed(bursts[:-1]):
        if len(earlier.sharp) != len(wanted):
            continue
        differences = defocus - earlier.defocus_steps
        differences = differences[~np.isnan(differences)]
        if len(differences) >= _LEAST_IN_COMMON:
            turned = np.median(differences)
            if np.median(np.abs(differences - turned)) > depth_steps / 2:
                continue
            defocus = np.where(np.isnan(defocus), earlier.defocus_steps + turned, defocus)
        wanted &= ~earlier.sharp
    return defocus, wanted
