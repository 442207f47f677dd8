"""Checking each chip of a series against the curve that the others give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pitwatch.physics.response import Point, fit_radii, log_radii, radius_errors

SUSPECT_SIGMAS = 4.0
_LEAST_MISS = 0.03  # of the radius; focus alone can move a chip this far
_LEAST_OTHERS = 3  # energies
_FLATTEST_SLOPE = 0.15  # near the turnover a radius gives no energy


class Check(NamedTuple):
    miss: float  # the chip's log radius, less that of the others' curve
    sigmas: float
    error_mev: float | None
    others_agree: float  # the log evidence of the fit without it


def check_against(point: Point, others: Sequence[Point]) -> Check | None:
    """None if the others are too few for a curve."""
    energies = {other.energy_mev for other in others}
    if len(energies) < _LEAST_OTHERS:
        return None
    curve = fit_radii(others, np.log(point.energy_mev) + np.array([0, -0.02, 0.02]))
    miss, slope = float(log_radii([point])[0] - curve.values[0]), float(curve.values[2] - curve.values[1]) / 0.04
    of_absorber = slope * (point.energy_high_mev - point.energy_low_mev) / 2 / point.energy_mev
    variance = curve.covariance[0, 0] + curve.scatter**2 + radius_errors([point])[0] ** 2 + of_absorber**2
    has_energy = min(energies) <= point.energy_mev <= max(energies) and abs(slope) > _FLATTEST_SLOPE
    error_mev = point.energy_mev * float(np.expm1(miss / slope)) if has_energy else None
    return Check(miss, miss / float(np.sqrt(variance)), error_mev, curve.log_evidence)


def check_each(points: Sequence[Point]) -> dict[str, Check]:
    """By chip."""
    checks = {point.chip: check_against(point, [other for other in points if other is not point]) for point in points}
    return {chip: check for chip, check in checks.items() if check}


def find_suspects(points: Sequence[Point]) -> tuple[list[str], dict[str, Check]]:
    """The chips that do not belong, and every chip's check against the others that do.

    A wrong chip also makes its neighbours look wrong, so only the one without which the rest agree best is taken out
    at a time.
    """
    checks = check_each(points)
    far = [chip for chip, check in checks.items() if abs(check.sigmas) > SUSPECT_SIGMAS]
    far = [chip for chip in far if abs(checks[chip].miss) > _LEAST_MISS]
    if not far:
        return [], checks
    worst = max(far, key=lambda chip: checks[chip].others_agree)
    more, rest = find_suspects([point for point in points if point.chip != worst])
    return [worst, *more], rest | {worst: checks[worst]}
