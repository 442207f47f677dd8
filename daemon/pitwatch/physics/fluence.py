"""Protons per area, whatever their energies."""

import math
from dataclasses import dataclass

import numpy as np

from pitwatch.physics.density import density
from pitwatch.physics.efficiency import CORRECTION_ERROR
from pitwatch.physics.figures import Amount
from pitwatch.physics.folding import Counted
from pitwatch.records import Mask


@dataclass(frozen=True)
class Fluence:
    """Per megapixel."""

    value: float
    errors: dict[str, float]  # by cause
    gross: float  # before the blank
    doubtful: float  # not counted, although they may be protons
    is_lower_bound: bool

    def relative_error(self, cause: str) -> float:
        """Of a cause that scales the whole spectrum."""
        return self.errors[cause] / self.gross if self.gross else 0

    def amount(self, unit_per_megapixel: float) -> Amount:
        """In another unit of area."""
        error = math.hypot(*self.errors.values())
        value, low, high = (
            max(each, 0) / unit_per_megapixel
            for each in (self.value, self.value - error, max(self.value, 0) + error + self.doubtful)
        )
        return (
            Amount(value=None, low=low, high=None) if self.is_lower_bound else Amount(value=value, low=low, high=high)
        )


def fluence_of(shot: Counted, blank: Counted | None, doubtful: Mask, crowded_frames: int) -> Fluence:
    """The density of the protons' pits, less the blank's. It needs no response, so the branch does not matter."""
    gross = density(shot.sample, shot.protons, crowded_frames)
    background = density(blank.sample, blank.protons) if blank else None
    counting = gross.counting_error_per_megapixel
    errors = {
        "counting": counting,
        "frames": math.sqrt(gross.error_per_megapixel**2 - counting**2),
        "efficiency": CORRECTION_ERROR * (1 - gross.efficiency) * gross.per_megapixel,
        "blank": background.error_per_megapixel if background else 0,
    }
    return Fluence(
        value=gross.per_megapixel - (background.per_megapixel if background else 0),
        errors=errors,
        gross=gross.per_megapixel,
        doubtful=density(shot.sample, doubtful).per_megapixel,
        is_lower_bound=gross.is_lower_bound,
    )


def detection_limit_pits(background_pits: float, area_ratio: float) -> float:
    """Currie's limit: the true number of protons that is told from the blank 95 % of the time, with 5 % false alarms.

    `background_pits` are expected on the shot, whose area is `area_ratio` times the blank's.
    """
    return float(2.71 + 3.29 * np.sqrt(background_pits * (1 + area_ratio)))
