"""A frame with the smaller copies that several steps need."""

from dataclasses import dataclass

from pitwatch.records import Image
from pitwatch.vision.sampling import halve


@dataclass(frozen=True)
class Prepared:
    full: Image
    half: Image
    quarter: Image

    @classmethod
    def of(cls, frame: Image) -> Prepared:
        half = halve(frame)
        return cls(frame, half, halve(half))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.full.shape[1], self.full.shape[0]
