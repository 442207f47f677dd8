"""Small simulated frames whose truth is known."""

from functools import cache

import cv2
import numpy as np

from pitwatch.records import Verdict
from pitwatch.simulate import Field, Focus, Microscope, Population, Surface, photograph

WIDTH, HEIGHT = 640, 480


@cache
def scene(verdict="good", seed=0, *, kind="white", radius=18, x=0, steps=0.0):
    """A photo with that true verdict. Each seed is another field."""
    population = Population((kind,), radius).with_count(0.5 if verdict == "empty" else 22, WIDTH * HEIGHT)
    obstacle = Verdict(verdict) if verdict in ("mark", "dark", "crowded") else None
    field = Field(Surface(population, seed), x=x, obstacle=obstacle)
    focus = Focus(6 if verdict == "blurred" else steps)
    photo = photograph(field, Microscope(WIDTH, HEIGHT), focus, np.random.default_rng(seed))
    assert photo.verdict == verdict
    return photo


def encode(pixels, suffix=".png"):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def picture(verdict="good", seed=0, suffix=".png", **options):
    return encode(scene(verdict, seed, **options).image, suffix)


def save(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


def save_burst(folder, first_seed=0, *, radius=18, **counts):
    """As in `save_burst(folder, good=1, blurred=4)`."""
    verdicts = [verdict for verdict, count in counts.items() for _ in range(count)]
    for seed, verdict in enumerate(verdicts, first_seed):
        save(folder / f"{seed:03}.png", picture(verdict, seed, radius=radius))
