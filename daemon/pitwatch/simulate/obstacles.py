"""What spoils a whole field: the maker's engraving, the chip's edge, and pits merged into static."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Image
from pitwatch.simulate.canvas import blur, log_uniform, mottle, ramp, stamp
from pitwatch.simulate.debris import grit, lump

# Strokes through a keypad of points: 7 8 9 along the top, 1 2 3 along the bottom.
_GLYPHS = ("79317", "782", "796413", "7956931", "74693", "974631", "971364", "792", "46971364", "647931", "9741456",
           "17965453", "18365", "1739")  # fmt: skip
_LEAST_ENGRAVED_SHARE = 0.025


def engrave(canvas: Floats, rng: Generator, pit_radius_px: float) -> None:
    """Burn characters or code dots into the field."""
    width = canvas.shape[1]
    dots = rng.random() < 0.4 and pit_radius_px < 0.03 * width
    burnt = np.zeros(canvas.shape, np.uint8)
    while not _LEAST_ENGRAVED_SHARE < burnt.mean() < 0.6:
        burnt = _code_dots(rng, canvas.shape, pit_radius_px) if dots else _characters(rng, canvas.shape)
    depth = cv2.distanceTransform(burnt, cv2.DIST_L2, 3)
    shade = log_uniform(rng, 0.01, 0.5) * (1 + rng.uniform(0, 0.5) * mottle(rng, canvas.shape, rng.uniform(2, 12)))
    if rng.random() < 0.65:  # light comes through the flat bottom of the groove
        bottom = rng.uniform(0.75, 0.9) if dots else rng.uniform(0.3, 0.8)
        gleam = np.clip((depth / np.percentile(depth[burnt > 0], 99.5) - bottom) * 5, 0, 1)
        shade = shade + gleam * np.clip(rng.uniform(0.3, 1.1) + 0.35 * mottle(rng, canvas.shape, width / 8), 0, 1.3)
    canvas *= np.where(burnt > 0, np.maximum(shade, 0.005), 1)
    rows, columns = np.nonzero(depth == depth[burnt > 0].min())
    for spatter in rng.integers(0, len(rows), rng.choice([0, 0, 3, 10])):
        stamp(canvas, grit(rng, width / 1280), columns[spatter], rows[spatter])


def _characters(rng: Generator, shape: tuple[int, ...]) -> Image:
    height = shape[1] * log_uniform(rng, 0.2, 2)
    thickness = max(height * rng.uniform(0.06, 0.17), shape[1] * 0.016)
    turn = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.12)
    rotation = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])
    origin = rng.uniform(0.1, 0.9, 2) * shape[::-1]
    count, smoothings = rng.integers(1, 8), rng.integers(0, 3)
    burnt = np.zeros(shape, np.uint8)
    for position, glyph in enumerate(rng.choice(_GLYPHS, count)):
        keys = np.array([int(key) - 1 for key in glyph])
        points = np.stack([keys % 3 * 0.27 + (position - count / 2) * 0.85, 0.5 - keys // 3 * 0.5], 1)
        for _ in range(smoothings):  # cut the corners
            cuts = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], 1)
            points = np.vstack([points[:1], cuts.reshape(-1, 2), points[-1:]])
        cv2.polylines(burnt, [(points * height @ rotation + origin).astype(np.int32)], False, 1, round(thickness))
    ragged = blur(burnt.astype(np.float32), thickness / 12) + rng.uniform(0, 0.12) * mottle(rng, shape, thickness / 4)
    return np.asarray(ragged > 0.5, np.uint8)


def _code_dots(rng: Generator, shape: tuple[int, ...], pit_radius_px: float) -> Image:
    radius = max(shape[1] * rng.uniform(0.03, 0.09), pit_radius_px * rng.uniform(2.6, 3.6))
    pitch = radius * rng.uniform(2.3, 4)
    turn = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.04)
    step = pitch * complex(math.cos(turn), math.sin(turn))
    origin = complex(*(rng.uniform(0, 1, 2) * shape[::-1]))
    roughness, present = rng.uniform(0, 0.05), rng.uniform(0.65, 1.2)
    clear = np.ones(shape, np.float32)
    seen = 0
    for row in range(rng.choice([1, 1, 1, 2, 3])):
        for column in range(-6, 7):
            at = origin + step * complex(column, row)
            if (
                rng.random() < present
                and -radius < at.real < shape[1] + radius
                and -radius < at.imag < shape[0] + radius
            ):
                stamp(clear, (lump(rng, radius, roughness) < 0).astype(np.float32), at.real, at.imag)
                seen += 0 < at.real < shape[1] and 0 < at.imag < shape[0]
    return np.asarray((clear == 0) & (seen >= 3), np.uint8)


def darken(canvas: Floats, rng: Generator) -> None:
    """Hide part or all of the field, as the chip's edge or its holder does."""
    floor = log_uniform(rng, 0.01, 0.3)
    if rng.random() < 0.15:
        canvas *= min(floor, 0.06)
        return
    direction = rng.uniform(0, math.tau) if rng.random() < 0.4 else rng.integers(4) * math.pi / 2 + rng.normal(0, 0.03)
    across = ramp(canvas.shape, direction)
    across += rng.choice([0, 0, rng.normal(0, 0.6)]) * (ramp(canvas.shape, direction + math.pi / 2) - 0.5) ** 2
    across += rng.choice([0, 0.003, 0.008]) * mottle(rng, canvas.shape, canvas.shape[1] / rng.uniform(8, 50))
    beyond = float(np.quantile(across[::4, ::4], rng.uniform(0.1, 0.92))) - across
    shade: Floats | float = floor
    if rng.random() < 0.3:  # the bevel catches light in streaks
        streaks = np.interp(beyond, np.linspace(0.08, 1, 30), np.r_[0, rng.uniform(0, 0.6, 29)])
        shade = floor + streaks.astype(np.float32)
    canvas *= 1 + np.clip(beyond / log_uniform(rng, 0.003, 0.15) + 0.7, 0, 1) * (shade - 1)


def frost(canvas: Floats, rng: Generator, scale: float) -> None:
    """Cover the field in pits too many and too small to draw one by one."""
    grains = mottle(rng, canvas.shape, log_uniform(rng, 2, 16) * scale) * log_uniform(rng, 0.7, 4)
    floor, peak = rng.uniform(0.03, 0.35), rng.uniform(0.9, 1.4)
    canvas *= floor + (peak - floor) * (0.5 + 0.5 * np.tanh(grains - rng.uniform(0, 0.5)))
