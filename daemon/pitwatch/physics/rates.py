"""From the unfolded spectrum to dN/dE in each bin and its mean, with every known error."""

import math
from dataclasses import dataclass

import numpy as np

from pitwatch.physics.binning import Binning
from pitwatch.physics.budget import Shifts
from pitwatch.physics.efficiency import CORRECTION_ERROR, LEAST_EFFICIENCY
from pitwatch.physics.figures import Amount, Column, Rates
from pitwatch.physics.fluence import Fluence
from pitwatch.physics.folding import upper_threshold
from pitwatch.physics.response import Response
from pitwatch.physics.unfolding import Unfolding
from pitwatch.records import Floats, Mask

_UNDECIDED_PITS = 6  # a bin that may be empty, or may hold over this many pits, has no value
_EMPTY_PITS = 0.05
_SIGMAS_TO_CLAIM = 2  # a bin nearer to zero than this has only an upper bound
_SIGMAS_TO_CLAIM_ALONE = 3  # among empty bins, each of which is a chance for noise to pass for protons


@dataclass(frozen=True)
class Contents:
    """Protons per megapixel in each bin. NaN stands for no value or no bound."""

    value: Floats
    low: Floats
    high: Floats
    errors: dict[str, Floats]  # by cause
    efficiency: Floats

    def rates(self, edges_mev: Floats, unit_per_megapixel: float) -> Rates:
        """Per MeV of these edges, and per another unit."""

        def column(protons: Floats) -> Column:
            rates = protons / np.diff(edges_mev) / unit_per_megapixel
            return [None if math.isnan(rate) else rate for rate in rates.tolist()]

        value, low, high = map(column, (self.value, self.low, self.high))
        return Rates(edges_mev=edges_mev.tolist(), dn_de=value, dn_de_low=low, dn_de_high=high)

    def amount(self, unit_per_megapixel: float) -> Amount:
        """Of the only bin."""
        rates = self.rates(np.array([0.0, 1.0]), unit_per_megapixel)
        return Amount(value=rates.dn_de[0], low=rates.dn_de_low[0] or 0, high=rates.dn_de_high[0])


@dataclass(frozen=True)
class Unfolded:
    """An unfolded spectrum, with what its further errors depend on."""

    unfolding: Unfolding
    binning: Binning
    response: Response
    shifts: Shifts
    fluence: Fluence
    area_megapixels: float

    def contents(self, edges_mev: Floats) -> Contents:
        """Between some of the binning's edges."""
        steps, unfolding = self.binning.steps_mev, self.unfolding
        members: Mask = (steps > edges_mev[:-1, None]) & (steps < edges_mev[1:, None])
        pits_each = np.array([unfolding.pits_of(member) for member in members])
        value = members @ unfolding.protons
        efficiency = pits_each / self.area_megapixels
        blind = efficiency < LEAST_EFFICIENCY / 2  # as when a cut takes out the turnover
        low, high = np.zeros(len(members)), np.full(len(members), np.nan)
        for index in np.flatnonzero(~blind):
            found = unfolding.profile(members[index].astype(float), upper_threshold(value[index] * pits_each[index]))
            low[index], high[index] = found.low, found.high
        undecided = blind | ((low * pits_each < _EMPTY_PITS) & (high * pits_each > _UNDECIDED_PITS))

        # Where the branch is open, the best spectrum is one of many, and moving its edges would say nothing.
        falls, rises = {}, {}
        for cause, shifts in self.shifts.items():
            changes = np.array([[self._moved(edges_mev, side * shift) - value for side in (-1, 1)] for shift in shifts])
            changes[:, :, undecided] = 0
            falls[cause] = np.linalg.norm(np.maximum(-changes, 0).max(1), axis=0)
            rises[cause] = np.linalg.norm(np.maximum(changes, 0).max(1), axis=0)
        for errors, end in (falls, value), (rises, np.where(undecided, high, value)):
            errors["frames"] = np.hypot(errors["frames"], self.fluence.relative_error("frames") * end)
            errors["efficiency"] = CORRECTION_ERROR * np.maximum(1 - efficiency, 0) * end
        falls["counting"], rises["counting"] = value - low, high - value
        below, above = (np.linalg.norm(list(errors.values()), axis=0) for errors in (falls, rises))
        doubtful = self.fluence.doubtful / self.fluence.gross if self.fluence.gross else 0
        return Contents(
            value=np.where(undecided, np.nan, value),
            low=np.where(~blind & _claimed(value, below), value - below, 0),
            high=np.full(len(value), np.nan) if self.fluence.is_lower_bound else (value + above) * (1 + doubtful),
            errors={cause: np.nan_to_num(falls[cause] + rises[cause]) / 2 for cause in falls},
            efficiency=efficiency,
        )

    def mean(self) -> Amount | None:
        """The mean energy within the window. It has no value if the branch leaves it open, and None is no protons."""
        inside = self.binning.bin_of_step >= 0
        steps, protons = self.binning.steps_mev, self.unfolding.protons * inside
        pits = protons.sum() * self.unfolding.pits_of(inside)
        if pits < 1:
            return None
        mean = float(np.average(steps, weights=protons))
        moment = self.unfolding.profile(inside * (steps - mean))
        below, above = -moment.low / protons.sum(), moment.high / protons.sum()
        counting = math.sqrt(np.average((steps - mean) ** 2, weights=protons) / pits)
        may_be_none = self.unfolding.profile(inside.astype(float)).low < 0.3 * protons.sum()
        shifts = np.concatenate(list(self.shifts.values()))
        shifted = [self._energies(steps, shift) for shift in np.r_[shifts, -shifts]]
        systematic = np.linalg.norm(np.average(shifted, axis=1, weights=protons) - mean) / math.sqrt(2)
        least, most = self.binning.edges_mev[[0, -1]]
        low, high = np.clip([mean - math.hypot(below, systematic), mean + math.hypot(above, systematic)], least, most)
        if may_be_none:
            return Amount(value=None, low=least, high=most)
        return Amount(value=mean if max(below, above) < 3 * counting + 0.15 * mean else None, low=low, high=high)

    def median_mev(self) -> float:
        """Within the window."""
        below = np.r_[0, np.cumsum(self.unfolding.protons * (self.binning.bin_of_step >= 0))]
        return float(np.interp(below[-1] / 2, below, self.binning.step_edges_mev))

    def _energies(self, energies_mev: Floats, shift: Floats) -> Floats:
        """Where protons would have been placed, had the curve been shifted."""
        response = self.response
        radii = response.radius_at(energies_mev) * np.exp(response.at(shift.tolist(), energies_mev))
        slow = energies_mev < response.turnover_mev
        return np.where(slow, response.energy_at(radii, "rising"), response.energy_at(radii, "falling"))

    def _moved(self, edges_mev: Floats, shift: Floats) -> Floats:
        """Each bin's content, had the curve been shifted. An edge that the user has set stays where it is."""
        steps = self.binning.step_edges_mev
        moved = np.where(
            np.isclose(edges_mev[:, None], steps[[0, -1]]).any(1), edges_mev, self._energies(edges_mev, shift)
        )
        return np.asarray(np.diff(np.interp(moved, steps, np.r_[0, np.cumsum(self.unfolding.protons)])))


def _claimed(protons: Floats, errors: Floats) -> Mask:
    """The bins that show that there are protons."""
    clear = protons > _SIGMAS_TO_CLAIM * errors
    has_company = np.r_[len(clear) == 1, clear[:-1]] | np.r_[clear[1:], False]
    return np.asarray((clear & has_company) | (protons > _SIGMAS_TO_CLAIM_ALONE * errors))
