"""What the user knows from elsewhere, or chooses, for one spectrum."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from pitwatch.physics.frozen import Frozen
from pitwatch.physics.response import Direction
from pitwatch.records import Mask, Table


class Choices(Frozen):
    branch: Direction | None = None
    min_mev: float | None = Field(default=None, ge=0, le=100)  # no proton is slower than this at the chip
    max_mev: float | None = Field(default=None, gt=0, le=1000)
    min_radius_px: float | None = Field(default=None, ge=0)  # cuts, beside the calibration's own
    max_radius_px: float | None = Field(default=None, gt=0)
    min_contrast: float | None = Field(default=None, ge=0, le=1)
    max_contrast: float | None = Field(default=None, gt=0, le=1)
    distance_mm: float | None = Field(default=None, gt=0, le=1e6)  # from the source to the chip
    shots: int | None = Field(default=None, ge=1, le=10**12)  # that the chip was exposed to

    @model_validator(mode="after")
    def _make_sense(self) -> Self:
        for name in "mev", "radius_px", "contrast":
            least, most = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if None not in (least, most) and least >= most:
                raise ValueError(f"min_{name} must be below max_{name}")
        if (self.distance_mm is None) != (self.shots is None):
            raise ValueError("protons per steradian need both the distance and the number of shots")
        return self

    @property
    def steradian_shots_per_cm2(self) -> float:
        """For a chip that faces the source; 1 if the source is not given."""
        return self.shots / (self.distance_mm / 10) ** 2 if self.shots and self.distance_mm else 1

    def passes(self, pits: Table) -> Mask:
        """Whether each pit lies within the cuts."""
        radius, contrast = pits["radius"], pits["contrast"]
        in_radius = (radius >= (self.min_radius_px or 0)) & (radius <= (self.max_radius_px or np.inf))
        in_contrast = (contrast >= (self.min_contrast or 0)) & (contrast <= (self.max_contrast or np.inf))
        return np.asarray(in_radius & in_contrast)
