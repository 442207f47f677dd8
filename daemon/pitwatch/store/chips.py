"""Chips. A chip's name is a label: its id, and all that was decided about it, outlast any renaming."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from pitwatch.store import derived
from pitwatch.store.database import Database
from pitwatch.store.rows import fetch, first, insert, update


@dataclass(frozen=True)
class Chip:
    id: int
    name: str  # what people and the API call it
    series: str
    folder: str | None
    awaited: bool
    host_id: int | None
    counts_for: int
    details: Mapping[str, Any]  # only those that were entered
    revision: int
    last_frame_at: float | None  # None if no frame counts for it


_LISTING = """
    SELECT chips.*, (
        SELECT max(last_frame_at) FROM bursts WHERE chip_id = chips.id
        AND EXISTS (SELECT 1 FROM frames WHERE burst_id = bursts.id AND replaced = 0 AND set_aside = 0)
    ) AS last_frame_at FROM chips
"""


def _select(db: Database, condition: str, *values: Any) -> list[Chip]:
    return fetch(db, Chip, f"{_LISTING} WHERE {condition}", *values)


def with_id(db: Database, chip_id: int) -> Chip:
    """Chips are never deleted, so an id from another record is always good."""
    return _select(db, "id = ?", chip_id)[0]


def get(db: Database, name: str) -> Chip | None:
    """Only a chip with frames exists for users."""
    return first(_select(db, "name = ? AND last_frame_at IS NOT NULL", name))


def holder_of(db: Database, name: str) -> Chip | None:
    """The chip that has this name, even if it is merged into another or has no frames."""
    return first(_select(db, "name = ? AND NOT awaited", name))


def newest_first(db: Database, limit: int = -1) -> list[Chip]:
    """Those with frames."""
    return _select(db, "last_frame_at IS NOT NULL ORDER BY last_frame_at DESC, id DESC LIMIT ?", limit)


def everything(db: Database) -> list[Chip]:
    return _select(db, "1 ORDER BY id")


def awaited(db: Database) -> list[Chip]:
    """Those that a table has described, and that have not been photographed yet."""
    return _select(db, "awaited AND details != '{}' ORDER BY name")


def guests_of(db: Database, chip_id: int) -> list[Chip]:
    """Those whose files were moved into this chip's folder."""
    return _select(db, "host_id = ?", chip_id)


def awaited_as(db: Database, name: str) -> Chip | None:
    """The awaited chip that describes one of this name. The fuller name wins."""
    fitting = [chip for chip in awaited(db) if ends_with(name, chip.name)]
    return max(fitting, key=lambda chip: len(chip.name), default=None)


def at_folder(db: Database, folder: str, series: str) -> int:
    """The chip that owns a folder's name. If it is new, it has the details that were entered ahead of it."""
    if holder := db.execute("SELECT id FROM chips WHERE name = ? AND NOT awaited", [folder]).fetchall():
        return int(holder[0][0])
    entered = awaited_as(db, folder)
    chip_id = entered.id if entered else _add(db, folder)
    relabel(db, chip_id, name=folder, series=series, folder=folder, host_id=None)
    return chip_id


def expect(db: Database, name: str) -> int:
    """A new awaited chip."""
    return _add(db, name)


def _add(db: Database, name: str) -> int:
    chip_id = insert(db, "chips", {"name": name, "series": "", "awaited": True})
    update(db, "chips", chip_id, {"counts_for": chip_id})
    return chip_id


def relabel(db: Database, chip_id: int, *, name: str, series: str, folder: str | None, host_id: int | None) -> None:
    """After a change of host, call `refresh`."""
    labels = {"name": name, "series": series, "folder": folder, "host_id": host_id, "awaited": False}
    update(db, "chips", chip_id, labels)


def take_details(db: Database, chip_id: int, awaited_id: int) -> None:
    """A chip that is renamed to an awaited name gets what was entered for it. Afterwards, call `refresh`."""
    move = "UPDATE OR REPLACE decisions SET subject_id = ? WHERE subject = 'chip' AND subject_id = ?"
    db.execute(move, [chip_id, awaited_id])


def refresh(db: Database) -> None:
    """Work out again what counts for which chip, after chips or bursts were regrouped."""
    derived.refresh_groups(db)


def as_typed(name: str) -> str:
    """For comparing names as people type them: in any case."""
    return normalize("NFC", name).casefold()


def same(name: str, other: str) -> bool:
    return as_typed(name) == as_typed(other)


def ends_with(chip: str, name: str) -> bool:
    """Whether `name` is the chip's, with or without its series."""
    return same("/".join(chip.split("/")[-name.count("/") - 1 :]), name)
