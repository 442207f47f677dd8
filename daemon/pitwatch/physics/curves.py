"""Smooth curves through a few chips, with their uncertainty, by Gaussian-process regression.

How far a curve wiggles about its trend, and how far chips scatter about the curve beyond their errors, are not
known beforehand. Each fit averages over a grid of both, weighted by how well they explain the chips.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.optimize import approx_fprime, least_squares
from scipy.special import logsumexp, softmax

from pitwatch.records import Floats

_LENGTHS = (0.8, 1.6)  # of the wiggles, in the logarithm of the energy
_WIGGLES = np.array([0.01, 0.02, 0.04, 0.08, 0.16])
_SCATTERS = np.geomspace(0.001, 0.1, 11)
# The radius's trend, with the SD of each guess: height, and the logarithms of the energy at the bend, the rising
# and the falling slope, and the bend's sharpness.
_USUAL_TREND = np.array([3.5, *np.log([0.7, 0.7, 1.1, 1.2])])
_TREND_SDS = np.array([2, 0.7, 0.5, 0.5, 0.7])
_TREND_MISFIT = 0.02
_SLOPE_SD_BEYOND = 0.15  # no trend is trusted outside the chips: its slope may be off by this much more


@dataclass(frozen=True)
class Curve:
    values: Floats
    covariance: Floats
    scatter: float  # of chips about the curve, beyond their own errors
    log_evidence: float


def radius_curve(x: Floats, y: Floats, noise: Floats, at: Floats) -> Curve:
    """Log radius against log energy. `noise` is the covariance of `y`.

    The trend is a power law that rises, bends and falls. Where the chips show only one branch, the other is little
    more than the usual shape, and has a wide uncertainty.
    """
    trend, everywhere = _fit_trend(x, y, noise), np.r_[x, at]
    gradient = approx_fprime(trend, _bent_power_law, 1e-6, everywhere)
    expected = _bent_power_law(trend, everywhere) + gradient @ (_USUAL_TREND - trend)
    beyond = np.maximum([x.min() - everywhere, everywhere - x.max()], 0).T
    basis = np.c_[gradient * _TREND_SDS, beyond * _SLOPE_SD_BEYOND]
    return _regress(everywhere, y, noise, expected, basis, 1)


def trend_slopes(x: Floats, y: Floats, noise: Floats) -> Floats:
    """Of log radius against log energy, at each chip."""
    trend = _fit_trend(x, y, noise)
    return (_bent_power_law(trend, x + 0.05) - _bent_power_law(trend, x - 0.05)) / 0.1


def level_curve(x: Floats, y: Floats, errors: Floats, at: Floats) -> Curve:
    """Any other quantity against log energy. Outside the chips it keeps its last value."""
    everywhere = np.r_[x, np.clip(at, x.min(), x.max())]
    basis = np.c_[np.ones(len(everywhere)), (everywhere - x.mean()) / 3]
    return _regress(everywhere, y, np.diag(errors**2), np.full(len(everywhere), y.mean()), basis, 5)


def _fit_trend(x: Floats, y: Floats, noise: Floats) -> Floats:
    errors = np.sqrt(noise.diagonal() + _TREND_MISFIT**2)

    def misfit(trend: Floats) -> Floats:
        return np.concatenate([(_bent_power_law(trend, x) - y) / errors, (trend - _USUAL_TREND) / _TREND_SDS])

    bends = (_USUAL_TREND[1], x[y.argmax()])
    fits = [least_squares(misfit, [y.max() + 0.5, bend, *_USUAL_TREND[2:]], method="lm") for bend in bends]
    return np.asarray(min(fits, key=lambda fit: fit.cost).x)


def _bent_power_law(trend: Floats, x: Floats) -> Floats:
    height, bend = trend[:2]
    rise, fall, sharpness = np.exp(np.clip(trend[2:], -5, 5))
    return np.asarray(height - np.logaddexp(-sharpness * rise * (x - bend), sharpness * fall * (x - bend)) / sharpness)


def _regress(places: Floats, y: Floats, noise: Floats, expected: Floats, basis: Floats, unit: float) -> Curve:
    """`places` are those of `y`, and then those asked for. `basis` has the trend's freedoms, each times its SD."""
    known, asked = slice(len(y)), slice(len(y), None)
    residuals, scatters = y - expected[known], unit * _SCATTERS
    log_evidences, means, covariances, scatter_variances = [], [], [], []
    gaps = np.sqrt(5) * np.abs(places - places[:, None]) / np.reshape(_LENGTHS, (-1, 1, 1))
    of_trend, correlations = basis @ basis.T, (1 + gaps + gaps**2 / 3) * np.exp(-gaps)  # Matérn, of order 5/2
    for correlation, wiggle in itertools.product(correlations, unit * _WIGGLES):
        prior = of_trend + wiggle**2 * correlation
        # A scatter adds to every eigenvalue alike, so one decomposition serves for all of them.
        eigenvalues, axes = np.linalg.eigh(prior[known, known] + noise)
        variances, along = eigenvalues + scatters[:, None] ** 2, residuals @ axes
        by_scatter = -(along**2 / variances + np.log(variances)).sum(1) / 2
        shares, reach = softmax(by_scatter), prior[asked, known] @ axes
        gains = reach * (shares @ (1 / variances))
        log_evidences.append(np.logaddexp.reduce(by_scatter))
        means.append(gains @ along)
        covariances.append(prior[asked, asked] - gains @ reach.T)
        scatter_variances.append(shares @ scatters**2)
    weights = softmax(log_evidences)
    mean = weights @ np.array(means)
    spread = np.array(means) - mean
    covariance = np.tensordot(weights, covariances, 1) + spread.T * weights @ spread
    scatter = float(np.sqrt(weights @ scatter_variances))
    return Curve(expected[asked] + mean, covariance, scatter, float(logsumexp(log_evidences)))
