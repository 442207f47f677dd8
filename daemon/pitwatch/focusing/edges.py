"""Measuring a stack: each pit's profile in each frame, where best focus lies, and the pit's radius there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.focusing import fitting
from pitwatch.focusing.curve import CURVE_STEPS, EXTRAPOLATED, SMALL_PITS, FocusCurve, Look
from pitwatch.focusing.gauging import fitted_plane, readable
from pitwatch.focusing.profiles import edge_profiles
from pitwatch.focusing.stack import StackError, StackFrame, require_pits
from pitwatch.focusing.tracking import Tracks
from pitwatch.geometry import centres_of
from pitwatch.records import Floats, Indices, Mask, Points

_MOST_PITS = 300
_SOFTER_AT_ENDS = 0.5  # of the best sharpness


@dataclass(frozen=True)
class StackEdges:
    """The stack's measurements. Arrays have a row for each frame, then a column for each pit that was read."""

    steps: Floats  # from best focus, for the field as a whole
    centres: Points
    radii_px: Floats  # at best focus
    offsets_px: Floats
    profiles: Floats  # as on a level chip
    rows: Indices  # in each frame's table; -1 where the pit was not found
    insides: Floats  # each pit's brightness inside, near best focus
    blur_px: float
    depth_steps: float
    sharp_edge_px: float

    def curve(self, frames: Mask, pits: Mask) -> FocusCurve:
        """From those frames and pits alone. It is untrimmed, and takes the whole stack to be usable."""
        profiles, radii_px = self.profiles[frames][:, pits], self.radii_px[pits]
        first, last = self.steps[[0, -1]].tolist()
        grid = EXTRAPOLATED * np.linspace(first, last, CURVE_STEPS)
        small_px = float(np.quantile(self.radii_px, SMALL_PITS))
        looks = []
        for group in fitting.like_pits(radii_px, self.insides[pits]):
            radius_px, typical = float(np.median(radii_px[group])), np.median(profiles[:, group], 1)
            between = fitting.interpolated(radius_px, self.offsets_px, self.steps[frames], typical, grid)
            inside, no_trim = float(np.median(self.insides[pits][group])), np.ones(CURVE_STEPS)
            looks.append(Look(radius_px, inside, grid, self.offsets_px, between, no_trim, (first, last), small_px))
        return FocusCurve(tuple(looks), self.blur_px, self.depth_steps, self.sharp_edge_px)


def measure_stack(stack: Sequence[StackFrame], tracks: Tracks) -> StackEdges:
    """Raises StackError if the stack has too few pits or never passes through focus."""
    height, width = stack[0].pixels.shape
    steps, sharp = np.array([frame.step for frame in stack]), tracks.pits[tracks.reference]
    columns, clear = readable(sharp, width, height, _MOST_PITS)
    require_pits(len(columns))
    pits, largest_px = tracks.pits[:, columns], float(sharp["radius"][columns].max())
    offsets_px = np.arange(-math.ceil(largest_px), 1.3 * largest_px + 10, fitting.SAMPLE_PX)

    def profiles_about(radii_px: Floats) -> Floats:
        # Past its centre, a small pit's profile stays as it is there.
        offsets = np.maximum(offsets_px + (radii_px - pits["radius"])[..., None], -pits["semi_minor"][..., None])
        levels = np.array([edge_profiles(each.pixels, pits[at], clear, offsets[at]) for at, each in enumerate(stack)])
        ground = np.median(levels[tracks.reference][:, offsets_px > 0.5 * np.median(radii_px)], 1)
        lamps = np.array([np.median(each.pixels[::8, ::8]) for each in stack]).clip(1)
        return np.asarray(levels / np.maximum(ground, 1)[:, None] * (lamps[tracks.reference] / lamps)[:, None, None])

    profiles = profiles_about(sharp["radius"][columns])
    blur_px = fitting.blur_of(np.median(profiles[tracks.reference], 0), offsets_px)
    sharpness = fitting.sharpness(profiles, offsets_px, blur_px)
    usual_sharpness = np.median(sharpness, 1)
    _require_focus(stack, usual_sharpness)
    own_best: Floats = np.array([fitting.sharpest_step(steps, own) for own in sharpness.T])
    centres = centres_of(sharp[columns])
    plane = fitted_plane(centres, own_best)
    best, own_best = plane.steps, plane.at(centres)
    if not steps[0] < best < steps[-1]:
        raise StackError("The stack never passes through focus: most pits are sharpest at one of its ends.")
    radii_px = np.array([np.interp(at, steps, seen) for at, seen in zip(own_best, pits["radius"].T, strict=True)])
    steps, lags = steps - best, own_best - best
    shown = (tracks.rows[:, columns] >= 0).mean(1) > 0.5
    widths_px = np.median(pits["edge_width"][shown], 1)
    depth_steps = fitting.depth_of_focus(steps[shown], widths_px)
    profiles = fitting.levelled(steps, profiles_about(radii_px), lags)
    inside = np.abs(offsets_px / radii_px[:, None] + 0.45) <= 0.25
    insides = np.mean(profiles[np.abs(steps).argmin()], 1, where=inside)
    rows, sharp_edge_px = tracks.rows[:, columns], float(widths_px.min())
    return StackEdges(
        steps, centres, radii_px, offsets_px, profiles, rows, insides, blur_px, depth_steps, sharp_edge_px
    )


def _require_focus(stack: Sequence[StackFrame], sharpness: Floats) -> None:
    first, last = sharpness[[0, -1]] > _SOFTER_AT_ENDS * sharpness.max()
    if first and last:
        raise StackError(
            "The stack never passes through focus: its first and last frames are about as sharp as any. Turn the "
            "focus further between frames, from plainly blurred, through sharp, to plainly blurred."
        )
    if first or last:
        end, onward = (stack[0], "Start before") if first else (stack[-1], "Go on past")
        raise StackError(
            f"The stack never passes through focus: it is still sharpest at or near {end.name}. {onward} that, until "
            "the pits are plainly blurred on that side too."
        )
