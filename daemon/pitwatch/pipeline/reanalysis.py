"""Reading stored frames again after the model or the search range has changed."""

import itertools
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future

from pitwatch.capture import CaptureFolder
from pitwatch.pipeline.pool import WorkerPool
from pitwatch.pipeline.recorder import Recorder
from pitwatch.records import MEASURED_VERDICTS, FileResult, Fingerprint, Reading, Verdict, as_text
from pitwatch.settings import Settings
from pitwatch.store import Database, decisions, files, frames, measurements, transaction
from pitwatch.store.decisions import Subject
from pitwatch.store.frames import Frame
from pitwatch.worker.jobs import AnalyseFile, MeasureAccepted, WorkerError


def paths_to_reanalyse(db: Database, analysis: str) -> list[bytes]:
    """The files of outdated frames, and those that were given up on because they kept killing their worker."""
    return sorted({frame.path for frame in frames.outdated(db, analysis) if frame.on_disk} | {*files.given_up_on(db)})


def reanalyse(
    db: Database, folder: CaptureFolder, pool: WorkerPool, settings: Settings, paths: list[bytes]
) -> Iterator[str | None]:
    """For each file, yields None once it is stored, or why it keeps its old result. Stopping early loses nothing."""
    recorder = Recorder(db, folder, settings, pool.analysis)
    jobs = ((path, pool.submit(AnalyseFile(folder.locate(path)))) for path in paths)
    running = deque(itertools.islice(jobs, 2 * pool.size))
    while running:
        path, answer = running.popleft()
        running.extend(itertools.islice(jobs, 1))
        try:
            _revise(db, folder, pool, recorder, path, answer)
        except (OSError, WorkerError) as error:
            yield f"{as_text(path)}: {getattr(error, 'strerror', error)}"
        else:
            yield None


def _revise(
    db: Database, folder: CaptureFolder, pool: WorkerPool, recorder: Recorder, path: bytes, answer: Future[FileResult]
) -> None:
    result, pages, signature = answer.result(), files.at_path(db, path), files.signature_at(db, path)
    if not pages or not signature or pages[0].content_hash not in ("", result.content_hash):
        raise OSError(0, "The file has changed since it was read")
    stored = [frames.require(db, page.frame_id) for page in pages]
    readable = sum(frame.machine_verdict is not Verdict.UNREADABLE for frame in stored)
    if result.page_count > readable and result.readings[-1].verdict is not Verdict.UNREADABLE:
        recorder.record(path, signature, result, archive=True, saved_at=time.time())
    for frame, reading, fingerprint in zip(stored, result.readings, [*result.fingerprints, None], strict=False):
        if reading.verdict is Verdict.UNREADABLE and frame.machine_verdict is not Verdict.UNREADABLE:
            raise WorkerError(reading.reason)
        # An undo may bring back an earlier review, and must find the measurement that goes with it.
        reviews = decisions.ever_in_force(db, Subject.FRAME, frame.id, "verdict")
        accepted = None
        if reading.verdict not in MEASURED_VERDICTS and any(review in MEASURED_VERDICTS for review in reviews):
            accepted = pool.submit(MeasureAccepted(folder.locate(path), result.content_hash, frame.page)).result()
        store_reading(db, frame, reading, pool.analysis, fingerprint, accepted)


def store_reading(
    db: Database,
    frame: Frame,
    reading: Reading,
    analysis: str,
    fingerprint: Fingerprint | None = None,
    accepted: Reading | None = None,
) -> None:
    """Replace a frame's reading, unless its file has changed meanwhile. `accepted` is it measured regardless."""
    with transaction(db):
        if (current := frames.get(db, frame.id)) and current.content_hash == frame.content_hash:
            measurements.drop_all(db, frame.id)
            frames.revise(db, frame.id, reading, analysis, fingerprint)
            measurements.put(db, frame.id, reading)
            if accepted:
                measurements.put(db, frame.id, accepted, on_request=True)
