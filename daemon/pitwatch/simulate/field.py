"""Photographing one field of a chip's surface, with the truth about it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from pitwatch.geometry import centres_of, clearance, look_up
from pitwatch.records import MIN_PITS, Floats, Image, Mask, Table, Verdict
from pitwatch.simulate.canvas import blur, log_uniform, mottle, one_of
from pitwatch.simulate.debris import scatter_debris
from pitwatch.simulate.microscope import RADIUS_SHIFT_PX_PER_STEP, SHARP_STEPS, Focus, Microscope
from pitwatch.simulate.obstacles import darken, engrave, frost
from pitwatch.simulate.painted import paint_pits
from pitwatch.simulate.pits import Population
from pitwatch.simulate.traced import trace_pits

_TILE_PX = 700  # the surface is endless; each tile's pits and dirt follow from the seed and its position
_MARGIN_PX = 180
_MOST_PITS_DRAWN = 6000


@dataclass(frozen=True)
class Surface:
    population: Population
    seed: int
    dirt: float = 0.0  # 1 is an ordinarily dirty chip
    roughness: float = 0.0
    grain_px: float = 4.0
    dimpled: bool = False  # the roughness is a relief that gathers and spreads light, not a stain

    @classmethod
    def random(cls, rng: Generator) -> Self:
        population = Population.random(rng)
        return cls(
            population,
            seed=int(rng.integers(2**31)),
            dirt=one_of(rng, [0, log_uniform(rng, 0.2, 3)], p=[0.15, 0.85]),
            roughness=log_uniform(rng, 0.002, 0.06) * population.least_strength,
            grain_px=log_uniform(rng, 2, 9),
            dimpled=bool(rng.random() < 0.4),
        )


@dataclass(frozen=True)
class Field:
    """A patch of surface, by its top-left corner. An obstacle (mark, dark or crowded) spoils it."""

    surface: Surface
    x: float = 0.0
    y: float = 0.0
    obstacle: Verdict | None = None
    seed: int = 0


@dataclass(frozen=True)
class Photo:
    image: Image
    verdict: Verdict
    pits: Table  # all that reach into the frame, in its pixels
    whole: Mask
    sharp: Mask


def photograph(field: Field, microscope: Microscope, focus: Focus, rng: Generator) -> Photo:
    """`rng` supplies only the camera's noise: the same field always holds the same things."""
    own = np.random.default_rng([field.surface.seed, field.seed])
    width, height, scale = microscope.width, microscope.height, microscope.scale
    surface = field.surface
    texture = mottle(own, (height, width), surface.grain_px * scale)
    if surface.dimpled:
        texture = 2 * (texture - blur(texture, 0.6 * surface.grain_px * scale))
    canvas = 1 + float(surface.roughness) * texture
    if field.obstacle is Verdict.CROWDED:
        surface = _crowd(canvas, surface, own, scale)

    pits = _lay_out(canvas, replace(field, surface=surface), scale)
    steps = focus.steps_at(pits["x"], pits["y"], width, height)
    traced = None
    if surface.population.reliefs:
        traced = trace_pits(canvas.shape, pits, surface.population, microscope.optics, microscope.defocus_px(steps))
    else:
        shift = RADIUS_SHIFT_PX_PER_STEP * scale * steps
        pits["radius"] += np.clip(shift, -0.25 * pits["radius"], 0.25 * pits["radius"])
        paint_pits(canvas, pits, surface.population, scale)
    if field.obstacle is Verdict.MARK:
        engrave(canvas, own, surface.population.radius_px * scale)
    if field.obstacle is Verdict.DARK:
        darken(canvas, own)

    whole = clearance(centres_of(pits), width, height) >= pits["radius"]
    if microscope.stop:
        whole &= ~look_up(microscope.shadow(), centres_of(pits), width, height)
    sharp = (np.abs(steps) <= SHARP_STEPS) & (focus.smear_px == 0)
    if focus.smear_px or abs(focus.steps) - abs(focus.tilt_steps) / 2 > SHARP_STEPS:
        verdict = Verdict.BLURRED
    else:
        verdict = Verdict.GOOD if (whole & sharp).sum() >= MIN_PITS else Verdict.EMPTY
    if microscope.dark_field:
        verdict = Verdict.UNEXPLAINED
    return Photo(microscope.expose(canvas, focus, rng, traced), field.obstacle or verdict, pits, whole, sharp)


def _crowd(canvas: Floats, surface: Surface, rng: Generator, scale: float) -> Surface:
    cover = rng.uniform(0.9, 2.4)
    count = cover * canvas.size / (math.pi * (surface.population.radius_px * scale) ** 2)
    if count > _MOST_PITS_DRAWN or rng.random() < 0.15:
        frost(canvas, rng, scale)
        cover = 0
    return replace(surface, population=replace(surface.population, cover=cover, faint_share=0, small_share=0))


def _lay_out(canvas: Floats, field: Field, scale: float) -> Table:
    """Draw the dirt of every tile in view, and return their pits in the canvas's pixels."""
    height, width = canvas.shape
    surface = field.surface

    def tiles(start: float, length_px: int) -> range:
        return range(
            int((start - _MARGIN_PX) // _TILE_PX), int((start + length_px / scale + _MARGIN_PX) // _TILE_PX) + 1
        )

    found = []
    for row in tiles(field.y, height):
        for column in tiles(field.x, width):
            rng = np.random.default_rng([surface.seed, row % 2**20, column % 2**20])
            left, top = (column * _TILE_PX - field.x) * scale, (row * _TILE_PX - field.y) * scale
            pits = surface.population.scatter(rng, _TILE_PX, _TILE_PX)
            pits["x"], pits["y"] = pits["x"] * scale + left, pits["y"] * scale + top
            found.append(pits)
            scatter_debris(canvas, rng, (left, top, _TILE_PX * scale, _TILE_PX * scale), surface.dirt, scale)
    pits = np.concatenate(found)
    pits["radius"] *= scale
    pits["true_radius"] *= scale
    return np.asarray(pits[clearance(centres_of(pits), width, height) > -2 * pits["radius"]])
