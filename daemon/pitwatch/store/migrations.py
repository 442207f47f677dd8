"""Bringing a database up to this release's format. `schema/NNN_*.sql` takes format NNN - 1 to NNN."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from importlib import resources
from pathlib import Path

from pitwatch.store.database import FILE_NAME, Database, StateError, connect


def released_steps() -> list[str]:
    scripts = sorted((resources.files("pitwatch.store") / "schema").iterdir(), key=lambda script: script.name)
    return [script.read_text(encoding="utf-8") for script in scripts]


def format_of(db: Database, state: Path, newest: int) -> int:
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version > newest:
        raise StateError(f"The state in {state} is from a newer Pitwatch (format {version}). Upgrade Pitwatch.")
    return version


def prepare(state: Path, steps: Sequence[str] | None = None) -> None:
    """Create or migrate the database. Each step happens whole or not at all, and the old format is copied first."""
    steps = released_steps() if steps is None else steps
    try:
        with closing(connect(state)) as db:
            version = format_of(db, state, len(steps))
            if 0 < version < len(steps):
                copy_database(db, state / f"before-format-{len(steps)}.sqlite")
            db.execute("PRAGMA journal_mode = WAL")
            for number, script in enumerate(steps[version:], version + 1):
                db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")
    except sqlite3.DatabaseError as error:
        raise StateError(f"The database in {state} cannot be opened: {error}.") from error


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
    db.execute("VACUUM INTO ?", [str(partial)])
    partial.replace(target)
