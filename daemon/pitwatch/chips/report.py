"""A chip as the API, the page and the exports give it."""

from dataclasses import dataclass

from pitwatch.chips.selection import Doubt
from pitwatch.physics import ChipSummary
from pitwatch.physics.specimen import ChipDetails


@dataclass(frozen=True)
class Enough:
    """When a chip needs no more bursts."""

    pits: int
    frames: int
    reached: bool


@dataclass(frozen=True)
class Figures:
    """All that is worked out from a chip's frames, and cached."""

    summary: ChipSummary
    um_per_px: float | None
    frame_size_px: tuple[int, int] | None
    analyses: dict[str, int]
    doubts: list[Doubt]


class ChipReport(ChipDetails, ChipSummary):
    """What was entered about a chip, and what was measured."""

    id: str  # its name, which is its folder's path
    key: int  # stays the same when it is renamed
    series: str
    last_frame_at: float | None
    um_per_px: float | None
    frame_size_px: tuple[int, int] | None
    analyses: dict[str, int]
    enough: Enough
