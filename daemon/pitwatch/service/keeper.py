"""Noticing that the database has been deleted or damaged under the running daemon."""

import sqlite3
from pathlib import Path

import structlog

from pitwatch.capture import mark_as_output
from pitwatch.service.background import Chore
from pitwatch.store import Database, StateError, rescue
from pitwatch.store.database import FILE_NAME, find_damage

_CHECK_SECONDS = 24 * 3600
_RETRY_SECONDS = 5
log = structlog.get_logger()


class StateKeeper:
    """Where it can, it makes a sound copy. That is put in place when the daemon next starts, which it then should."""

    def __init__(self, state: Path, db: Database) -> None:
        self.problem: str | None = None
        self.needs_restart = False
        self._state, self._db = state, db
        self._identity = self._identify()
        self._damage: str | None = None
        self._next_try = 0.0

    def note(self, error: BaseException) -> None:
        """Any thread may report an error from the database."""
        if rescue.is_damage(error):
            self._damage = str(error)

    def checking(self) -> Chore:
        """Reads every page at the start and then daily, since damage could otherwise lie unseen for months."""

        def check(db: Database) -> None:
            self._damage = self._damage or find_damage(db)

        return Chore("checking the database", self._state, _CHECK_SECONDS, lambda db: lambda: check(db), self.note)

    def check(self, now: float) -> None:
        """On the main loop."""
        if now < self._next_try:
            return
        try:
            if (identity := self._identify()) != self._identity:
                self._write_back(replaced=identity is not None)
            elif self._damage:
                self.problem = f"The database in {self._state} is damaged, and is being rebuilt."
                log.error("cannot store", cause=self.problem, damage=self._damage)
                rescue.salvage(self._state)
                self.needs_restart = True
        except StateError as error:
            self.problem, self._next_try = str(error), now + _CHECK_SECONDS
        except (OSError, sqlite3.Error) as error:
            self.problem = f"The database in {self._state} is gone or damaged, and cannot be written anew: {error}."
            self._next_try = now + _RETRY_SECONDS

    def _write_back(self, replaced: bool) -> None:
        self.problem = f"The database in {self._state} has been {'replaced' if replaced else 'deleted'}."
        log.error("cannot store", cause=self.problem)
        if not replaced:
            mark_as_output(self._state)
            rescue.write_back(self._db, self._state)
        self.needs_restart = True

    def _identify(self) -> tuple[int, int] | None:
        """None also for the empty file that connecting leaves in place of a deleted one."""
        try:
            status = (self._state / FILE_NAME).stat()
        except FileNotFoundError, NotADirectoryError:
            return None
        return (status.st_dev, status.st_ino) if status.st_size else None
