"""Forward folding: the pits that a spectrum would leave, beside those that were counted.

Pits are counted in cells: narrow bins of log radius, each split in two where look tells slow protons from fast ones.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr, xlogy

from pitwatch.physics.binning import Binning, passing_contrast_cuts
from pitwatch.physics.density import Sample
from pitwatch.physics.looks import Looks
from pitwatch.physics.response import BRANCHES
from pitwatch.physics.scope import Scope
from pitwatch.records import Floats, Indices, Mask

NEAR_SDS = 6.5  # a Gaussian is worked out only this far, which spares most of a fit's time
_BIN_LIMITS = (0.012, 0.05)  # of log radius
_STRAY_SPREAD = 0.15  # of the log radius of a pit that was badly measured
_STRAY_LIMITS = (0.003, 0.05)
_MOST_UNFAMILIAR = 0.15  # of the pits of some radius, for look to be used there
_NEIGHBOURHOOD = 0.1  # in log radius
_BLANK_NEIGHBOURS = 20
_WIDEST_SMOOTHING, _TRUST_BINS = 8, 2.5  # bins
_LEAST_EXPECTED = 0.002  # pits in a cell: nothing is quite impossible


@dataclass(frozen=True)
class Counted:
    """A sample, and which of its pits are taken for protons'."""

    sample: Sample
    protons: Mask


@dataclass(frozen=True)
class Fold:
    edges: Floats  # of the bins, in log radius
    look_used: Mask  # for each bin
    bin_of_cell: Indices
    counts: Floats  # in each cell
    background: Floats  # what the blank leads one to expect in each cell
    trust: Floats  # each cell's weight in the likelihood: under 1 where the blank's own error matters
    exposure: Floats  # in each bin, the megapixels in which a pit would have been counted
    slow_shares: Floats  # the share of slow protons that each cell takes of its bin, if fewest and if most look fast
    fast_shares: Floats
    is_slow: Mask  # for each step of energy
    log_radius: Floats
    spread: Floats
    least_spread: Floats  # of either branch at that radius
    passing: Floats  # the share that passes the contrast cuts
    straying: Floats  # from bin to bin

    def kernel(self, shift: Floats | float, spread: Floats) -> tuple[Floats, Floats]:
        """The share of each step's protons in each bin, with the curve shifted; and each edge's distance in SDs."""
        distances = (self.edges[:, None] - self.log_radius - shift) / spread
        below, near = (distances > 0).astype(float), np.abs(distances) < NEAR_SDS
        below[near] = ndtr(distances[near])
        return np.diff(below, axis=0), distances

    def to_cells(self, by_bin: Floats) -> Floats:
        """From protons per megapixel in each bin (rows) to pits in each cell, before the split by look."""
        return np.asarray((self.straying @ by_bin)[self.bin_of_cell] * self.exposure[self.bin_of_cell, None])

    def residuals(self, signal: Floats) -> tuple[Floats, Floats]:
        """Poisson deviance residuals, whose squares add up to −2 ln L, and how each changes with the signal."""
        expected = signal + self.background
        deviance = 2 * (expected - self.counts + xlogy(self.counts, self.counts / expected))
        residuals = np.sign(expected - self.counts) * np.sqrt(np.maximum(deviance, 0))
        close = np.abs(residuals) < 1e-4
        slopes = np.where(close, expected**-0.5, (1 - self.counts / expected) / np.where(close, 1, residuals))
        return residuals * np.sqrt(self.trust), slopes * np.sqrt(self.trust)

    def deviance(self, signal: Floats) -> float:
        """−2 ln L, less that of a perfect fit."""
        return float((self.residuals(signal)[0] ** 2).sum())

    def by_bin(self, by_cell: Floats) -> Floats:
        return np.asarray(np.bincount(self.bin_of_cell, by_cell), float)


def upper_threshold(pits: float) -> float:
    """The rise in −2 ln L at the top of a 68 % interval. With few pits, 1 is too little; this follows Garwood."""
    return 1 + 2.68 / (1 + pits)


def fold_of(scope: Scope, binning: Binning, shot: Counted, blank: Counted | None) -> Fold:
    """Everything that the fits need."""
    response, steps = scope.response, binning.steps_mev
    step_edges = np.log(response.radius_at(binning.step_edges_mev))
    log_radius = (step_edges[1:] + step_edges[:-1]) / 2
    spread = response.at(response.spread, steps)
    on_either = [response.at(response.spread, response.energy_at(np.exp(log_radius), each)) for each in BRANCHES]
    low = max(math.log(scope.countable_px[0]), float((log_radius - scope.reach(steps)).min()))
    high = min(math.log(scope.countable_px[1]), float((log_radius + scope.reach(steps)).max()))
    width = float(np.clip(np.median(spread[log_radius >= min(low, float(log_radius.max()))]), *_BIN_LIMITS))
    edges = np.linspace(low, high, 2 + int((high - low) / width))
    centres = (edges[1:] + edges[:-1]) / 2
    radii = np.exp(centres)

    with_core = not any(np.isnan(each.sample.pits["core"]).any() for each in (shot, blank) if each)
    looks = Looks(response, radii, with_core)
    look_used = looks.tell_apart & scope.can_leave(radii, "rising") & scope.can_leave(radii, "falling")
    look_used &= _looks_familiar(scope, shot, edges, with_core)
    bin_of_cell = np.r_[np.arange(len(radii)), np.flatnonzero(look_used)]  # the fast-looking cells come last

    def in_cells(by_look: Floats) -> Floats:
        """From a row for the slow-looking pits of each bin and one for the fast-looking."""
        return np.asarray(np.r_[by_look[0] + np.where(look_used, 0, by_look[1]), by_look[1, look_used]])

    def shares(fast_looking: tuple[Floats, Floats]) -> Floats:
        return np.array([in_cells(np.array([1 - share, share])) for share in fast_looking])

    by_look = _histograms(scope, shot, edges, with_core)
    counts = in_cells(by_look)
    exposure = shot.sample.exposure_megapixels(radii)
    background: Floats = np.zeros(len(counts))
    trust: Floats = np.ones(len(counts))
    if blank:
        ratio = exposure / blank.sample.exposure_megapixels(radii)
        unexposed = _histograms(scope, blank, edges, with_core)
        background = in_cells(np.apply_along_axis(_smoothed, 1, unexposed) * ratio)
        # The weights come from broad averages, or a cell where the blank is low by chance would be trusted more.
        usual, level = (in_cells(gaussian_filter1d(each, _TRUST_BINS)) for each in (unexposed * ratio, by_look))
        trust = 1 / (1 + ratio[bin_of_cell] * usual / np.maximum(np.maximum(level, usual), 1e-9))
    stray_share = float(np.clip(response.stray_share, *_STRAY_LIMITS))
    wandering = np.diff(ndtr((edges[:, None] - centres) / _STRAY_SPREAD), axis=0)
    of_step = np.diff(step_edges) ** 2 / 12
    return Fold(
        edges=edges,
        look_used=look_used,
        bin_of_cell=bin_of_cell,
        counts=counts,
        background=background + _LEAST_EXPECTED,
        trust=trust,
        exposure=exposure * scope.found_alone(radii),
        slow_shares=shares(looks.fast_looking_share("rising")),
        fast_shares=shares(looks.fast_looking_share("falling")),
        is_slow=steps < response.turnover_mev,
        log_radius=log_radius,
        spread=np.sqrt(spread**2 + of_step),
        least_spread=np.sqrt(np.minimum(*on_either) ** 2 + of_step),
        passing=passing_contrast_cuts(scope, steps),
        straying=(1 - stray_share) * np.eye(len(radii)) + stray_share * wandering,
    )


def _histograms(scope: Scope, counted: Counted, edges: Floats, with_core: bool) -> Floats:
    pits, counts = counted.sample.pits[counted.protons], counted.sample.counts[counted.protons]
    radii = pits["radius"].astype(float)
    fast = Looks(scope.response, radii, with_core).looks_fast(pits)
    return np.array([np.histogram(np.log(radii[kind]), edges, weights=counts[kind])[0] for kind in (~fast, fast)])


def _looks_familiar(scope: Scope, shot: Counted, edges: Floats, with_core: bool) -> Mask:
    """For each bin, whether the pits about it look like the calibration's. If most do not, none can be trusted."""
    pits = shot.sample.pits[shot.protons]
    radii = pits["radius"].astype(float)
    looks = Looks(scope.response, radii, with_core)
    unfamiliar = looks.is_unfamiliar(pits)
    checkable = looks.below_slowest == 0
    if unfamiliar[checkable].sum() > 2 * _MOST_UNFAMILIAR * checkable.sum() + 1:
        return np.zeros(len(edges) - 1, bool)
    nearness = np.exp(-0.5 * (((edges[1:] + edges[:-1]) / 2 - np.log(radii)[:, None]) / _NEIGHBOURHOOD) ** 2)
    return np.asarray(unfamiliar @ nearness <= _MOST_UNFAMILIAR * nearness.sum(0) + 1)


def _smoothed(counts: Floats) -> Floats:
    """Each bin's count is spread as far as its nearest few pits, so that peaks stay sharp and gaps are filled."""
    places = np.arange(len(counts))
    smooth = np.zeros(len(counts))
    for place in np.flatnonzero(counts):
        within = np.cumsum(np.bincount(np.abs(places - place), counts))
        reach = min(int(np.searchsorted(within, _BLANK_NEIGHBOURS)), _WIDEST_SMOOTHING)
        smooth += gaussian_filter1d(np.where(places == place, counts, 0.0), max(reach / 2, 0.3))
    return smooth
