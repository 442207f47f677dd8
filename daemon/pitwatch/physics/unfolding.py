"""The spectrum bin by bin, with no shape assumed.

Each band of energy has a free number of protons, also outside the window, and all are fitted at once by Poisson
likelihood. A bin's interval is the range of its content over all spectra that fit nearly as well as the best.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, nnls

from pitwatch.physics.binning import Binning
from pitwatch.physics.folding import Fold
from pitwatch.physics.scope import Scope
from pitwatch.records import Floats, Mask

_SHAPE_ROUNDS = 40
_SCORING_ROUNDS = 12
_STRAY_PITS, _STRAY_SHARE = 1.0, 0.002  # may be dirt, of any radius
_EXCESS_ALLOWED = 1.2
_STIFFNESS = 30.0


@dataclass(frozen=True)
class Range:
    value: float
    low: float
    high: float


class Unfolding:
    """The best spectrum for one chip, and how far any sum over it can be moved."""

    def __init__(self, fold: Fold, scope: Scope, binning: Binning, shift: Floats | None) -> None:
        """`shift` moves the curve of log radius to where a good fit has found it on this chip."""
        self._fold, self._bands = fold, binning.band_of_step
        self._strays = np.full(len(fold.counts), (_STRAY_PITS + _STRAY_SHARE * fold.counts.sum()) / len(fold.counts))
        self._start = np.abs(np.diff(np.log(scope.response.radius_at(binning.step_edges_mev)))) + 1e-9
        if shift is None:
            self._spectra, self._columns, self._amounts = self._raised_as_needed(scope, binning)
        else:
            self._spectra, self._columns, self._amounts = self._prepared(shift)
        self.protons: Floats = self._spectra @ self._amounts  # per megapixel, in each step
        self.signal: Floats = self._columns @ self._amounts

    def pits_of(self, steps: Mask) -> float:
        """The pits that one proton per megapixel in these steps would leave."""
        weights = steps @ self._spectra
        return float(self._columns.sum(0) @ weights / weights.sum()) if weights.any() else 0.0

    def profile(self, weights: Floats, upper_rise: float = 1) -> Range:
        """The 68 % interval of Σ weights·protons. Its top is where −2 ln L has risen by `upper_rise`."""
        per_column = weights @ self._spectra
        value = float(per_column @ self._amounts)
        # Only the bands that share cells with these, and their neighbours, can make up for a change.
        overlap = (self._columns / self._columns.sum(0)).T @ (self._columns > 0.02 * self._columns.max(0))
        near = overlap[:, per_column != 0].max(1) > 0.02
        free = overlap[:, near].max(1) > 0.02
        columns, per_column = self._columns[:, free], per_column[free]
        rest = self._columns[:, ~free] @ self._amounts[~free] + self._strays
        best = self._fold.deviance(self.signal + self._strays)
        per_pit = np.abs(per_column) / columns.sum(0)
        typical = float(np.median(per_pit[per_pit > 0]))
        error = math.sqrt((per_pit * np.abs(per_column)) @ self._amounts[free] + typical**2)

        def height(change: float, rise: float) -> float:
            row = _STIFFNESS / error * np.r_[per_column, value + change]
            amounts = self._solved(columns, rest, columns @ self._amounts[free], row)
            missed = (row[:-1] @ amounts - row[-1]) ** 2
            return math.sqrt(max(self._fold.deviance(columns @ amounts + rest) + missed - best, 0)) - math.sqrt(rise)

        def reach(limit: float, rise: float) -> float:
            inner, outer = 0.0, math.copysign(min(1.3 * error, abs(limit)), limit)
            known = {0.0: -math.sqrt(rise)}
            while known.setdefault(outer, height(outer, rise)) < 0:
                if outer == limit:
                    return limit
                inner, outer = outer, math.copysign(min(3 * abs(outer), abs(limit)), limit)
            cached = lambda change: known[change] if change in known else height(change, rise)  # noqa: E731
            return float(brentq(cached, inner, outer, xtol=0.03 * abs(outer)))

        far = 1e4 * error
        return Range(value, value + reach(-value if weights.min() >= 0 else -far, 1), value + reach(far, upper_rise))

    def _raised_as_needed(self, scope: Scope, binning: Binning) -> tuple[Floats, Floats, Floats]:
        """Pits larger than any proton's can only be explained by a higher curve, so it rises if they demand it."""
        fold = self._fold
        largest = int(fold.log_radius.argmax())
        above = fold.edges[fold.bin_of_cell] > fold.log_radius[largest] + fold.spread[largest]
        for sigmas in np.arange(0, 3.1, 0.5):
            spectra, columns, amounts = self._prepared(sigmas * scope.radius_error(binning.steps_mev)[largest])
            expected = (columns @ amounts + self._strays + fold.background)[above].sum()
            if fold.counts[above].sum() <= _EXCESS_ALLOWED * expected + 3 * math.sqrt(expected + 1):
                break
        return spectra, columns, amounts

    def _prepared(self, shift: Floats | float) -> tuple[Floats, Floats, Floats]:
        """Each column's protons by step, its pits by cell, and its best amount. A band has a column for each extreme
        of how its protons may look."""
        fold = self._fold
        # Both branches get one spread, so that a slight difference in it cannot seem to decide between them.
        by_step = fold.to_cells(fold.kernel(shift, fold.least_spread)[0]) * fold.passing
        in_band = self._bands[:, None] == np.arange(self._bands.max() + 1)
        spectra, extremes = [], []
        for slow, fast in zip(fold.slow_shares, fold.fast_shares, strict=True):
            shapes = in_band * self._shape(by_step[: len(fold.exposure)], slow, fast)[:, None]
            spectra.append(shapes / shapes.sum(0))
            extremes.append(by_step * np.where(fold.is_slow, slow[:, None], fast[:, None]) @ spectra[-1])
        seen = extremes[0].sum(0) > 0.01 * fold.exposure.max()
        differs = seen & (np.abs(extremes[1] - extremes[0]).sum(0) > 1e-3 * extremes[0].sum(0))
        columns = np.c_[extremes[0][:, seen], extremes[1][:, differs]]
        amounts = self._solved(columns, self._strays, fold.counts + 0.5, None)
        return np.c_[spectra[0][:, seen], spectra[1][:, differs]], columns, amounts

    def _shape(self, kernel: Floats, slow_shares: Floats, fast_shares: Floats) -> Floats:
        """How protons lie within each band: a few rounds of Richardson–Lucy, which keep a line narrow and a continuum
        smooth. Each branch is given all the pits that could be its own, so that neither is favoured."""
        fold, shape = self._fold, np.zeros(len(self._bands))
        for steps, shares in (fold.is_slow, slow_shares), (~fold.is_slow, fast_shares):
            own, protons = kernel[:, steps], self._start[steps].copy()
            counts, background = (fold.by_bin(each * shares) for each in (fold.counts, fold.background + self._strays))
            protons *= (counts.sum() + 1) / max((own @ protons).sum(), 1e-12)
            floor = 1e-3 * protons
            for _ in range(_SHAPE_ROUNDS):
                protons *= (counts / (own @ protons + background)) @ own / np.maximum(own.sum(0), 1e-12)
            shape[steps] = protons + floor
        return shape

    def _solved(self, columns: Floats, rest: Floats, signal: Floats, constraint: Floats | None) -> Floats:
        """The amounts of greatest likelihood, none negative, by Fisher scoring from a first guess at the signal."""
        fold = self._fold
        cells = columns.max(1) > 1e-4 * columns.max()
        known = (rest + fold.background)[cells]
        system = np.c_[columns[cells], fold.counts[cells] - known]
        expected = signal[cells] + known
        for _ in range(_SCORING_ROUNDS):
            rows = system * np.sqrt(fold.trust[cells] / expected)[:, None]
            if constraint is not None:
                rows = np.r_[rows, [constraint]]
            amounts: Floats = nnls(rows[:, :-1], rows[:, -1], maxiter=50 * len(rows[0]))[0]
            change = system[:, :-1] @ amounts + known - expected
            expected = expected + 0.8 * change
            if (change**2 / expected).sum() < 0.05:
                break
        return amounts
