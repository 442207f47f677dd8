"""What has been worked out about a chip, kept under a key that names all that it depends on."""

import contextlib
import sqlite3
from collections.abc import Mapping

from pitwatch.store.database import Database, transaction


def get(db: Database, chip_id: int, kind: str, key: str) -> bytes | None:
    query = "SELECT content FROM caches WHERE chip_id = ? AND kind = ? AND key = ?"
    rows = db.execute(query, [chip_id, kind, key]).fetchall()
    return bytes(rows[0][0]) if rows else None


def put(db: Database, chip_id: int, key: str, by_kind: Mapping[str, bytes]) -> None:
    """Does nothing within a transaction, since a long read must not come to hold the write lock."""
    if not db.in_transaction:
        with contextlib.suppress(sqlite3.OperationalError), transaction(db):
            rows = [(chip_id, kind, key, content) for kind, content in by_kind.items()]
            db.executemany("INSERT OR REPLACE INTO caches VALUES (?, ?, ?, ?)", rows)
