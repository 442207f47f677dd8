"""Reading stored frames again after the model or the search range has changed."""

import itertools
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future

from pitwatch.capture import CaptureFolder
from pitwatch.pipeline.pool import WorkerPool
from pitwatch.records import MEASURED_VERDICTS, FileResult, Verdict, as_text
from pitwatch.store import Database, frames, transaction
from pitwatch.worker.jobs import AnalyseFile, MeasureAccepted, WorkerError


def reanalyse(db: Database, folder: CaptureFolder, pool: WorkerPool, paths: list[bytes]) -> Iterator[str | None]:
    """For each file, yields None once it is stored, or why it keeps its old result. Stopping early loses nothing."""
    jobs = ((path, pool.submit(AnalyseFile(folder.locate(path)))) for path in paths)
    running = deque(itertools.islice(jobs, 2 * pool.size))
    while running:
        path, answer = running.popleft()
        running.extend(itertools.islice(jobs, 1))
        try:
            _revise(db, folder, pool, path, answer)
        except (OSError, WorkerError) as error:
            yield f"{as_text(path)}: {getattr(error, 'strerror', error)}"
        else:
            yield None


def _revise(db: Database, folder: CaptureFolder, pool: WorkerPool, path: bytes, answer: Future[FileResult]) -> None:
    result = answer.result()
    stored = [frame for frame in frames.at_path(db, path) if frame["content_hash"] == result.content_hash]
    if not stored:
        raise OSError(0, "The file has changed since it was read")
    for frame, reading in zip(stored, result.readings, strict=False):
        if reading.verdict is Verdict.UNREADABLE and frame["machine_verdict"] != Verdict.UNREADABLE:
            raise WorkerError(reading.reason)
        measured = reading
        if frame["reviewed"] and frame["verdict"] in MEASURED_VERDICTS and reading.verdict not in MEASURED_VERDICTS:
            measured = pool.submit(MeasureAccepted(folder.locate(path), result.content_hash, frame["page"])).result()
        with transaction(db):
            frames.revise(db, frame["id"], reading, pool.analysis)
            frames.set_measurement(db, frame["id"], measured)
