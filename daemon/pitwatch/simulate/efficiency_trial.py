"""Measuring a model's efficiency: known pits are laid into frames, and found again.

`python -m pitwatch.simulate.efficiency_trial FILE [MODEL_DIR]` writes the outcome.
"""

import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment, minimize

from pitwatch.geometry import centres_of, look_up
from pitwatch.physics.efficiency import SIZE_RATIOS, Efficiency, node_weights, smallness
from pitwatch.records import MEASURED_VERDICTS, Floats, Mask, RadiusRange, Table, usable
from pitwatch.simulate.field import Field, Photo, Surface, photograph
from pitwatch.simulate.microscope import Focus, Microscope
from pitwatch.simulate.pits import Population
from pitwatch.simulate.rays import Relief
from pitwatch.vision import Model, load_model, read_frame

_RADII_PX = np.array([3.2, 4, 5, 6.5, 9, 14, 25, 50])
# From pale to dark: the energy of the proton whose pit is drawn, and the stray light that fills it.
_SHADES = ((6, 0.6), (5, 0.3), (2, 0.15), (0.4, 0.05))
_CROWDS = ((9, 0.1), (20, 0.1), (14, 0.5), (22, 0.45))  # typical radius, and spread of its logarithm
_COVERS = (0.2, 0.3, 0.45)
_SEARCH = RadiusRange(3, 70)


@dataclass(frozen=True)
class _Laid:
    """The whole pits laid into the sharp part of one frame."""

    radii_px: Floats
    contrasts: Floats  # as measured, and NaN for a pit that was not found
    touching: Floats  # neighbours, by SIZE_RATIOS
    cover: float
    white_share: float

    @property
    def found(self) -> Mask:
        return np.asarray(~np.isnan(self.contrasts))


def measure_efficiency(model: Model) -> Efficiency:
    """From sparse frames of every shade and radius, and dense frames of several looks."""
    seeds = itertools.count()
    by_shade = [[_tried(model, each, next(seeds)) for each in _sparse(*shade)] for shade in _SHADES]
    contrasts, found = np.transpose([_alone(frames) for frames in by_shade], (1, 2, 0))
    order = np.argsort(contrasts, axis=1)
    losses = _crowding([_tried(model, each, next(seeds)) for each in _dense()])
    return Efficiency(
        model=model.version,
        radii_px=_RADII_PX.tolist(),
        contrasts=np.take_along_axis(contrasts, order, 1).round(3).tolist(),
        found=np.take_along_axis(found, order, 1).round(3).tolist(),
        lost_to_neighbour=(-np.expm1(-losses[:, :-2])).round(3).tolist(),
        lost_to_cover=losses[:, -2].round(3).tolist(),
        lost_when_small=(-np.expm1(-losses[:, -1])).round(3).tolist(),
    )


def _sparse(energy_mev: float, stray_light: float) -> Iterator[Population]:
    look = Population(reliefs=(Relief.of_proton(energy_mev),), stray_light=stray_light)
    for radius_px, spread, cover in (4.2, 0.2, 0.03), (7, 0.3, 0.04), (18, 0.4, 0.08), (38, 0.2, 0.1):
        yield replace(look, radius_px=radius_px, spread=spread, cover=cover)


def _dense() -> Iterator[Population]:
    traced = [Population(reliefs=(Relief.of_proton(energy_mev),), stray_light=0.1) for energy_mev in (0.4, 1.5)]
    looks = [*traced, *(Population((kind,)) for kind in ("white", "black", "white", "haloed"))]
    for turn, (look, (radius_px, spread)) in enumerate(itertools.product(looks, _CROWDS)):
        yield replace(look, radius_px=radius_px, spread=spread, cover=_COVERS[turn % len(_COVERS)])


def _alone(frames: list[_Laid]) -> tuple[Floats, Floats]:
    """At each of the table's radii, the mean contrast of the lone pits found, and their share."""
    radii, contrasts = np.concatenate(
        [np.c_[each.radii_px, each.contrasts][~each.touching.any(1)] for each in frames]
    ).T
    near, found = node_weights(radii, _RADII_PX), ~np.isnan(contrasts)
    seen = near[found].sum(0)
    return contrasts[found] @ near[found] / np.maximum(seen, 1e-9), seen / np.maximum(near.sum(0), 1e-9)


def _crowding(frames: list[_Laid]) -> Floats:
    """Fit −ln(share found) = Σ loss(each touching neighbour) + k·cover² by likelihood, for black and for white pits.

    What is lost of lone pits is fitted too, so that it is not put down to crowding.
    """
    rows = []
    for each in frames:
        when_small = each.touching.sum(1) * smallness(each.radii_px)
        crowding = np.c_[each.touching, np.full(len(each.radii_px), each.cover**2), when_small]
        rows.append(
            np.c_[
                np.kron([1 - each.white_share, each.white_share], crowding), node_weights(each.radii_px, _RADII_PX[:5])
            ]
        )
    causes, found = np.concatenate(rows), np.concatenate([each.found for each in frames])

    def cost(losses: Floats) -> tuple[float, Floats]:
        loss = causes @ losses + 1e-6
        value = np.where(found, loss, -np.log(-np.expm1(-loss))).sum()
        return float(value), np.where(found, 1, -1 / np.expm1(loss)) @ causes

    start = np.full(causes.shape[1], 0.05)
    losses = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[(0, 5)] * len(start)).x
    return np.asarray(losses[: 2 * (len(SIZE_RATIOS) + 2)].reshape(2, -1))


def _tried(model: Model, population: Population, seed: int) -> _Laid:
    """A frame that would not have been counted has no sharp part, and gives no pits."""
    width = int(np.clip(population.radius_px * 56, 640, 1600)) // 32 * 32
    microscope = Microscope(width, width * 3 // 4, seed=seed)
    surface = Surface(population, seed, dirt=0.3, roughness=0.01)
    photo = photograph(Field(surface), microscope, Focus(0.3 * (seed % 3 - 1)), np.random.default_rng(seed))
    reading = read_frame(photo.image, replace(model, curve=None), _SEARCH)
    pits, centres, found = photo.pits, centres_of(photo.pits), reading.pits[usable(reading.pits)]
    counts = photo.whole & look_up(reading.sharp_regions, centres, reading.width, reading.height)
    counts &= reading.verdict in MEASURED_VERDICTS
    touch = np.abs(centres[counts, None] - centres) < pits["radius"][counts, None] + pits["radius"]
    touch[np.arange(counts.sum()), np.flatnonzero(counts)] = False
    own, other = np.nonzero(touch)
    touching = np.zeros((counts.sum(), len(SIZE_RATIOS)))
    np.add.at(touching, own, node_weights(pits["radius"][other] / pits["radius"][counts][own], SIZE_RATIOS))
    white_share = float(found["white"].mean()) if len(found) else 0
    return _Laid(
        pits["radius"][counts], _contrasts_found(photo, found)[counts], touching, population.cover, white_share
    )


def _contrasts_found(photo: Photo, found: Table) -> Floats:
    """For each pit laid, the contrast of the one found in its place, or NaN. Each found pit answers for one."""
    reach = np.maximum(photo.pits["radius"][:, None], found["radius"])
    misses = np.minimum(np.abs(centres_of(photo.pits)[:, None] - centres_of(found)) / reach, 1)
    laid, matched = linear_sum_assignment(misses)
    contrasts = np.full(len(photo.pits), np.nan)
    contrasts[laid] = np.where(misses[laid, matched] < 1, found["contrast"][matched], np.nan)
    return contrasts


if __name__ == "__main__":
    file, *folder = map(Path, sys.argv[1:])
    file.write_text(measure_efficiency(load_model(*folder)).model_dump_json() + "\n", encoding="utf-8")
