"""Frozen calibrations, each as the JSON that its file holds."""

from pitwatch.store.database import Database, insert


def get(db: Database, name: str) -> str | None:
    row = db.execute("SELECT content FROM calibrations WHERE name = ?", [name]).fetchone()
    return row[0] if row else None


def add(db: Database, name: str, content: str) -> None:
    insert(db, "calibrations", {"name": name, "content": content})


def names(db: Database) -> list[str]:
    """The newest first."""
    return [row[0] for row in db.execute("SELECT name FROM calibrations ORDER BY rowid DESC")]
