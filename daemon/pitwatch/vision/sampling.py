"""Brightness profiles: reading them between a frame's pixels, and measuring the edges in them."""

import cv2
import numpy as np

from pitwatch.records import Floats, Image, Indices, Points

_MOST_ROWS = 32_000  # OpenCV's limit for one remap


def sample_lines(frame: Image, starts: Points, steps: Points, offsets: Floats) -> Floats:
    """The frame at start + offset * step, with the offsets along a new last axis."""
    along = np.stack([np.ones_like(offsets), offsets]).astype(np.float32)
    lines = np.stack([starts, steps], -1).reshape(-1, 2)
    xs, ys = lines.real.astype(np.float32) @ along, lines.imag.astype(np.float32) @ along
    values = np.empty(xs.shape, np.float32)
    for first in range(0, len(xs), _MOST_ROWS):
        rows = slice(first, first + _MOST_ROWS)
        values[rows] = cv2.remap(frame, xs[rows], ys[rows], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(*starts.shape, len(offsets))


def peak_near(curves: Floats, index: Indices) -> tuple[Floats, Floats]:
    """Position and height of a bell through the three samples about `index`, along the last axis."""
    index = np.clip(index, 1, curves.shape[-1] - 2)
    flat = np.arange(index.size).reshape(index.shape) * curves.shape[-1] + index
    height = np.maximum(curves.take(flat), 1e-3)
    before, after = (np.log(np.clip(curves.take(flat + side) / height, 0.05, 1)) for side in (-1, 1))
    shift = 0.5 * (before - after) / np.minimum(before + after, -1e-6)
    return index + shift, height * np.exp(0.25 * (after - before) * shift)


def edge_width(profiles: Floats, edge: int, rise: Floats, slope: Floats) -> Floats:
    """Rise over steepest slope, for profiles a pixel apart that go from dark to light near sample `edge`.

    Blur makes a thin dark rim paler more than it makes it wider, so that it would pass as sharp. Where the rim's
    two sides have run together, the width is raised to what a plain edge would show under the same blur.
    """
    width = np.maximum(rise, 0) / slope
    falls = -np.diff(profiles[:, : edge + 1])
    inner, fall = peak_near(falls, falls.argmax(1))
    merged = np.clip((1.8 - (edge - 0.5 - inner) / np.maximum(width, 0.1)) / 0.5, 0, 1)
    return np.asarray(width * (1 + 0.5 * merged * np.minimum(fall / slope, 1) ** 2))
