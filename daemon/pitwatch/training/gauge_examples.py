"""Patches of simulated frames at any focus, and how blurred each frame is."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Image
from pitwatch.simulate import Field, Focus, Microscope, Population, Surface, draw_on, log_uniform, one_of, photograph
from pitwatch.training.scenes import random_setup
from pitwatch.vision.gauge import patches_at, strongest_edges, width_output
from pitwatch.vision.prepared import Prepared

_FRAME_PX = 352
_PATCHES = 7
_WIDEST_PX = 8  # a standard deviation; how much more blurred a frame is does not matter


def gauge_examples(seed: tuple[int, ...], without: str | None = None) -> tuple[Image, Floats]:
    """Each target is the wanted width output, and whether the stage was moving."""
    rng = np.random.default_rng(seed)
    surface, microscope = random_setup(rng, _FRAME_PX, without)
    population = surface.population
    if rng.random() < 0.15:  # a sparse frame, where the strongest edges are those of dirt
        population = replace(population, cover=0)
    elif rng.random() < 0.04:  # pits too small or too large to be sought still show their focus
        radius = one_of(rng, [rng.uniform(1, 3), rng.uniform(60, 140)])
        population = replace(population, radius_px=radius, smallest_px=1, largest_px=150, spread=0.1, halo_width_px=2)
        population = population.with_count(60 if radius < 3 else 1.5, _FRAME_PX**2)
    elif rng.random() < 0.12 and without != "bowl":
        population = _gentle_bowls(population, rng)
        microscope = replace(microscope, level=min(microscope.level, 200))
    moving = rng.random() < 0.1
    steps = rng.normal(0, 0.8) if moving or rng.random() < 0.4 else rng.choice([-1, 1]) * rng.uniform(1, 3) ** 2
    focus = Focus(steps, 0, log_uniform(rng, 10, 90) * moving, one_of(rng, [0, math.pi / 2, rng.uniform(0, math.pi)]))
    return _examples(replace(surface, population=population, dirt=surface.dirt * 4), microscope, focus, rng)


def moving_stage_examples(seed: tuple[int, ...], without: str | None = None) -> tuple[Image, Floats]:
    """Sharp frames of clean chips, half of them smeared. The strongest edges run along a smear and stay sharp, so with
    no dirt in view only the pits' own shape shows it. Grainy plastic comes up often, since it can look streaked."""
    rng = np.random.default_rng([*seed, 1])
    surface, microscope = random_setup(rng, _FRAME_PX, without)
    population = surface.population
    if rng.random() < 0.4:
        population = Population((str(rng.choice(["white", "white", "black", "haloed"])),), rng.uniform(10, 45))
    surface = replace(surface, population=population.with_count(rng.uniform(2, 7), _FRAME_PX**2), dirt=0.2)
    if rng.random() < 0.3:
        surface = replace(surface, roughness=rng.uniform(0.02, 0.08), grain_px=log_uniform(rng, 2, 10))
    smear_px = log_uniform(rng, 9, 60) * (rng.random() < 0.5)
    return _examples(surface, microscope, Focus(rng.normal(0, 0.6), 0, smear_px, rng.uniform(0, math.pi)), rng)


def _examples(surface: Surface, microscope: Microscope, focus: Focus, rng: Generator) -> tuple[Image, Floats]:
    image = photograph(Field(surface), microscope, focus, rng).image
    frame = Prepared.of(draw_on(image, rng)[0] if rng.random() < 0.1 else image)
    rows, columns = strongest_edges(frame, (1, 1), 2 * _PATCHES)
    chosen = rng.permutation(len(rows))[:_PATCHES]
    blur_px = min(math.hypot(microscope.blur_at(focus.steps), focus.smear_px / 2.5), _WIDEST_PX)
    target = np.array([width_output(blur_px), focus.smear_px > 0], np.float32)
    return patches_at(frame, rows[chosen], columns[chosen]), np.tile(target, (len(chosen), 1))


def _gentle_bowls(population: Population, rng: Generator) -> Population:
    """Bowls that pale all the way to their edge. They are the easiest to mistake for blur, so they come up often."""
    radius = log_uniform(rng, 10, 45)
    return replace(
        population, kinds=("bowl",), reliefs=(), radius_px=radius, rim=rng.uniform(0.1, 0.2), halo=rng.uniform(0, 0.15),
        halo_width_px=radius * rng.uniform(0.2, 1), halo_offset=rng.uniform(0, 0.4), shoulder=rng.uniform(0, 0.1),
    ).with_count(rng.uniform(2, 6), _FRAME_PX**2)  # fmt: skip


def vary_gauge_examples(patches: Image, targets: Floats, rng: Generator) -> tuple[Image, Floats]:
    """In a random one of the eight orientations."""
    patches = patches[:, :: rng.choice([1, -1]), :: rng.choice([1, -1])]
    return patches.swapaxes(1, 2) if rng.random() < 0.5 else patches, targets
