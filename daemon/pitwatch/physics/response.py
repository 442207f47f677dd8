"""The detector's response: for each energy, the radius and the look of a proton's pit, with their uncertainty."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator
from scipy.optimize import isotonic_regression

from pitwatch.physics.curves import Curve, level_curve, radius_curve, trend_slopes
from pitwatch.physics.frozen import Frozen
from pitwatch.physics.proton_radius import ProtonRadius
from pitwatch.records import Floats

Direction = Literal["rising", "falling"]
BRANCHES: tuple[Direction, Direction] = ("rising", "falling")
_ENERGIES = 240
_MODES = 7
_LEAST_ERROR = 0.0005  # of a chip's radius
_LEAST_SPREAD = 0.004
_LEAST_LOOK_SPREAD = 0.005


class Point(ProtonRadius):
    chip: str
    energy_mev: PositiveFloat  # at the chip
    energy_low_mev: float  # with the absorber at either end of its tolerance
    energy_high_mev: float
    beam_mev: float
    absorber_al_um: float | None
    residual_px: float | None = None
    left_out_sigmas: float | None = None  # its distance from the other chips' curve, in SDs
    left_out_error_mev: float | None = None  # its energy by the other chips' curve, less its own


class Trait(Frozen):
    """One measure of a pit's look, at each of the response's energies."""

    mean: list[float]
    spread: list[PositiveFloat]  # of single pits
    error: list[NonNegativeFloat]  # of the mean on another chip


class Response(Frozen):
    """Tabulated from nearly zero to well above the fastest chip. Spreads and errors of radii are relative."""

    min_mev: PositiveFloat  # the calibrated range
    max_mev: PositiveFloat
    energies_mev: list[PositiveFloat] = Field(min_length=3, max_length=2000)
    radii_px: list[PositiveFloat]
    spread: list[PositiveFloat]  # of single pits
    modes: list[list[float]] = Field(max_length=20)  # independent ways in which the curve may be off, each by one SD
    chip_scatter: NonNegativeFloat  # of chips about the curve, beyond their errors
    frame_scatter: NonNegativeFloat  # of the frames of one chip
    stray_share: float = Field(ge=0, le=1)  # of pits whose radius is far off
    contrast: Trait
    core: Trait | None
    look_correlation: list[float]
    white_share: list[float]

    @model_validator(mode="after")
    def _is_a_table(self) -> Self:
        traits = [column for trait in (self.contrast, self.core) if trait for _, column in trait]
        columns = [self.radii_px, self.spread, self.look_correlation, self.white_share, *self.modes, *traits]
        if any(len(column) != len(self.energies_mev) for column in columns):
            raise ValueError("every column needs one value for each energy")
        steps, peak = np.diff(self.radii_px), int(np.argmax(self.radii_px))
        if (np.diff(self.energies_mev) <= 0).any() or (steps[:peak] < 0).any() or (steps[peak:] > 0).any():
            raise ValueError("energies must rise, and radii rise and then fall")
        if not self.energies_mev[0] < self.min_mev < self.max_mev < self.energies_mev[-1]:
            raise ValueError("the calibrated range must lie within the table")
        return self

    @property
    def turnover_mev(self) -> float:
        return self.energies_mev[int(np.argmax(self.radii_px))]

    def at(self, column: Sequence[float], energies_mev: ArrayLike) -> Floats:
        """One of the table's columns at any energies."""
        log_energies = np.log(np.maximum(energies_mev, self.energies_mev[0]))
        return np.asarray(np.interp(log_energies, np.log(self.energies_mev), column))

    def radius_at(self, energies_mev: ArrayLike) -> Floats:
        """The typical radius, in pixels."""
        return np.asarray(np.exp(self.at(np.log(self.radii_px).tolist(), energies_mev)))

    def energy_at(self, radii_px: ArrayLike, direction: Direction) -> Floats:
        """On one branch. A radius above the peak gives the turnover, and one below the table its last energy."""
        peak = int(np.argmax(self.radii_px))
        branch = slice(peak + 1) if direction == "rising" else slice(None, peak - 1 if peak else None, -1)
        log_radii, log_energies = np.log(self.radii_px[branch]), np.log(self.energies_mev[branch])
        return np.asarray(np.exp(np.interp(np.log(np.asarray(radii_px)), log_radii, log_energies)))


def fit_response(points: Sequence[Point]) -> Response:
    """From chips of at least three energies, in order of energy."""
    x = np.log([point.energy_mev for point in points])
    energies = np.geomspace(min(0.003, points[0].energy_mev / 10), max(10, 3 * points[-1].energy_mev), _ENERGIES)
    at = np.log(energies)
    curve = fit_radii(points, at)
    radii = np.exp(_with_one_peak(curve.values))
    frames = np.array([len(point.frame_hashes) for point in points])
    pits, radius, spread = _column(points, "pits"), _column(points, "radius_px"), _column(points, "spread_px")
    of_frames = (_column(points, "radius_error_px") ** 2 - spread**2 / pits) * frames / radius**2
    # Below the smallest chip, the spread stays the same number of pixels.
    relative_spread = _spread_curve(x, np.maximum(spread / radius, _LEAST_SPREAD), pits, at)
    relative_spread = np.minimum(relative_spread * np.maximum(radius.min() / radii, 1), 0.3)
    has_core = all(point.core is not None and point.core_spread is not None for point in points)
    return Response(
        min_mev=points[0].energy_mev,
        max_mev=points[-1].energy_mev,
        energies_mev=_rounded(energies),
        radii_px=_rounded(radii),
        spread=_rounded(relative_spread),
        modes=[_rounded(mode) for mode in _modes(curve.covariance)],
        chip_scatter=round(curve.scatter, 6),
        frame_scatter=round(float(np.sqrt(max(np.median(of_frames), 0))), 6),
        stray_share=round(float(np.median(_column(points, "stray_share"))), 6),
        contrast=_trait(points, "contrast", at),
        core=_trait(points, "core", at) if has_core else None,
        look_correlation=_rounded(np.interp(at, x, _column(points, "look_correlation"))),
        white_share=_rounded(np.interp(at, x, _column(points, "white_share"))),
    )


def fit_radii(points: Sequence[Point], at: Floats) -> Curve:
    """The curve of log radius at these log energies.

    An absorber's tolerance is taken as a uniform error, half of whose variance is shared by the chips behind foil of
    the same thickness.
    """
    x, y = np.log([point.energy_mev for point in points]), log_radii(points)
    noise = np.diag(radius_errors(points) ** 2)
    tolerances = (_column(points, "energy_high_mev") - _column(points, "energy_low_mev")) / 2 / np.exp(x)
    if tolerances.any():
        shifts = trend_slopes(x, y, noise) * tolerances / np.sqrt(3)
        foils = np.array([point.absorber_al_um or 0 for point in points])
        noise += np.outer(shifts, shifts) * ((foils == foils[:, None]) + np.eye(len(x))) / 2
    return radius_curve(x, y, noise, at)


def log_radii(points: Sequence[Point]) -> Floats:
    """The mean of the logarithm of each chip's radii."""
    radius = _column(points, "radius_px")
    return np.asarray(np.log(radius) - (_column(points, "spread_px") / radius) ** 2 / 2)


def radius_errors(points: Sequence[Point]) -> Floats:
    """Relative."""
    return np.asarray(np.maximum(_column(points, "radius_error_px") / _column(points, "radius_px"), _LEAST_ERROR))


def _column(points: Sequence[Point], name: str) -> Floats:
    return np.array([getattr(point, name) for point in points], float)


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.7g}") for value in values]


def _with_one_peak(values: Floats) -> Floats:
    peak = int(np.clip(values.argmax(), 1, len(values) - 2))
    rising, falling = isotonic_regression(values[:peak]).x, isotonic_regression(values[peak:], increasing=False).x
    return np.asarray(np.r_[rising, falling])


def _modes(covariance: Floats) -> Floats:
    """The leading principal components of the correlations, scaled to give the whole variance at every energy."""
    errors = np.sqrt(np.maximum(covariance.diagonal(), 1e-12))
    variances, vectors = np.linalg.eigh(covariance / np.outer(errors, errors))
    modes = (vectors * np.sqrt(np.abs(variances))).T[: -_MODES - 1 : -1]
    modes *= np.where(modes.sum(1, keepdims=True) < 0, -1, 1)
    return np.asarray(modes * errors / np.linalg.norm(modes, axis=0))


def _spread_curve(x: Floats, spreads: Floats, pits: Floats, at: Floats) -> Floats:
    return np.asarray(np.exp(level_curve(x, np.log(spreads), 1 / np.sqrt(2 * pits), at).values))


def _trait(points: Sequence[Point], name: str, at: Floats) -> Trait:
    x, pits = np.log([point.energy_mev for point in points]), _column(points, "pits")
    spreads = np.maximum(_column(points, f"{name}_spread"), _LEAST_LOOK_SPREAD)
    curve = level_curve(x, _column(points, name), spreads / np.sqrt(pits), at)
    error = np.sqrt(np.abs(curve.covariance.diagonal()) + curve.scatter**2)
    return Trait(
        mean=_rounded(curve.values), spread=_rounded(_spread_curve(x, spreads, pits, at)), error=_rounded(error)
    )
