"""How one frame lies on another: a shift, a turn and a change of scale."""

from typing import NamedTuple, Self

import numpy as np

from pitwatch.records import Points


class Alignment(NamedTuple):
    """The similarity transform `factor * point + shift`, on points written x + iy."""

    factor: complex = 1 + 0j
    shift: complex = 0j

    @classmethod
    def fit(cls, points: Points, targets: Points) -> Self:
        """The alignment that takes each point nearest to its target, by least squares."""
        middle, target_middle = points.mean(), targets.mean()
        offsets = points - middle
        factor = np.vdot(offsets, targets - target_middle) / np.vdot(offsets, offsets)
        return cls(complex(factor), complex(target_middle - factor * middle))

    @property
    def scale(self) -> float:
        return abs(self.factor)

    @property
    def turn_deg(self) -> float:
        """From +x towards +y."""
        return float(np.angle(self.factor, deg=True))

    def apply(self, points: Points) -> Points:
        return self.factor * points + self.shift

    def inverse(self) -> Alignment:
        return Alignment(1 / self.factor, -self.shift / self.factor)

    def then(self, other: Alignment) -> Alignment:
        """This alignment followed by the other."""
        return Alignment(other.factor * self.factor, other.factor * self.shift + other.shift)

    def departure_px(self, other: Alignment, width: int, height: int) -> float:
        """The farthest apart that the two put any point of a frame."""
        corners = 0, width, 1j * height, width + 1j * height
        return max(abs((self.factor - other.factor) * corner + self.shift - other.shift) for corner in corners)
