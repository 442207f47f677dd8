"""Pictures of frames, made by the workers when first asked for. The latest are kept, up to a fixed size."""

import threading
from collections import OrderedDict

from fastapi import HTTPException

from pitwatch.pipeline import MakePreview, WorkerError, WorkerStartError
from pitwatch.store.frames import Frame
from pitwatch.web.backend import Backend
from pitwatch.worker.jobs import Job

WIDTHS_PX = {"thumbnail": 256, "preview": 1024, "full": 32_000}
MOST_CACHED_BYTES = 24_000_000


def ask_worker[Result](backend: Backend, job: Job[Result]) -> Result:
    try:
        return backend.pool.submit(job).result()
    except OSError as error:
        raise HTTPException(410, f"The frame's file is not available: {error.strerror}.") from error
    except (WorkerError, WorkerStartError) as error:
        raise HTTPException(503, str(error)) from error


class Previews:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._cache: OrderedDict[MakePreview, bytes] = OrderedDict()
        self._lock = threading.Lock()
        self._one_at_a_time = threading.Lock()  # a gallery must not crowd out arriving frames

    def jpeg(self, frame: Frame, size: str) -> bytes:
        file = self._backend.folder.locate(frame.path)
        job = MakePreview(file, frame.content_hash, frame.page, WIDTHS_PX[size])
        if (picture := self._cache.get(job)) is None:
            with self._one_at_a_time:
                picture = ask_worker(self._backend, job)
        with self._lock:
            self._cache[job] = picture
            self._cache.move_to_end(job)
            while sum(map(len, self._cache.values())) > MOST_CACHED_BYTES:
                self._cache.popitem(last=False)
        return picture
