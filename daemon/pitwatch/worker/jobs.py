"""What a worker can be asked for. Any job may raise OSError."""

from dataclasses import dataclass
from pathlib import Path

from pitwatch.focusing.stack import Lesson
from pitwatch.focusing.ways import Way
from pitwatch.records import FileResult, Fingerprint, Reading


class WorkerError(Exception):
    """The job crashed or hung its worker."""


class WorkerStartError(Exception):
    """No job can be done: usually the model is damaged. No fault of the file's."""


@dataclass(frozen=True)
class Job[Result]:
    file: Path


@dataclass(frozen=True)
class AnalyseFile(Job[FileResult]):
    known_hash: str | None = None  # content that needs no second reading
    known_pages: tuple[Fingerprint | None, ...] = ()  # what the file held before, as when a stack grows


@dataclass(frozen=True)
class MeasureAccepted(Job[Reading]):
    content_hash: str
    page: int


@dataclass(frozen=True)
class MakePreview(Job[bytes]):
    """A JPEG no wider than `width_px`."""

    content_hash: str
    page: int
    width_px: int


@dataclass(frozen=True)
class ReadScale(Job[float | None]):
    """The µm per pixel that the file states."""


@dataclass(frozen=True)
class LearnFocus(Job[Lesson | str]):
    """Fill the empty folder `file` with the model in use and a curve from the stack, or else say why it will not do."""

    stack: tuple[Path, ...]  # in any order
    turned: Way
    add: bool  # to the model's own curve
    pages: frozenset[int] | None = None  # of a stack that is one file; by default all
