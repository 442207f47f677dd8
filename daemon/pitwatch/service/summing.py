"""Summing up chips between bursts, so that no page waits for a whole archive or a change of cuts."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from pitwatch.chips import Summaries
from pitwatch.store import Database, bursts, chips, connect

_POLL_SECONDS = 2


@contextlib.contextmanager
def summing_ahead(state: Path, summaries: Summaries) -> Iterator[None]:
    stopping = threading.Event()

    def catch_up(db: Database) -> bool:
        """False if it had to give way."""
        for chip in chips.newest_first(db):
            if stopping.is_set() or bursts.unsettled(db):
                return False
            summaries.of(db, chip)
        return True

    def keep_up() -> None:
        done_at = None
        with contextlib.closing(connect(state)) as db:
            while not stopping.wait(_POLL_SECONDS):
                with contextlib.suppress(sqlite3.OperationalError):  # the main loop reports such trouble
                    version = db.execute("PRAGMA data_version").fetchone()[0]
                    if version != done_at and not bursts.unsettled(db) and catch_up(db):
                        done_at = version

    thread = threading.Thread(target=keep_up, name="summing", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(2)
