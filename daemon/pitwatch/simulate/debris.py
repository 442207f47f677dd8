"""Everything on a chip that is not a pit. Each maker returns a transmission sprite; `scale` is the magnification."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats
from pitwatch.simulate.canvas import blur, log_uniform, mottle, one_of, polar_grid, stamp

Maker = Callable[[Generator, float], Floats]


def lump(rng: Generator, radius_px: float, roughness: float, stretch: float = 1.0) -> Floats:
    """For each pixel, how far it lies inside a ragged outline."""
    distance, direction = polar_grid(radius_px * (1.2 + 2.5 * roughness) * math.sqrt(stretch))
    corners = rng.integers(7, 22)
    angles = np.sort(rng.uniform(-math.pi, math.pi, corners))
    wobble = rng.standard_normal(corners)
    wobble = np.clip((wobble - wobble.mean()) / wobble.std(), -2, 2)
    outline = np.interp(direction, angles, 1 + roughness * wobble, period=math.tau)
    turned = direction - rng.uniform(0, math.pi)
    outline /= np.sqrt(np.cos(turned) ** 2 / stretch + np.sin(turned) ** 2 * stretch)
    return np.asarray(radius_px * outline - distance, np.float32)


def _fill(depth_px: Floats, shade: Floats | float) -> Floats:
    return np.asarray(1 + np.clip(depth_px + 0.5, 0, 1) * (shade - 1), np.float32)


def speck(rng: Generator, scale: float) -> Floats:
    radius = log_uniform(rng, 0.8, 4.2)
    shade = rng.uniform(1.1, 1.35) if rng.random() < 0.15 else rng.uniform(0.05, 0.85)
    return _fill(lump(rng, radius * scale, 0.15, rng.uniform(1, 2)), shade)


def smudge(rng: Generator, scale: float) -> Floats:
    depth = lump(rng, rng.uniform(4, 9) * scale, 0.24, rng.uniform(1, 2))
    shade = rng.uniform(0.45, 0.9) + 0.12 * mottle(rng, depth.shape, 4 * scale)
    return blur(_fill(depth, shade), rng.uniform(0.5, 2) * scale)


def crumb(rng: Generator, scale: float) -> Floats:
    """Opaque dirt."""
    radius = log_uniform(rng, 5, 22) if rng.random() < 0.85 else rng.uniform(22, 60)
    depth = lump(rng, radius * scale, rng.uniform(0.15, 0.32), log_uniform(rng, 1, 3.5))
    depth += mottle(rng, depth.shape, 5 * scale) * rng.uniform(0.5, 2) * scale
    glints = np.maximum(mottle(rng, depth.shape, rng.uniform(3, 8) * scale), 0) * rng.uniform(0, 0.35)
    return _fill(depth, rng.uniform(0.02, 0.3) + glints)


def flake(rng: Generator, scale: float) -> Floats:
    """A clear chip of plastic: a dark, broken outline and creases inside."""
    depth = lump(rng, log_uniform(rng, 6, 40) * scale, rng.uniform(0.08, 0.28), log_uniform(rng, 1, 2.5))
    creases = np.exp(-6 * mottle(rng, depth.shape, rng.uniform(5, 14) * scale) ** 2)
    inside = rng.uniform(0.5, 1.2) * (1 - rng.uniform(0.3, 0.9) * creases)
    border = (rng.uniform(2, 5) + 1.3 * mottle(rng, depth.shape, 9 * scale)) * scale
    return _fill(depth, np.where(depth < border, rng.uniform(0.05, 0.6), inside))


def bubble(rng: Generator, scale: float) -> Floats:
    """A thin, pale ring; small ones gather light in the middle."""
    small = rng.random() < 0.88
    radius = rng.uniform(3, 11) if small else rng.uniform(16, 50)
    depth = lump(rng, radius * scale, rng.uniform(0.02, 0.1) if small else 0.02, rng.uniform(1, 1.5 if small else 1.2))
    ring = rng.uniform(0.42 if small else 0.68, 0.88) + 0.08 * mottle(rng, depth.shape, radius * scale)
    middle = rng.uniform(1.05, 1.5) if small else rng.uniform(1, 1.06)
    return _fill(depth, np.where(depth < rng.uniform(1.5, 4 if small else 3) * scale, ring, middle))


def foam(rng: Generator, scale: float) -> Floats:
    """A few bubbles run together."""
    sprite = np.ones((int(90 * scale) | 1,) * 2, np.float32)
    wet = np.zeros(sprite.shape, np.uint8)
    at = np.full(2, 45.0)
    for _ in range(rng.integers(2, 6)):
        cv2.circle(wet, (int(at[0] * scale), int(at[1] * scale)), round(rng.uniform(5, 10) * scale), 1, -1)
        at = np.clip(at + rng.normal(0, 8, 2), 12, 78)
    depth = cv2.distanceTransform(wet, cv2.DIST_L2, 3)
    sprite[depth > 0] = rng.uniform(0.15, 0.75)
    sprite[depth > rng.uniform(3, 5.5) * scale] = rng.uniform(1, 1.4)
    return sprite


def grit(rng: Generator, scale: float) -> Floats:
    """A patch of dried residue."""
    radius = log_uniform(rng, 10, 130) * scale
    distance, _ = polar_grid(radius * 1.6)
    grains = mottle(rng, distance.shape, rng.uniform(3, 8) * scale)
    patch = np.clip(1.3 - distance / radius + 0.25 * mottle(rng, distance.shape, radius / 2), 0, 0.8)
    patch *= np.clip(1.6 - distance / radius, 0, 0.3) / 0.3
    darkening = np.clip(grains + 2 * patch - 1.2, -0.15, 1.5) * np.minimum(patch * 4, 1)
    return np.asarray(np.maximum(1 - rng.uniform(0.15, 0.7) * darkening, 0.05))


def scratch(rng: Generator, scale: float) -> Floats:
    """A scratch, or a fibre if it curls."""
    half = int(log_uniform(rng, 15, 350) * scale) + 8
    heading = rng.uniform(0, math.tau) + np.cumsum(rng.normal(0, rng.choice([0.003, 0.02, 0.25]), 24))
    path = np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0) * (half - 8) / 13
    points = [(path - path[12] + half).astype(np.int32)]
    width = log_uniform(rng, 1, 9) * scale
    sprite = np.full((2 * half + 1,) * 2, 128, np.uint8)
    strokes = [(width, rng.uniform(0.1, 0.9))]
    if rng.random() < 0.6:
        strokes = [(width + 4 * scale, rng.uniform(0.5, 0.97)), (width, rng.uniform(1.05, 1.35))]
    for thickness, shade in strokes:
        cv2.polylines(sprite, points, False, 128 * shade, max(1, round(thickness)), cv2.LINE_AA)
    return sprite.astype(np.float32) / 128


def ghost(rng: Generator, scale: float) -> Floats:
    """A pit or dirt on the far side of the chip, far out of focus."""
    radius = log_uniform(rng, 22, 110)
    distance, _ = polar_grid(radius * scale * 1.7)
    rho = distance / (radius * scale)
    body = 1 / (1 + np.exp(np.minimum((rho - 0.85) * min(radius / rng.uniform(5, 14), 10), 20)))
    rings = rng.uniform(0, 0.35) * np.cos(rho * rng.uniform(6, 14)) + 0.12 * mottle(rng, rho.shape, radius * scale / 3)
    core = rng.uniform(-0.6, 1) * np.exp(-4 * rho**2)
    shadow = log_uniform(rng, 0.03, 0.3) * body * (1 + rings + core) * np.clip((1.7 - rho) * 2, 0, 1)
    return np.asarray(1 - shadow, np.float32)


def glint(rng: Generator, scale: float) -> Floats:
    """A spot that is lighter than the plastic, with no dark rim."""
    depth = lump(rng, log_uniform(rng, 1.5, 16) * scale, rng.uniform(0, 0.2), rng.uniform(1, 1.6))
    return blur(_fill(depth, rng.uniform(1.08, 1.7)), rng.uniform(0.1, 2) * scale)


def crystal(rng: Generator, scale: float) -> Floats:
    """Dried etchant, with straight sides: from a square to a needle."""
    length = log_uniform(rng, 4, 40) * scale
    breadth = max(length / rng.choice([1, log_uniform(rng, 1, 12)]), 0.8 * scale)
    distance, direction = polar_grid(1.5 * length)
    turned = direction - rng.uniform(0, math.pi)
    depth = np.minimum(length - np.abs(distance * np.cos(turned)), breadth - np.abs(distance * np.sin(turned)))
    inside = one_of(rng, [rng.uniform(0.05, 0.6), rng.uniform(0.7, 1.2)])
    return _fill(depth, np.where(depth < 2.5 * scale, min(inside, rng.uniform(0.1, 0.7)), inside))


def ridge(rng: Generator, scale: float) -> Floats:
    """A clear, ragged bump, which light from one side makes bright and dark."""
    depth = lump(rng, log_uniform(rng, 2.5, 18) * scale, rng.uniform(0.15, 0.35), log_uniform(rng, 1.5, 6))
    height = blur(np.clip(depth, 0, 3 * scale) * (1 + 0.4 * mottle(rng, depth.shape, 4 * scale)), 0.6 * scale)
    slope = np.gradient(height)[rng.integers(2)] * rng.choice([-1, 1])
    return np.asarray(np.maximum(1 + log_uniform(rng, 0.08, 0.6) * (slope - 0.3 * np.abs(slope)), 0.1), np.float32)


def beads(rng: Generator, scale: float) -> Floats:
    """A scratch that etching has opened into a row of touching dimples."""
    radius, count = log_uniform(rng, 1.8, 7) * scale, int(rng.integers(5, 18))
    half = math.ceil((count + 2) * radius) + 3
    sprite = np.full((2 * half + 1,) * 2, 128, np.uint8)
    heading = np.exp(1j * rng.uniform(0, math.pi))
    places = np.cumsum(rng.uniform(0.9, 1.9, count)) * radius
    centres, sizes = (places - places.mean()) * heading + half * (1 + 1j), radius * rng.uniform(0.7, 1.1, count)
    for share, shade in ((1, rng.uniform(0.4, 0.88)), (rng.uniform(0.4, 0.7), rng.uniform(0.95, 1.3))):
        for centre, size in zip(centres * 16, sizes * 16 * share, strict=True):
            cv2.circle(sprite, (int(centre.real), int(centre.imag)), int(size), 128 * shade, -1, cv2.LINE_AA, 4)
    return sprite.astype(np.float32) / 128


def droplet(rng: Generator, scale: float) -> Floats:
    """Dust so round that only its company tells it from a tiny pit."""
    depth = lump(rng, rng.uniform(1.5, 4.2) * scale, 0.04, rng.uniform(1, 1.25))
    return blur(_fill(depth, rng.uniform(0.2, 0.9)), rng.uniform(0.1, 1) * scale)


def ripple(rng: Generator, scale: float) -> Floats:
    """The faint rings that dust on a lens casts."""
    radius = log_uniform(rng, 10, 60) * scale
    rho = polar_grid(radius * 2)[0] / radius
    rings = np.cos(rho * rng.uniform(4, 12) + rng.uniform(0, math.tau)) * np.exp(-1.2 * rho**2)
    return np.asarray(1 + log_uniform(rng, 0.006, 0.05) * rings, np.float32)


def fleck(rng: Generator, scale: float) -> Floats:
    """The faintest dust, of which a chip has most."""
    return _fill(lump(rng, rng.uniform(0.8, 2.6) * scale, 0.15, rng.uniform(1, 2)), rng.uniform(0.6, 1.2))


# For each kind: how many fall on a million square pixels of an ordinarily dirty chip, and how far one reaches.
_LITTER: dict[Maker, tuple[float, float]] = {
    speck: (40, 8),
    smudge: (3, 25),
    crumb: (1.5, 120),
    flake: (1.5, 80),
    bubble: (4, 60),
    foam: (0.7, 45),
    grit: (1.5, 180),
    scratch: (1, 180),
    ghost: (2.5, 160),
    glint: (1.5, 30),
    crystal: (0.5, 60),
    ridge: (2, 80),
    beads: (0.5, 130),
    fleck: (30, 6),
    droplet: (5, 8),
    ripple: (2, 120),
}


def scatter_debris(
    canvas: Floats, rng: Generator, patch: tuple[float, float, float, float], dirt: float, scale: float
) -> None:
    """Litter a patch (left, top, width, height in canvas pixels). The same generator state gives the same litter."""
    left, top, width, height = patch
    for make, (rate, reach_px) in _LITTER.items():
        reach = reach_px * scale
        count = rng.poisson(dirt * rate * rng.exponential() * width * height / scale**2 / 1e6)
        for across, down, seed in rng.random((count, 3)):
            x, y = left + across * width, top + down * height
            if -reach < x < canvas.shape[1] + reach and -reach < y < canvas.shape[0] + reach:
                stamp(canvas, make(np.random.default_rng(int(seed * 2**53)), scale), x, y)
