"""A worker's life: load the model, then answer jobs until the parent has gone."""

import contextlib
import os
import signal
from multiprocessing.connection import Connection
from pathlib import Path

from pitwatch.records import RadiusRange
from pitwatch.worker.jobs import WorkerError, WorkerStartError


def serve(pipe: Connection, model_folder: Path | None, search: RadiusRange) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # native libraries chatter; errors go back through the pipe
    with contextlib.suppress(EOFError, OSError):  # the parent has gone
        try:
            from pitwatch.worker.work import Worker  # kept out of the parent, which stays small

            worker = Worker(model_folder, search)
        except Exception as error:
            pipe.send(WorkerStartError(str(error)))
            return
        pipe.send(worker.model.version)
        while True:
            job = pipe.recv()
            try:
                answer = worker.do(job)
            except OSError as error:
                answer = error
            except Exception as error:
                answer = WorkerError(f"Analysing it failed ({type(error).__name__}: {error}).")
            pipe.send(answer)
