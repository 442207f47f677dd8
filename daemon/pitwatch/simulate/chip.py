"""A whole chip, and the bursts in which a microscope scans it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from pitwatch.records import Verdict
from pitwatch.simulate.field import Field, Photo, Surface, photograph
from pitwatch.simulate.microscope import Focus, Microscope

_FIELDS_PER_ROW = 12
_SHARP_FIELD_CHOICE = 2.2  # each burst's sharp fields come from a pool this many times as large, so that some recur


@dataclass(frozen=True)
class Mix:
    """How many frames of a burst are of each kind. The rest are blurred. The defaults are a lab's usual burst."""

    frames: int = 140
    mark: int = 15
    dark: int = 14
    crowded: int = 8
    empty: int = 10
    good: int = 7

    def resized(self, frames: int) -> Mix:
        mark, dark, crowded, empty, good = (
            count * frames // self.frames for count in (self.mark, self.dark, self.crowded, self.empty, self.good)
        )
        return Mix(frames, mark, dark, crowded, empty, max(good, 1))


@dataclass(frozen=True)
class Shot:
    field: Field
    focus: Focus


@dataclass(frozen=True)
class Chip:
    """Every burst visits the same fields in the same order, a little shifted and focused anew."""

    surface: Surface
    microscope: Microscope
    mix: Mix = Mix()
    overlap: float = 0.0  # share of a frame that its neighbour shows too
    drift_px: float = 25.0  # spread of the stage's return between bursts
    focus_spread_steps: float = 0.45  # among the sharp frames

    def plan_burst(self, number: int) -> list[Shot]:
        mix, rng = self.mix, np.random.default_rng([self.surface.seed, number])
        area = self.microscope.width * self.microscope.height / self.microscope.scale**2
        bare = replace(self.surface, population=self.surface.population.with_count(1, area), seed=self.surface.seed + 1)
        open_fields = mix.frames - mix.mark - mix.dark - mix.crowded - mix.empty
        pool = min(open_fields, round(_SHARP_FIELD_CHOICE * mix.good))
        sharp = set(rng.choice(pool, min(mix.good, pool), replace=False))
        stops = [
            *[(self.surface, Verdict.MARK, rng.random() < 0.5) for _ in range(mix.mark)],
            *[(self.surface, None, index in sharp) for index in range(open_fields)],
            *[(self.surface, Verdict.CROWDED, True)] * mix.crowded,
            *[(bare, None, True)] * mix.empty,
            *[(self.surface, Verdict.DARK, rng.random() < 0.5) for _ in range(mix.dark)],
        ]
        drift = rng.normal(0, self.drift_px, 2)
        pitch = np.array([self.microscope.width, self.microscope.height]) / self.microscope.scale
        pitch *= 1 - self.overlap if self.overlap else 1.15
        shots = []
        for index, (surface, obstacle, is_sharp) in enumerate(stops):
            x, y = divmod(index, _FIELDS_PER_ROW)[::-1] * pitch + drift + rng.normal(0, 2, 2)
            shots.append(Shot(Field(surface, x, y, obstacle, seed=index), self._focus(rng, is_sharp)))
        return shots

    def photograph(self, shot: Shot, rng: Generator) -> Photo:
        return photograph(shot.field, self.microscope, shot.focus, rng)

    def _focus(self, rng: Generator, sharp: bool) -> Focus:
        """Frames halfway between sharp and blurred have no true verdict, so none is drawn."""
        if sharp:
            return Focus(float(np.clip(rng.normal(0, self.focus_spread_steps), -1, 1)))
        if rng.random() < 0.15:
            return Focus(rng.normal(0, 1), smear_px=rng.uniform(20, 90), direction=rng.integers(2) * math.pi / 2)
        return Focus(rng.choice([-1, 1]) * rng.uniform(3.5, 8))
