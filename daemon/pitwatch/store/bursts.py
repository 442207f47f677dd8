"""Bursts. The rules about them are in the package `pitwatch.bursts`."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pitwatch.store import decisions, derived
from pitwatch.store.database import Database
from pitwatch.store.decisions import Answer, Subject
from pitwatch.store.rows import fetch, first, insert, update


class News(StrEnum):
    """What has happened to a burst since its last final judgement."""

    LIVE = "live"  # frames arrived
    ARCHIVE = "archive"  # its frames were there at the first start
    MOVED = "moved"


@dataclass(frozen=True)
class Burst:
    id: int
    name: str
    chip_id: int
    chip: str  # the name of the chip that it counts for
    home_id: int
    home: str | None  # the chip that its files' paths name
    folder: str | None
    number: int | None
    origin_id: int | None
    ended: bool
    news: News | None
    revision: int
    judged_revision: int
    excluded: bool
    um_per_px: float | None
    recorded_um_per_px: float | None
    answer: Answer | None
    overwritten: int  # finished frames of its chip that it overwrote, while nobody has said why
    last_frame_at: float

    @property
    def stale(self) -> bool:
        """Whether its alerts need another look."""
        return self.revision != self.judged_revision

    @property
    def spoken(self) -> str:
        """Its name as part of a sentence."""
        return f"burst {self.name}" if self.name[:1].isdigit() else self.name


_LISTING = """
    SELECT bursts.*, counted.name AS chip, homes.folder AS home
    FROM bursts JOIN chips counted ON counted.id = chip_id JOIN chips homes ON homes.id = home_id
"""


def _select(db: Database, condition: str, *values: Any) -> list[Burst]:
    return fetch(db, Burst, f"{_LISTING} WHERE {condition}", *values)


def get(db: Database, burst_id: int) -> Burst | None:
    return first(_select(db, "bursts.id = ?", burst_id))


def require(db: Database, burst_id: int) -> Burst:
    return _select(db, "bursts.id = ?", burst_id)[0]


def of_chip(db: Database, chip_id: int) -> list[Burst]:
    """Those that count for it, oldest first."""
    return _select(db, "chip_id = ? ORDER BY bursts.id", chip_id)


def in_folder_of(db: Database, chip_id: int) -> list[Burst]:
    """Those that lie in its folder, whichever chip they count for. Oldest first."""
    return _select(db, "home_id IN (SELECT id FROM chips WHERE ?1 IN (id, host_id)) ORDER BY bursts.id", chip_id)


def at_home_in(db: Database, chip_id: int) -> list[Burst]:
    """As `in_folder_of`, without those of chips that were moved into the folder."""
    return _select(db, "home_id = ? ORDER BY bursts.id", chip_id)


def everything(db: Database) -> list[Burst]:
    return _select(db, "1 ORDER BY bursts.id")


def unsettled(db: Database) -> list[Burst]:
    """Those that are under way, or have yet to be judged."""
    return _select(db, "bursts.revision != judged_revision OR news IS NOT NULL OR NOT ended")


def latest(db: Database, *, ended_only: bool = False) -> Burst | None:
    """The one that last received a frame."""
    condition = "EXISTS (SELECT 1 FROM frames WHERE burst_id = bursts.id) AND ended >= ?"
    return first(_select(db, f"{condition} ORDER BY last_frame_at DESC LIMIT 1", ended_only))


def before(db: Database, burst: Burst) -> Burst | None:
    """The last that began before it and is not excluded, in any chip."""
    return first(_select(db, "bursts.id < ? AND NOT excluded ORDER BY bursts.id DESC LIMIT 1", burst.id))


def overwriters_of(db: Database, burst_id: int) -> list[Burst]:
    """Those whose files took the names of its finished frames, at once or in turn. Oldest first."""
    later = """WITH RECURSIVE later(id) AS (
                   SELECT overwritten_by FROM frames WHERE burst_id = ?1
                   UNION SELECT overwritten_by FROM frames JOIN later USING (id))
               SELECT burst_id FROM frames JOIN later USING (id)"""
    return _select(db, f"bursts.id != ?1 AND bursts.id IN ({later}) ORDER BY bursts.id", burst_id)


def with_open_question(db: Database) -> list[Burst]:
    return _select(db, "overwritten ORDER BY bursts.id")


def has_overwritten(db: Database, burst_id: int) -> bool:
    later = "SELECT overwritten_by FROM frames WHERE overwritten_by IS NOT NULL"
    return bool(db.execute(f"SELECT 1 FROM frames WHERE id IN ({later}) AND +burst_id = ?", [burst_id]).fetchall())


def has_frames(db: Database, burst_id: int) -> bool:
    return bool(db.execute("SELECT 1 FROM frames WHERE burst_id = ? LIMIT 1", [burst_id]).fetchall())


def first_frame_id(db: Database, burst_id: int) -> int:
    """0 if it has no frames."""
    return int(db.execute("SELECT coalesce(min(+id), 0) FROM frames WHERE burst_id = ?", [burst_id]).fetchone()[0])


def replaced_count(db: Database, burst_id: int) -> int:
    return int(db.execute("SELECT count(*) FROM frames WHERE burst_id = ? AND replaced = 1", [burst_id]).fetchone()[0])


def in_order_of_taking(db: Database, burst_ids: Iterable[int]) -> list[int]:
    """By the times of their files, since an archive is not read in order."""
    query = """SELECT min(modified_ns), min(frames.path) FROM frames JOIN files ON frame_id = frames.id
               WHERE burst_id = ? AND +files.content_hash = frames.content_hash"""
    return sorted(burst_ids, key=lambda burst_id: tuple(db.execute(query, [burst_id]).fetchone()))


def is_corrected(db: Database, burst: Burst) -> bool:
    """Whether a person has taken it out of its folder's chip, in one way or another."""
    return burst.excluded or burst.answer is Answer.MISTAKE or "chip" in decisions.about(db, Subject.BURST, burst.id)


def usual_length(db: Database, least_frames: int, before: Burst) -> int | None:
    """The median number of frames in the bursts before this one, once there have been three."""
    lengths = db.execute(
        """SELECT (SELECT count(*) FROM frames WHERE burst_id = bursts.id AND replaced = 0) AS length FROM bursts
           WHERE id < ? AND length >= ? ORDER BY id DESC LIMIT 15""",
        [before.id, least_frames],
    ).fetchall()
    return round(statistics.median(row[0] for row in lengths)) if len(lengths) >= 3 else None


def start(db: Database, home_id: int, folder: str | None, um_per_px: float | None, now: float) -> int:
    """A new burst in a chip's folder."""
    recorded = {"home_id": home_id, "folder": folder, "recorded_um_per_px": um_per_px, "last_frame_at": now}
    counts_for = db.execute("SELECT counts_for FROM chips WHERE id = ?", [home_id]).fetchone()[0]
    state = derived.burst_state(recorded, {}, decisions.about(db, Subject.CHIP, home_id), {home_id: counts_for})
    burst_id = insert(db, "bursts", recorded | state | {"number": _number(db, home_id, folder)})
    derived.refresh_burst_names(db, counts_for)
    return burst_id


def _number(db: Database, home_id: int, folder: str | None) -> int | None:
    if folder is not None:
        return None
    return 1 + max((burst.number or 0 for burst in in_folder_of(db, home_id)), default=0)


def note_frame(db: Database, burst_id: int, news: News, now: float) -> None:
    """A frame has arrived, so the burst is under way."""
    change = "ended = 0, news = ?, last_frame_at = max(last_frame_at, ?)"  # old frames are read in any order
    db.execute(f"UPDATE bursts SET {change} WHERE id = ?", [news, now, burst_id])


def note_move(db: Database, burst_id: int) -> None:
    """It is judged again once its files have come to rest."""
    db.execute("UPDATE bursts SET news = coalesce(news, 'moved'), revision = revision + 1 WHERE id = ?", [burst_id])


def end(db: Database, burst_id: int) -> None:
    newest = db.execute("SELECT coalesce(max(id), 0) FROM frames").fetchone()[0]
    update(db, "bursts", burst_id, {"ended": True, "finished_frame_id": newest})


def hand_over_unfinished(db: Database, burst_id: int, successor_id: int) -> None:
    """The frames that arrived since it last ended belong to another burst after all."""
    finished = "SELECT finished_frame_id FROM bursts WHERE id = ?2"
    db.execute(f"UPDATE frames SET burst_id = ?1 WHERE burst_id = ?2 AND id > ({finished})", [successor_id, burst_id])


def note_judgement(db: Database, burst: Burst, *, final: bool) -> None:
    """Its alerts fit it as it was when the record was read."""
    update(db, "bursts", burst.id, {"judged_revision": burst.revision} | ({"news": None} if final else {}))


def rehome(db: Database, burst: Burst, home_id: int, folder: str | None) -> None:
    """Afterwards, call `chips.refresh`."""
    update(db, "bursts", burst.id, {"home_id": home_id, "folder": folder, "number": _number(db, home_id, folder)})
    if burst.um_per_px and "um_per_px" not in decisions.about(db, Subject.BURST, burst.id):
        update(db, "bursts", burst.id, {"recorded_um_per_px": burst.um_per_px})  # it may have been its old home's


def split(db: Database, burst: Burst, frame_ids: Iterable[int]) -> Burst:
    """Give some frames a burst of their own, for which all that was decided about the old one holds."""
    columns = "home_id, folder, number, recorded_um_per_px, last_frame_at, ended, finished_frame_id, news, chip_id"
    copy = f"""INSERT INTO bursts (origin_id, um_per_px, {columns})
               SELECT coalesce(origin_id, id), um_per_px, {columns} FROM bursts WHERE id = ?"""
    part_id = db.execute(copy, [burst.id]).lastrowid or 0
    decisions.extend(db, Subject.BURST, burst.id, part_id)
    db.executemany("UPDATE frames SET burst_id = ? WHERE id = ?", [(part_id, frame_id) for frame_id in frame_ids])
    return require(db, part_id)


def join(db: Database, kept: Burst, dropped: Burst) -> None:
    """Make one burst of two about which the same was decided."""
    db.execute("UPDATE frames SET burst_id = ? WHERE burst_id = ?", [kept.id, dropped.id])
    db.execute(
        """UPDATE alerts SET burst_id = ?1, active = active AND kind NOT IN (
               SELECT kind FROM alerts WHERE burst_id = ?1 AND active) WHERE burst_id = ?2""",
        [kept.id, dropped.id],
    )
    db.execute(
        """UPDATE bursts SET (ended, finished_frame_id, last_frame_at) = (
               SELECT min(ended), max(finished_frame_id), max(last_frame_at) FROM bursts WHERE id IN (?1, ?2))
           WHERE id = ?1""",
        [kept.id, dropped.id],
    )
    if dropped.news is News.LIVE:
        update(db, "bursts", kept.id, {"news": News.LIVE})
    db.execute("DELETE FROM decisions WHERE subject = 'burst' AND subject_id = ?", [dropped.id])
    db.execute("DELETE FROM bursts WHERE id = ?", [dropped.id])
