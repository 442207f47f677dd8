"""The picture of one pit, from its shape and the optics, by tracing rays.

Light rises through the plastic within the condenser's aperture and is refracted by the pit's wall. A ray that the
objective accepts is carried back to the focal plane. Halos, bright cores and the change of radius with focus all follow
from that. Lengths are pixels, directions are complex (x + iy), and diffraction is left to the microscope.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Points
from pitwatch.simulate.canvas import blur, log_uniform, one_of

_REFRACTIVE_INDEX = 1.5
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_LIP_REACHES = 3  # beyond so many, the surface is flat
PROFILE_STEP_PX = 0.5


@dataclass(frozen=True)
class Relief:
    """A pit's shape: a cone with a round bottom, and a gentle lip around its mouth. Lengths are in mouth radii."""

    wall_deg: float = 60.0  # the steepest slope
    bottom: float = 0.35  # radius of curvature; over about 1.2 no cone is left, and the pit is a bowl
    lip_deg: float = 0.0
    lip_reach: float = 0.23

    @classmethod
    def random(cls, rng: Generator) -> Self:
        cone = rng.random() < 0.45
        return cls(
            wall_deg=rng.uniform(38, 72) if rng.random() < 0.7 else rng.uniform(18, 38),
            bottom=log_uniform(rng, 0.15, 1) if cone else log_uniform(rng, 1.05, 4),
            lip_deg=one_of(rng, [0, rng.uniform(0, 4), rng.uniform(4, 12)]),
            lip_reach=rng.uniform(0.08, 0.25),
        )

    @classmethod
    def of_proton(cls, energy_mev: float) -> Self:
        """An invented but orderly law. A slow proton stops early, and further etching rounds its steep pit to a bowl.
        A fast one etches little quicker than the plastic around it, and leaves a gentle cone."""
        etch_rate_ratio = 1 + 0.9 / max(energy_mev, 0.05) ** 0.9
        wall_deg = math.degrees(math.acos(1 / etch_rate_ratio))
        return cls(round(min(wall_deg, 70)), round(0.5 + 0.8 / (1 + (energy_mev / 0.9) ** 3), 1), lip_deg=2)

    @property
    def extent(self) -> float:
        return 1 + _LIP_REACHES * self.lip_reach * (self.lip_deg > 0)

    def wall_slope(self, distance: Floats) -> Floats:
        of_bottom = distance / np.sqrt(np.maximum(self.bottom**2 - distance**2, 1e-6))
        return np.asarray(np.minimum(of_bottom, math.tan(math.radians(self.wall_deg))))

    def lip_slope(self, distance: Floats) -> Floats:
        fading = np.exp((1 - np.maximum(distance, 1)) / self.lip_reach) - math.exp(-_LIP_REACHES)
        return np.asarray(math.tan(math.radians(self.lip_deg)) * np.maximum(fading, 0))

    def depth(self, distance: Floats) -> Floats:
        """Below the mouth. The lip's own height is negligible."""
        rings = np.linspace(0, 1, 65)
        climbed = np.r_[0, np.cumsum(self.wall_slope((rings[1:] + rings[:-1]) / 2))] / 64
        return np.asarray(np.interp(distance, rings, climbed[-1] - climbed), np.float32)


@dataclass(frozen=True)
class Optics:
    """Numerical apertures. A condenser that is off the axis lights the pits from one side."""

    condenser: float = 0.3
    objective: float = 0.4
    off_axis: complex = 0j

    @classmethod
    def random(cls, rng: Generator) -> Self:
        objective = rng.uniform(0.22, 0.75)
        condenser = min(max(objective * rng.uniform(0.35, 1), 0.13), 0.5)
        off_axis = objective * rng.choice([0, rng.uniform(0.05, 0.3), rng.uniform(0.4, 1)], p=[0.62, 0.13, 0.25])
        return cls(condenser, objective, complex(off_axis * np.exp(1j * rng.uniform(0, math.tau))))

    def illumination(self, count: int) -> Points:
        """Directions spread evenly over the condenser's aperture."""
        index = np.arange(count)
        disc = np.sqrt((index + 0.5) / count) * np.exp(1j * _GOLDEN_ANGLE * index)
        return np.asarray(self.off_axis + self.condenser * (disc - disc.mean()), np.complex64)

    def accepted(self, directions: Points, count: int) -> Floats:
        """The share that the objective takes of each of `count` rays, which stands for a small bundle."""
        bundle = 2 * self.condenser / math.sqrt(count)
        return np.asarray(np.clip(0.5 + (self.objective - np.abs(directions)) / bundle, 0, 1))


def _slant(directions: Points) -> Points:
    """Sideways travel for each unit of height."""
    return np.asarray(directions / np.sqrt(np.maximum(1 - np.abs(directions) ** 2, 0.05)))


def _refract(tilt: Points, upward: Floats, optics: Optics, count: int) -> tuple[Points, Floats]:
    """Each ray's direction in air and its share of the light: a row for each patch of surface.

    A patch's normal is (`tilt`, `upward`), and is as long as the patch is large. A patch that overhangs gives negative
    light, which is its shadow on the surface above it.
    """
    lamp = optics.illumination(count)
    rising = np.sqrt(_REFRACTIVE_INDEX**2 - np.abs(lamp) ** 2)
    tilt, upward = tilt[:, None], upward[:, None]
    size = np.sqrt(np.abs(tilt) ** 2 + upward**2)
    along_normal = ((lamp * tilt.conj()).real + rising * upward) / size
    escaping = 1 - _REFRACTIVE_INDEX**2 + along_normal**2  # negative where the ray is reflected back inside
    bent = lamp + (np.sqrt(np.maximum(escaping, 0)) - along_normal) / size * tilt
    overhangs = along_normal < 0
    directions = np.where(overhangs, lamp, bent)
    passed = np.where(overhangs | (escaping > 0), optics.accepted(directions, count), 0)
    return directions, passed * along_normal * size / (rising * optics.accepted(lamp, count).sum())


def _flat(places: Points, optics: Optics, count: int, defocus_px: float) -> tuple[Points, Floats]:
    """Where the light would land, and how much, with no pit."""
    lamp = optics.illumination(count)
    passed = optics.accepted(lamp, count)
    landing = places[:, None] + defocus_px * _slant(lamp)
    return landing, np.broadcast_to(passed / passed.sum(), landing.shape)


def _spread_px(optics: Optics, defocus_px: float, depth_px: float) -> float:
    """How far from its patch a ray can land."""
    return (abs(defocus_px) + 0.3 * depth_px) * math.tan(math.asin(optics.objective)) + 2


@lru_cache(4096)
def radial_profile(relief: Relief, optics: Optics, radius_px: float, defocus_px: float) -> Floats:
    """Brightness of a round pit under centred light, in rings `PROFILE_STEP_PX` wide. Clear plastic is 1.

    `defocus_px` is the focal plane's height above the chip.
    """
    count, step = 64, PROFILE_STEP_PX / 2
    places = (np.arange(math.ceil(relief.extent * radius_px / step), dtype=np.float32) + 0.5) * step
    distance = places / radius_px
    slope = np.where(distance < 1, relief.wall_slope(distance), relief.lip_slope(distance))
    directions, light = _refract(-slope.astype(np.complex64), np.ones_like(places), optics, count)
    landing = places[:, None] + (defocus_px + radius_px * relief.depth(distance))[:, None] * _slant(directions)
    rings = math.ceil((places[-1] + _spread_px(optics, defocus_px, 0)) / PROFILE_STEP_PX)

    def gathered(landing: Points, light: Floats) -> Floats:
        ring = np.minimum(np.abs(landing) / PROFILE_STEP_PX, rings).astype(np.intp)
        return np.asarray(np.bincount(ring.ravel(), (light * places[:, None]).ravel(), rings + 1)[:rings], float)

    change = gathered(landing, light) - gathered(*_flat(places.astype(np.complex64), optics, count, defocus_px))
    return np.asarray(np.r_[1 + change * step / ((np.arange(rings) + 0.5) * PROFILE_STEP_PX**2), 1], np.float32)


@lru_cache(256)
def picture(
    relief: Relief, optics: Optics, radius_px: float, defocus_px: float, roundness: float, lean: float
) -> Floats:
    """Brightness of any pit, on a square about its mouth. Its major axis lies along x, and its track runs that way by
    `lean` for each unit of depth."""
    lamp_blur_px, squeeze = abs(defocus_px) * optics.condenser, math.sqrt(roundness)
    count = 19 if lamp_blur_px < 4 else 70  # far from focus, a few rays would land apart and show as sharp specks
    reach = math.ceil(relief.extent * radius_px / squeeze) + 1
    steps = np.arange(-reach, reach + 1, dtype=np.float32)
    places = (steps + 1j * steps[:, None]).ravel()

    def rounded(points: Points) -> Points:
        return np.asarray((points.real * squeeze + 1j * points.imag / squeeze) / radius_px)

    def within_mouth(points: Points) -> Floats:
        return np.asarray(np.clip(0.5 + (1 - np.abs(rounded(points))) * radius_px, 0, 1))

    places = places[np.abs(rounded(places)) < relief.extent + 1 / radius_px]
    inside = within_mouth(places)
    # A patch on the mouth's edge is partly wall and partly lip.
    wall, lip = places[inside > 0], places[inside < 1]
    patches, shares = np.r_[wall, lip], np.r_[inside[inside > 0], 1 - inside[inside < 1]]
    distance = np.abs(rounded(patches))
    slope = np.r_[relief.wall_slope(distance[: len(wall)]), relief.lip_slope(distance[len(wall) :])]
    tilt = -slope * rounded(rounded(patches)) * radius_px / np.maximum(distance, 1e-6)
    depth = radius_px * relief.depth(distance)
    upward = 1 + lean * tilt.real * (depth > 0)
    directions, light = _refract(tilt.astype(np.complex64), upward.astype(np.float32), optics, count)
    leaning = patches + lean * depth
    roofed = (upward > 0) & (depth > 0) & (leaning.real > 0) & (within_mouth(leaning) < within_mouth(patches))
    light = light * np.where(roofed, within_mouth(leaning), shares)[:, None]
    landing = leaning[:, None] + (defocus_px + depth)[:, None] * _slant(directions)

    deepest = float(depth.max())
    half = math.ceil(max(reach, lean * deepest) + _spread_px(optics, defocus_px, deepest))
    change = _splat(landing, light, half) - _splat(*_flat(places, optics, count, defocus_px), half)
    return np.asarray(np.maximum(1 + blur(change, 0.16 * lamp_blur_px), 0))


def _splat(landing: Points, light: Floats, half: int) -> Floats:
    """Share each ray's light among the four pixels around it."""
    side, lit = 2 * half + 1, light != 0
    landing, light = landing[lit].astype(np.complex64), light[lit]
    x, y = (np.clip(part + half, 0, side - 1.001) for part in (landing.real, landing.imag))
    column, row = x.astype(np.intp), y.astype(np.intp)
    right, below, pixel = x - np.floor(x), y - np.floor(y), row * side + column
    total = sum(
        np.bincount(pixel + step, light * share, side**2)
        for step, share in (
            (0, (1 - right) * (1 - below)),
            (1, right * (1 - below)),
            (side, (1 - right) * below),
            (side + 1, right * below),
        )
    )
    return np.asarray(total, np.float32).reshape(side, side)
