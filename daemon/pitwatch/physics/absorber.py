"""Protons through aluminium, by their projected range (SRIM-2013)."""

import numpy as np
from numpy.typing import ArrayLike

from pitwatch.records import Floats

_RANGE_UM = {
    0.05: 0.46, 0.1: 0.85, 0.2: 1.73, 0.3: 2.80, 0.4: 4.03, 0.5: 5.42, 0.6: 6.95, 0.7: 8.62, 0.8: 10.42, 0.9: 12.34,
    1: 14.38, 1.2: 18.83, 1.5: 26.48, 2: 41.63, 2.5: 59.64, 3: 80.38, 4: 129.71, 5: 188.98, 6: 257.80, 8: 422.78,
    10: 622.71,
}  # fmt: skip
_LOG_MEV, _LOG_UM = np.log(list(_RANGE_UM.items())).T
MOST_MEV = max(_RANGE_UM)


def after_aluminium(energy_mev: ArrayLike, thickness_um: float) -> Floats:
    """The energy left: 0 if the proton is stopped, NaN above the table. A negative thickness goes backwards."""
    if not thickness_um:
        return np.asarray(energy_mev, float)
    range_um = np.exp(np.interp(np.log(energy_mev), _LOG_MEV, _LOG_UM, right=np.nan))
    log_left = np.log(np.maximum(range_um - thickness_um, 1e-9))
    return np.asarray(np.exp(np.interp(log_left, _LOG_UM, _LOG_MEV, left=-np.inf, right=np.nan)))
