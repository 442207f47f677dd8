"""Worker processes that can be killed one by one, so that a file which crashes or hangs one costs nothing else."""

import contextlib
import multiprocessing
import queue
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self

from pitwatch.settings import Settings
from pitwatch.worker.jobs import Job, WorkerError, WorkerStartError
from pitwatch.worker.serve import serve

_START_SECONDS = 120
_METHOD = 3  # raise it with any change to `vision` that changes readings, so that stored ones show as outdated


class _Process:
    def __init__(self, settings: Settings) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._pipe, far_end = spawn.Pipe()
        self.process = spawn.Process(target=serve, args=(far_end, settings.model.dir, settings.pits.radii), daemon=True)
        self.process.start()
        far_end.close()
        self._model_version: str | None = None

    def model_version(self) -> str:
        """Waits for the worker to be ready."""
        if self._model_version is None:
            try:
                self._model_version = str(self._answer(_START_SECONDS))
            except WorkerError as error:
                raise WorkerStartError("A worker process could not start.") from error
        return self._model_version

    def ask(self, job: Job[Any], deadline_seconds: float) -> Any:
        with contextlib.suppress(OSError):  # a dead worker shows in the answer
            self._pipe.send(job)
        return self._answer(deadline_seconds)

    def _answer(self, seconds: float) -> Any:
        try:
            if not self._pipe.poll(seconds):
                self.kill()
                raise WorkerError(f"Reading it took more than {seconds:g} s.")
            answer = self._pipe.recv()
        except (EOFError, OSError) as error:
            self.kill()
            raise WorkerError("Reading it crashed the decoder or the model.") from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def kill(self) -> None:
        self.process.kill()
        self.process.join()


class WorkerPool:
    """A context manager. Entering it waits until the model has passed its check."""

    def __init__(self, settings: Settings, size: int | None = None) -> None:
        self.size = size or settings.workers.count
        self.model_version = ""
        self._settings = settings
        self._threads = ThreadPoolExecutor(self.size, "worker")
        self._processes = [_Process(settings) for _ in range(self.size)]
        self._free: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._closed, self._lock = False, threading.Lock()
        for slot in range(self.size):
            self._free.put(slot)

    def __enter__(self) -> Self:
        try:
            self.model_version = self._processes[0].model_version()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for each in self._processes:
                each.process.kill()
        self._threads.shutdown(cancel_futures=True)

    @property
    def analysis(self) -> str:
        """Names everything that decides a frame's reading."""
        search = self._settings.pits
        radii = f"{search.min_radius_px:g} to {search.max_radius_px:g} px"
        return f"method {_METHOD}, model {self.model_version}, radii {radii}"

    def submit[Result](self, job: Job[Result]) -> Future[Result]:
        return self._threads.submit(self._do, job)

    def _do(self, job: Job[Any]) -> Any:
        slot = self._free.get()
        try:
            with self._lock:
                if not self._closed and not self._processes[slot].process.is_alive():
                    self._processes[slot] = _Process(self._settings)
            worker = self._processes[slot]
            if worker.model_version() != self.model_version:
                worker.kill()
                raise WorkerStartError("The model's files have changed. Restart Pitwatch to use them.")
            return worker.ask(job, self._settings.workers.deadline_seconds)
        finally:
            self._free.put(slot)
