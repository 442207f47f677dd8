"""Brightness profiles: reading them between a frame's pixels, and measuring the edges in them.

A profile runs along the first axis, since numpy is many times quicker across long rows than within short ones.
"""

import cv2
import numpy as np

from pitwatch.records import Floats, Image, Indices, Points

CLIPPED_LEVEL = 252
_LINES_AT_ONCE = 4096  # so many stay in the processor's cache
_INDEX_BITS = 63


def halve(frame: Image) -> Image:
    """Each pixel the mean of four. OpenCV does this far faster than any other averaging."""
    height, width = (size // 2 for size in frame.shape)
    return np.asarray(cv2.resize(frame[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA))


def sample_lines(frame: Image, starts: Points, steps: Points, offsets: Floats) -> Floats:
    """The frame at start + offset * step, for each offset."""
    along = np.ones((len(offsets), 2), np.float32)
    along[:, 1] = offsets
    lines = np.array([starts.ravel(), steps.ravel()])
    across, down = lines.real.astype(np.float32), lines.imag.astype(np.float32)
    values = np.empty((len(offsets), starts.size), np.float32)
    for first in range(0, starts.size, _LINES_AT_ONCE):
        some = np.s_[:, first : first + _LINES_AT_ONCE]
        xs, ys = along @ across[some], along @ down[some]
        values[some] = cv2.remap(frame, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(len(offsets), *starts.shape)


def highest(curves: Floats) -> Indices:
    """`argmax(0)` for up to 64 samples, of which one is positive. Each carries its index in its lowest bits."""
    bits = curves.astype(np.float32, copy=False).view(np.int32) & ~_INDEX_BITS
    bits.T[...] |= np.arange(len(curves), dtype=np.int32)
    return np.asarray(bits.max(0) & _INDEX_BITS)


def quantile(values: Floats | Image, share: float) -> float:
    """As `numpy.quantile`, whose checks take ten times as long as the sorting."""
    ordered = np.sort(values.astype(np.float32), axis=None)
    whole, part = divmod(share * (len(ordered) - 1), 1)
    return float(ordered[int(whole)] * (1 - part) + ordered[int(whole) + (part > 0)] * part)


def pick(curves: Floats, index: Indices) -> Floats:
    """One sample of each curve."""
    return curves.take(_flat(index))


def _flat(index: Indices) -> Indices:
    return index * index.size + np.arange(index.size, dtype=index.dtype).reshape(index.shape)


def peak_near(curves: Floats, index: Indices) -> tuple[Floats, Floats]:
    """Position and height of a bell through the three samples about `index`."""
    index = index.clip(1, len(curves) - 2)
    at = _flat(index).astype(np.intp)
    height = np.maximum(curves.take(at), 1e-3)
    before, after = (np.log((curves.take(at + side * at.size) / height).clip(0.05, 1)) for side in (-1, 1))
    shift = 0.5 * (before - after) / np.minimum(before + after, -1e-6)
    return index.astype(np.float32) + shift, height * np.exp(0.25 * (after - before) * shift)


def edge_width(profiles: Floats, edge: int, rise: Floats, slope: Floats) -> Floats:
    """Rise over steepest slope, for profiles a pixel apart that go from dark to light near sample `edge`.

    Two things would let a blurred edge pass as sharp. Overexposure cuts its top off, which is then taken to mirror
    its lower half. And blur makes a thin dark rim paler more than wider: where the rim's two sides have run together,
    the width is raised to what a plain edge would show under the same blur.
    """
    steps, top = np.diff(profiles, axis=0), profiles[edge:].max(0)
    steepest = highest(steps[edge - 5 : edge + 4]) + edge - 5
    lower_half = pick(profiles, steepest) + pick(steps, steepest) / 2 - (top - rise)
    width = np.maximum(rise, 2 * lower_half * (top > CLIPPED_LEVEL)) / slope
    falls = -steps[:edge]
    inner, fall = peak_near(falls, highest(falls))
    merged = ((1.8 - (edge - 0.5 - inner) / np.maximum(width, 0.1)) / 0.5).clip(0, 1)
    return np.asarray(width * (1 + 0.5 * merged * np.minimum(fall / slope, 1) ** 2))
