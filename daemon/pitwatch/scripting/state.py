"""Opening a state folder without changing it."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pitwatch.store import Database, StateError, connect, prepare
from pitwatch.store.database import FILE_NAME
from pitwatch.store.migrations import copy_database, format_of, released_steps


class ReadOnlyState:
    """A state folder, or a temporary copy of one that is in an older format or on a disk that cannot be written."""

    def __init__(self, state: Path) -> None:
        if not (state / FILE_NAME).is_file():
            raise StateError(f"There are no results in {state}. Name the state folder, or run Pitwatch first.")
        self._folder, newest = state.resolve(), len(released_steps())
        try:
            with closing(connect(state)) as db:
                if format_of(db, state, newest) == newest:
                    return
                copy_database(db, self._move_to_scratch() / FILE_NAME)
        except sqlite3.OperationalError:  # even reading needs a file beside the database, unless the daemon has made it
            scratch = self._move_to_scratch()
            for file in filter(Path.exists, (state / FILE_NAME, state / f"{FILE_NAME}-wal")):
                shutil.copyfile(file, scratch / file.name)
        except sqlite3.DatabaseError as error:
            raise StateError(f"The database in {state} cannot be opened: {error}.") from error
        prepare(self._folder)

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """One moment's data. Nothing stays open in between, so a forgotten notebook holds up no daemon."""
        if not (self._folder / FILE_NAME).is_file():
            raise StateError(f"The results in {self._folder} are no longer there.")
        with closing(connect(self._folder)) as db:
            db.executescript("PRAGMA query_only = ON; BEGIN")
            yield db

    def _move_to_scratch(self) -> Path:
        self._scratch = TemporaryDirectory(prefix="pitwatch-")  # removed with this object
        self._folder = Path(self._scratch.name)
        return self._folder
