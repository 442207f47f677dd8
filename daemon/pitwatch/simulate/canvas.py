"""Drawing helpers. A canvas holds transmission: 1 is clear plastic, 0 is black."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats

Window = tuple[slice, slice]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def one_of(rng: Generator, values: list[float], p: list[float] | None = None) -> float:
    return rng.choice(np.array(values, np.float64), p=p)


def blur(canvas: Floats, sigma_px: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(canvas, (0, 0), max(sigma_px, 0.01)))


def mottle(rng: Generator, shape: tuple[int, ...], grain_px: float) -> Floats:
    """Smooth noise of about unit spread, with features `grain_px` across."""
    grain_px = max(grain_px, 1)
    coarse = rng.standard_normal((int(shape[0] / grain_px) + 2, int(shape[1] / grain_px) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC))


def polar_grid(reach_px: float) -> tuple[Floats, Floats]:
    """Distance and direction of each pixel of a square sprite from its middle."""
    half = math.ceil(reach_px) + 2
    steps = np.arange(-half, half + 1, dtype=np.float32)
    return np.sqrt(steps**2 + steps[:, None] ** 2), np.arctan2(steps[:, None], steps)


def ramp(shape: tuple[int, ...], direction: float) -> Floats:
    """A plane rising from 0 to 1 across the frame."""
    rows, columns = (np.arange(size, dtype=np.float32) for size in shape[:2])
    plane = columns * math.cos(direction) + rows[:, None] * math.sin(direction)
    return np.asarray((plane - plane.min()) / np.ptp(plane))


def windows(canvas: tuple[int, ...], sprite: tuple[int, ...], x: int, y: int) -> tuple[Window, Window]:
    """The parts of a canvas, and of a sprite centred at (x, y), that lie on each other. They may be empty."""
    top, left = y - sprite[0] // 2, x - sprite[1] // 2
    y0, x0 = max(top, 0), max(left, 0)
    y1, x1 = max(y0, min(top + sprite[0], canvas[0])), max(x0, min(left + sprite[1], canvas[1]))
    return (slice(y0, y1), slice(x0, x1)), (slice(y0 - top, y1 - top), slice(x0 - left, x1 - left))


def stamp(canvas: Floats, sprite: Floats, x: float, y: float) -> None:
    on_canvas, on_sprite = windows(canvas.shape, sprite.shape, round(x), round(y))
    canvas[on_canvas] *= sprite[on_sprite]
