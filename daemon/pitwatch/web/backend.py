"""What the web layer is given by the daemon."""

from collections.abc import Callable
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
    held_up: list[tuple[str, str]]  # a few paths, each with its cause
    ignored: int
    model: str


@dataclass(frozen=True)
class Backend:
    settings: Settings
    folder: CaptureFolder
    summaries: Summaries
    pool: WorkerPool
    metrics: CollectorRegistry
    destinations: dict[str, str]  # labels by fingerprint
    pulse: Callable[[], Pulse]
