"""What can be said of each single pit: whether it is a proton's, and of what energy."""

import numpy as np

from pitwatch.physics.absorber import before_aluminium
from pitwatch.physics.choices import Choices
from pitwatch.physics.looks import Looks
from pitwatch.physics.proton_radius import is_oblique
from pitwatch.physics.radii import passes_cuts
from pitwatch.physics.scope import Scope
from pitwatch.records import Floats, Mask, Table
from pitwatch.settings import HistogramSettings

FATES = (
    "measured", "ambiguous", "out_of_range", "oblique", "heavier_ion", "uncalibrated_appearance", "removed_by_cuts",
)  # fmt: skip
PIT_ENERGY = np.dtype([("fate", "U24"), ("energy_mev", "f8"), ("energy_error_mev", "f8"), ("incident_mev", "f8")])
_AT_TURNOVER_SPREADS = 2
_ODDS_TO_DECIDE = 5


def screen(pits: Table, scope: Scope, cuts: HistogramSettings, choices: Choices) -> Table:
    """The fate of each pit that is not counted as a proton's, and an empty text for the rest."""
    radii = pits["radius"].astype(float)
    looks = Looks(scope.response, radii, with_core=False)
    slow, fast = scope.can_leave(radii, "rising"), scope.can_leave(radii, "falling")
    slow_limit, fast_limit = looks.most_contrast("rising"), looks.most_contrast("falling")
    either_limit = np.maximum(slow_limit, fast_limit)
    limit = np.select([slow & ~fast, fast & ~slow], [slow_limit, fast_limit], either_limit)
    # A pit of the other polarity has another contrast for its size, so only the darkest proton is any guide.
    new = looks.polarity_is_new(pits)
    tests = {
        "removed_by_cuts": ~passes_cuts(pits, cuts) | ~choices.passes(pits),
        "oblique": is_oblique(pits),
        "uncalibrated_appearance": new & (pits["contrast"] > np.maximum(either_limit, _darkest_proton(scope))),
        "heavier_ion": ~new & (pits["contrast"] > limit),
        "out_of_range": ~(slow | fast) | (radii < scope.countable_px[0]) | (radii > scope.countable_px[1]),
    }
    return np.select(list(tests.values()), list(tests), "")


def _darkest_proton(scope: Scope) -> float:
    looks = Looks(scope.response, np.array(scope.response.radii_px), with_core=False)
    calibrated = looks.below_slowest == 0
    return float(max(looks.most_contrast("rising")[calibrated].max(initial=0), looks.most_contrast("falling").max()))


def energies_of(
    pits: Table, screened: Table, scope: Scope, look_decides: Mask, window_mev: tuple[float, float], foil_um: float
) -> Table:
    """Each pit's fate, and for a `measured` one its energy. `look_decides` says where a pit's look can be used.

    A pit has an energy of its own if only one branch can leave it, if its look tells the branch, or if it lies at the
    turnover, where the branches meet.
    """
    response, radii = scope.response, pits["radius"].astype(float)
    slow_mev, fast_mev = (response.energy_at(radii, direction) for direction in ("rising", "falling"))
    least, most = scope.possible_mev
    slow = scope.can_leave(radii, "rising") & ~((slow_mev < least) & (fast_mev >= least) & (fast_mev <= most))
    fast = scope.can_leave(radii, "falling") & ~(slow & (fast_mev > most))
    looks = Looks(response, radii, with_core=not np.isnan(pits["core"]).any())
    looks_fast = looks.looks_fast(pits)
    slow_as_fast, fast_as_fast = looks.fast_looking_share("rising")[1], looks.fast_looking_share("falling")[0]
    by_look = slow & fast & look_decides & ~looks.is_unfamiliar(pits)
    slow &= ~(by_look & looks_fast & (fast_as_fast > _ODDS_TO_DECIDE * slow_as_fast))
    fast &= ~(by_look & ~looks_fast & (1 - slow_as_fast > _ODDS_TO_DECIDE * (1 - fast_as_fast)))

    peak_px, peak_spread = max(response.radii_px), float(response.at(response.spread, response.turnover_mev))
    at_turnover = np.log(peak_px / radii) < _AT_TURNOVER_SPREADS * peak_spread
    energies = np.select([slow & fast, slow], [response.turnover_mev, slow_mev], fast_mev)
    spread = response.at(response.spread, energies)
    smaller, larger = radii * np.exp(-spread), radii * np.exp(spread)
    lowest = np.where(slow, response.energy_at(smaller, "rising"), response.energy_at(larger, "falling"))
    highest = np.where(fast, response.energy_at(smaller, "falling"), response.energy_at(larger, "rising"))
    in_window = (energies >= window_mev[0] * (1 - 1e-9)) & (energies <= window_mev[1])
    table = np.zeros(len(pits), PIT_ENERGY)
    tests = [screened != "", slow & fast & ~at_turnover, ~in_window]
    table["fate"] = np.select(tests, [screened, "ambiguous", "out_of_range"], "measured")

    def if_measured(values: Floats) -> Floats:
        return np.where(table["fate"] == "measured", values, np.nan)

    table["energy_mev"], table["energy_error_mev"] = if_measured(energies), if_measured((highest - lowest) / 2)
    table["incident_mev"] = if_measured(before_aluminium(energies, foil_um))
    return table
