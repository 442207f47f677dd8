"""What goes into learning a focus curve, and what comes out."""

from dataclasses import dataclass

from pitwatch.focusing.curve import FocusCurve
from pitwatch.records import Image

LEAST_FRAMES, MOST_FRAMES = 3, 60
LEAST_PITS = 8
_CLOSE_ENOUGH = 0.015


class StackError(Exception):
    """No curve can be learnt from these frames; the message says why."""


def require_pits(count: int) -> None:
    """Refuse a stack with too few pits."""
    if count < LEAST_PITS:
        raise StackError(
            f"The stack has too few pits: {count} lie whole and clear of others, and at least {LEAST_PITS} must. "
            "Choose a field with 30 or more, and make sure that one frame is sharp."
        )


@dataclass(frozen=True)
class StackFrame:
    """One photograph of the field. Steps rise through a stack."""

    name: str
    step: float
    pixels: Image


@dataclass(frozen=True)
class Check:
    """How the curve does on one frame. Errors are shares of the radius at best focus, and None where not measured."""

    name: str
    steps: float  # from best focus
    found_share: float  # of the sharpest frame's pits
    shift: float | None = None  # of the radii as seen
    error: float | None = None  # of corrected radii, by curves fitted to other pits
    worse_half: float = 0.0  # the size of that error in the half of the field where it is larger
    chance: float = 0.0  # the standard error in a half
    left_out_error: float | None = None  # by curves fitted to other pits in the other frames
    left_out_steps: float | None = None  # the error in the defocus by those


@dataclass(frozen=True)
class Lesson:
    """A curve, and the evidence for it."""

    curve: FocusCurve
    checks: list[Check]
    pits: int
    best_step: float  # in the stack's own numbering

    @property
    def findings(self) -> list[str]:
        """What a person needs to know of it, a sentence each."""
        (low, high), error = self.curve.usable_steps, self.curve.left_out_error
        shifts = [check.shift for check in self.checks if low <= check.steps <= high and check.shift is not None]
        findings = [
            f"Best focus is at step {self.best_step:.1f}, going by {self.pits} pits.",
            f"Frames from {low:+.1f} to {high:+.1f} steps are usable. Uncorrected, their radii would be off by "
            f"{min(shifts):+.1%} to {max(shifts):+.1%}.",
            "The stack has too few frames to leave one out."
            if error is None
            else f"Leave-one-out error: at most {error:.1%} in radius, for a usable frame that the fit did not see.",
        ]
        if error is None or error > _CLOSE_ENOUGH:
            findings.append("A stack with its frames closer together near best focus would give a better curve.")
        return findings
