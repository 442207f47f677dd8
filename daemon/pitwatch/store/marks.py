"""Single pits that people removed, accepted or added. A mark holds a place on a frame, so it outlasts reanalysis."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pitwatch.store.database import Database
from pitwatch.store.decisions import STANDING, Decision, Subject


class MarkKind(StrEnum):
    REMOVED = "removed"
    ACCEPTED = "accepted"
    ADDED = "added"


@dataclass(frozen=True)
class Mark:
    frame_id: int
    kind: MarkKind
    x: float
    y: float
    radius: float  # as seen, in pixels

    def as_decision(self) -> Decision:
        value = {"kind": self.kind, "x": self.x, "y": self.y, "radius": self.radius}
        return Decision(Subject.FRAME, self.frame_id, f"pit {self.x:.0f} {self.y:.0f}", value)


def of_chip(db: Database, chip_id: int) -> list[Mark]:
    """In force on any of its frames, oldest first."""
    frames = "SELECT frames.id FROM frames JOIN bursts ON bursts.id = burst_id WHERE chip_id = ?"
    return _select(db, f"subject_id IN ({frames})", chip_id)


def of_frame(db: Database, frame_id: int) -> list[Mark]:
    return _select(db, "subject_id = ?", frame_id)


def everything(db: Database) -> list[Mark]:
    """All that are in force, oldest first, as for teaching the finder."""
    return _select(db, "1")


def _select(db: Database, condition: str, *values: Any) -> list[Mark]:
    query = f"""SELECT subject_id, value, max(edit_id) AS made FROM {STANDING}
                WHERE subject = 'frame' AND field GLOB 'pit *' AND {condition}
                GROUP BY subject_id, field ORDER BY made"""
    latest = [(row[0], json.loads(row[1])) for row in db.execute(query, values)]
    return [Mark(frame, MarkKind(mark["kind"]), mark["x"], mark["y"], mark["radius"]) for frame, mark in latest if mark]
