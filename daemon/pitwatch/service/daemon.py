"""The parts put together, and the loop that drives them."""

import contextlib
import functools
import queue
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Self

import structlog

from pitwatch.alerts import AlertBoard, Courier, Kind, destinations_of
from pitwatch.bursts.watch import BurstWatch
from pitwatch.capture import CaptureFolder, Hint, Watcher
from pitwatch.chips import Summaries
from pitwatch.chips.efficiencies import measure_if_new
from pitwatch.pipeline import Recorder, WorkerPool
from pitwatch.pipeline.intake import Intake
from pitwatch.pipeline.waiting import WaitingFile
from pitwatch.records import FileEntry, FileResult, Verdict, as_text, usable
from pitwatch.service import systemd
from pitwatch.service.background import Chore, summing_ahead
from pitwatch.service.demand import Demand
from pitwatch.service.health import Health
from pitwatch.service.keeper import StateKeeper
from pitwatch.service.metrics import Metrics
from pitwatch.service.state import claim_state, locked_state
from pitwatch.settings import Settings, SettingsError
from pitwatch.store import Database, alerts, connect, files, get_meta, rescue, set_meta, transaction
from pitwatch.web import Backend, Pulse

_UPKEEP_SECONDS = 0.25
_RETRY_DEADLINES = 5  # how many worker deadlines pass before a file that was given up on is first tried again
_MOST_LISTED = 10
log = structlog.get_logger()


class Daemon:
    """A context manager. One thread enters it and calls `serve` or `run_once`; any may call `stop`."""

    def __init__(
        self, settings: Settings, workers: Callable[[Settings], AbstractContextManager[WorkerPool]] = WorkerPool
    ) -> None:
        self.settings, self._workers = settings, workers
        self.summaries = Summaries(settings)
        self._folder = CaptureFolder(settings.capture.required_dir())
        self._inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._stopping = False
        self._unreadable = 0

    def __enter__(self) -> Self:
        try:
            self._start()
        except sqlite3.DatabaseError as error:
            if not rescue.is_damage(error):
                raise
            with locked_state(self.settings.state.dir):
                rescue.salvage(self.settings.state.dir)
            self._start()
        return self

    def _start(self) -> None:
        settings = self.settings
        with contextlib.ExitStack() as stack:
            self._destinations = destinations_of(settings.alerts)
            self.db = stack.enter_context(claim_state(settings.state.dir, self._folder))
            self._pool = stack.enter_context(self._workers(settings))
            measure_if_new(settings.state.dir, settings.model.dir, self._pool.model_version)
            self.summaries.follow_model()
            recorder = Recorder(self.db, self._folder, settings, self._pool.analysis)
            recorder.follow_pattern()
            set_meta(self.db, "analysis", self._pool.analysis)
            self._intake = Intake(
                self._folder, settings.capture, self._pool, recorder, self._inbox.put, self._on_result
            )
            self._intake.first_run = not get_meta(self.db, "archive_read")
            self._mount_point = get_meta(self.db, "mount_point") or None
            self._watcher = Watcher(
                self._folder, self._stored_files, self._report, settings.capture.scan_seconds, self._mount_point
            )
            fingerprints = [destination.fingerprint for destination in self._destinations]
            alerts.readdress(self.db, fingerprints)
            self._board = AlertBoard(self.db, fingerprints)
            self._courier = Courier(settings.state.dir, self._destinations)
            self._health = Health(settings, self._intake, self._watcher, time.monotonic())
            self._metrics = Metrics(settings.state.dir, self.summaries, self._pulse, self.db)
            self._reported_troubles: dict[Any, str] | None = None
            self._keeper = StateKeeper(settings.state.dir, self.db)
            if news := get_meta(self.db, rescue.NEWS_KEY):
                with transaction(self.db):
                    self._board.announce(Kind.CANNOT_STORE, news, time.time())
                    set_meta(self.db, rescue.NEWS_KEY, "")
            self._stack = stack.pop_all()

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def stop(self) -> None:
        """Safe in a signal handler. A frame being read is read again at the next start."""
        self._stopping = True
        self._inbox.put(lambda: None)

    def serve(self, publish: Callable[[Backend], AbstractContextManager[str]]) -> None:
        """Watch until stopped. `publish` puts the results on the page, and gives its address."""
        labels = {destination.fingerprint: destination.label for destination in self._destinations}
        demand = Demand()
        backend = Backend(
            self.settings,
            self._folder,
            self.summaries,
            self._pool,
            self._metrics.registry,
            labels,
            self._pulse,
            self._keeper.note,
            demand.answering,
        )
        self._stack.callback(self._watcher.stop)
        self._stack.callback(self._courier.stop)
        self._watcher.start()
        self._work_until(time.monotonic())
        judging = Chore(
            "judging bursts", self.settings.state.dir, _UPKEEP_SECONDS, self._burst_review, self._keeper.note
        )
        summing = summing_ahead(self.settings.state.dir, self.summaries, demand, self._keeper.note)
        self._health.chores = [judging]
        with publish(backend) as url, judging, summing, self._keeper.checking():
            self._courier.start()
            log.info("watching", folder=str(self._folder.root), page=url, model=self._pool.model_version)
            while not self._stopping:
                self._keep_state()
                self._guarded(self._upkeep)
                if self._watcher.alive:
                    systemd.notify("WATCHDOG=1")
                self._work_until(time.monotonic() + _UPKEEP_SECONDS)

    def run_once(self) -> list[str]:
        """Process what is there. Returns what could not be processed."""
        self._watcher.scan()
        if self._watcher.problem:
            raise SettingsError(self._watcher.problem)
        self._work_until(time.monotonic())
        while not self._stopping and any(file.failures < 4 for file in self._intake.waiting):
            self._work_until(time.monotonic() + 0.01 + len(self._intake.waiting) / 5000)
        if self._stopping:
            return ["Stopped before the end."]
        self._tidy_intake()
        self._burst_review(self.db, end_all=True)()
        self._courier.deliver_now()
        failures = [f"{as_text(file.path)}: {file.trouble}" for file in self._intake.waiting]
        failures += [f"The folder {folder} cannot be listed." for folder in self._watcher.passed_over.closed_folders]
        return failures + [f"Unreadable files: {self._unreadable}."] * bool(self._unreadable)

    def _work_until(self, deadline: float) -> None:
        while not self._stopping:
            now = time.monotonic()
            with contextlib.suppress(queue.Empty):
                self._guarded(self._inbox.get(timeout=max(0, deadline - now)))
            if not self._keeper.problem:
                self._guarded(lambda: self._intake.dispatch(time.monotonic()))
            if now >= deadline:
                return

    def _guarded(self, work: Callable[[], None]) -> None:
        """A full disk or a locked database passes. Files stay waiting, and the rest is done again."""
        try:
            work()
        except sqlite3.DatabaseError as error:
            if not isinstance(error, sqlite3.OperationalError) and not rescue.is_damage(error):
                raise
            self._keeper.note(error)
            message = f"Results cannot be stored in {self.settings.state.dir}: {error}. No frame is lost meanwhile."
            self._cannot_store(self._keeper.problem or message)

    def _cannot_store(self, message: str) -> None:
        if self._health.store_error is None:
            log.error("cannot store", cause=message)
            self._courier.send_unstored("Pitwatch: cannot store", message)
        self._health.store_error = message

    def _keep_state(self) -> None:
        """A rescued database is put in place by starting anew, which the supervisor does when `serve` returns."""
        self._keeper.check(time.monotonic())
        if self._keeper.needs_restart:
            self.stop()
        elif self._keeper.problem:
            self._cannot_store(self._keeper.problem)

    def _upkeep(self) -> None:
        now, wall_time = time.monotonic(), time.time()
        self._health.check(self.db, now)
        if self._keeper.problem:
            return
        if self._health.troubles != self._reported_troubles or self._health.store_error:
            with transaction(self.db):
                set_meta(self.db, "last_write", str(wall_time))  # proves that the database can be written again
                self._board.set(self._health.troubles, wall_time, why_unsent=_sent_already)
            self._reported_troubles, self._health.store_error = self._health.troubles, None
            self._courier.resume()
        if self._watcher.mounted_at not in (None, self._mount_point):
            set_meta(self.db, "mount_point", str(self._watcher.mounted_at))
            self._mount_point = self._watcher.mounted_at
        self._intake.retry_given_up(now, _RETRY_DEADLINES * self.settings.workers.deadline_seconds)
        self._tidy_intake()

    def _burst_review(self, db: Database, end_all: bool = False) -> Callable[[], None]:
        board = AlertBoard(db, [destination.fingerprint for destination in self._destinations])
        watch = BurstWatch(db, self.settings.burst, self.summaries, board)

        def review() -> None:
            if self._watcher.blind and not end_all:
                watch.hold()
            else:
                watch.review(self._intake.busy_places(), time.monotonic(), time.time(), end_all)

        return review

    def _tidy_intake(self) -> None:
        intake = self._intake
        if self._inbox.empty() and not self._watcher.problem:
            intake.regroup_if_idle()
        if (
            intake.first_run
            and self._watcher.scanned
            and self._inbox.empty()
            and not any(file.found_at_start and not file.failures for file in intake.waiting)
        ):
            set_meta(self.db, "archive_read", "yes")
            intake.first_run = False

    def _stored_files(self) -> Iterator[FileEntry]:
        """For the scanning thread. A file that it cannot find here is merely looked at again."""
        with contextlib.suppress(sqlite3.DatabaseError), contextlib.closing(connect(self.settings.state.dir)) as db:
            yield from files.entries(db)

    def _report(self, hints: list[Hint]) -> None:
        def notice_all() -> None:
            now = time.monotonic()
            for hint in hints:
                self._guarded(functools.partial(self._intake.notice, hint, now))

        if hints:
            self._inbox.put(notice_all)

    def _on_result(self, file: WaitingFile, result: FileResult) -> None:
        self._metrics.observe(result, None if file.found_at_start else time.monotonic() - file.still_since)
        for reading in result.readings:
            self._unreadable += reading.verdict is Verdict.UNREADABLE
            pits = int(usable(reading.pits).sum())
            log.info(
                "frame", path=as_text(file.path), chip=file.place.chip, verdict=str(reading.verdict), pits=pits,
                reason=reading.reason,
            )  # fmt: skip

    def _pulse(self) -> Pulse:
        waiting, scan = list(self._intake.waiting), self._watcher.passed_over
        held = [(as_text(file.path), file.trouble) for file in waiting if file.trouble]
        held += [(folder, "The folder cannot be listed.") for folder in scan.closed_folders]
        return Pulse(
            problem=self._health.problem(),
            waiting=self._intake.backlog,
            catching_up=sum(file.found_at_start and not file.trouble for file in waiting),
            held_up=held[:_MOST_LISTED],
            ignored=scan.ignored,
            model=self._pool.model_version,
            delivery_failures=self._courier.failures(),
        )


def _sent_already(kind: str) -> str | None:
    return "it was sent at once, as it could not be stored" if kind == "cannot_store" else None
