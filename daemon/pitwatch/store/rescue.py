"""Getting results back when the database has been deleted or damaged.

Either way a sound copy is made beside it, which takes its place once no connection is open.
"""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pitwatch.store import derived
from pitwatch.store.database import FILE_NAME, Database, StateError, connect, set_meta, transaction
from pitwatch.store.migrations import copy_database, format_of, prepare, released_steps

NEWS_KEY = "rescued"  # in the table meta: what happened, until the daemon has announced it
_RESCUE_FOLDER = "rescue"
_READY = "ready"
_LOST = "lost to damage"  # in place of a frame's analysis, so that it shows as outdated
_DISPENSABLE = ("caches", "measurements", "sqlite_sequence")


def is_damage(error: BaseException) -> bool:
    """As against a full disk or a lock, which pass."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def write_back(db: Database, state: Path) -> None:
    """A deleted file lives on for as long as a connection has it open."""
    with _making_copy(state) as folder:
        copy_database(db, folder / FILE_NAME)
        with closing(connect(folder)) as copy:
            set_meta(copy, NEWS_KEY, f"The database in {state} was deleted. It has been written back, with no loss.")


def salvage(state: Path) -> None:
    """Copy a damaged database. Pits can be measured again, but if anything else is lost it raises StateError."""
    try:
        with _making_copy(state) as folder, closing(connect(state)) as damaged:
            prepare(folder)
            damaged.execute("BEGIN")  # one moment's data; committing would fail once damage has been met
            with closing(connect(folder)) as copy:
                if format_of(damaged, state, len(released_steps())) != len(released_steps()):
                    raise sqlite3.DatabaseError("it has yet to be upgraded")
                copy.execute("PRAGMA foreign_keys = OFF")
                with transaction(copy):
                    lost = _copy_tables(damaged, copy)
                    loss = f"The pits of {lost} frames were lost: run `pitwatch reanalyse`."
                    news = f"The database in {state} was damaged, and has been rebuilt."
                    set_meta(copy, NEWS_KEY, f"{news} {loss if lost else 'Nothing was lost.'}")
    except sqlite3.DatabaseError as error:
        raise StateError(
            f"The database in {state} is damaged ({error}) beyond repair. Start with --state and a backup or a new "
            "folder. The frames are then read again, but a new folder has no corrections and no archived frames."
        ) from error


def install_copy(state: Path) -> None:
    """If a copy is ready, put it in place, and keep what it replaces. The caller holds the state's lock."""
    folder = state / _RESCUE_FOLDER
    if (folder / _READY).exists() and (folder / FILE_NAME).exists():
        aside = f"damaged-{time.strftime('%Y%m%d-%H%M%S')}.sqlite"
        for ending in ("-shm", "-wal", ""):
            old = state / (FILE_NAME + ending)
            if old.exists() and old.stat().st_size:
                old.replace(state / (aside + ending))
            old.unlink(missing_ok=True)
        (folder / FILE_NAME).replace(state / FILE_NAME)
    _clear(folder)


@contextlib.contextmanager
def _making_copy(state: Path) -> Iterator[Path]:
    folder = state / _RESCUE_FOLDER
    _clear(folder)
    folder.mkdir()
    yield folder
    (folder / _READY).touch()


def _clear(folder: Path) -> None:
    if folder.is_dir():
        for file in folder.iterdir():
            file.unlink()
        folder.rmdir()


def _copy_tables(damaged: Database, copy: Database) -> int:
    """Returns the number of frames whose measurement was lost."""
    tables = [row[0] for row in copy.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    for table in tables:
        if table not in _DISPENSABLE:
            _insert(copy, table, damaged.execute(f"SELECT * FROM {table} NOT INDEXED").fetchall())
    measured = {row[1]: row[0] for row in copy.execute("SELECT id, measurement_id FROM frames WHERE measurement_id")}
    wanted = set(measured)
    with contextlib.suppress(sqlite3.DatabaseError):  # those of accepts that were undone, and may be made again
        wanted.update(row[0] for row in damaged.execute("SELECT id FROM measurements"))
    lost = 0
    for measurement_id in sorted(wanted):
        rows = []
        with contextlib.suppress(sqlite3.DatabaseError):
            rows = damaged.execute("SELECT * FROM measurements WHERE id = ?", [measurement_id]).fetchall()
        _insert(copy, "measurements", rows)
        if not rows and (frame_id := measured.get(measurement_id)):
            copy.execute("UPDATE frames SET analysis = ? WHERE id = ?", [_LOST, frame_id])
            derived.refresh_frame(copy, frame_id)
            lost += 1
    return lost


def _insert(copy: Database, table: str, rows: list[sqlite3.Row]) -> None:
    if rows:
        copy.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
