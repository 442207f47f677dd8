"""Work that may take long, and so is kept off the main loop: judging bursts, and summing up chips ahead of need."""

import contextlib
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self

import structlog

from pitwatch.chips import Summaries
from pitwatch.service.demand import Demand
from pitwatch.store import Database, bursts, chips, connect
from pitwatch.store.bursts import News
from pitwatch.store.database import data_version

log = structlog.get_logger()


class Chore:
    """A context manager. A thread with its own connection repeats what `prepare` returns, with pauses between."""

    def __init__(
        self,
        name: str,
        state: Path,
        pause_seconds: float,
        prepare: Callable[[Database], Callable[[], None]],
        on_database_error: Callable[[sqlite3.Error], None],
    ) -> None:
        self._on_database_error = on_database_error
        self.problem: str | None = None  # why the last round failed
        self.stopping = threading.Event()
        self._name, self._state, self._pause_seconds, self._prepare = name, state, pause_seconds, prepare
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self._thread.join(2)

    def _repeat(self) -> None:
        with contextlib.suppress(sqlite3.OperationalError), contextlib.closing(connect(self._state)) as db:
            work = self._prepare(db)
            while not self.stopping.is_set():
                problem = None
                try:
                    work()
                except sqlite3.OperationalError:  # the main loop reports a full disk or a locked database
                    pass
                except Exception as error:  # one chip's trouble must not end the thread unseen
                    if isinstance(error, sqlite3.Error):
                        self._on_database_error(error)
                    problem = f"{self._name.capitalize()} failed ({type(error).__name__}: {error})."
                    if problem != self.problem:
                        log.error("background work failed", cause=problem)
                self.problem = problem
                self.stopping.wait(self._pause_seconds)


def summing_ahead(
    state: Path, summaries: Summaries, demand: Demand, on_database_error: Callable[[sqlite3.Error], None]
) -> Chore:
    """Between bursts, so that no page waits for a whole archive or a change of cuts."""

    def prepare(db: Database) -> Callable[[], None]:
        done_at = None

        def catch_up() -> None:
            nonlocal done_at
            if (version := data_version(db)) == done_at:
                return
            unsettled = bursts.unsettled(db)
            if any(not burst.ended and burst.news is News.ARCHIVE for burst in unsettled):
                return
            growing = {burst.chip_id for burst in unsettled}
            for chip in chips.newest_first(db):
                if chip.id not in growing and not chore.stopping.is_set():
                    demand.give_way()
                    summaries.prepare(db, chip)
            done_at = version

        return catch_up

    chore = Chore("summing up chips", state, 2, prepare, on_database_error)
    return chore
