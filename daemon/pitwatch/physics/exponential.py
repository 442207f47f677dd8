"""Temperature and cutoff: dN/dE ∝ exp(−E/T) before the absorber, between a lowest energy and a cutoff.

The spectrum is folded through the response and fitted by Poisson likelihood over both branches at once. Each
uncertainty of the response is a nuisance parameter with a Gaussian constraint, and intervals come from the profile.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.special import exprel

from pitwatch.physics.absorber import before_aluminium
from pitwatch.physics.binning import Binning
from pitwatch.physics.folding import NEAR_SDS, Fold
from pitwatch.physics.scope import Scope
from pitwatch.records import Floats

# The parameters. PITS is the logarithm of the number expected, and START the lowest energy as a share of the way from
# the least possible to the cutoff. Each look says where between its limits a misreading of look lies. From ABSORBER on
# they are in SDs: the absorber's thickness, the slow yields, the spread of radii, and each shift of the curve.
PITS, TEMPERATURE, CUTOFF, START, STRAYS, FAST_LOOK = range(6)
SLOW_LOOKS, ABSORBER, SLOW_YIELDS, WIDENING, SHIFTS = [6, 7, 8, 9], 10, [11, 12, 13], 14, 15
_SHAPE = [TEMPERATURE, CUTOFF, START, ABSORBER, *SLOW_YIELDS]
# Nothing shows how protons slower than the slowest chip look, or how many of their pits are found. So both are fitted,
# at these distances in log radius below that chip.
_KNOTS = np.array([0, 0.6, 1.2, 1.8])
_YIELD_SDS = np.array([0.2, 0.5, 1.5])  # of the change in log yield from one knot to the next
_TEMPERATURES_MEV = (0.02, 100.0)
_WIDENING_SD = 0.15
_STEP = 1e-7
_ROUNDING = 0.006
_STARTS = 4
_OTHER_CUTOFFS = np.array([0.45, 0.58, 0.7, 0.85, 1.2, 1.5])  # times that of a solution
_WORTH_RETRYING = 25.0  # in −2 ln L
_LOWEST_TRIED = np.array([0.08, 0.16, 0.3, 0.5, 0.9, 1.4, 2, 3, 4.5])  # over the turnover's energy
RIVAL_WITHIN = 6.0  # of the best −2 ln L, a second solution is not ruled out


@dataclass(frozen=True)
class Solution:
    values: Floats
    deviance: float  # with the constraints
    jacobian: Floats

    def covariance(self) -> Floats:
        """Linearised. A parameter that the data leave free is held to its own range."""
        ranges = np.ones(len(self.values))
        ranges[[PITS, TEMPERATURE, CUTOFF, STRAYS]] = 10
        ranges[ABSORBER:] = np.inf
        return np.asarray(np.linalg.inv(self.jacobian.T @ self.jacobian + np.diag(ranges**-2)))


class Exponential:
    """The model for one chip."""

    def __init__(self, fold: Fold, scope: Scope, binning: Binning, foil_um: float, foil_error_um: float) -> None:
        self.fold = fold
        edges, steps, response = binning.step_edges_mev, binning.steps_mev, scope.response
        self._incident = before_aluminium(edges, foil_um)
        self._incident_error = before_aluminium(edges, foil_um + foil_error_um) - self._incident
        self._modes = scope.shifts_at(steps)
        self._by_branch = np.array([fold.is_slow, ~fold.is_slow]) * fold.passing
        radii = (fold.edges[1:] + fold.edges[:-1]) / 2
        slowest = np.log(response.radius_at(response.min_mev))
        by_knot = [np.interp(slowest - radii[fold.bin_of_cell], _KNOTS, own) for own in np.eye(len(_KNOTS))]
        self._look_changes = np.array(by_knot) * np.diff(fold.slow_shares, axis=0)
        beyond_knots = (slowest - fold.log_radius - _KNOTS[:-1, None]) / np.diff(_KNOTS)[:, None]
        self._yield_changes = np.clip(beyond_knots, 0, 1) * _YIELD_SDS[:, None] * (steps < response.min_mev)
        self._strays = 1 / (1 + fold.look_used[fold.bin_of_cell]) / len(radii)
        self._start_grid = before_aluminium(response.turnover_mev * _LOWEST_TRIED, foil_um)
        self._slow_mev = float(before_aluminium(max(response.min_mev, response.turnover_mev / 2), foil_um))
        self._calibrated_modes = scope.shifts_at(np.clip(steps, response.min_mev, response.max_mev))
        self.limited = scope.possible_mev[1] < response.energies_mev[-1]  # the user has bounded the cutoff
        self.pits = max(float((fold.counts - fold.background).sum()), 1)
        self.lower, self.upper = np.array([[-6.0], [6.0]]).repeat(SHIFTS + len(self._modes), 1)
        least, most = float(self._incident[0]), float(self._incident[-1])
        limits = {
            PITS: (-5, math.log(fold.counts.sum() + 10) + 2),
            TEMPERATURE: (math.log(_TEMPERATURES_MEV[0]), math.log(_TEMPERATURES_MEV[1])),
            CUTOFF: (math.log(least + 0.02 * min(most - least, 1)), math.log(most)),
            START: (0, 0.995),
            STRAYS: (0, 3 + 0.1 * self.pits),
            **dict.fromkeys((FAST_LOOK, *SLOW_LOOKS), (0, 1)),
        }
        self.lower[list(limits)], self.upper[list(limits)] = np.array(list(limits.values())).T

    def start_mev(self, values: Floats) -> float:
        """The lowest energy, before the absorber."""
        return float(self._incident[0] + values[START] * (math.exp(values[CUTOFF]) - self._incident[0]))

    def calibrated_shift(self, values: Floats) -> Floats:
        """Of the log radius in each step of energy, held level outside the calibrated range."""
        return np.asarray(values[SHIFTS:] @ self._calibrated_modes)

    def moved(self, values: Floats, parameter: int, value: float) -> Floats:
        """With one parameter changed, and the lowest energy where it was."""
        moved = values.copy()
        moved[parameter] = value
        moved[START] = (self.start_mev(values) - self._incident[0]) / (math.exp(moved[CUTOFF]) - self._incident[0])
        return moved

    def pits_at_cutoff(self, values: Floats) -> float:
        """How many are expected so near the cutoff that the error of the radius could carry them across it."""
        step = int(np.clip(np.searchsorted(self._incident, math.exp(values[CUTOFF])) - 2, 0, len(self._incident) - 2))
        share_by_bin = self._kernel(values)[0][:, step]
        return float(self.protons(values)[step] * share_by_bin @ self.fold.exposure)

    def protons(self, values: Floats) -> Floats:
        """Per megapixel, in each step of energy."""
        shape = self._shapes(values[None])[0]
        by_branch = self.fold.to_cells(self._kernel(values)[0] @ (self._by_branch * shape).T)
        return np.asarray(shape * math.exp(values[PITS]) / ((by_branch * self._shares(values)).sum() + 1e-300))

    def signal(self, values: Floats) -> tuple[Floats, Floats]:
        """The pits expected in each cell, and their derivatives by every parameter."""
        fold, nudged = self.fold, np.tile(values, (1 + len(_SHAPE), 1))
        nudged[np.arange(1, len(nudged)), _SHAPE] -= _STEP
        shapes = self._shapes(nudged)
        shape = shapes[0]
        kernel, distances = self._kernel(values)
        bell, near = np.zeros(distances.shape), np.abs(distances) < NEAR_SDS
        bell[near] = np.exp(-0.5 * distances[near] ** 2) / math.sqrt(math.tau)
        spread = fold.spread * math.exp(_WIDENING_SD * values[WIDENING])
        shares = self._shares(values)

        def folded(by_step: Floats, spectra: Floats) -> Floats:
            """Cells, by branch, by spectrum."""
            columns = (self._by_branch[:, None] * spectra).reshape(-1, len(shape)).T
            return fold.to_cells(by_step @ columns).reshape(len(shares), 2, -1)

        by_shape = folded(kernel, np.r_[[shape], (shape - shapes[1:]) / _STEP])
        by_shift = folded(-np.diff(bell, axis=0), self._modes * shape / spread)
        by_widening = folded(-np.diff(bell * distances, axis=0), _WIDENING_SD * shape[None])
        raw, *of_shape = np.einsum("cbs,cb->sc", by_shape, shares)
        changes = np.zeros((len(raw), len(values)))
        changes[:, _SHAPE] = np.transpose(of_shape)
        changes[:, WIDENING:] = np.einsum("cbs,cb->cs", np.concatenate([by_widening, by_shift], axis=2), shares)
        changes[:, SLOW_LOOKS] = (by_shape[:, 0, 0] * self._look_changes).T
        changes[:, FAST_LOOK] = by_shape[:, 1, 0] * np.diff(fold.fast_shares, axis=0)[0]

        total = raw.sum() + 1e-12
        protons = raw * math.exp(values[PITS]) / total
        changes = (changes * math.exp(values[PITS]) - np.outer(protons, changes.sum(0))) / total
        changes[:, PITS], changes[:, STRAYS] = protons, self._strays
        return protons + values[STRAYS] * self._strays, changes

    def fit(self, start: Floats, fixed: Mapping[int, float]) -> Solution:
        """The nearest minimum, with some parameters held."""
        values = np.clip(start, self.lower + 1e-4, self.upper - 1e-4)
        values[list(fixed)] = list(fixed.values())
        free = np.array([parameter not in fixed for parameter in range(len(values))])
        constraints = np.eye(len(values))[ABSORBER:]
        jacobians: dict[bytes, Floats] = {}

        def residuals(trial: Floats) -> Floats:
            values[free] = trial
            signal, changes = self.signal(values)
            misfits, slopes = self.fold.residuals(signal)
            jacobians[trial.tobytes()] = np.r_[changes * slopes[:, None], constraints]
            return np.asarray(np.r_[misfits, values[ABSORBER:]])

        scales = np.ones(len(values))
        scales[[PITS, TEMPERATURE, CUTOFF, START, STRAYS]] = 0.1, 0.2, 0.05, 0.05, 3
        found = least_squares(
            residuals,
            values[free],
            lambda trial: jacobians[trial.tobytes()][:, free],
            bounds=(self.lower[free], self.upper[free]),
            x_scale=scales[free],
            ftol=1e-4,
            max_nfev=40,
        )
        values[free] = found.x
        return Solution(values, 2 * found.cost, jacobians[found.x.tobytes()])

    def solutions(self) -> list[Solution]:
        """The minima reached from the best places of a coarse grid, the best first.

        Slow protons can hide a cutoff, so the best are also tried again with others.
        """
        found = sorted((self.fit(start, {}) for start in self._starts()), key=lambda solution: solution.deviance)
        with_slow = [each for each in found if self.start_mev(each.values) < self._slow_mev]
        for each in with_slow[:1]:
            if each.deviance < found[0].deviance + _WORTH_RETRYING:
                cutoffs = each.values[CUTOFF] + np.log(_OTHER_CUTOFFS)
                cutoffs = cutoffs[(cutoffs > math.log(self._slow_mev)) & (cutoffs < self.upper[CUTOFF])]
                held = [self.fit(self.moved(each.values, CUTOFF, cutoff), {CUTOFF: cutoff}) for cutoff in cutoffs]
                near = [trial for trial in held if trial.deviance < found[0].deviance + _WORTH_RETRYING]
                found += [self.fit(trial.values, {}) for trial in near]
        return sorted(found, key=lambda solution: solution.deviance)

    def _starts(self) -> list[Floats]:
        """The best of the grid for each range of lowest energies, and then for each range of cutoffs."""
        cutoffs = np.linspace(max(self.lower[CUTOFF], self.upper[CUTOFF] - 4.5), self.upper[CUTOFF], 40)
        least = self._incident[0]
        lowest = np.r_[self._start_grid[self._start_grid > least], least + 0.002]
        grid = np.array(list(itertools.product(np.linspace(-2, 1.5, 8), cutoffs, lowest)))
        grid = grid[grid[:, 2] < np.exp(grid[:, 1])]
        trials = np.zeros((len(grid), len(self.lower)))
        trials[:, [TEMPERATURE, CUTOFF]] = grid[:, :2]
        trials[:, START] = (grid[:, 2] - least) / (np.exp(grid[:, 1]) - least)
        trials[:, [PITS, STRAYS, FAST_LOOK]] = math.log(self.pits), 0.5, 0.7
        trials[:, SLOW_LOOKS] = 0.2
        shapes, shares = self._shapes(trials), self._shares(trials[0]) @ self._by_branch
        # The commonest radius shows at once whether all radii are off, so the grid is tried at several scales.
        at_peak = self._modes[:, self.fold.log_radius.argmax()]
        level = at_peak / np.linalg.norm(at_peak)
        offsets = np.array([0, -1, 1, -2, 2])
        costs = []
        for offset in offsets:
            kernel = self.fold.kernel(offset * level @ self._modes, 1.3 * self.fold.spread)[0]
            raw = shapes @ (self.fold.to_cells(kernel) * shares).T
            signals = self.pits * (0.99 * raw / (raw.sum(1, keepdims=True) + 1e-12) + 0.01 * self._strays)
            expected = signals + self.fold.background
            costs.append((expected - np.log(expected) * self.fold.counts) @ self.fold.trust + offset**2 / 2)
        trials[:, SHIFTS:] = offsets[np.argmin(costs, axis=0), None] * level
        order = np.argsort(np.min(costs, axis=0))

        def best_of_each(families: Floats) -> list[int]:
            return list(order[np.sort(np.unique(families[order], return_index=True)[1])[:_STARTS]])

        return list(trials[sorted({*best_of_each(grid[:, 2]), *best_of_each(np.floor(grid[:, 1] / 0.5))})])

    def _shapes(self, values: Floats) -> Floats:
        """One row for each row of parameters: the share of the protons in each step."""
        edges = self._incident + values[:, [ABSORBER]] * self._incident_error
        temperature, cutoff = np.exp(values[:, [TEMPERATURE]]), np.exp(values[:, [CUTOFF]])
        start = self._incident[0] + values[:, [START]] * (cutoff - self._incident[0])
        # Both ends are rounded, by less than the resolution, so that the likelihood has no kink at each step.
        rounding = _ROUNDING * cutoff
        edges = cutoff - rounding * np.logaddexp(0, (cutoff - edges) / rounding)
        rounding = _ROUNDING * (start - self._incident[0]) + 1e-6
        edges = rounding * np.logaddexp(0, (edges - start) / rounding)
        widths = np.diff(edges)
        protons = np.exp(-edges[:, :-1] / temperature) * widths * exprel(-widths / temperature)
        protons *= np.exp(values[:, SLOW_YIELDS] @ self._yield_changes)
        return np.asarray(protons / (protons.sum(1, keepdims=True) + 1e-300))

    def _kernel(self, values: Floats) -> tuple[Floats, Floats]:
        return self.fold.kernel(
            values[SHIFTS:] @ self._modes, self.fold.spread * math.exp(_WIDENING_SD * values[WIDENING])
        )

    def _shares(self, values: Floats) -> Floats:
        """The share of its bin's slow and fast protons that each cell takes."""
        slow = self.fold.slow_shares[0] + values[SLOW_LOOKS] @ self._look_changes
        fast_least, fast_most = self.fold.fast_shares
        return np.asarray(np.c_[slow, fast_least + values[FAST_LOOK] * (fast_most - fast_least)])
