"""Laying ray-traced pits into a frame."""

import math
from typing import Any

import cv2
import numpy as np

from pitwatch.records import Floats, Table
from pitwatch.simulate.canvas import windows
from pitwatch.simulate.pits import Population
from pitwatch.simulate.rays import PROFILE_STEP_PX, Optics, Relief, picture, radial_profile

_LARGEST_PICTURE_PX = 22  # a larger pit is traced at this radius and enlarged


def trace_pits(
    shape: tuple[int, ...], pits: Table, population: Population, optics: Optics, defocus_px: Floats
) -> Floats:
    """The transmission of a frame that holds only these pits, each at its own defocus. Also sets which look white.

    Where two meet, the deeper one shows.
    """
    deepest, transmission = np.zeros(shape, np.float32), np.ones(shape, np.float32)
    layers = []
    for pit, defocus in zip(pits, defocus_px.tolist(), strict=True):
        sprite, inside_px = _sprite(pit, population.reliefs[pit["relief"]], population.lean, optics, defocus)
        darkest, core = sprite[inside_px > 0].min(initial=1), sprite[inside_px >= 0.6 * inside_px.max()].mean()
        pit["white"] = core - darkest > 0.2 * (1 - darkest)
        here, part = windows(shape, sprite.shape, round(pit["x"]), round(pit["y"]))
        np.maximum(deepest[here], inside_px[part], out=deepest[here])
        layers.append(
            (here, (sprite[part] - 1) * pit["strength"], inside_px[part], 1 + abs(defocus) * optics.condenser)
        )
    for here, change, inside_px, blend_px in layers:
        shown = np.clip(1 - (deepest[here] - inside_px) / blend_px, 0, 1)
        transmission[here] *= 1 + change * shown
    return np.asarray(population.stray_light + (1 - population.stray_light) * transmission, np.float32)


def _sprite(pit: Any, relief: Relief, lean: float, optics: Optics, defocus_px: float) -> tuple[Floats, Floats]:
    """The pit on a square about its nearest pixel, and how far each pixel lies inside its mouth.

    Like pits share one tracing, which is enlarged to their exact size.
    """
    radius, roundness, angle = float(pit["radius"]), float(pit["roundness"]), float(pit["angle"])
    if roundness == 1 and not optics.off_axis:
        traced_px = round(_nearest_power(radius, 1.08) / PROFILE_STEP_PX) * PROFILE_STEP_PX
        profile = radial_profile(relief, optics, traced_px, round(defocus_px * traced_px / radius * 2) / 2)
        rings = (np.arange(len(profile)) + 0.5) * PROFILE_STEP_PX * radius / traced_px
        distance = np.abs(_offsets(pit, math.ceil(rings[-1])))
        # Pixels average over their area, which a profile read at their centres would not.
        smoothed = np.convolve(np.pad(profile, 1, "edge"), [0.25, 0.5, 0.25], "valid")
        return np.interp(distance, rings, smoothed).astype(np.float32), np.maximum(radius - distance, 0)

    if optics.off_axis:  # turning the picture would turn the light with it
        turn, tracing_roundness = 1 + 0j, 1.0
    else:
        turn, tracing_roundness = complex(np.exp(1j * angle)), round(roundness * 5) / 5
    nearest_px = _nearest_power(radius, 1.45)
    traced_px = min(max(nearest_px, 7), _LARGEST_PICTURE_PX)
    own_lean = lean * math.sqrt(1 - tracing_roundness**2)
    traced_defocus_px = 2 * round(defocus_px * traced_px / nearest_px / 2)
    traced = picture(relief, optics, traced_px, traced_defocus_px, tracing_roundness, own_lean)
    middle = len(traced) // 2
    offsets = _offsets(pit, math.ceil(middle * radius / traced_px * math.sqrt(tracing_roundness / roundness)))
    unit = _squeezed(offsets * np.complex64(np.exp(-1j * angle)), roundness) / radius
    source = _squeezed(unit * np.complex64(np.exp(1j * angle) / turn), 1 / tracing_roundness) * traced_px
    across, down = (np.asarray(part + middle, np.float32) for part in (source.real, source.imag))
    sprite = cv2.remap(traced, across, down, cv2.INTER_LINEAR, borderValue=1)
    return np.asarray(sprite), np.maximum(1 - np.abs(unit), 0) * radius


def _nearest_power(value: float, base: float) -> float:
    return float(base ** round(math.log(value, base)))


def _offsets(pit: Any, half: int) -> Any:
    steps = np.arange(-half, half + 1, dtype=np.float32)
    return steps + 1j * steps[:, None] - np.complex64(complex(pit["x"] - round(pit["x"]), pit["y"] - round(pit["y"])))


def _squeezed(points: Any, roundness: float) -> Any:
    """An ellipse of that roundness, lying along x, becomes the circle of the same area."""
    return points.real * math.sqrt(roundness) + 1j * points.imag / math.sqrt(roundness)
