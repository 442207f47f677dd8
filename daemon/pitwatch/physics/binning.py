"""The energy bins of a spectrum, and the finer steps in which it is folded."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from pitwatch.physics.efficiency import LEAST_EFFICIENCY
from pitwatch.physics.response import BRANCHES, Direction
from pitwatch.physics.scope import Scope
from pitwatch.physics.specimen import PhysicsError
from pitwatch.records import Floats, Indices

_BINS = 20
_LEAST_BIN_SPREADS = 3  # a narrower bin is not resolved
_OUTER_BAND = 0.2  # in log radius, outside the window
_STEP_SPREADS, _STEP_LIMITS = 1.2, (0.015, 0.06)
_ENERGY_WEIGHT = 0.3  # of log energy beside log radius in a step's length, for the turnover, where the radius is level


@dataclass(frozen=True)
class Binning:
    """Steps make up bands, and bands the bins that are shown. The bands of the two branches cover the same radii."""

    edges_mev: Floats
    step_edges_mev: Floats
    band_of_step: Indices

    @property
    def steps_mev(self) -> Floats:
        return np.asarray((self.step_edges_mev[1:] + self.step_edges_mev[:-1]) / 2)

    @property
    def bin_of_step(self) -> Indices:
        """-1 outside the window."""
        bins = np.searchsorted(self.edges_mev, self.steps_mev) - 1
        return np.where(bins < len(self.edges_mev) - 1, bins, -1)


def passing_contrast_cuts(scope: Scope, energies_mev: Floats) -> Floats:
    """The share of protons of each energy."""
    contrast = scope.response.contrast
    mean, spread = (scope.response.at(column, energies_mev) for column in (contrast.mean, contrast.spread))
    return np.asarray(ndtr((scope.contrasts[1] - mean) / spread) - ndtr((scope.contrasts[0] - mean) / spread))


def binning_of(scope: Scope) -> Binning:
    """About twenty equal bins, widened where the radius changes too slowly to resolve them.

    They are laid out on the branch that spans more radii, and the other takes its edges at the same radii.
    """
    response, window = scope.response, _window(scope)
    turnover, width = response.turnover_mev, (window[1] - window[0]) / _BINS
    ends: dict[Direction, float] = {"rising": window[0], "falling": window[1]}
    slowest_px, fastest_px = response.radius_at([min(window[0], turnover), max(window[1], turnover)])
    main, other = BRANCHES[::-1] if fastest_px <= slowest_px else BRANCHES
    # The turnover's bin takes the same radii from both branches, so that it need not tell them apart.
    blur = 2 * float(response.at(response.spread, turnover)) + min(scope.radius_error(np.array([turnover]))[0], 0.05)
    summit_px = max(response.radii_px) * math.exp(-blur)
    start = float(np.clip(response.energy_at(summit_px, main), *window))
    own = _resolved(scope, np.linspace(start, ends[main], 1 + max(1, round(abs(ends[main] - start) / width))), 0)

    own_px = response.radius_at(own)
    above = _outer_radii(summit_px, own_px[0] * 1.05)
    below = _outer_radii(own_px[-1], scope.countable_px[0] * 0.7)[1:]
    mirrored = response.energy_at(np.r_[above, own_px, below], other)
    inside = mirrored[(mirrored > window[0]) & (mirrored < window[1])]
    edges = np.r_[window, own, _resolved(scope, np.r_[inside, ends[other]], 0.7 * width)]
    edges = _without_slivers(_distinct(edges), turnover, width / 4)

    beyond = response.energy_at(np.r_[above, below], main)
    bands = _distinct(np.clip(np.r_[edges, mirrored, beyond, turnover, scope.possible_mev], *scope.possible_mev))
    steps = _distinct(np.clip(np.r_[bands, _mirrored_steps(scope, bands)], *scope.possible_mev))
    return Binning(edges, steps, np.searchsorted(bands, (steps[1:] + steps[:-1]) / 2) - 1)


def _outer_radii(largest_px: float, smallest_px: float) -> Floats:
    """Edges of bands outside the window."""
    return np.asarray(np.exp(np.arange(math.log(largest_px), math.log(smallest_px), -_OUTER_BAND)))


def _distinct(energies_mev: Floats) -> Floats:
    """Sorted, without those that differ only by rounding."""
    ordered = np.sort(energies_mev)
    return np.asarray(ordered[np.r_[True, np.diff(ordered) > 1e-6 * ordered[1:]]])


def _window(scope: Scope) -> tuple[float, float]:
    """The possible, calibrated energies at which at least half of the protons are counted."""
    response = scope.response
    energies = np.geomspace(
        max(scope.possible_mev[0], response.min_mev), min(scope.possible_mev[1], response.max_mev), 800
    )
    radii, (smallest, largest) = response.radius_at(energies), scope.countable_px
    counted = (radii >= smallest) & (radii <= largest) & (passing_contrast_cuts(scope, energies) >= LEAST_EFFICIENCY)
    if counted.sum() < 2:
        raise PhysicsError("No calibrated energy leaves pits that pass the cuts and are found half of the time.")
    return float(energies[counted][0]), float(energies[counted][-1])


def _resolved(scope: Scope, edges: Floats, least_width_mev: float) -> Floats:
    """Those of some edges on one branch that lie far enough apart. The first and the last always stay."""
    radii, spreads = np.log(scope.response.radius_at(edges)), scope.response.at(scope.response.spread, edges)

    def apart(first: int, second: int) -> bool:
        resolved = abs(radii[first] - radii[second]) >= _LEAST_BIN_SPREADS * spreads[second]
        return bool(resolved and abs(edges[first] - edges[second]) >= least_width_mev)

    kept = [0]
    for index in range(1, len(edges) - 1):
        if apart(kept[-1], index) and apart(index, -1):
            kept.append(index)
    return np.asarray(edges[[*kept, -1]])


def _without_slivers(edges: Floats, turnover_mev: float, least_width_mev: float) -> Floats:
    """An end of the window may fall just beside the turnover's bin, which then takes in the sliver."""
    if len(edges) > 2 and edges[1] - edges[0] < least_width_mev and edges[1] <= turnover_mev <= edges[2]:
        edges = np.delete(edges, 1)
    if len(edges) > 2 and edges[-1] - edges[-2] < least_width_mev and edges[-3] <= turnover_mev <= edges[-2]:
        edges = np.delete(edges, -2)
    return edges


def _mirrored_steps(scope: Scope, bands_mev: Floats) -> Floats:
    """Edges of steps that each span about one spread of radius, at the same radii on both branches."""
    response = scope.response
    marks = _distinct(np.maximum(response.radius_at(bands_mev), scope.countable_px[0] / 2))
    radii = [marks]
    for smaller, larger in itertools.pairwise(marks):
        path = np.geomspace(smaller, larger, 30)
        energies = np.array([response.energy_at(path, "rising"), response.energy_at(path, "falling")])
        lengths = np.maximum(np.diff(np.log(path)), _ENERGY_WEIGHT * np.abs(np.diff(np.log(energies[1]))))
        step = np.clip(_STEP_SPREADS * response.at(response.spread, energies).min(0)[1:], *_STEP_LIMITS)
        along = np.r_[0, np.cumsum(lengths / step)]
        radii.append(np.interp(np.linspace(0, along[-1], 1 + max(1, round(along[-1])))[1:-1], along, path))
    every = np.concatenate(radii)
    return np.asarray(np.r_[response.energy_at(every, "rising"), response.energy_at(every, "falling")])
