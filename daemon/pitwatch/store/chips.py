"""Chips, and their cached summaries."""

from pitwatch.records import Role
from pitwatch.store.database import Database, Row, update

_LISTING = """
    SELECT chips.*, max(last_frame_at) AS last_frame_at FROM chips JOIN bursts ON chip = chips.id
    WHERE EXISTS (SELECT 1 FROM frames WHERE burst_id = bursts.id AND replaced = 0)
"""


def ensure(db: Database, chip: str, series: str) -> str:
    """Create a chip if need be. Returns the chip that its new bursts count for."""
    db.execute("INSERT OR IGNORE INTO chips (id, series) VALUES (?, ?)", [chip, series])
    return str(db.execute("SELECT coalesce(merged_into, id) FROM chips WHERE id = ?", [chip]).fetchone()[0])


def get(db: Database, chip: str) -> Row | None:
    """Only a chip with frames exists for users."""
    return next(iter(db.execute(f"{_LISTING} AND chips.id = ? GROUP BY chips.id", [chip]).fetchall()), None)


def newest_first(db: Database, limit: int = -1) -> list[Row]:
    return db.execute(f"{_LISTING} GROUP BY chips.id ORDER BY last_frame_at DESC LIMIT ?", [limit]).fetchall()


def hand_down(db: Database, old: str, new: str) -> None:
    """Once a chip's last frame has moved to another, what was entered about it fills in what the other lacks."""
    if get(db, old) is None:
        source, target = (db.execute("SELECT * FROM chips WHERE id = ?", [chip]).fetchone() for chip in (old, new))
        if target["role"] == Role.CALIBRATION:
            update(db, "chips", new, {"role": source["role"]})


def merged_into(db: Database, chip: str) -> list[str]:
    return [row[0] for row in db.execute("SELECT id FROM chips WHERE merged_into = ?", [chip])]
