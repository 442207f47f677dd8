"""Thumbnails of simulated frames, and their classes."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Image, Verdict
from pitwatch.simulate import (
    Field,
    Focus,
    Population,
    Surface,
    draw_on,
    log_uniform,
    microscope_for,
    one_of,
    photograph,
)
from pitwatch.vision.classifier import CLASSES, thumbnail
from pitwatch.vision.sampling import halve

_SHARES = (0.45, 0.27, 0.12, 0.11, 0.05)


def one_hot(name: str) -> Floats:
    return np.asarray(np.array(CLASSES) == name, np.float32)


def small_frame_example(seed: tuple[int, ...]) -> tuple[Image, Floats]:
    """Large pits in a small frame, mostly out of focus. They are the easiest to mistake for engraving."""
    rng = np.random.default_rng([*seed, 1])
    label = str(rng.choice(CLASSES[:4], p=(0.6, 0.25, 0.05, 0.1)))
    surface, frame_width = Surface.random(rng), rng.uniform(600, 900)
    population = replace(surface.population, radius_px=rng.uniform(14, 52), cover=rng.uniform(0.03, 0.35))
    microscope = microscope_for(population, rng, 384, 288, 384 / frame_width)
    steps = rng.normal(0, 1) if label == Verdict.CROWDED or rng.random() < 0.35 else rng.uniform(-8, 8)
    focus = Focus(steps, 0, rng.uniform(20, 90) * (rng.random() < 0.12), rng.integers(2) * math.pi / 2)
    field = Field(replace(surface, population=population), obstacle=None if label == "clear" else Verdict(label))
    enlarged = cv2.resize(photograph(field, microscope, focus, rng).image, (640, 480))
    return thumbnail(np.asarray(enlarged, np.uint8)), one_hot(label)


def classifier_example(seed: tuple[int, ...]) -> tuple[Image, Floats]:
    """A thumbnail and its class, one-hot."""
    rng = np.random.default_rng(seed)
    label = str(rng.choice(CLASSES, p=_SHARES))
    # A large frame is drawn on fewer pixels, which the thumbnail hardly shows.
    frame_width = one_of(rng, [2048, 640, log_uniform(rng, 560, 2600)], p=[0.25, 0.15, 0.6])
    width = int(min(frame_width, one_of(rng, [512, 512, 512, 512, 1024])))
    height = int(width * rng.choice([0.75, 0.75, 0.75, 0.56, 0.67, 1]))
    surface = Surface.random(rng)
    population = _arranged(surface.population, label, frame_width, frame_width * height / width, rng)
    microscope = microscope_for(population, rng, width, height, width / frame_width)
    if rng.random() < 0.06:
        microscope = replace(microscope, level=rng.uniform(36, 55), noise=rng.uniform(0.3, 2))
    if label == Verdict.UNEXPLAINED:
        microscope = replace(microscope, dark_field=log_uniform(rng, 0.02, 0.45), level=rng.uniform(130, 255))

    obstacle = None if label in ("clear", Verdict.UNEXPLAINED) else Verdict(label)
    steps = rng.normal(0, 1 if label == Verdict.CROWDED else rng.choice([1, 5]))
    focus = Focus(steps, 0, one_of(rng, [0, rng.uniform(10, 90)], p=[0.9, 0.1]), rng.random() * 7)
    image = photograph(Field(replace(surface, population=population), obstacle=obstacle), microscope, focus, rng).image
    while rng.random() < 0.15:
        image, _ = draw_on(image, rng, microscope.scale)
    return thumbnail(image), one_hot(label)


def _arranged(population: Population, label: str, width: float, height: float, rng: Generator) -> Population:
    """Sparse, or large and evenly spaced, or as it is."""
    arrangement, area = rng.random(), width * height
    if arrangement < 0.25:
        population = population.with_count(log_uniform(rng, 3 if label == Verdict.UNEXPLAINED else 0.3, 15), area)
    elif arrangement < 0.45 and label == "clear":  # these must not pass for code dots
        radius = width * rng.uniform(0.008, 0.065)
        population = replace(population, radius_px=radius, largest_px=0.085 * width, clumped_share=0)
        if rng.random() < 0.55:
            pitch = min(radius * rng.uniform(2.7, 6) * (1 + population.spread), 0.3 * width)
            population = replace(population, lattice_pitch_px=pitch, oblique_share=0)
    elif label == Verdict.UNEXPLAINED:
        population = replace(population, cover=max(population.cover, population.with_count(8, area).cover))
    return replace(population, cover=min(population.cover, population.with_count(1500, area).cover, 0.35))


def vary_classifier_example(image: Image, target: Floats, rng: Generator) -> tuple[Image, Floats]:
    image = image[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
    image = _scratched(image, rng) if rng.random() < 0.12 else image
    curve = 170 * rng.uniform(0.92, 1.08) * (np.arange(256) / 170) ** log_uniform(rng, 0.8, 1.25)
    return np.clip(curve + 0.5, 0, 255).astype(np.uint8)[image], target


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
