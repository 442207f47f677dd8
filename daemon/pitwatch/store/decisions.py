"""What people have decided, and which of it is in force. `history.py` is the way to change it."""

import json
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pitwatch.store.database import Database

STANDING = "decisions JOIN edits ON edits.id = edit_id AND undone_at IS NULL"


class Subject(StrEnum):
    """What a decision is about, and the fields that each kind has."""

    CHIP = "chip"  # merged_into (a chip's id), um_per_px, and each of its details
    BURST = "burst"  # chip (an id), excluded, um_per_px (0 if not known), answer, same_etch
    FRAME = "frame"  # verdict, sampled (for review, at random), set_aside, and one field for each marked pit
    CALIBRATION = "calibration"  # retired; its id is its name


class Answer(StrEnum):
    """Why a burst overwrote finished frames of its chip. A burst of another chip is simply moved there."""

    SAME_CHIP = "same_chip"  # both count
    RETAKE = "retake"  # the new frames count in place of those that they overwrote
    MISTAKE = "mistake"  # the earlier frames count, and the new burst does not


@dataclass(frozen=True)
class Decision:
    subject: Subject
    subject_id: int | str
    field: str
    value: Any  # anything that JSON holds; None withdraws earlier decisions on the field


def about(db: Database, subject: Subject, subject_id: int | str) -> dict[str, Any]:
    """The values in force, by field."""
    query = f"SELECT field, value FROM {STANDING} WHERE subject = ? AND subject_id = ? ORDER BY edit_id"
    latest = {field: json.loads(value) for field, value in db.execute(query, [subject, subject_id])}
    return {field: value for field, value in latest.items() if value is not None}


def about_all(db: Database, subject: Subject) -> dict[Any, dict[str, Any]]:
    """The values in force, by id and field. An id with no decisions gives an empty mapping."""
    found: dict[Any, dict[str, Any]] = defaultdict(dict)
    query = f"SELECT subject_id, field, value FROM {STANDING} WHERE subject = ? ORDER BY edit_id"
    for subject_id, field, value in db.execute(query, [subject]):
        if value == "null":
            found[subject_id].pop(field, None)
        else:
            found[subject_id][field] = json.loads(value)
    return found


def ever_in_force(db: Database, subject: Subject, subject_id: int, field: str) -> list[Any]:
    """The values that the field has, or that undoing could give it."""
    query = f"SELECT value FROM {STANDING} WHERE subject = ? AND subject_id = ? AND field = ?"
    return [json.loads(row[0]) for row in db.execute(query, [subject, subject_id, field])]


def entered_by_hand(db: Database, subject: Subject, subject_id: int) -> set[str]:
    """The fields whose value in force did not come from a table."""
    query = f"SELECT field, kind FROM {STANDING} WHERE subject = ? AND subject_id = ? ORDER BY edit_id"
    kinds = dict(db.execute(query, [subject, subject_id]).fetchall())
    return {field for field, kind in kinds.items() if kind != "import"}


def same_history(db: Database, subject: Subject, first_id: int, second_id: int) -> bool:
    """Whether the two are treated alike, now and after any undoing."""
    query = f"SELECT field, edit_id, value FROM {STANDING} WHERE subject = ? AND subject_id = ?"
    first, second = ({tuple(row) for row in db.execute(query, [subject, each])} for each in (first_id, second_id))
    return first == second


def extend(db: Database, subject: Subject, source_id: int, heir_id: int, since_frame_id: int = 0) -> None:
    """Let what was decided about the source, once that frame existed, hold for the heir too. Undo reaches both."""
    db.execute(
        f"""INSERT OR IGNORE INTO decisions SELECT subject, ?, field, edit_id, value FROM {STANDING}
            WHERE subject = ? AND subject_id = ? AND newest_frame_id >= ?""",
        [heir_id, subject, source_id, since_frame_id],
    )
