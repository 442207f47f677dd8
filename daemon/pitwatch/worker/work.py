"""Doing the jobs. In the daemon, only here are images decoded and the model run."""

import errno
import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2

from pitwatch.decoding import UnreadableError, decode, read_bytes
from pitwatch.decoding.scale import stated_um_per_px
from pitwatch.fingerprints import fingerprint_of
from pitwatch.records import FileResult, Fingerprint, Image, RadiusRange, Reading, hash_of
from pitwatch.vision import load_model, measure_regardless, read_frame
from pitwatch.worker.jobs import AnalyseFile, Job, LearnFocus, MakePreview, MeasureAccepted, ReadScale

_REUSED_BYTES = 31_000_000  # just under the most that glibc adapts to


class Worker:
    def __init__(self, model_folder: Path | None, search: RadiusRange) -> None:
        cv2.setNumThreads(1)
        # Having freed a block this large, glibc keeps each frame's buffers for the next. Getting them anew from the
        # system takes as long as analysing a BMP.
        bytes(_REUSED_BYTES)
        self.model, self._search = load_model(model_folder), search
        self._model_folder = model_folder

    def do(self, job: Job[Any]) -> object:
        match job:
            case AnalyseFile():
                return self._analyse(job)
            case MeasureAccepted():
                return measure_regardless(_stored_frame(job), self.model, self._search)
            case ReadScale():
                return stated_um_per_px(read_bytes(job.file))
            case LearnFocus():
                from pitwatch.worker.focus_stack import learn_focus  # brings in scipy

                return learn_focus(job, self.model, self._model_folder, self._search)
            case MakePreview():
                frame = _stored_frame(job)
                shrink = min(1, job.width_px / frame.shape[1])
                size = job.width_px if shrink < 1 else frame.shape[1], max(1, round(frame.shape[0] * shrink))
                preview = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
                return cv2.imencode(".jpg", preview, [cv2.IMWRITE_JPEG_QUALITY, 92 if shrink == 1 else 80])[1].tobytes()
        raise TypeError(job)

    def _analyse(self, job: AnalyseFile) -> FileResult:
        seconds = dict.fromkeys(("read", "decode", "analyse"), 0.0)
        content_hash, first_page = "", 0
        readings: list[Reading] = []
        fingerprints: list[Fingerprint] = []
        try:
            with _timing(seconds, "read"):
                content = read_bytes(job.file)
                content_hash = hash_of(content)
            if content_hash == job.known_hash:
                return FileResult(content_hash, [])
            with _timing(seconds, "decode"):
                for page, frame in enumerate(decode(content)):
                    fingerprints.append(fingerprint_of(frame))
                    if not readings and job.known_pages[page : page + 1] == (fingerprints[-1],):
                        first_page += 1
                        continue
                    with _timing(seconds, "analyse"):
                        readings.append(read_frame(frame, self.model, self._search))
            seconds["decode"] -= seconds["analyse"]
        except UnreadableError as error:
            return FileResult(content_hash, [*readings, Reading.unreadable(str(error))], {}, fingerprints, first_page)
        return FileResult(content_hash, readings, seconds, fingerprints, first_page)


def _stored_frame(job: MeasureAccepted | MakePreview) -> Image:
    try:
        content = read_bytes(job.file)
        if hash_of(content) == job.content_hash:
            return next(itertools.islice(decode(content), job.page, None))
    except UnreadableError as error:
        raise OSError(errno.EIO, str(error)) from error
    raise OSError(errno.ENOENT, "The file has changed since it was read")


@contextmanager
def _timing(seconds: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[stage] += time.perf_counter() - started
