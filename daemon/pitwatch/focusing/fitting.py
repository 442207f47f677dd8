"""From a stack's profiles to a curve: where best focus lies, and what an edge looks like between the frames."""

import math

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline, PchipInterpolator
from scipy.ndimage import gaussian_filter1d, label

from pitwatch.records import Floats, Indices

SAMPLE_PX = 0.5
_LOOK_SIZE_RATIO, _LOOK_SHADE_STEP = 1.25, 0.14
_LEAST_IN_LOOK = 4
_NEAR_FOCUS = 0.2  # of the sharpness's range


def blur_of(profile: Floats, offsets_px: Floats) -> float:
    """The standard deviation of a sharp edge's blur, from how soon its slope halves on the outer side."""
    slope = np.gradient(profile)
    steepest = int(np.where(np.abs(offsets_px) <= 4, slope, -np.inf).argmax())
    falling = np.minimum.accumulate(slope[steepest:])
    half_px = np.interp(-slope[steepest] / 2, -falling, offsets_px[steepest:] - offsets_px[steepest])
    return max(float(half_px) / math.sqrt(2 * math.log(2)), 0.6)


def sharpness(profiles: Floats, offsets_px: Floats, blur_px: float) -> Floats:
    """The energy in the fourth derivative at and outside the edge.

    The slope itself will not do: a halo steepens it off focus. Nor will the inside, where a bowl focuses the light.
    """
    detail = gaussian_filter1d(profiles, max(0.8 * blur_px, 0.75) / SAMPLE_PX, order=4)
    return np.asarray((detail[..., (offsets_px >= -1.5 * blur_px) & (offsets_px < 12 * blur_px)] ** 2).sum(-1))


def sharpest_step(steps: Floats, sharpness: Floats) -> float:
    """Where the sharpness peaks, by a parabola through the squared blur of the frames near it."""
    top = int(sharpness.argmax())
    if top in (0, len(steps) - 1):
        return float(steps[top])
    squared_blur = (sharpness / sharpness[top] + 1e-9) ** (-2 / 7)  # as for a Gaussian edge
    # Far from focus only noise is left, which would flatten the parabola.
    runs, _ = label(sharpness > sharpness.min() + _NEAR_FOCUS * np.ptp(sharpness))
    near = (runs == runs[top]) | (np.abs(np.arange(len(steps)) - top) <= 1)
    bend, slope, _ = np.polyfit(steps[near] - steps[top], squared_blur[near], 2, w=1 / squared_blur[near])
    return float(np.clip(steps[top] - slope / (2 * max(bend, 1e-9)), steps[near][0], steps[near][-1]))


def depth_of_focus(steps: Floats, widths_px: Floats) -> float:
    """The defocus that doubles the square of the edges' width. `steps` count from best focus."""
    growth = np.sqrt((widths_px / widths_px.min()) ** 2 - 1)
    # Far from focus the widths level off, so the nearest frames that are plainly softer decide.
    softer = np.flatnonzero(growth >= min(1, float(growth.max())))
    telling = softer[np.argsort(np.abs(steps[softer]))[:2]]
    return float(np.abs(steps[telling]).sum() / max(float(growth[telling].sum()), 0.1))


def like_pits(radii_px: Floats, insides: Floats) -> list[Indices]:
    """Groups of about one radius and one brightness inside, which tells their depth, where there are enough pits."""
    size = np.round(np.log(radii_px / np.median(radii_px)) / math.log(_LOOK_SIZE_RATIO))
    groups: list[Indices] = []
    for band in (np.flatnonzero(size == each) for each in np.unique(size)):
        shade = np.round((insides[band] - np.median(insides[band])) / _LOOK_SHADE_STEP)
        shades = [band[shade == each] for each in np.unique(shade)]
        groups += [group for group in shades if len(group) >= _LEAST_IN_LOOK]
    return groups or [np.arange(len(radii_px))]


def levelled(steps: Floats, profiles: Floats, lags: Floats) -> Floats:
    """Profiles (frame, pit, offset) as on a level chip: each pit came into focus `lags` steps after the others."""
    weights = _weights(steps, steps + lags[:, None])
    return np.asarray((weights @ profiles.swapaxes(0, 1)).swapaxes(0, 1))


def _weights(steps: Floats, wanted: Floats) -> Floats:
    """Each frame's share, along a new last axis, in a cubic interpolation that stops at the stack's ends."""
    each = np.eye(len(steps))
    spline = CubicHermiteSpline(steps, each, np.gradient(each, steps, axis=0))
    return np.asarray(spline(np.clip(wanted, steps[0], steps[-1])))


def interpolated(radius_px: float, offsets_px: Floats, steps: Floats, profiles: Floats, grid: Floats) -> Floats:
    """Interpolate one profile for each of `steps` on to `grid`.

    Mixing two edges of different place or width would give a kinked one. So place, width and the shape that remains
    are interpolated apart. Beyond the stack the shape stays, and the width goes on growing.
    """
    rise = np.maximum(gaussian_filter1d(profiles, 1 / SAMPLE_PX, order=1), 0) ** 2
    rise *= offsets_px > -0.85 * radius_px
    rise /= rise.sum(1, keepdims=True) + 1e-12
    place = rise @ offsets_px
    width = np.sqrt((rise * (offsets_px - place[:, None]) ** 2).sum(1) + 1e-3)
    within = np.clip(grid, steps[0], steps[-1])
    places = PchipInterpolator(steps, place)(within)
    widths = np.sqrt(np.maximum(CubicSpline(steps, width**2)(within), 0.5 * width.min() ** 2))
    beyond = np.divide(grid, within, np.ones_like(grid), where=grid != within)
    widths = np.sqrt(widths.min() ** 2 + (widths**2 - widths.min() ** 2) * beyond**2)
    # Halos and cores do not widen as fast as the edge does, so the shape is stretched by only the square root.
    width, widths = np.sqrt(width), np.sqrt(widths)
    weights, result = _weights(steps, grid), np.zeros((len(grid), len(offsets_px)), np.float32)
    across = (offsets_px - places[:, None]) / widths[:, None]
    for index, profile in enumerate(profiles):
        aligned = np.interp(place[index] + width[index] * across, offsets_px, profile)
        result += weights[:, index, None] * aligned
    return result
