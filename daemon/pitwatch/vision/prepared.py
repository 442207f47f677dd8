"""What several steps need of a frame, worked out once."""

from dataclasses import dataclass

from pitwatch.records import Image, Mask
from pitwatch.vision.captions import captioned_regions
from pitwatch.vision.sampling import halve


@dataclass(frozen=True)
class Prepared:
    full: Image
    half: Image
    quarter: Image
    captioned: Mask  # the regions to leave out

    @classmethod
    def of(cls, frame: Image) -> "Prepared":
        half = halve(frame)
        return cls(frame, half, halve(half), captioned_regions(frame))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.full.shape[1], self.full.shape[0]
