"""Chips, and their cached summaries."""

from unicodedata import normalize

from pitwatch.records import Role
from pitwatch.store.database import Database, Row, update

_DETAILS = (
    "role",
    "energy_mev",
    "absorber_al_um",
    "absorber_tolerance_um",
    "etch_hours",
    "etch_celsius",
    "etch_molarity",
    "note",
    "excluded_because",
)
_LISTING = """
    SELECT chips.*, max(last_frame_at) AS last_frame_at FROM chips JOIN bursts ON chip = chips.id
    WHERE EXISTS (SELECT 1 FROM frames WHERE burst_id = bursts.id AND replaced = 0)
"""


def ensure(db: Database, chip: str, series: str) -> str:
    """Create a chip if need be, with any details entered ahead of it. Returns the chip that new bursts count for."""
    if db.execute("INSERT OR IGNORE INTO chips (id, series) VALUES (?, ?)", [chip, series]).rowcount:
        expected = [row for row in db.execute("SELECT * FROM chips WHERE expected") if ends_with(chip, row["id"])]
        if entered := max(expected, key=lambda row: len(row["id"]), default=None):
            update(db, "chips", chip, {column: entered[column] for column in _DETAILS})
            db.execute("DELETE FROM chips WHERE id = ?", [entered["id"]])
    update(db, "chips", chip, {"expected": False, "series": series})
    return str(db.execute("SELECT coalesce(merged_into, id) FROM chips WHERE id = ?", [chip]).fetchone()[0])


def expect(db: Database, chip: str) -> None:
    db.execute("INSERT OR IGNORE INTO chips (id, series, expected) VALUES (?, '', 1)", [chip])


def entered_or_seen(db: Database) -> list[Row]:
    return db.execute("SELECT * FROM chips WHERE expected").fetchall() + newest_first(db)


def same(name: str, other: str) -> bool:
    """As people type names: in any case."""
    return normalize("NFC", name).casefold() == normalize("NFC", other).casefold()


def ends_with(chip: str, name: str) -> bool:
    return same("/".join(chip.split("/")[-name.count("/") - 1 :]), name)


def get(db: Database, chip: str) -> Row | None:
    """Only a chip with frames exists for users."""
    return next(iter(db.execute(f"{_LISTING} AND chips.id = ? GROUP BY chips.id", [chip]).fetchall()), None)


def newest_first(db: Database, limit: int = -1) -> list[Row]:
    return db.execute(f"{_LISTING} GROUP BY chips.id ORDER BY last_frame_at DESC LIMIT ?", [limit]).fetchall()


def hand_down(db: Database, old: str, new: str) -> None:
    """Once a chip's last frame has moved to another, its details follow, unless the other has its own."""
    if get(db, old) is None:
        source, target = (db.execute("SELECT * FROM chips WHERE id = ?", [chip]).fetchone() for chip in (old, new))
        if all(target[column] in (None, Role.CALIBRATION) for column in _DETAILS):
            update(db, "chips", new, {column: source[column] for column in _DETAILS})


def merged_into(db: Database, chip: str) -> list[str]:
    return [row[0] for row in db.execute("SELECT id FROM chips WHERE merged_into = ?", [chip])]
