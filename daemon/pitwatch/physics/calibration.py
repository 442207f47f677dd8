"""Radius against energy at the chip, from a series of chips of known energy."""

import math
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from pitwatch.physics.absorber import MOST_MEV, after_aluminium
from pitwatch.physics.curves import fit_branches
from pitwatch.physics.frozen import Frozen
from pitwatch.physics.proton_radius import LEAST_PITS, ProtonRadius
from pitwatch.physics.specimen import PhysicsError, Specimen, common_conditions
from pitwatch.records import Floats, Polarity, Role
from pitwatch.settings import HistogramSettings

LEAST_CHIPS = 3
Direction = Literal["rising", "falling"]


class Point(ProtonRadius):
    chip: str
    energy_mev: PositiveFloat  # at the chip
    energy_low_mev: float  # with the absorber at either end of its tolerance
    energy_high_mev: float
    beam_mev: float
    absorber_al_um: float | None
    residual_px: float | None = None
    left_out_error_mev: float | None = None  # its energy by the other chips' curve, less its own


class Branch(Frozen):
    direction: Direction
    min_mev: float
    max_mev: float
    energies_mev: list[PositiveFloat] = Field(min_length=2)
    radii_px: list[PositiveFloat]

    @model_validator(mode="after")
    def _is_monotone(self) -> Self:
        steps = np.diff(self.radii_px) * (1 if self.direction == "rising" else -1)
        if (
            len(self.radii_px) != len(self.energies_mev)
            or (steps < -1e-9).any()
            or (np.diff(self.energies_mev) < 0).any()
        ):
            raise ValueError("a branch must be monotone")
        return self

    def energy_at(self, radii_px: Floats | float, clamp: bool = False) -> Floats:
        """NaN beyond the branch, unless clamped to its ends."""
        order = slice(None, None, 1 if self.direction == "rising" else -1)
        beyond = None if clamp else np.nan
        return np.asarray(np.interp(radii_px, self.radii_px[order], self.energies_mev[order], beyond, beyond))


class Calibration(Frozen):
    format: Literal[1] = 1
    name: str = ""
    series: str
    polarity: Polarity
    conditions: dict[str, float | None]
    cuts: HistogramSettings
    analyses: list[str]
    points: list[Point]
    branches: list[Branch] = Field(max_length=2)
    left_out_rms: float | None  # of the relative energy errors
    left_out_chips: dict[str, str]
    notes: list[str]
    refusal: str | None = None  # why there are points but no curve


def calibrate(
    series: str, chips: Sequence[Specimen], cuts: HistogramSettings, polarity: Polarity | None = None
) -> Calibration:
    """A series that cannot be fitted still gives its points, so that it can be watched as it grows."""
    left_out = {chip.id: reason for chip in chips if (reason := _why_not(chip))}
    used = [chip for chip in chips if chip.id not in left_out]
    points: list[Point] = []
    branches: list[Branch] = []
    conditions: dict[str, float | None] = {}
    notes = [f"{chip.id}: {warning}" for chip in used for warning in chip.warnings]
    refusal = None
    try:
        options = {each: [_point(chip, each) for chip in used] for each in ([polarity] if polarity else Polarity)}
        polarity = max(options, key=lambda each: sum(point is not None for point in options[each]))
        points = sorted(filter(None, options[polarity]), key=lambda point: point.energy_mev)
        few = [chip.id for chip, point in zip(used, options[polarity], strict=True) if point is None]
        left_out |= dict.fromkeys(few, f"it has under {LEAST_PITS} round {polarity} pits")
        used = [chip for chip in used if chip.id not in few]
        conditions, unchecked = common_conditions({chip.id: chip.conditions for chip in used})
        notes += unchecked
        if (energies := len({point.energy_mev for point in points})) < LEAST_CHIPS:
            raise PhysicsError(f"Too few chips: a calibration needs {LEAST_CHIPS} energies, and there are {energies}.")
        if not (branches := _fit(points)):
            raise PhysicsError("The radius does not change with energy.")
        points = [_checked(point, points, branches) for point in points]
    except PhysicsError as error:
        refusal = str(error)
    errors = [point.left_out_error_mev / point.energy_mev for point in points if point.left_out_error_mev is not None]
    analyses = sorted({analysis for chip in used for analysis in chip.analyses})
    notes += ["Its chips were read with different models or search ranges."] * (len(analyses) > 1)
    return Calibration(
        series=series, polarity=polarity or Polarity.WHITE, conditions=conditions, cuts=cuts, analyses=analyses,
        points=points, branches=branches, left_out_rms=math.sqrt(np.mean(np.square(errors))) if errors else None,
        left_out_chips=left_out, notes=notes, refusal=refusal,
    )  # fmt: skip


def _why_not(chip: Specimen) -> str | None:
    if chip.details.role is not Role.CALIBRATION:
        return f"it is a {chip.details.role} chip"
    if chip.details.excluded_because:
        return f"excluded: {chip.details.excluded_because}"
    return None if chip.details.energy_mev else "its energy has not been entered"


def _energies_at(chip: Specimen) -> list[float]:
    """The least, the nominal and the most."""
    beam, foil = chip.details.energy_mev or 0, chip.details.absorber_al_um or 0
    tolerance = (chip.details.absorber_tolerance_um or 0) * (foil > 0)
    energies = [float(after_aluminium(beam, max(foil + side * tolerance, 0))) for side in (1, 0, -1)]
    if math.isnan(energies[1]):
        raise PhysicsError(f"{chip.id}: the absorber's effect is known only up to {MOST_MEV} MeV.")
    if not energies[1]:
        raise PhysicsError(
            f"{chip.id}: the absorber of {foil:g} µm stops a beam of {beam:g} MeV. Correct or exclude it."
        )
    return energies


def _point(chip: Specimen, polarity: Polarity) -> Point | None:
    low, energy, high = _energies_at(chip)
    if polarity not in chip.radii:
        return None
    return Point(
        chip=chip.id, energy_mev=energy, energy_low_mev=low, energy_high_mev=high,
        beam_mev=chip.details.energy_mev or 0, absorber_al_um=chip.details.absorber_al_um, **dict(chip.radii[polarity]),
    )  # fmt: skip


def _fit(points: Sequence[Point]) -> list[Branch]:
    """In logarithms, where both branches are nearly straight."""
    energy, radius, error = np.array([(point.energy_mev, point.radius_px, point.radius_error_px) for point in points]).T
    branches = []
    for direction, curve in fit_branches(np.log(energy), np.log(radius), np.maximum(error, 0.02) / radius).items():
        energies, radii = np.exp(curve).round(9).tolist()
        ends = {"min_mev": energies[0], "max_mev": energies[-1]}
        branches.append(
            Branch.model_validate({"direction": direction, "energies_mev": energies, "radii_px": radii} | ends)
        )
    return branches


def _checked(point: Point, points: Sequence[Point], branches: Sequence[Branch]) -> Point:
    """The curve goes through every point that is in order, so leaving one out is the real test."""
    energies, radii = (
        np.concatenate([getattr(branch, name) for branch in branches]) for name in ("energies_mev", "radii_px")
    )
    checks = {"residual_px": point.radius_px - float(np.interp(point.energy_mev, energies, radii))}
    for branch in _fit([other for other in points if other is not point]):
        predicted = float(branch.energy_at(point.radius_px))
        if branch.min_mev <= point.energy_mev <= branch.max_mev and not math.isnan(predicted):
            checks["left_out_error_mev"] = predicted - point.energy_mev
    return point.model_copy(update=checks)
