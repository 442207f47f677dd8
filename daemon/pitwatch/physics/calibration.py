"""A calibration: the response fitted to a series of chips of known energy, and what it holds for."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from pitwatch.physics.absorber import MOST_MEV, after_aluminium
from pitwatch.physics.frozen import Frozen
from pitwatch.physics.proton_radius import LEAST_PITS, Imaging, Polarities
from pitwatch.physics.radii import FOCUS_STEP
from pitwatch.physics.response import Direction, Point, Response, fit_response, log_radii, radius_errors
from pitwatch.physics.specimen import PhysicsError, Specimen, common_conditions, common_imaging
from pitwatch.physics.suspects import Check, check_each, find_suspects
from pitwatch.records import Role
from pitwatch.settings import HistogramSettings

LEAST_CHIPS = 3
_LEAST_BRANCH = 0.02  # by how much of itself the radius must change for a branch to count as seen
_NOTABLE_SCATTER, _MOST_SCATTER = 0.015, 0.07
_BRANCH_SAMPLES = 80


class Branch(Frozen):
    direction: Direction
    min_mev: float
    max_mev: float
    energies_mev: list[PositiveFloat]
    radii_px: list[PositiveFloat]
    radius_errors_px: list[float]  # of the curve


class Calibration(Frozen):
    """The pits' radius and look against proton energy, for one etch and one microscope."""

    format: Literal[2] = 2
    name: str = ""
    series: str
    polarity: Polarities
    conditions: dict[str, float | None]
    imaging: Imaging = Imaging()  # the size of its frames, and whether their radii were corrected for focus
    focus_error: float = Field(default=FOCUS_STEP, ge=0, le=0.5)  # relative, and shared by all its chips
    cuts: HistogramSettings
    analyses: list[str]
    points: list[Point] = Field(max_length=500)
    response: Response | None = None
    branches: list[Branch] = Field(default=[], max_length=2)  # the response within the calibrated range
    left_out_rms: float | None = None  # of the relative energy errors
    suspects: dict[str, str] = Field(default={})  # chips that do not belong, and why. They are not in the response
    confirmed: list[str] = Field(default=[])  # such chips that a person has kept in
    left_out_chips: dict[str, str]
    notes: list[str]
    refusal: str | None = None  # why it cannot be frozen

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """Format 1 has pits of one polarity and no response, which is fitted to its points."""
        if not isinstance(stored, dict) or stored.get("format") != 1 or not isinstance(stored.get("points"), list):
            return stored
        white = {"white_share": float(stored.get("polarity") == "white")}
        points = [point | white if isinstance(point, dict) else point for point in stored["points"]]
        unfitted = cls.model_validate(stored | {"format": 2, "points": points, "branches": []})
        fitted = unfitted.fitted()
        notes = [f"{chip} was left out when this older file was read: {why}" for chip, why in fitted.suspects.items()]
        return dict(fitted) | {"notes": notes + fitted.notes, "refusal": None if fitted.response else fitted.refusal}

    def __repr__(self) -> str:
        return f"<Calibration {self.name!r} of {self.series!r}, from {len(self.points)} chips>"

    def fitted(self) -> Calibration:
        """With a response for its points, or else a refusal."""
        return _fitted(self.model_dump_json())


@lru_cache(8)  # the page asks for a series' draft again and again
def _fitted(draft_json: str) -> Calibration:
    draft = Calibration.model_validate_json(draft_json)
    try:
        return draft.model_copy(update=_fit(sorted(draft.points, key=lambda point: point.energy_mev), draft))
    except PhysicsError as error:
        return draft.model_copy(update={"refusal": str(error)})


def calibrate(
    series: str,
    chips: Sequence[Specimen],
    cuts: HistogramSettings,
    polarity: Polarities = "all",
    confirmed: Collection[str] = (),
) -> Calibration:
    """A series that cannot be fitted still gives its points, so that it can be watched as it grows.

    `confirmed` chips are kept in although they lie far from the others' curve.
    """
    left_out = {chip.id: reason for chip in chips if (reason := _why_not(chip, polarity))}
    used = [chip for chip in chips if chip.id not in left_out]
    analyses = sorted({analysis for chip in used for analysis in chip.analyses})
    notes = ["Its chips were read with different models or search ranges."] * (len(analyses) > 1)
    notes += [f"{chip.id}: {warning}" for chip in used for warning in chip.warnings]
    draft = Calibration(
        series=series,
        polarity=polarity,
        conditions={},
        focus_error=float(np.mean([chip.focus_error for chip in used])) if used else FOCUS_STEP,
        cuts=cuts,
        analyses=analyses,
        points=[],
        confirmed=sorted(chip.id for chip in used if chip.id in confirmed),
        left_out_chips=left_out,
        notes=notes,
    )
    try:
        points = sorted((_point(chip, polarity) for chip in used), key=lambda point: point.energy_mev)
        draft = draft.model_copy(update={"points": points})
        conditions, unchecked = common_conditions({chip.id: chip.conditions for chip in used})
        imaging = common_imaging({point.chip: point.imaging for point in points})
    except PhysicsError as error:
        return draft.model_copy(update={"refusal": str(error)})
    return draft.model_copy(update={"conditions": conditions, "imaging": imaging, "notes": notes + unchecked}).fitted()


def _why_not(chip: Specimen, polarity: Polarities) -> str | None:
    if chip.details.role is not Role.CALIBRATION:
        return f"it is a {chip.details.role} chip"
    if chip.details.excluded_because:
        return f"excluded: {chip.details.excluded_because}"
    if not chip.details.energy_mev:
        return "its energy has not been entered"
    kind = "round" if polarity == "all" else f"round {polarity}"
    return None if polarity in chip.radii else f"it has under {LEAST_PITS} {kind} pits"


def _point(chip: Specimen, polarity: Polarities) -> Point:
    beam, foil = chip.details.energy_mev or 0, chip.details.absorber_al_um or 0
    tolerance = (chip.details.absorber_tolerance_um or 0) if foil else 0
    low, energy, high = (float(after_aluminium(beam, max(foil + side * tolerance, 0))) for side in (1, 0, -1))
    if math.isnan(energy):
        raise PhysicsError(f"{chip.id}: the absorber's effect is known only up to {MOST_MEV} MeV.")
    if not energy:
        raise PhysicsError(
            f"{chip.id}: the absorber of {foil:g} µm stops a beam of {beam:g} MeV. Correct or exclude it."
        )
    measured = chip.radii[polarity]
    return Point(
        chip=chip.id,
        energy_mev=energy,
        energy_low_mev=low,
        energy_high_mev=high,
        beam_mev=beam,
        absorber_al_um=chip.details.absorber_al_um,
        **dict(measured) | {"focus_systematic_px": chip.focus_error * measured.radius_px},
    )


def _fit(points: Sequence[Point], draft: Calibration) -> dict[str, Any]:
    """The fields of a calibration that follow from its points."""
    if (energies := len({point.energy_mev for point in points})) < LEAST_CHIPS:
        raise PhysicsError(f"Too few chips: a calibration needs {LEAST_CHIPS} energies, and there are {energies}.")
    if np.ptp(log_radii(points)) < max(2 * _LEAST_BRANCH, 3 * float(np.median(radius_errors(points)))):
        raise PhysicsError("The radius does not change with energy.")
    far, checks = find_suspects(points)
    suspects = {chip: _why_suspect(checks[chip]) for chip in far if chip not in draft.confirmed}
    sound = [point for point in points if point.chip not in suspects]
    if len(suspects) < len(far):
        checks |= check_each(sound)
    response = fit_response(sound)
    branches = _branches(response)
    if response.chip_scatter > _MOST_SCATTER or not branches:
        raise PhysicsError("The chips follow no smooth curve. Check their energies, and that they were etched alike.")
    points = [_checked(point, response, checks.get(point.chip)) for point in points]
    missed = [(point.left_out_error_mev, point.energy_mev) for point in points if point.chip not in suspects]
    errors = [error / energy for error, energy in missed if error is not None]
    scatter = f"The chips scatter about the curve by {response.chip_scatter:.1%} more than their errors explain."
    doubts = " ".join(f"{chip} does not belong: {why}" for chip, why in suspects.items())
    return {
        "points": points,
        "response": response,
        "branches": branches,
        "left_out_rms": math.sqrt(np.mean(np.square(errors))) if errors else None,
        "suspects": suspects,
        "notes": [f"{scatter} Spectra allow for it."] * (response.chip_scatter > _NOTABLE_SCATTER) + draft.notes,
        "refusal": f"{doubts} Correct its energy, exclude it, or confirm it." if suspects else None,
    }


def _why_suspect(check: Check) -> str:
    return (
        f"its radius is {math.expm1(check.miss):+.0%} off the other chips' curve, which is {abs(check.sigmas):.0f} SDs."
    )


def _checked(point: Point, response: Response, check: Check | None) -> Point:
    fitted_px = float(response.radius_at(point.energy_mev)) * math.exp((point.spread_px / point.radius_px) ** 2 / 2)
    return point.model_copy(
        update={
            "residual_px": point.radius_px - fitted_px,
            "left_out_sigmas": check.sigmas if check else None,
            "left_out_error_mev": check.error_mev if check else None,
        }
    )


def _branches(response: Response) -> list[Branch]:
    """Those that the chips show. A bend too slight to be seen belongs to the other branch."""
    first, last = response.min_mev, response.max_mev
    turnover = min(max(response.turnover_mev, first), last)
    rises, falls = np.log(response.radius_at(turnover) / response.radius_at([first, last])) > _LEAST_BRANCH
    spans: dict[Direction, tuple[float, float]] = {}
    if rises:
        spans["rising"] = first, turnover if falls else last
    if falls:
        spans["falling"] = turnover if rises else first, last
    errors = np.linalg.norm(response.modes, axis=0).tolist()
    branches = []
    for direction, (low, high) in spans.items():
        energies = np.geomspace(low, high, _BRANCH_SAMPLES)
        radii = response.radius_at(energies)
        branches.append(
            Branch(
                direction=direction,
                min_mev=low,
                max_mev=high,
                energies_mev=energies.round(6).tolist(),
                radii_px=radii.round(4).tolist(),
                radius_errors_px=(radii * response.at(errors, energies)).round(4).tolist(),
            )
        )
    return branches
