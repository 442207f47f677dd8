"""Bursts."""

import statistics
from dataclasses import replace
from typing import Any

from pitwatch.records import Place
from pitwatch.store import chips
from pitwatch.store.database import Database, Row, insert, update

_LISTING = "SELECT bursts.*, role FROM bursts JOIN chips ON chips.id = chip"
_HAS_FRAMES = "EXISTS (SELECT 1 FROM frames WHERE burst_id = bursts.id)"


def get(db: Database, burst_id: int) -> Row | None:
    return next(iter(_select(db, "bursts.id = ?", burst_id)), None)


def require(db: Database, burst_id: int) -> Row:
    return _select(db, "bursts.id = ?", burst_id)[0]


def _select(db: Database, condition: str, *values: Any) -> list[Row]:
    return db.execute(f"{_LISTING} WHERE {condition}", values).fetchall()


def of_chip(db: Database, chip: str) -> list[Row]:
    return _select(db, "chip = ? ORDER BY bursts.id", chip)


def unsettled(db: Database) -> list[Row]:
    return _select(db, "stale OR NOT ended")


def latest(db: Database, *, ended_only: bool = False) -> Row | None:
    condition = f"{_HAS_FRAMES} AND ended >= ? ORDER BY last_frame_at DESC LIMIT 1"
    return next(iter(_select(db, condition, ended_only)), None)


def usual_length(db: Database, least_frames: int, before: Row) -> int | None:
    """The median number of frames in the bursts before this one, once there have been three."""
    lengths = db.execute(
        """SELECT (SELECT count(*) FROM frames WHERE burst_id = bursts.id AND replaced = 0) AS length FROM bursts
           WHERE id < ? AND length >= ? ORDER BY id DESC LIMIT 15""",
        [before["id"], least_frames],
    ).fetchall()
    return round(statistics.median(row[0] for row in lengths)) if len(lengths) >= 3 else None


def find_or_start(db: Database, place: Place, now: float, **if_new: Any) -> int:
    """The burst of a new frame. Without a burst folder that is the chip's open burst, or else the next."""
    name, number = place.burst, if_new.pop("number", None)
    if name is None:
        last = next(iter(_select(db, "folder = ? AND number ORDER BY number DESC LIMIT 1", place.chip)), None)
        number = last["number"] + last["ended"] if last else 1
        name = str(number)
    if existing := _select(db, "folder = ? AND name = ?", place.chip, name):
        return int(existing[0]["id"])
    chip = chips.ensure(db, place.chip, place.series)
    burst = {"folder": place.chip, "name": name, "number": number, "chip": chip, "last_frame_at": now}
    return insert(db, "bursts", burst | if_new)


def successor(db: Database, old: Row, place: Place) -> int:
    """The burst of a frame that has moved to `place`. A new burst inherits from the old."""
    inherited = {column: old[column] for column in ("excluded", "um_per_px", "finished_frame_id")}
    if old["chip"] != old["folder"]:
        inherited["chip"] = old["chip"]
    if place.burst is None:
        inherited["number"] = old["number"] or 1
        place = replace(place, burst=str(inherited["number"]))
    return find_or_start(db, place, old["last_frame_at"], **inherited)


def end(db: Database, burst_id: int) -> None:
    newest = db.execute("SELECT coalesce(max(id), 0) FROM frames").fetchone()[0]
    update(db, "bursts", burst_id, {"ended": True, "finished_frame_id": newest})


def reopen(db: Database, burst_id: int, quiet: str | None, **columns: Any) -> None:
    update(db, "bursts", burst_id, {"ended": False, "quiet": quiet, **columns})


def label(burst: Row) -> str:
    """A burst that was moved to another chip says where it came from."""
    return str(burst["name"] if burst["folder"] == burst["chip"] else f"{burst['name']} of {burst['folder']}")
