"""A batch of ellipses, in a form that stays well behaved for circles."""

from dataclasses import dataclass

import numpy as np

from pitwatch.records import Floats, Indices, Mask, Points


@dataclass(frozen=True)
class Ellipses:
    centre: Points
    radius: Floats  # geometric mean of the semi-axes
    stretch: Points  # log(semi-major / radius), turned by twice the major axis's angle

    def __len__(self) -> int:
        return len(self.radius)

    def __getitem__(self, which: Mask | Indices | slice) -> Ellipses:
        return Ellipses(self.centre[which], self.radius[which], self.stretch[which])

    def __setitem__(self, which: Mask | Indices, new: Ellipses) -> None:
        self.centre[which], self.radius[which], self.stretch[which] = new.centre, new.radius, new.stretch

    def __add__(self, other: Ellipses) -> Ellipses:
        return Ellipses(
            np.concatenate([self.centre, other.centre]),
            np.concatenate([self.radius, other.radius]),
            np.concatenate([self.stretch, other.stretch]),
        )

    @property
    def semi_major(self) -> Floats:
        return np.asarray(self.radius * np.exp(np.abs(self.stretch)))

    def warp(self, points: Points, sign: int = 1) -> Points:
        """Stretch points (a row for each ellipse) as a circle is stretched into that ellipse; -1 undoes it."""
        direct, mirrored = self._factors()
        return np.asarray(direct[:, None] * points + sign * mirrored[:, None] * points.conj())

    def spokes(self, directions: Points) -> Points:
        """`warp` for one row of points that all ellipses share."""
        return np.asarray(np.stack(self._factors(), 1) @ np.array([directions, directions.conj()]))

    def _factors(self) -> tuple[Floats, Points]:
        amount = np.maximum(np.abs(self.stretch), 1e-6)
        return np.cosh(amount), np.sinh(amount) / amount * self.stretch

    def distance_outside(self, points: Points) -> Floats:
        """About how far points (a row for each ellipse) lie outside the outline; negative inside."""
        return np.asarray(np.abs(self.warp(points - self.centre[:, None], -1)) - self.radius[:, None])
