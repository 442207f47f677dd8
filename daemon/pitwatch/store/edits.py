"""A person's changes, each kept with what it replaced so that it can be undone."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pitwatch.store import frames
from pitwatch.store.database import Database, Row, insert, update

Change = tuple[str, int | str, Mapping[str, Any]]  # table, row id, new values


def apply(db: Database, description: str, changes: Iterable[Change], now: float) -> None:
    previous = []
    for table, row_id, values in changes:
        row = db.execute(f"SELECT {', '.join(values)} FROM {table} WHERE id = ?", [row_id]).fetchone()
        previous.append([table, row_id, dict(row)])
        update(db, table, row_id, values)
    newest = db.execute("SELECT coalesce(max(id), 0) FROM bursts").fetchone()[0]
    edit = {"made_at": now, "description": description, "newest_burst_id": newest, "previous": json.dumps(previous)}
    insert(db, "edits", edit)


def last(db: Database) -> Row | None:
    return next(iter(db.execute("SELECT * FROM edits ORDER BY id DESC LIMIT 1").fetchall()), None)


def undo(db: Database, edit: Row) -> None:
    for table, row_id, values in reversed(json.loads(edit["previous"])):
        update(db, table, row_id, values)
        if table == "frames":  # the machine may have changed its mind since
            frames.follow_machine(db, row_id)
        if "merged_into" in values:  # bursts taken since the merge go back too
            later = [values["merged_into"] or row_id, row_id, edit["newest_burst_id"]]
            db.execute("UPDATE bursts SET chip = ? WHERE folder = ? AND id > ?", later)
    db.execute("DELETE FROM edits WHERE id = ?", [edit["id"]])
