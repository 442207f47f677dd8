"""The energies and the radii that one spectrum can speak of."""

from dataclasses import dataclass, replace

import numpy as np

from pitwatch.physics.budget import Shifts, focus_error, radius_shifts
from pitwatch.physics.calibration import Calibration
from pitwatch.physics.choices import Choices
from pitwatch.physics.density import Sample
from pitwatch.physics.efficiency import LEAST_EFFICIENCY, Efficiency
from pitwatch.physics.response import Direction, Response
from pitwatch.physics.specimen import PhysicsError
from pitwatch.records import Floats, Mask
from pitwatch.settings import PitSettings

_SPREADS_ALLOWED, _ERRORS_ALLOWED = 3.5, 2.5


@dataclass(frozen=True)
class Scope:
    response: Response
    efficiency: Efficiency
    shifts: Shifts
    possible_mev: tuple[float, float]  # where protons may be, for all that the user knows
    countable_px: tuple[float, float]  # where pits are searched for, pass the cuts and are mostly found
    contrasts: tuple[float, float]  # that pass the cuts

    def shifts_at(self, energies_mev: Floats) -> Floats:
        """All the shifts, one to a row, at these energies."""
        return np.array([self.response.at(row, energies_mev) for rows in self.shifts.values() for row in rows])

    def radius_error(self, energies_mev: Floats) -> Floats:
        """How far this chip's typical log radius may be off the curve (one SD)."""
        return np.asarray(np.linalg.norm(self.shifts_at(energies_mev), axis=0))

    def reach(self, energies_mev: Floats) -> Floats:
        """How far from the curve, in log radius, a pit of such a proton can still lie."""
        spread = self.response.at(self.response.spread, energies_mev)
        return np.asarray(np.hypot(_SPREADS_ALLOWED * spread, _ERRORS_ALLOWED * self.radius_error(energies_mev)))

    def span(self, direction: Direction) -> tuple[float, float] | None:
        """The possible energies on one branch."""
        (least, most), turnover = self.possible_mev, self.response.turnover_mev
        low, high = (least, min(most, turnover)) if direction == "rising" else (max(least, turnover), most)
        return (low, high) if low < high else None

    def can_leave(self, radii_px: Floats, direction: Direction) -> Mask:
        """Whether a possible proton of that branch can leave a pit of each radius."""
        if (span := self.span(direction)) is None:
            return np.zeros(len(radii_px), bool)
        nearest = np.clip(self.response.energy_at(radii_px, direction), *span)
        return np.asarray(np.abs(np.log(radii_px / self.response.radius_at(nearest))) <= self.reach(nearest))

    def found_alone(self, radii_px: Floats) -> Floats:
        """The share found of lone pits, which at each radius is that of the paler, fast protons."""
        contrasts = self.response.at(self.response.contrast.mean, self.response.energy_at(radii_px, "falling"))
        return self.efficiency.alone(radii_px, contrasts)


def scope_of(
    calibration: Calibration,
    choices: Choices,
    sample: Sample,
    efficiency: Efficiency,
    search: PitSettings,
    chip_focus_error: float,
) -> Scope:
    """Refuses choices that leave nothing to measure."""
    if (response := calibration.response) is None:
        raise PhysicsError(f"The calibration {calibration.name} has no curve.")
    least, most = choices.min_mev or 0.0, min(choices.max_mev or np.inf, response.energies_mev[-1])
    if choices.branch:
        if (branch := next((each for each in calibration.branches if each.direction == choices.branch), None)) is None:
            raise PhysicsError(f"The calibration {calibration.name} has no {choices.branch} branch.")
        if choices.branch == "falling":
            least = max(least, response.turnover_mev)
        else:
            most = min(most, max(branch.max_mev, response.turnover_mev))
    if max(least, response.min_mev) >= min(most, response.max_mev):
        calibrated = f"{response.min_mev:.3g} to {response.max_mev:.3g} MeV"
        raise PhysicsError(f"The branch and the energy limits leave nothing of the calibrated range, {calibrated}.")

    shifts = radius_shifts(response, focus_error(chip_focus_error, calibration.focus_error), sample)
    cuts = calibration.cuts
    smallest = max(search.min_radius_px, cuts.min_radius_px, choices.min_radius_px or 0)
    largest = min(search.max_radius_px, cuts.max_radius_px or np.inf, choices.max_radius_px or np.inf)
    contrasts = max(cuts.min_contrast, choices.min_contrast or 0) or -np.inf, choices.max_contrast or np.inf
    radii = np.geomspace(smallest, max(smallest, largest), 400)
    searched = Scope(response, efficiency, shifts, (least, most), (smallest, largest), contrasts)
    found = radii[searched.found_alone(radii) * sample.visible_share(radii) >= LEAST_EFFICIENCY]
    if not len(found) or found[0] >= found[-1]:
        raise PhysicsError("No radius both passes the cuts and is found at least half of the time on this chip.")
    return replace(searched, countable_px=(float(found[0]), float(found[-1])))
