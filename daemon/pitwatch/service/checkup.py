"""Testing an installation without changing anything."""

import contextlib
import os
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from pitwatch.alerts import destinations_of
from pitwatch.capture import CaptureFolder, PassedOver, place_of
from pitwatch.capture.grouping import doubt_about
from pitwatch.decoding import UnreadableError, decode, read_bytes
from pitwatch.pipeline import WorkerPool, WorkerStartError
from pitwatch.records import Place, as_text
from pitwatch.service import disks
from pitwatch.service.state import check_binding, check_layout, owner_of
from pitwatch.settings import Settings, SettingsError
from pitwatch.store import StateError, connect
from pitwatch.store.database import FILE_NAME, find_damage
from pitwatch.store.migrations import format_of, released_steps
from pitwatch.web.server import listen


class Problem(Exception):
    """What is wrong, and how to mend it."""


def _is_stack(file: Path) -> bool:
    """One file is plenty for a chip if it holds a whole burst."""
    try:
        return next(decode(read_bytes(file), first=1), None) is not None
    except OSError, UnreadableError:
        return False


class Checkup:
    def __init__(self, settings: Settings) -> None:
        self.places: Counter[Place] = Counter()
        self._settings = settings

    def run(self) -> Iterator[tuple[str, bool, str]]:
        """Each subject, whether it is in order, and what was found."""
        checks: dict[str, Callable[[], str]] = {
            "capture folder": self._capture,
            "state folder": self._state,
            "disk": self._disk,
            "model": self._model,
            "port": self._port,
            "notifications": self._notifications,
        }
        for subject, check in checks.items():
            try:
                yield subject, True, check()
            except (Problem, SettingsError, StateError) as problem:
                yield subject, False, str(problem)

    def _capture(self) -> str:
        capture = self._settings.capture
        folder = CaptureFolder(capture.required_dir())
        try:
            folder.identity()
        except OSError as error:
            raise Problem(f"{folder.root}: {error.strerror}. Mount it, or correct its name or permissions.") from error
        passed_over = PassedOver()
        paths = sorted(path for path, *_ in folder.walk(passed_over))
        self.places.update(place_of(as_text(path), folder.name, capture.pattern) for path in paths)
        closed = passed_over.closed_folders + [
            as_text(path) for path in paths if not os.access(folder.locate(path), os.R_OK)
        ]
        if closed:
            raise Problem(f"{len(closed)} items cannot be read, such as {closed[0]}. Give this account read access.")
        if missed := [path for path in paths if capture.pattern and not re.search(capture.pattern, as_text(path))]:
            raise Problem(
                f"capture.pattern does not match {len(missed)} frames, such as {as_text(missed[0])}, so the folder "
                "rules will place them. Widen the pattern."
            )
        self._check_grouping(folder, paths)
        return f"{folder.root} holds {len(paths)} frames, and {passed_over.ignored} other files that are ignored."

    def _check_grouping(self, folder: CaptureFolder, paths: list[bytes]) -> None:
        files = Counter(place.chip for place in self.places.elements())
        doubt = doubt_about(files, by_pattern=self._settings.capture.pattern is not None)
        if doubt and not _is_stack(folder.locate(paths[0])):
            raise Problem(
                f"The grouping looks wrong. {doubt} Correct it in the page's Settings, or set capture.pattern."
            )

    def _state(self) -> str:
        state, capture = self._settings.state.dir, self._settings.capture.dir
        nearest = disks.nearest_existing(state)
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise Problem(f"{nearest} cannot be written to. Choose another folder with --state.")
        if share := disks.share_warning(state):
            raise Problem(share)
        if capture:
            check_layout(state, CaptureFolder(capture))
        if not (state / FILE_NAME).exists():
            return f"A new database will be made in {state}."
        try:
            with contextlib.closing(connect(state)) as db:
                version = format_of(db, state, len(released_steps()))
                if damage := find_damage(db):
                    raise sqlite3.DatabaseError(damage)
                if version == len(released_steps()) and capture:
                    check_binding(db, state, CaptureFolder(capture))
        except sqlite3.DatabaseError as error:
            raise Problem(f"The database in {state} is damaged ({error}). Use a backup, or a new folder.") from error
        owner = owner_of(state)
        return f"{state} is in format {version}" + (f", and in use by {owner}." if owner else ".")

    def _disk(self) -> str:
        if warning := disks.space_warning(self._settings):
            raise Problem(warning)
        return f"At least {self._settings.alerts.min_free_disk_gb:g} GB is free."

    def _model(self) -> str:
        try:
            with WorkerPool(self._settings, 1) as pool:
                return f"Model {pool.model_version} passes its known-answer check."
        except WorkerStartError as error:
            raise Problem(f"{error}. Drop --model and model.dir to use the shipped one, or install again.") from error

    def _port(self) -> str:
        web = self._settings.web
        if owner_of(self._settings.state.dir):
            return "Not tried, as Pitwatch is running on this state."
        listen(web).close()
        return f"{web.host}:{web.port} is free."

    def _notifications(self) -> str:
        labels = [destination.label for destination in destinations_of(self._settings.alerts)]
        return (
            f"They go to {', '.join(labels)}."
            if labels
            else "None are sent. Add an address in the page's Settings to get them."
        )
