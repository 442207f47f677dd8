"""The history of people's changes: the one way to make a decision, and the one way to take it back."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pitwatch.store import derived
from pitwatch.store.database import Database, transaction
from pitwatch.store.decisions import STANDING, Decision, Subject
from pitwatch.store.rows import fetch, first, insert, update

_NAMING_A_CHIP = ("chip", "merged_into")


class EditKind(StrEnum):
    CORRECTION = "correction"
    IMPORT = "import"
    FINAL = "final"  # on record, but not to be undone


class UndoError(Exception):
    """The edit stays; the message says why."""


@dataclass(frozen=True)
class Edit:
    id: int
    made_at: float
    description: str
    kind: EditKind
    browser: str | None
    undone_at: float | None


def record(
    db: Database,
    description: str,
    decisions: Sequence[Decision] = (),
    browser: str | None = None,
    kind: EditKind = EditKind.CORRECTION,
) -> Edit:
    """Put the decisions in force, as one edit. Repeating the last edit, as a double tap does, adds nothing."""
    with transaction(db):
        last = first(_select(db, "undone_at IS NULL ORDER BY id DESC LIMIT 1"))
        if last and decisions and _as_rows(_decisions_of(db, last.id)) == _as_rows(decisions):
            return last
        newest = db.execute("SELECT coalesce(max(id), 0) FROM frames").fetchone()[0]
        edit = {"made_at": time.time(), "description": description, "kind": kind, "browser": browser}
        edit_id = insert(db, "edits", edit | {"newest_frame_id": newest})
        rows = [(*row, edit_id) for row in _as_rows(decisions)]
        db.executemany("INSERT INTO decisions (subject, subject_id, field, value, edit_id) VALUES (?,?,?,?,?)", rows)
        derived.follow(db, decisions)
        return _select(db, "id = ?", edit_id)[0]


def note(db: Database, description: str, browser: str | None = None) -> None:
    """Show in the history a change that cannot be undone, such as freezing a calibration."""
    record(db, description, browser=browser, kind=EditKind.FINAL)


def undo(db: Database, edit_id: int) -> None:
    """Take an edit's decisions out of force. Undoing it again changes nothing."""
    with transaction(db):
        if (edit := get(db, edit_id)) is None:
            raise UndoError("There is no such change.")
        if edit.undone_at is not None:
            return
        if edit.kind is EditKind.FINAL:
            raise UndoError("This kind of change cannot be undone.")
        own = _decisions_of(db, edit_id)
        if later := _built_upon(db, edit_id, own):
            raise UndoError(f"A later change depends on this one. Undo that first: {later.description}.")
        update(db, "edits", edit_id, {"undone_at": time.time()})
        derived.follow(db, own)


def get(db: Database, edit_id: int) -> Edit | None:
    return first(_select(db, "id = ?", edit_id))


def latest(db: Database, browser: str | None = None) -> Edit | None:
    """The last edit that can be undone: of that browser, or else of anybody."""
    condition = "undone_at IS NULL AND kind != 'final' AND (?1 IS NULL OR browser = ?1)"
    return first(_select(db, f"{condition} ORDER BY id DESC LIMIT 1", browser))


def latest_decided(db: Database, decision: Decision) -> Edit | None:
    """The last edit, if it made this decision."""
    last = latest(db)
    return last if last and decision in _decisions_of(db, last.id) else None


def newest_first(db: Database, limit: int, before_id: int | None = None) -> list[Edit]:
    """Undone edits are included."""
    return _select(db, "?1 IS NULL OR id < ?1 ORDER BY id DESC LIMIT ?2", before_id, limit)


def _select(db: Database, condition: str, *values: Any) -> list[Edit]:
    return fetch(db, Edit, f"SELECT * FROM edits WHERE {condition}", *values)


def _decisions_of(db: Database, edit_id: int) -> list[Decision]:
    rows = db.execute("SELECT subject, subject_id, field, value FROM decisions WHERE edit_id = ?", [edit_id])
    return [Decision(Subject(row[0]), row[1], row[2], json.loads(row[3])) for row in rows]


def _as_rows(decisions: Iterable[Decision]) -> set[tuple[str, int | str, str, str]]:
    return {(each.subject, each.subject_id, each.field, json.dumps(each.value, sort_keys=True)) for each in decisions}


def _built_upon(db: Database, edit_id: int, own: list[Decision]) -> Edit | None:
    """The latest edit that decided one of the same fields, or that merged or filled a chip which this one did."""
    claims = _claims(own)
    later = db.execute(f"SELECT DISTINCT edit_id FROM {STANDING} WHERE edit_id > ? ORDER BY 1 DESC", [edit_id])
    for (other_id,) in later.fetchall():
        if claims & _claims(_decisions_of(db, other_id)):
            return get(db, other_id)
    return None


def _claims(decisions: list[Decision]) -> set[tuple[Subject, int | str, str]]:
    fields = {(each.subject, each.subject_id, each.field) for each in decisions}
    targets = {each.value for each in decisions if each.field in _NAMING_A_CHIP and each.value is not None}
    return fields | {(Subject.CHIP, target, "merged_into") for target in targets}
