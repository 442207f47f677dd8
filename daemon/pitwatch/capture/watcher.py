"""Noticing changes. The scan finds everything; watchdog's events only make it quick."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import structlog
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from pitwatch.capture.changes import changed_paths
from pitwatch.capture.folder import CaptureFolder, PassedOver
from pitwatch.records import FileEntry

_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent, events.FileModifiedEvent, events.FileClosedEvent, events.FileMovedEvent,
    events.FileDeletedEvent, events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent,
    events.EventsLostEvent,
]  # fmt: skip
_IDLE_COST = 1 / 250  # the share of a core that routine scans may take
_HUNG_SECONDS = 10
log = structlog.get_logger()


@dataclass(frozen=True)
class Hint:
    """A reason to look at a file."""

    path: bytes
    cause: Literal["first scan", "scan", "written", "finished"]


class Watcher(events.FileSystemEventHandler):
    def __init__(
        self,
        folder: CaptureFolder,
        stored: Callable[[], Iterable[FileEntry]],
        report: Callable[[list[Hint]], None],
        scan_seconds: float,
        was_mounted_at: str | None = None,
    ) -> None:
        self.problem: str | None = None
        self.passed_over = PassedOver()
        self._folder, self._stored, self._report, self._scan_seconds = folder, stored, report, scan_seconds
        self.mounted_at = was_mounted_at
        self._observer: BaseObserver | None = None
        self._observed: tuple[int, int] | None = None
        self.scanned = False
        self._reached_at = time.monotonic()
        self._scan_wanted, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_scanning, name="scan", daemon=True)

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def blind(self) -> bool:
        """Whether frames could be arriving unseen. A lost network drive may hang for long before it fails."""
        return self.problem is not None or time.monotonic() - self._reached_at > _HUNG_SECONDS

    def start(self) -> None:
        """Returns once the files already there have been reported."""
        self._observe()
        self.scan()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._scan_wanted.set()
        if self.alive:
            self._thread.join(5)
        self._stop_observer()

    def scan(self) -> None:
        """Report every file that differs from what is stored, or has gone."""
        if self._reach() is None:
            return
        passed_over = PassedOver()
        paths = changed_paths(self._folder.walk(passed_over), self._stored)
        self._report([Hint(path, "scan" if self.scanned else "first scan") for path in paths])
        self.scanned, self.passed_over = True, passed_over

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if event.is_directory or isinstance(event, events.EventsLostEvent):
            self._scan_wanted.set()
            return
        finished = isinstance(event, events.FileClosedEvent | events.FileMovedEvent)
        paths = filter(None, map(self._folder.frame_path, filter(None, (event.src_path, event.dest_path))))
        self._report([Hint(path, "finished" if finished else "written") for path in paths])

    def _keep_scanning(self) -> None:
        next_scan = time.monotonic() + self._scan_seconds
        while not self._stopping.wait(0.2):
            wanted = self._scan_wanted.wait(min(1, self._scan_seconds))
            self._scan_wanted.clear()
            started = time.monotonic()
            if not self._stopping.is_set() and (self._observe() or wanted or started >= next_scan):
                self.scan()
                next_scan = started + max(self._scan_seconds, (time.monotonic() - started) / _IDLE_COST)

    def _reach(self) -> tuple[int, int] | None:
        """The folder's identity; or None, with `problem` saying why."""
        try:
            identity = self._folder.identity()
            mounted_at = str(self._folder.mount_point())
            if self.mounted_at not in (None, mounted_at) and not any(self._folder.root.iterdir()):
                raise OSError(0, f"it is empty, and {self.mounted_at} is no longer mounted")
        except OSError as error:
            self.problem = f"The capture folder {self._folder.root} cannot be read: {error.strerror}."
            return None
        self.problem, self.mounted_at, self._reached_at = None, mounted_at, time.monotonic()
        return identity

    def _observe(self) -> bool:
        """Restart the observer if it died or its folder was replaced. True if events may have been missed."""
        identity = self._reach()
        observer = self._observer
        died = observer and not (observer.is_alive() and all(emitter.is_alive() for emitter in observer.emitters))
        if identity == self._observed and not died:
            return False
        self._stop_observer()
        self._observed = identity
        if identity is not None:
            try:
                observer = Observer()
                observer.schedule(self, str(self._folder.root), recursive=True, event_filter=_EVENTS)
                observer.start()
                self._observer = observer
            except OSError as error:
                log.warning("no file events; frames will be found by scanning", cause=str(error))
        return True

    def _stop_observer(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join(5)
            self._observer = None
