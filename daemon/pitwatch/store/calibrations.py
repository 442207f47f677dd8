"""Frozen calibrations, each as the JSON that its file holds."""

from pitwatch.store import decisions
from pitwatch.store.database import Database
from pitwatch.store.decisions import Subject
from pitwatch.store.rows import insert


def get(db: Database, name: str) -> str | None:
    """A retired one is found too, so that a published spectrum can be made again."""
    row = db.execute("SELECT content FROM calibrations WHERE name = ?", [name]).fetchone()
    return row[0] if row else None


def add(db: Database, name: str, content: str) -> None:
    insert(db, "calibrations", {"name": name, "content": content})


def names(db: Database, *, retired: bool = False) -> list[str]:
    """Of those in use, or else of the retired ones. The newest first."""
    decided = decisions.about_all(db, Subject.CALIBRATION)
    every = [row[0] for row in db.execute("SELECT name FROM calibrations ORDER BY rowid DESC")]
    return [name for name in every if decided[name].get("retired", False) == retired]
