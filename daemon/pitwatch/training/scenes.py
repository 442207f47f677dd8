"""Simulated frames for the finder and the examiner, with the truth as each needs it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.geometry import centres_of, clearance, look_up
from pitwatch.records import Floats, Image, Mask
from pitwatch.simulate import (
    Field,
    FieldStop,
    Focus,
    Microscope,
    Population,
    Surface,
    draw_on,
    log_uniform,
    microscope_for,
    photograph,
)
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.finder import CELL_PX, LARGEST_RADIUS_PX
from pitwatch.vision.outline import exposed_share
from pitwatch.vision.rays import Rays

SCENE_PX = 640
_LEAST_EXPOSED = 0.2  # of an outline
_LEAST_UNEVENNESS = (0.008, 0.025)  # of the plastic's level, for small and large pits; a faint large thing is a ghost
_LEAST_SIGNAL = 4.0  # a pit's departure from its surroundings, over that of bare plastic
_MOST_PITS = 900


@dataclass(frozen=True)
class Scene:
    image: Image
    outlines: Ellipses
    wanted: Mask  # the rest are buried, hidden or too faint: it is no fault to miss them, or to find them
    hidden: Mask  # the finder's cells that a field stop shadows, or that something is drawn on
    blur_px: float  # NaN if not known
    edge_weight: float  # how far the outlines can be trusted as the edges that the frame shows


def look_of(population: Population, microscope: Microscope) -> set[str]:
    """The names by which a look can be left out of training."""
    if not population.reliefs:
        return {"side-lit" if kind == "shaded" else kind for kind in population.kinds}
    from_the_side = abs(microscope.optics.off_axis) > 0.35 * microscope.optics.objective
    return {"traced", "side-lit"} if from_the_side else {"traced"}


def random_setup(
    rng: Generator, size_px: int, without: str | None = None, adapt: Callable[[Population], Population] = replace
) -> tuple[Surface, Microscope]:
    """A square part of some frame. `without` is a look that is never drawn."""
    while True:
        surface = Surface.random(rng)
        population = adapt(replace(surface.population, largest_px=LARGEST_RADIUS_PX * 1.1))
        microscope = microscope_for(population, rng, size_px, size_px)
        if without not in look_of(population, microscope):
            break
    least, most = (population.with_count(count, SCENE_PX**2).cover for count in (8, _MOST_PITS))
    cover = population.cover * min(population.radius_px / 12, 1) ** 2
    population = replace(population, cover=min(max(cover, least), most, 0.35) * (rng.random() > 0.05))
    if microscope.stop:  # only a part of its rim is in view
        radius = log_uniform(rng, 300, 1300) / size_px
        offset = (radius - rng.uniform(0, 0.5)) * np.exp(1j * rng.uniform(0, math.tau))
        stop = FieldStop(radius, microscope.stop.softness * 2 * radius, offset, microscope.stop.floor)
        microscope = replace(microscope, stop=stop)
    return replace(surface, population=population), microscope


def draw_scene(seed: tuple[int, ...], without: str | None = None) -> Scene:
    rng = np.random.default_rng(seed)
    surface, microscope = random_setup(rng, SCENE_PX, without)
    surface = replace(surface, dirt=surface.dirt * rng.choice([1, 3, 5]))
    if rng.random() < 0.03:  # plastic that has etched to an orange peel
        surface = replace(surface, roughness=rng.uniform(0.06, 0.22), grain_px=log_uniform(rng, 5, 20))
    if rng.random() < 0.02:
        microscope = replace(microscope, dark_field=log_uniform(rng, 0.03, 0.5))
    steps = np.clip(rng.normal(0, rng.choice([0, 0.4, 0.8, 1.3, 2.4])), -5, 5)
    steps *= min(1, 0.15 + surface.population.radius_px / 16)
    smear_px = rng.uniform(5, 25) * (rng.random() < 0.03 and surface.population.radius_px > 12)
    return _scene(surface, microscope, Focus(steps, 0, smear_px, rng.uniform(0, math.pi)), rng)


def draw_plain_scene(seed: tuple[int, ...], without: str | None = None) -> Scene:
    """Round, crisp pits at best focus, as on a calibration chip. They teach the examiner exactly where an edge lies."""
    rng = np.random.default_rng([*seed, 1])
    surface, microscope = random_setup(rng, SCENE_PX, without)
    radius = rng.uniform(7, 60)
    population = replace(
        surface.population, radius_px=radius, spread=0.15, oblique_share=0, clumped_share=0, shoulder=0,
        least_strength=1, halo_width_px=rng.uniform(1, 4.5), halo_offset=rng.uniform(0.3, 2),
    ).with_count(min(30, 9 + 4000 / radius**2), SCENE_PX**2)  # fmt: skip
    microscope = replace(microscope, blur_px=rng.uniform(0.6, 1.6), gamma=1, sharpening=0, stop=None)
    return _scene(replace(surface, population=population), microscope, Focus(), rng)


def draw_clumped_scene(seed: tuple[int, ...], without: str | None = None) -> Scene:
    """Pits in twos and threes, beside oblique tracks and debris, which have much the same outlines."""
    rng = np.random.default_rng([*seed, 3])

    def clumped(population: Population) -> Population:
        if rng.random() < 0.5:  # alpha tracks, in which only a dim spot shows that a clump holds another pit
            population = Population(
                ("spotted",), floor=log_uniform(rng, 0.015, 0.12), oblique_share=rng.uniform(0.3, 0.9)
            )
        radius = log_uniform(rng, 11, 42)
        return replace(population, radius_px=radius, spread=rng.uniform(0.05, 0.35), clumped_share=0.55)

    surface, microscope = random_setup(rng, SCENE_PX, without, clumped)
    population = surface.population.with_count(min(45, 8 + 12_000 / surface.population.radius_px**2), SCENE_PX**2)
    surface = replace(surface, population=population, dirt=surface.dirt * rng.choice([1, 3, 5]))
    return _scene(surface, microscope, Focus(rng.normal(0, 0.6)), rng)


def draw_mixed_scene(seed: tuple[int, ...], without: str | None = None) -> Scene:
    """A few small, shallow pits among large ones, as on a shot. Without these, white ones are taken for bubbles."""
    rng = np.random.default_rng([*seed, 4])

    def mixed(population: Population) -> Population:
        if rng.random() < 0.6:
            population = Population(
                ("white",), floor=rng.uniform(0.05, 0.5), core=rng.uniform(1, 1.8), rim=rng.uniform(0.2, 0.45)
            )
        return replace(population, radius_px=rng.uniform(16, 34), clumped_share=0, small_share=0.35)

    surface, microscope = random_setup(rng, SCENE_PX, without, mixed)
    population = surface.population.with_count(24, SCENE_PX**2)
    return _scene(replace(surface, population=population), microscope, Focus(rng.normal(0, 0.4)), rng)


def draw_haloed_scene(seed: tuple[int, ...]) -> Scene:
    """A halo draws the steepest point outward, by an amount that takes many examples to learn."""
    rng = np.random.default_rng([*seed, 2])
    radius = rng.triangular(4, 56, 64)  # a scene holds fewer large pits
    population = Population(
        (str(rng.choice(["haloed", "haloed", "haloed", "bowl"])),), radius, spread=0.15, floor=rng.uniform(0.02, 0.4),
        halo=rng.uniform(0.1, 0.8), halo_width_px=rng.uniform(1.2, 4), halo_offset=rng.uniform(1, 2),
    ).with_count(min(30, 9 + 4000 / radius**2), SCENE_PX**2)  # fmt: skip
    microscope = Microscope(
        SCENE_PX, SCENE_PX, blur_px=rng.uniform(0.6, 1.6), level=rng.uniform(100, 190), noise=rng.uniform(1, 4)
    )
    return _scene(Surface(population, int(rng.integers(2**31))), microscope, Focus(), rng)


def _scene(surface: Surface, microscope: Microscope, focus: Focus, rng: Generator) -> Scene:
    photo, steps = photograph(Field(surface), microscope, focus, rng), focus.steps
    image, covered = photo.image, microscope.shadow()
    while rng.random() < 0.14:
        image, drawn = draw_on(image, rng)
        covered |= drawn
    pits = photo.pits[: 0 if microscope.dark_field else None]
    stretch = -0.5 * np.log(pits["roundness"]) * np.exp(2j * pits["angle"])
    outlines = Ellipses(centres_of(pits).astype(np.complex64), pits["radius"], stretch.astype(np.complex64))
    visibility = _visibility(photo.image, outlines, rng)
    outlines, visibility = outlines[visibility > 0.5], visibility[visibility > 0.5]  # the rest show too little to seek
    wanted = (exposed_share(outlines) >= _LEAST_EXPOSED) & (visibility >= 1)
    wanted &= ~look_up(covered, outlines.centre, SCENE_PX, SCENE_PX)
    wanted &= clearance(outlines.centre, SCENE_PX, SCENE_PX) > -0.1 * outlines.radius
    cells = SCENE_PX // CELL_PX
    hidden = np.asarray(covered.reshape(cells, CELL_PX, cells, CELL_PX).any((1, 3)))
    # Off focus, a traced pit's edge is no longer at its mouth.
    edge_weight = (1 / (1 + (steps / 0.5) ** 2) + 0.05) ** 2 if surface.population.reliefs else 1
    blur_px = math.hypot(microscope.blur_at(steps), focus.smear_px / 2.5)
    return Scene(image, outlines, wanted, hidden, blur_px, edge_weight)


def _visibility(image: Image, outlines: Ellipses, rng: Generator) -> Floats:
    """Over 1 for a pit that plainly stands out, against the same outline laid at random on mostly bare plastic."""
    smooth = np.asarray(cv2.GaussianBlur(image, (0, 0), 1), np.uint8)
    places = rng.uniform(0, SCENE_PX, (2, 3, len(outlines)))
    elsewhere = [Ellipses(centre, outlines.radius, outlines.stretch) for centre in places[0] + 1j * places[1]]

    def unevenness(where: Ellipses) -> Floats:
        """Across the edge, in each of four sectors."""
        levels = Rays.through(smooth, where).levels[..., 7:21].astype(np.float32)
        return np.asarray(levels.reshape(len(where), 4, 6, 14).mean(2).std(2).mean(1))

    if not len(outlines):
        return np.zeros(0)
    bare = np.quantile([unevenness(where) for where in elsewhere], 0.15)
    least = np.median(image[::8, ::8]) * np.interp(outlines.radius, (6, 12), _LEAST_UNEVENNESS)
    return np.asarray(unevenness(outlines) / np.maximum(_LEAST_SIGNAL * bare, least))
