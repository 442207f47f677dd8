"""Protons through aluminium, by their projected range (SRIM-2013)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import make_interp_spline

from pitwatch.records import Floats

_RANGE_UM = {
    0.05: 0.46, 0.1: 0.85, 0.2: 1.73, 0.3: 2.80, 0.4: 4.03, 0.5: 5.42, 0.6: 6.95, 0.7: 8.62, 0.8: 10.42, 0.9: 12.34,
    1: 14.38, 1.2: 18.83, 1.5: 26.48, 2: 41.63, 2.5: 59.64, 3: 80.38, 4: 129.71, 5: 188.98, 6: 257.80, 8: 422.78,
    10: 622.71,
}  # fmt: skip
_LOG_MEV, _LOG_UM = np.log(list(_RANGE_UM.items())).T
_LOG_RANGE, _LOG_ENERGY = make_interp_spline(_LOG_MEV, _LOG_UM, k=1), make_interp_spline(_LOG_UM, _LOG_MEV, k=1)
_NONE = 1e-12  # stands for zero in logarithms
MOST_MEV = max(_RANGE_UM)


def after_aluminium(energy_mev: ArrayLike, thickness_um: float) -> Floats:
    """The energy left: 0 if the proton is stopped, NaN above the table."""
    return _shifted(energy_mev, -thickness_um, np.nan)


def before_aluminium(energy_mev: ArrayLike, thickness_um: float) -> Floats:
    """The energy that a proton came with. Above the table, the range goes on as a power of the energy."""
    return _shifted(energy_mev, thickness_um, None)


def _shifted(energy_mev: ArrayLike, change_um: float, above_table: float | None) -> Floats:
    energy_mev = np.asarray(energy_mev, float)
    if not change_um:
        return energy_mev
    range_um = np.exp(_LOG_RANGE(np.log(np.maximum(energy_mev, _NONE)))) + change_um
    shifted = np.where(range_um > 0, np.exp(_LOG_ENERGY(np.log(np.maximum(range_um, _NONE)))), 0)
    return np.asarray(shifted if above_table is None else np.where(energy_mev > MOST_MEV, above_table, shifted))
