"""Running one daemon after another behind the same page, each with the settings then in force.

Building the daemon anew leaves no part with a stale setting. It is quick, since the workers are kept where they can be.
"""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import structlog

from pitwatch.capture import CaptureFolder
from pitwatch.pipeline import WorkerPool, WorkerStartError
from pitwatch.service import systemd
from pitwatch.service.daemon import Daemon
from pitwatch.service.shelf import make_way_for, other_folder_in
from pitwatch.service.state import check_layout, locked_state
from pitwatch.settings import Settings, SettingsError, Sources
from pitwatch.settings.saved import read_saved, write_saved
from pitwatch.store import StateError
from pitwatch.web import Backend
from pitwatch.web.server import Site

_WAKE_SECONDS = 0.25
log = structlog.get_logger()


@dataclass(frozen=True)
class _Change:
    saved: dict[str, Any]  # all that the page has chosen
    settings: Settings
    in_force: Future[None] = field(default_factory=Future)


class Supervisor:
    """One thread calls `serve`; any may call `save` and `stop`."""

    def __init__(self, sources: Sources) -> None:
        self.sources, self.settings = sources, sources.load()
        self._changes: queue.SimpleQueue[_Change] = queue.SimpleQueue()
        self._one_change = threading.Lock()
        self._daemon: Daemon | None = None
        self._pool: WorkerPool | None = None
        self._pool_made_for: object = None
        self._stopping = False

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True
        self._interrupt()

    def save(self, changes: dict[str, Any]) -> None:
        """Change settings by keys such as `enough.pits`, and wait until they are in force. None restores a default."""
        with self._one_change:
            for key in changes:
                if origin := self.sources.fixed_by(key):
                    raise SettingsError(f"{key}: it is set by {origin}, which wins over the page")
            merged = read_saved(self.settings.state.dir) | changes
            saved = {key: value for key, value in merged.items() if value is not None}
            change = _Change(saved, self.sources.load(saved))
            if change.settings != self.settings:
                self._changes.put(change)
                self._interrupt()
                change.in_force.result()

    def results_put_aside_for(self, folder: Path) -> Path | None:
        """The capture folder whose results would make way for this one's, if any."""
        return other_folder_in(self.settings.state.dir, CaptureFolder(folder))

    def serve(self, on_ready: Callable[[str], None]) -> None:
        """Until stopped. `on_ready` is given the page's address, once."""
        change = None
        with Site(self, on_ready) as site:
            try:
                while not self._stopping:
                    self._run(site, change)
                    change = None if self._changes.empty() else self._changes.get()
            finally:
                systemd.notify("STOPPING=1")
                if self._pool:
                    self._pool.close()
        log.info("stopped")

    def _run(self, site: Site, change: _Change | None) -> None:
        """Until stopped or interrupted by a change. A change that cannot start is refused, and leaves no trace."""
        settings = change.settings if change else self.settings

        @contextlib.contextmanager
        def publish(backend: Backend | None) -> Iterator[str]:
            if change:
                write_saved(settings.state.dir, change.saved)
                self.settings = settings
            with site.showing(backend) as url:
                if change:
                    change.in_force.set_result(None)
                systemd.notify("READY=1")
                yield url

        try:
            if settings.capture.dir is None:
                with locked_state(settings.state.dir), publish(None) as url:
                    self._await_folder(url)
            else:
                self._watch(settings, publish)
        except (SettingsError, StateError, WorkerStartError, OSError) as error:
            if change is None or change.in_force.done():
                raise
            change.in_force.set_exception(SettingsError(str(error)))

    def _await_folder(self, url: str) -> None:
        log.info("choose the capture folder on the page", page=url)
        while not self._stopping and self._changes.empty():
            systemd.notify("WATCHDOG=1")
            time.sleep(_WAKE_SECONDS)

    def _watch(self, settings: Settings, publish: Callable[[Backend], contextlib.AbstractContextManager[str]]) -> None:
        if not self.sources.fixed_by("capture.dir"):
            folder = CaptureFolder(settings.capture.required_dir())
            check_layout(settings.state.dir, folder)
            with locked_state(settings.state.dir):
                make_way_for(settings.state.dir, folder)
        self._daemon = Daemon(settings, self._workers_for)
        if self._stopping or not self._changes.empty():  # it came while there was no daemon to interrupt
            self._daemon.stop()
        with self._daemon:
            self._daemon.serve(publish)

    def _workers_for(self, settings: Settings) -> contextlib.AbstractContextManager[WorkerPool]:
        wanted = settings.model, settings.pits, settings.workers
        if self._pool is None or wanted != self._pool_made_for:
            started = WorkerPool(settings).__enter__()
            if self._pool:
                self._pool.close()
            self._pool, self._pool_made_for = started, wanted
        return contextlib.nullcontext(self._pool)

    def _interrupt(self) -> None:
        if daemon := self._daemon:
            daemon.stop()
