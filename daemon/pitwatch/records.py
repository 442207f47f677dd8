"""The plain data that passes between the layers."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Points = NDArray[np.complexfloating[Any, Any]]  # x + iy
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Table = NDArray[Any]  # a structured array, one row a pit

MIN_PITS = 5  # a sharp frame with fewer is empty
FOCUS_GRID = (6, 8)  # rows and columns of the regions whose focus is judged apart
AREA_GRID = (48, 64)  # rows and columns of the cells that record which part of a frame was examined


class Verdict(StrEnum):
    GOOD = "good"
    MARK = "mark"
    DARK = "dark"
    CROWDED = "crowded"
    EMPTY = "empty"
    BLURRED = "blurred"
    UNEXPLAINED = "unexplained"  # full of like features that are not pits as the finder knows them
    UNREADABLE = "unreadable"


MEASURED_VERDICTS = (Verdict.GOOD, Verdict.EMPTY)


class Polarity(StrEnum):
    WHITE = "white"
    BLACK = "black"


class Role(StrEnum):
    CALIBRATION = "calibration"
    SHOT = "shot"
    BLANK = "blank"


# Lengths are pixels, and (0, 0) is the centre of the top-left pixel. This layout is also the stored one.
PIT = np.dtype(
    [
        ("x", "<f4"),
        ("y", "<f4"),
        ("radius", "<f4"),  # geometric mean of the semi-axes; as at best focus, if the frame was corrected
        ("radius_as_seen", "<f4"),
        ("semi_major", "<f4"),
        ("semi_minor", "<f4"),
        ("angle_deg", "<f4"),  # of the major axis, from +x towards +y
        ("contrast", "<f4"),  # 1 - darkest part / surroundings
        ("core", "<f4"),  # brightness well inside, over that of the surroundings; NaN if not measured
        ("edge_width", "<f4"),
        ("fit_error", "<f4"),  # RMS distance of the edge from the ellipse
        ("score", "<f4"),  # the finder's belief that this is a pit
        ("white", "?"),
        ("overlaps", "?"),
        ("cut", "?"),  # by the frame's border
        ("in_focus", "?"),
        ("doubtful", "?"),  # on record, but with too low a score to count
    ]
)


def usable(pits: Table) -> Mask:
    """The pits that count, and whose radius can be trusted."""
    return np.asarray(pits["in_focus"] & ~pits["cut"] & ~pits["doubtful"])


@dataclass(frozen=True)
class Reading:
    """What was made of one frame."""

    verdict: Verdict
    confidence: float
    reason: str
    width: int = 0
    height: int = 0
    pits: Table = field(default_factory=lambda: np.zeros(0, PIT))
    oversize_pits: int = 0  # seen, but larger than the search range
    polarity: Polarity | None = None
    edge_width_px: float | None = None  # None where there was no edge to judge focus by
    sharp_regions: Mask = field(default_factory=lambda: np.zeros(AREA_GRID, bool))  # sharp, lit and not drawn on
    defocus_steps: float | None = None  # signed, in steps of the focus stack; None if not known
    focus_corrected: bool = False  # whether the pits' radii are given as at best focus
    scores: dict[str, float] = field(default_factory=dict)  # the classifier's, by class

    @classmethod
    def unreadable(cls, cause: str) -> Reading:
        return cls(Verdict.UNREADABLE, 1.0, cause)


@dataclass(frozen=True)
class Place:
    """Where a file belongs. Without a burst folder `burst` is None, and pauses decide."""

    series: str
    chip: str
    burst: str | None


class RadiusRange(NamedTuple):
    """The radii that are searched for."""

    min_radius_px: float = 3
    max_radius_px: float = 60

    @property
    def remedy_for_smaller_pits(self) -> str:
        if self.min_radius_px > RadiusRange().min_radius_px:
            return "Lower pits.min_radius_px."
        return "Use a higher magnification, or etch for longer."


class Signature(NamedTuple):
    """What a file looks like from outside. A change means that it must be read again."""

    size: int
    modified_ns: int
    changed_ns: int


FileEntry = tuple[bytes, int, int, int]  # a path and its signature; plain, since a scan makes very many


class Fingerprint(NamedTuple):
    """Enough of a picture to know it again; see `fingerprints.py`."""

    bands: bytes
    thumbnail: bytes


@dataclass(frozen=True)
class FileResult:
    """A file's readings, one a page from `first_page` on. There are none when its content was already known."""

    content_hash: str
    readings: list[Reading]
    stage_seconds: dict[str, float] = field(default_factory=dict)
    fingerprints: list[Fingerprint] = field(default_factory=list)  # of every page that decoded
    first_page: int = 0  # the pages before it are as they were known to be

    @property
    def page_count(self) -> int:
        return self.first_page + len(self.readings)


def hash_of(content: bytes) -> str:
    """XXH3, 128 bits. SHA-256 would take longer than decoding a BMP."""
    return xxhash.xxh3_128_hexdigest(content)


def as_text(path: bytes) -> str:
    """A path for showing. Bytes that are not UTF-8 appear as escapes."""
    return path.decode(errors="backslashreplace")
