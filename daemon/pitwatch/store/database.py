"""Opening the state folder's database."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

Database = sqlite3.Connection

FILE_NAME = "pitwatch.sqlite"


class StateError(Exception):
    """The state folder cannot be used; the message says why."""


def connect(state: Path) -> Database:
    """A connection for one thread at a time. Statements commit at once, except inside `transaction`."""
    db = sqlite3.connect(state / FILE_NAME, timeout=5, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    # A power cut may lose the last commits, whole; their files are simply read again.
    db.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000")
    return db


@contextmanager
def transaction(db: Database, *, reading: bool = False) -> Iterator[None]:
    """All or nothing. A reading transaction sees one moment's data and blocks nobody."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN" if reading else "BEGIN IMMEDIATE")
    with db:
        yield


def get_meta(db: Database, key: str) -> str | None:
    """A small fact that belongs to no table."""
    row = db.execute("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def set_meta(db: Database, key: str, value: str) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, value])


def bound_folder(db: Database) -> Path | None:
    """The capture folder that this state belongs to."""
    stored = get_meta(db, "capture_folder")
    return Path(json.loads(stored)) if stored else None


def data_version(db: Database) -> int:
    """A number that changes whenever another connection commits."""
    return int(db.execute("PRAGMA data_version").fetchone()[0])


def find_damage(db: Database) -> str | None:
    """The first fault in the database's pages, if any. It reads the whole file."""
    finding = str(db.execute("PRAGMA quick_check(1)").fetchone()[0])
    return None if finding == "ok" else finding
