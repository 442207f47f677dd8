"""The ways in which a chip's radii may be off the calibration's curve, by cause."""

import math

import numpy as np

from pitwatch.physics.density import Sample
from pitwatch.physics.response import Response
from pitwatch.records import Floats

Shifts = dict[str, Floats]  # each row changes the log radius at the response's energies by one independent SD
_FOCUS_TILT = 0.5  # focus moves radii only roughly in proportion: this much more or less for each factor of e smaller


def focus_error(of_chip: float, of_calibration: float) -> float:
    """The relative error of a chip's radii from focus (one SD).

    Only the difference between the chip's focus and the calibration's matters. It is taken to be as large as the
    larger of their two errors.
    """
    return max(of_chip, of_calibration)


def radius_shifts(response: Response, focus: float, sample: Sample) -> Shifts:
    """The chip scatters about the curve as the calibration's chips do, and its frames' scatter averages out."""
    level = np.ones(len(response.radii_px))
    below_peak = np.log(max(response.radii_px) / np.array(response.radii_px))
    frame_shares = np.bincount(sample.frame_of_pit) / max(len(sample.pits), 1)
    return {
        "calibration": np.array([response.chip_scatter * level, *response.modes]),
        "focus": focus * np.array([level, _FOCUS_TILT * np.minimum(below_peak, 2)]),
        "frames": np.array([response.frame_scatter * math.sqrt((frame_shares**2).sum()) * level]),
    }
