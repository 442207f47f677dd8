"""What the web layer is given by the daemon."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from prometheus_client import CollectorRegistry

from pitwatch.capture import CaptureFolder
from pitwatch.chips import Summaries
from pitwatch.pipeline import WorkerPool
from pitwatch.settings import Settings


@dataclass(frozen=True)
class Pulse:
    """What only the running daemon knows."""

    problem: str | None
    waiting: int
    catching_up: int  # of those waiting, the files that were there at the start
    held_up: list[tuple[str, str]]  # a few paths, each with its cause
    ignored: int
    model: str
    delivery_failures: dict[str, str]  # causes, by the destination's label


@dataclass(frozen=True)
class Backend:
    settings: Settings
    folder: CaptureFolder
    summaries: Summaries
    pool: WorkerPool
    metrics: CollectorRegistry
    destinations: dict[str, str]  # labels by fingerprint
    pulse: Callable[[], Pulse]
    note_database_error: Callable[[Exception], None]
    answering: Callable[[], AbstractContextManager[None]]  # background work waits meanwhile
