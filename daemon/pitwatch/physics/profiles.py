"""What the exponential fit decides: intervals from the profile likelihood, bounds, a rival, and the goodness of fit."""

import math
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import chdtrc

from pitwatch.physics.budget import Shifts
from pitwatch.physics.exponential import (
    ABSORBER,
    CUTOFF,
    RIVAL_WITHIN,
    SHIFTS,
    SLOW_YIELDS,
    TEMPERATURE,
    WIDENING,
    Exponential,
    Solution,
)
from pitwatch.physics.folding import Fold
from pitwatch.physics.frozen import Frozen
from pitwatch.records import Floats

LEAST_PITS = 10
_BOUND_WITHIN = 4.0  # of the best −2 ln L: if an end of its range is this good, a figure has no bound on that side
# A spectrum with no cutoff also runs out of pits, and the rise beyond its last one follows chi-square with two
# degrees of freedom. This is three SDs of that.
_CUTOFF_EVIDENCE = 11.8
_POOR_P, _HOPELESS_CHI2 = 0.01, 3.0
_LEAST_EXPECTED = 8  # pits in each group of cells, for chi-square
_FITTED = 4  # parameters that the data alone set
_PROFILE_STEPS = 9
_MOST_SOLUTIONS = 4
_LINE_WIDTH = 4.5  # spreads, holding the middle 80 % of the pits; a Gaussian needs 2.6
Status = Literal["decided", "rival", "poor_fit", "one_energy", "too_few_pits"]


class Candidate(Frozen):
    """One solution. Energies are before the absorber. A figure with only one bound has no value."""

    temperature_mev: float | None = None
    temperature_low_mev: float | None = None
    temperature_high_mev: float | None = None
    cutoff_mev: float | None = None
    cutoff_low_mev: float | None = None
    cutoff_high_mev: float | None = None


class Rival(Candidate):
    start_mev: float  # the lowest energy
    worse_by: float  # in −2 ln L


class Fit(Candidate):
    """With a rival, the intervals span both solutions, and a figure on which they differ has no value."""

    status: Status
    solutions: list[Rival] = Field(default=[])  # the best first
    chi2: float | None = None
    degrees_of_freedom: int | None = None
    p_value: float | None = None


def decide(model: Exponential) -> tuple[Fit, list[Solution]]:
    """The figures, and the solutions that they rest on."""
    if model.pits < LEAST_PITS:
        return Fit(status="too_few_pits"), []
    if _is_one_line(model.fold):
        return Fit(status="one_energy"), []
    minima = model.solutions()
    for _ in range(3):  # a profile can stumble on a better minimum than any start led to
        best = minima[0]
        chi2, freedom = goodness(model.fold, model.signal(best.values)[0])
        p_value = float(chdtrc(freedom, chi2)) if freedom > 0 else None
        inflation = chi2 / freedom if p_value is not None and p_value < _POOR_P else 1
        quality = {"chi2": chi2, "degrees_of_freedom": max(freedom, 0), "p_value": p_value}
        if inflation > _HOPELESS_CHI2:
            return Fit.model_validate({"status": "poor_fit"} | quality), []
        profiler = _Profiler(model, best, inflation)
        found = profiler.contenders(minima)
        if profiler.best.deviance > best.deviance - 0.3:
            break
        minima.insert(0, model.fit(profiler.best.values, {}))
    rivals = [rival for rival, _ in found]
    figures = _spanning(rivals, "temperature") | _spanning(rivals, "cutoff")
    status = "rival" if len(rivals) > 1 else "decided"
    return Fit.model_validate({"status": status, "solutions": rivals} | figures | quality), [each for _, each in found]


def _is_one_line(fold: Fold) -> bool:
    """Whether the radii spread little more than those of a single energy."""
    below = np.r_[0, np.cumsum(np.maximum(fold.by_bin(fold.counts - fold.background), 0))]
    low, middle, high = np.interp(below[-1] * np.array([0.1, 0.5, 0.9]), below, fold.edges)
    spread = fold.spread[np.abs(fold.log_radius - middle).argmin()]
    return bool(high - low < _LINE_WIDTH * spread)


def goodness(fold: Fold, signal: Floats) -> tuple[float, int]:
    """Pearson's chi-square, over neighbouring cells grouped to hold enough pits, and its degrees of freedom."""
    expected = signal + fold.background
    groups, group, held = np.zeros(len(expected), int), 0, 0.0
    for cell, pits in enumerate(expected):
        if held >= _LEAST_EXPECTED and expected[cell:].sum() >= _LEAST_EXPECTED:
            group, held = group + 1, 0
        groups[cell], held = group, held + pits
    misses, variances = np.bincount(groups, fold.counts - expected), np.bincount(groups, expected / fold.trust)
    return float((misses**2 / variances).sum()), group + 1 - _FITTED


def error_budget(solution: Solution, parameter: int, shifts: Shifts, total: float) -> dict[str, float]:
    """A relative error split by cause, in quadrature: each nuisance's part is how far one SD of it moves the figure."""
    covariance = solution.covariance()[parameter]
    causes = np.array([cause for cause, rows in shifts.items() for _ in rows])
    parts = {cause: (covariance[SHIFTS:][causes == cause] ** 2).sum() for cause in shifts}
    parts["calibration"] += (covariance[[*SLOW_YIELDS, WIDENING]] ** 2).sum()
    parts["absorber"] = covariance[ABSORBER] ** 2
    shrink = min(1, total**2 / covariance[parameter])
    parts = {cause: part * shrink for cause, part in parts.items()}
    parts = {"counting": max(total**2 - sum(parts.values()), 0)} | parts
    return {cause: math.sqrt(part) for cause, part in parts.items()}


def _spanning(rivals: list[Rival], name: str) -> dict[str, float | None]:
    values, lows, highs = ([getattr(each, f"{name}{end}_mev") for each in rivals] for end in ("", "_low", "_high"))
    low, high = None if None in lows else min(lows), None if None in highs else max(highs)
    # They agree if all lie within twice the errors of the best.
    agree = None not in values and lows[0] ** 2 / values[0] <= min(values) <= max(values) <= highs[0] ** 2 / values[0]
    return {f"{name}_mev": values[0] if agree else None, f"{name}_low_mev": low, f"{name}_high_mev": high}


class _Profiler:
    def __init__(self, model: Exponential, best: Solution, inflation: float) -> None:
        """A fit that is worse than chance has its intervals widened, by the square root of `inflation`."""
        self.best = best
        self._model, self._inflation = model, inflation

    def contenders(self, minima: list[Solution]) -> list[tuple[Rival, Solution]]:
        """The best solution, and any that is nearly as good and is not merely further along the same valley."""
        found: list[tuple[Rival, Solution]] = []
        shape = [TEMPERATURE, CUTOFF]
        best, *others = minima
        others.sort(
            key=lambda other: -np.abs(other.values[shape] - best.values[shape]).max()
        )  # the extremes matter most
        for solution in best, *others:
            worse_by = (solution.deviance - best.deviance) / self._inflation
            if (
                worse_by < RIVAL_WITHIN
                and len(found) < _MOST_SOLUTIONS
                and all(self._apart(solution, *each) for each in found)
            ):
                figures = self._figures(solution, TEMPERATURE, "temperature") | self._figures(
                    solution, CUTOFF, "cutoff"
                )
                rival = Rival(start_mev=self._model.start_mev(solution.values), worse_by=worse_by, **figures)
                found.append((rival, solution))
        return sorted(found, key=lambda each: each[0].worse_by)

    def _apart(self, solution: Solution, known: Rival, known_solution: Solution) -> bool:
        """Whether it lies farther from a known solution than that one's own intervals allow for so small a rise.
        A solution that is better than the known one must lie within them."""
        rise = (solution.deviance - known_solution.deviance) / self._inflation
        allowed = 1.5 * math.sqrt(rise + 1) if rise >= 0 else 1
        for parameter, name in (TEMPERATURE, "temperature"), (CUTOFF, "cutoff"):
            centre, offset = (
                known_solution.values[parameter],
                solution.values[parameter] - known_solution.values[parameter],
            )
            bound = getattr(known, f"{name}_high_mev" if offset > 0 else f"{name}_low_mev")
            if bound is not None and abs(offset) > allowed * abs(math.log(bound) - centre):
                return True
        return False

    def _figures(self, solution: Solution, parameter: int, name: str) -> dict[str, float | None]:
        error = float(np.clip(math.sqrt(solution.covariance()[parameter, parameter]), 0.005, 0.25))
        low, high = (self._bound(solution, parameter, side * error) for side in (-1, 1))
        value = None if low is None or high is None else math.exp(solution.values[parameter])
        return {f"{name}_mev": value, f"{name}_low_mev": low, f"{name}_high_mev": high}

    def _bound(self, solution: Solution, parameter: int, step: float) -> float | None:
        """Where the profile has risen by the threshold, or None if it never rises far on that side."""
        model = self._model
        end = (model.upper if step > 0 else model.lower)[parameter]
        threshold, decisive, limited = 1.0, _BOUND_WITHIN, False
        if parameter == CUTOFF and step > 0:
            threshold, decisive, limited = self._threshold(solution), _CUTOFF_EVIDENCE, model.limited
        centre, current = solution.values[parameter], solution
        places, heights = [centre], [0.0]  # heights are the square root of the rise, which is nearly straight
        for _ in range(_PROFILE_STEPS):
            place = min(places[-1] + step, end) if step > 0 else max(places[-1] + step, end)
            current = self._held(current, parameter, place)
            places.append(place)
            heights.append(self._height(current, solution))
            if heights[-1] ** 2 >= decisive or place == end:
                break
            step *= 1.7
        if heights[-1] ** 2 < (threshold if limited else decisive):
            return math.exp(end) if limited else None
        wanted = math.sqrt(threshold)
        outer = max(index for index, height in enumerate(heights) if height < wanted) + 1
        (near, far), (below, above) = places[outer - 1 : outer + 1], heights[outer - 1 : outer + 1]
        for _ in range(3):
            place = near + (far - near) * (wanted - below) / (above - below)
            if min(wanted - below, above - wanted) < 0.1:
                break
            height = self._height(self._held(solution, parameter, place), solution)
            near, below, far, above = (place, height, far, above) if height < wanted else (near, below, place, height)
        return math.exp(near + (far - near) * (wanted - below) / (above - below))

    def _held(self, start: Solution, parameter: int, value: float) -> Solution:
        found = self._model.fit(self._model.moved(start.values, parameter, value), {parameter: value})
        self.best = min(self.best, found, key=lambda solution: solution.deviance)
        return found

    def _height(self, found: Solution, solution: Solution) -> float:
        return math.sqrt(max(found.deviance - solution.deviance, 0) / self._inflation)

    def _threshold(self, solution: Solution) -> float:
        """For the cutoff's upper bound. Where pits are sparse, the estimate is the fastest proton, which always lies
        below the cutoff, and −2 ln L follows chi-square with two degrees of freedom instead of one."""
        return 1 + 1.3 * math.exp(-self._model.pits_at_cutoff(solution.values))
