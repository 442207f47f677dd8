"""Bringing a database up to this release's format. `schema/NNN_*.sql` takes format NNN - 1 to NNN."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from pitwatch.store import from_format_1
from pitwatch.store.database import FILE_NAME, Database, StateError, connect, transaction


@dataclass(frozen=True)
class Step:
    script: str
    carry_over: Callable[[Database], None] | None = None  # what SQL alone cannot do, after the script


def released_steps() -> list[Step]:
    """In order. The newest format's number is their count."""
    schema = resources.files("pitwatch.store") / "schema"
    return [
        Step((schema / "001_first.sql").read_text(encoding="utf-8")),
        Step((schema / "002_history.sql").read_text(encoding="utf-8"), from_format_1.carry_over),
    ]


def format_of(db: Database, state: Path, newest: int) -> int:
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version > newest:
        raise StateError(f"The state in {state} is from a newer Pitwatch (format {version}). Upgrade Pitwatch.")
    return version


def prepare(state: Path, steps: Sequence[Step] | None = None) -> None:
    """Create or migrate the database. Each step happens whole or not at all, and the old format is copied first."""
    steps = released_steps() if steps is None else steps
    try:
        with closing(connect(state)) as db:
            version = format_of(db, state, len(steps))
            if 0 < version < len(steps):
                copy_database(db, state / f"before-format-{len(steps)}.sqlite")
            db.execute("PRAGMA journal_mode = WAL")
            # A table that is renamed to make way for its successor must not take references to it along.
            db.executescript("PRAGMA foreign_keys = OFF; PRAGMA legacy_alter_table = ON")
            for number, step in enumerate(steps[version:], version + 1):
                with transaction(db):
                    if format_of(db, state, len(steps)) < number:  # another process may have been quicker
                        _take(db, step, number)
    except sqlite3.DatabaseError as error:
        raise StateError(f"The database in {state} cannot be opened: {error}.") from error


def _take(db: Database, step: Step, number: int) -> None:
    for statement in _statements(step.script):
        db.execute(statement)
    if step.carry_over:
        step.carry_over(db)
    db.execute(f"PRAGMA user_version = {number}")


def _statements(script: str) -> Iterator[str]:
    """`executescript` would end the transaction."""
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def open_existing(state: Path) -> Database:
    """For commands that work beside the daemon."""
    if not (state / FILE_NAME).is_file():
        raise StateError(f"There are no results in {state}. Name the state folder with --state, or run Pitwatch first.")
    prepare(state)
    return connect(state)


def copy_database(db: Database, target: Path) -> None:
    """One moment's data, however busy the database is. The target appears only once it is whole."""
    partial = target.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    with closing(sqlite3.connect(partial)) as copy:
        db.backup(copy)  # not VACUUM INTO, which the SQLite 3.26 of older systems lacks
    partial.replace(target)
