"""Simulated examples for the two networks. Each follows from its seed alone."""

import math
import multiprocessing
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.geometry import close_pairs
from pitwatch.records import Floats, Image, Mask, Table, Verdict
from pitwatch.simulate import Field, Focus, Microscope, Surface, log_uniform, photograph
from pitwatch.vision.classifier import CLASSES, thumbnail
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.finder import CELL_PX, GAINS, LARGEST_RADIUS_PX, TYPICAL_RADIUS_PX, cell_centre, flatten
from pitwatch.vision.sampling import halve

_FINDER_FRAME_PX = 768


@dataclass(frozen=True)
class Examples:
    images: Image
    targets: Floats
    weights: Floats  # how often each is drawn, and how much its loss counts

    @classmethod
    def of(cls, pairs: Iterable[tuple[Image, Floats]]) -> "Examples":
        images, targets = zip(*pairs, strict=True)
        return cls(np.stack(images), np.stack(targets), np.ones(len(images)))

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, which: slice | Mask) -> "Examples":
        return Examples(self.images[which], self.targets[which], self.weights[which])

    def joined(self, other: "Examples", share: float) -> "Examples":
        """Both sets, the other with that share of the weight."""
        weights = np.r_[self.weights * (1 - share) / self.weights.sum(), other.weights * share / other.weights.sum()]
        return Examples(np.r_[self.images, other.images], np.r_[self.targets, other.targets], weights)


def drawing_processes() -> ProcessPoolExecutor:
    """One a core. This module loads no TensorFlow, so that they start quickly."""
    return ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"), initializer=_use_one_thread)


def _use_one_thread() -> None:
    cv2.setNumThreads(1)


def simulate(example: Callable[[tuple[int, ...]], tuple[Image, Floats]], seed: int, count: int) -> Examples:
    with drawing_processes() as processes:
        return Examples.of(processes.map(example, [(seed, index) for index in range(count)], chunksize=8))


def one_hot(name: str) -> Floats:
    return np.asarray(np.array(CLASSES) == name, np.float32)


def classifier_example(seed: tuple[int, ...]) -> tuple[Image, Floats]:
    """A thumbnail and its class, one-hot."""
    rng = np.random.default_rng(seed)
    label = rng.choice(len(CLASSES), p=[0.46, 0.29, 0.15, 0.1])
    # A large frame is drawn on fewer pixels, which the thumbnail hardly shows.
    frame_width = rng.choice([2048, log_uniform(rng, 560, 2600)], p=[0.3, 0.7])
    width = int(min(frame_width, rng.choice([512, 512, 512, 1024])))
    height = int(width * rng.choice([0.75, 0.75, 0.75, 0.56, 0.67, 1]))
    microscope = Microscope.random(rng, width, height, width / frame_width)
    if rng.random() < 0.06:
        microscope = replace(microscope, level=rng.uniform(36, 55), noise=rng.uniform(0.3, 2))

    surface = Surface.random(rng)
    population, area = surface.population, frame_width**2 * height / width
    arrangement = rng.random()
    if arrangement < 0.25:
        population = population.with_count(log_uniform(rng, 0.3, 15), area)
    elif arrangement < 0.5 and label == 0:  # large or evenly spaced pits, which must not pass for code dots
        radius = frame_width * rng.uniform(0.008, 0.065)
        population = replace(population, radius_px=radius, largest_px=0.085 * frame_width, clumped_share=0)
        if rng.random() < 0.55:
            pitch = min(radius * rng.uniform(2.7, 6) * (1 + population.spread), 0.3 * frame_width)
            population = replace(population, lattice_pitch_px=pitch, oblique_share=0)
    most = population.with_count(3000, area).cover
    population = replace(population, cover=min(population.cover, most, 0.35))

    obstacle = Verdict(CLASSES[label]) if label else None
    focus = Focus(
        rng.normal(0, rng.choice([1, 5])), 0, rng.choice([0, rng.uniform(10, 90)], p=[0.9, 0.1]), rng.random() * 7
    )
    photo = photograph(Field(replace(surface, population=population), obstacle=obstacle), microscope, focus, rng)
    return thumbnail(photo.image), one_hot(CLASSES[label])


def vary_classifier_example(image: Image, target: Floats, rng: Generator) -> tuple[Image, Floats]:
    image = image[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
    return _vary_tone(_scratched(image, rng) if rng.random() < 0.12 else image, rng), target


def _scratched(image: Image, rng: Generator) -> Image:
    """With scratches or fibres right across the frame. They are thinner than any engraved stroke."""
    height, width = (4 * size for size in image.shape[:2])
    clear = np.full((height, width), 255, np.uint8)
    along, heading = np.linspace(-width, width, 24), rng.uniform(0, math.pi)
    for _ in range(rng.choice([1, 1, 2, 4])):
        bent = along + 1j * along**2 * rng.choice([0, rng.normal(0, 0.4)]) / width
        path = complex(*(rng.random(2) * (width, height))) + bent * np.exp(1j * (heading + rng.normal(0, 0.4)))
        points = np.stack([path.real, path.imag], 1).astype(np.int32)
        cv2.polylines(clear, [points], False, rng.uniform(10, 140), int(rng.integers(2, 10)))
    return np.asarray(cv2.multiply(image, cv2.merge([halve(halve(clear)), clear[1::4, 1::4]]), scale=1 / 255))


def finder_example(seed: tuple[int, ...]) -> tuple[Image, Floats]:
    """A flattened frame, and for each cell the wanted outputs followed by the weights of score and shape."""
    rng = np.random.default_rng(seed)
    surface = Surface.random(rng)
    population = replace(surface.population, largest_px=LARGEST_RADIUS_PX * 1.1)
    population = replace(population, cover=min(max(population.cover, population.with_count(8, 768**2).cover), 0.35))
    if rng.random() < 0.05:
        population = replace(population, cover=0)
    surface = replace(surface, population=population, dirt=surface.dirt * 2.5)
    microscope = Microscope.random(rng, _FINDER_FRAME_PX, _FINDER_FRAME_PX)
    if population.faint_share:  # clipping would erase them, and teach that pits may be invisible
        microscope = replace(microscope, level=min(microscope.level, 220))
    steps = np.clip(rng.normal(0, rng.choice([0.7, 1.2, 2])), -4, 4) * min(1, population.radius_px / 14)
    photo = photograph(Field(surface), microscope, Focus(steps), rng)
    return flatten(halve(photo.image))[..., None], _cell_targets(photo.pits).astype(np.float16)


def vary_finder_example(image: Image, target: Floats, rng: Generator) -> tuple[Image, Floats]:
    """A random crop in a random one of the eight orientations."""
    cells, ratio = 48, image.shape[0] // target.shape[0]
    top, left = np.clip(rng.integers(-6, target.shape[0] - cells + 7, 2), 0, target.shape[0] - cells)
    image = image[top * ratio : (top + cells) * ratio, left * ratio : (left + cells) * ratio]
    target = target[top : top + cells, left : left + cells].astype(np.float32)
    if rng.random() < 0.5:
        image, target = image[:, ::-1], target[:, ::-1] * [1, -1, 1, 1, 1, -1, 1, 1]
    if rng.random() < 0.5:
        image, target = image[::-1], target[::-1] * [1, 1, -1, 1, 1, -1, 1, 1]
    if rng.random() < 0.5:
        image = image.swapaxes(0, 1)
        target = target.swapaxes(0, 1)[..., [0, 2, 1, 3, 4, 5, 6, 7]] * [1, 1, 1, 1, -1, 1, 1, 1]
    return _vary_tone(image, rng), target


def _vary_tone(image: Image, rng: Generator) -> Image:
    curve = 170 * rng.uniform(0.92, 1.08) * (np.arange(256) / 170) ** log_uniform(rng, 0.8, 1.25)
    return np.asarray(np.clip(curve + 0.5, 0, 255).astype(np.uint8)[image])


def _cell_targets(pits: Table) -> Floats:
    size = _FINDER_FRAME_PX // CELL_PX
    target = np.zeros((size, size, len(GAINS) + 3), np.float32)
    target[..., -2] = 1
    centres = cell_centre(np.arange(size))
    cells = centres + 1j * centres[:, None]
    stretch = -0.5 * np.log(pits["roundness"]) * np.exp(2j * pits["angle"])
    outlines = Ellipses(pits["x"] + 1j * pits["y"], pits["radius"], stretch)
    nearest = np.full((size, size), np.inf)
    for centre, radius, stretch, exposed in zip(
        outlines.centre, outlines.radius, outlines.stretch, _exposed_share(outlines), strict=True
    ):
        offset = centre - cells
        distance = np.abs(offset)
        if exposed < 0.2:  # buried in others: no fault to miss it, or to find it
            target[(distance < 0.4 * radius) & (target[..., 0] == 0), -2] = 0.1
            continue
        plateau, slope = max(0.16 * radius, 5), max(0.2 * radius, 3.5)
        mine = (distance < plateau + slope + 2) & (distance - plateau < nearest)
        nearest[mine] = distance[mine] - plateau
        score = np.clip(1 - (distance[mine] - plateau) / slope, 0, 1)
        shape = np.broadcast_arrays(
            offset[mine].real / radius, offset[mine].imag / radius, math.log(radius / TYPICAL_RADIUS_PX), stretch.real,
            stretch.imag,
        )  # fmt: skip
        weight = (5 / plateau) ** 1.5  # a large pit has more cells, but matters no more
        target[mine] = np.column_stack([score, np.stack(shape, 1) * GAINS, score * 0 + weight, (score + 0.15) * weight])
    return target


def _exposed_share(outlines: Ellipses) -> Floats:
    """How much of each outline lies clear of the other pits."""
    circle = np.exp(1j * np.linspace(0, math.tau, 16, endpoint=False))
    points = outlines.centre[:, None] + outlines.warp(outlines.radius[:, None] * circle)
    pit, other = close_pairs(outlines.centre, outlines.semi_major + outlines.semi_major.max(initial=0))
    hidden = np.zeros(points.shape, bool)
    np.logical_or.at(hidden, pit, outlines[other].distance_outside(points[pit]) < 0.5)
    return np.asarray(1 - hidden.mean(1))
