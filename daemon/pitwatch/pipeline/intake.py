"""From a hint that a file changed to its stored result. It runs on the daemon's main thread."""

import functools
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

import structlog

from pitwatch.capture import CaptureFolder, Hint
from pitwatch.pipeline.pool import WorkerPool
from pitwatch.pipeline.recorder import Recorder
from pitwatch.pipeline.waiting import Waiting, WaitingFile
from pitwatch.records import FileResult, Place, Reading, Signature, Verdict, as_text
from pitwatch.settings import CaptureSettings
from pitwatch.worker.jobs import AnalyseFile, WorkerError, WorkerStartError

_CRASHES_ALLOWED = 3
_LONGEST_RETRY_SECONDS = 15
log = structlog.get_logger()


class Intake:
    def __init__(
        self,
        folder: CaptureFolder,
        settings: CaptureSettings,
        pool: WorkerPool,
        recorder: Recorder,
        post: Callable[[Callable[[], None]], None],
        on_result: Callable[[WaitingFile, FileResult], None],
    ) -> None:
        """`post` runs a function on the main thread."""
        self.waiting = Waiting()
        self.first_run = False  # until the files that were there before Pitwatch have all been read
        self.worker_problem: str | None = None
        self._folder, self._settings, self._pool, self._recorder = folder, settings, pool, recorder
        self._post, self._on_result = post, on_result
        self._being_read = 0
        self._second_chance: tuple[float, float] | None = None  # when, and after how long a pause

    @property
    def backlog(self) -> int:
        """The files that are waiting; or 1 if their chips have yet to follow the last that moved."""
        return len(self.waiting) or int(self._recorder.needs_regrouping)

    def busy_places(self) -> set[Place]:
        """Where files are about to arrive. One that keeps failing must not hold its burst open for ever."""
        return {file.place for file in self.waiting if not file.failures}

    def regroup_if_idle(self) -> None:
        if self._recorder.needs_regrouping and not any(not file.failures for file in self.waiting):
            self._recorder.regroup({file.path for file in self.waiting})

    def retry_given_up(self, now: float, first_pause_seconds: float) -> None:
        """Try again, ever more rarely, the files that kept killing their worker: memory may only have been short."""
        due, pause = self._second_chance or (now + first_pause_seconds, first_pause_seconds)
        if now >= due:
            paths = self._recorder.given_up_on()
            for path in paths:
                self.notice(Hint(path, "finished"), now)
            pause = 2 * pause if paths else first_pause_seconds
            due = now + pause
        self._second_chance = due, pause

    def notice(self, hint: Hint, now: float) -> None:
        file = self.waiting.get(hint.path)
        try:
            signature = self._folder.signature(hint.path)
        except OSError:
            signature = Signature(0, 0, 0)  # reading it will say why
        if signature is None:
            self._forget(hint.path)
            return
        # An event proves a write even when size and times, being coarse, do not show it.
        changed = signature != (file.signature if file else self._recorder.known_signature(hint.path))
        if not changed and hint.cause in ("first scan", "scan"):
            return
        if file is None:
            at_start = hint.cause == "first scan"
            age = max(0, time.time() - max(signature.modified_ns, signature.changed_ns) / 1e9) if at_start else 0
            file = WaitingFile(hint.path, self._recorder.place_of(hint.path), signature, now - age, at_start)
        else:
            file.signature, file.still_since, file.failures, file.disturbed = signature, now, 0, file.being_read
        settled = now if hint.cause == "finished" else file.still_since + self._settings.settle_seconds
        self.waiting.schedule(file, max(now, settled))

    def dispatch(self, now: float) -> None:
        """Keep each worker busy, and one file ready beside them."""
        while self._being_read <= self._pool.size and (file := self.waiting.next_due(now)):
            whole = AnalyseFile(self._folder.locate(file.path))
            job = whole if file.in_full else self._recorder.job_for(file.path, file.signature)
            file.being_read, file.disturbed = True, False
            self._being_read += 1
            self._pool.submit(job).add_done_callback(functools.partial(self._on_answer, file))

    def _on_answer(self, file: WaitingFile, answer: Future[FileResult]) -> None:
        self._post(lambda: self._finish(file, answer, time.monotonic()))

    def _forget(self, path: bytes) -> None:
        self.waiting.remove(path)
        if self._recorder.known_signature(path) and self._folder.root.is_dir():
            self._recorder.record_gone(path)

    def _finish(self, file: WaitingFile, answer: Future[FileResult], now: float) -> None:
        self._being_read -= 1
        file.being_read = False
        if self.waiting.get(file.path) is not file:
            return
        try:
            if file.disturbed:
                self.waiting.schedule(file, file.due)
            elif self._folder.signature(file.path) != file.signature:
                self.notice(Hint(file.path, "written"), now)
            elif result := self._result(file, answer, now):
                self._store(file, result)
        except OSError as error:
            self._retry(file, f"It cannot be opened: {error.strerror}.", now)
        except WorkerStartError as error:
            self.worker_problem = str(error)
            self._retry(file, str(error), now)
        except sqlite3.DatabaseError as error:
            self._retry(file, f"Its result cannot be stored: {error}.", now)
            raise

    def _result(self, file: WaitingFile, answer: Future[FileResult], now: float) -> FileResult | None:
        """None if the file is to be tried again."""
        try:
            result = answer.result()
        except WorkerError as error:
            if file.failures + 1 < _CRASHES_ALLOWED:
                self._retry(file, str(error), now)
                return None
            return FileResult(
                "", [Reading.unreadable(f"{error} It failed {_CRASHES_ALLOWED} times, and is tried again later.")]
            )
        self.worker_problem = None
        give_up_at = file.still_since + self._settings.give_up_seconds
        if result.readings and result.readings[-1].verdict is Verdict.UNREADABLE and now < give_up_at:
            file.trouble = "It does not decode yet, and may still be being written."
            self.waiting.schedule(file, give_up_at)
            return None
        return result

    def _store(self, file: WaitingFile, result: FileResult) -> None:
        started = time.perf_counter()
        archive = self.first_run and file.found_at_start
        saved_at = min(time.time(), file.signature.modified_ns / 1e9) if file.found_at_start else time.time()
        outcome = self._recorder.record(file.path, file.signature, result, archive, saved_at)
        if outcome.kind == "unread":
            file.in_full = True
            self.waiting.schedule(file, file.due)
            return
        self.waiting.remove(file.path)
        if outcome.kind == "known":
            log.info("frame moved or copied", path=as_text(file.path), chip=file.place.chip)
        elif outcome.kind == "new":
            result.stage_seconds["store"] = time.perf_counter() - started
            self._on_result(file, replace(result, readings=outcome.readings))

    def _retry(self, file: WaitingFile, trouble: str, now: float) -> None:
        if trouble != file.trouble:
            log.warning("will try again", path=as_text(file.path), cause=trouble)
        file.trouble, file.failures = trouble, file.failures + 1
        self.waiting.schedule(file, now + min(0.25 * 2 ** min(file.failures, 10), _LONGEST_RETRY_SECONDS))
