"""Naming the two ways in which the focus can be turned."""

from enum import StrEnum


class Way(StrEnum):
    """Each stands beside its opposite. Forward is simply the way that the stack went."""

    FORWARD = "forward"
    BACK = "back"
    CLOCKWISE = "clockwise"
    ANTICLOCKWISE = "anticlockwise"
    UP = "up"
    DOWN = "down"

    @property
    def opposite(self) -> Way:
        """The other way of the pair."""
        ways = list(Way)
        return ways[ways.index(self) ^ 1]

    def of_change(self, steps: float) -> Way:
        """The way of a change in defocus, if this is the way of the stack."""
        return self if steps >= 0 else self.opposite
