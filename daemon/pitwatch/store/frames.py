"""Frames: one record for each exposure, wherever its files are."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pitwatch.records import Fingerprint, Polarity, Reading, Verdict
from pitwatch.store import derived
from pitwatch.store.database import Database
from pitwatch.store.rows import fetch, first, insert, update


class Standing(StrEnum):
    """What a frame's main file says about the chip that it belongs to."""

    ORIGINAL = "original"
    COPY = "copy"  # it was a copy until the original went
    STRAY = "stray"  # it lies in another chip's folder, and says nothing


@dataclass(frozen=True)
class Frame:
    id: int
    path: bytes
    page: int
    content_hash: str
    on_disk: bool
    burst_id: int
    burst: str
    chip_id: int
    chip: str  # the name of the chip that it counts for
    verdict: Verdict
    machine_verdict: Verdict
    reviewed: bool
    confidence: float
    reason: str
    scores: str  # JSON
    analysis: str
    width: int
    height: int
    edge_width_px: float | None
    defocus_steps: float | None
    measurement_id: int | None
    polarity: Polarity | None
    pit_count: int | None
    um_per_px: float | None
    excluded: bool  # with its burst
    set_aside: bool
    replaced: bool
    finished: bool  # its burst has ended since it arrived
    overwritten_by: int | None
    standing: Standing
    fresh: bool
    recorded_at: float


_OWN_COLUMNS = """frames.id, path, page, content_hash, on_disk, burst_id, verdict, machine_verdict, reviewed,
    confidence, reason, scores, analysis, width, height, measurement_id, set_aside, replaced, overwritten_by, standing,
    fresh, recorded_at"""
_LISTING = f"""
    SELECT {_OWN_COLUMNS}, bursts.name AS burst, chip_id, chips.name AS chip, excluded, um_per_px, polarity, pit_count,
           frames.id <= finished_frame_id AS finished,
           coalesce(measurements.edge_width_px, frames.edge_width_px) AS edge_width_px,
           coalesce(measurements.defocus_steps, frames.defocus_steps) AS defocus_steps
    FROM frames JOIN bursts ON bursts.id = burst_id JOIN chips ON chips.id = chip_id
    LEFT JOIN measurements ON measurements.id = measurement_id
"""
_COUNTED = "+replaced = 0 AND set_aside = 0"


def add(
    db: Database,
    burst_id: int,
    reading: Reading,
    analysis: str,
    *,
    path: bytes,
    page: int,
    content_hash: str,
    now: float,
    fingerprint: Fingerprint | None = None,
    fresh: bool = False,
) -> int:
    """Its measurement and its file are stored apart."""
    frame = {"burst_id": burst_id, "path": path, "page": page, "content_hash": content_hash, "fresh": fresh}
    machine = _machine_columns(reading, analysis, fingerprint)
    return insert(db, "frames", frame | machine | {"recorded_at": now, "verdict": reading.verdict})


def revise(db: Database, frame_id: int, reading: Reading, analysis: str, fingerprint: Fingerprint | None) -> None:
    """Replace what the machine made of a frame. What people decided stays."""
    update(db, "frames", frame_id, _machine_columns(reading, analysis, fingerprint))
    derived.refresh_frame(db, frame_id)


def _machine_columns(reading: Reading, analysis: str, fingerprint: Fingerprint | None) -> dict[str, Any]:
    return {
        "analysis": analysis,
        "machine_verdict": reading.verdict,
        "confidence": reading.confidence,
        "reason": reading.reason,
        "scores": json.dumps({name: round(score, 4) for name, score in reading.scores.items()}),
        "width": reading.width,
        "height": reading.height,
        "edge_width_px": reading.edge_width_px,
        "defocus_steps": reading.defocus_steps,
        "bands": fingerprint and fingerprint.bands,
        "thumbnail": fingerprint and fingerprint.thumbnail,
    }


def set_main_file(db: Database, frame: Frame, path: bytes, page: int, content_hash: str, standing: Standing) -> None:
    """If that is a change of place, the frame awaits regrouping."""
    file = {"path": path, "page": page, "content_hash": content_hash, "on_disk": True, "standing": standing}
    moved = path != frame.path or not frame.on_disk
    update(db, "frames", frame.id, file | ({"moved": True} if moved else {}))


def note_no_file(db: Database, frame_id: int) -> None:
    update(db, "frames", frame_id, {"on_disk": False, "moved": True})


def note_copy(db: Database, frame_id: int) -> None:
    """Its chip may turn out to have a backup."""
    update(db, "frames", frame_id, {"moved": True})


def set_standing(db: Database, frame_id: int, standing: Standing) -> None:
    update(db, "frames", frame_id, {"standing": standing})


def set_overwritten_by(db: Database, frame_id: int, later_id: int | None) -> None:
    """Afterwards, call `refresh_overwrites`."""
    update(db, "frames", frame_id, {"overwritten_by": later_id})


def refresh_overwrites(db: Database, chip_id: int) -> None:
    derived.refresh_overwrites(db, chip_id)


def remove(db: Database, frame_id: int) -> None:
    db.execute("DELETE FROM frames WHERE id = ?", [frame_id])


def mark_all_moved(db: Database) -> None:
    """Paths are read by other rules now."""
    db.execute("UPDATE frames SET moved = 1")


def homes_to_regroup(db: Database) -> set[int]:
    """The chips in whose folders files have come or gone."""
    query = "SELECT home_id FROM bursts WHERE id IN (SELECT burst_id FROM frames WHERE moved)"
    return {row[0] for row in db.execute(query)}


def note_regrouped(db: Database) -> None:
    db.execute("UPDATE frames SET moved = 0 WHERE moved")


def _select(db: Database, condition: str, *values: Any) -> list[Frame]:
    return fetch(db, Frame, f"{_LISTING} WHERE {condition}", *values)


def get(db: Database, frame_id: int) -> Frame | None:
    return first(_select(db, "frames.id = ?", frame_id))


def require(db: Database, frame_id: int) -> Frame:
    return _select(db, "frames.id = ?", frame_id)[0]


def fingerprint_of(db: Database, frame_id: int) -> Fingerprint | None:
    row = db.execute("SELECT bands, thumbnail FROM frames WHERE id = ?", [frame_id]).fetchone()
    return Fingerprint(*row) if row[0] else None


def with_pixels(db: Database, fingerprint: Fingerprint) -> list[Frame]:
    """A stuck camera can save thousands alike; a few are enough."""
    return _select(db, "bands = ? LIMIT 5", fingerprint.bands)


def everything(db: Database) -> list[Frame]:
    return _select(db, "1 ORDER BY frames.id")


def outdated(db: Database, analysis: str) -> list[Frame]:
    return _select(db, "analysis != ?", analysis)


def analyses_of_chip(db: Database, chip_id: int) -> dict[str, int]:
    """How many of its frames each model and search range read."""
    rows = db.execute(
        f"""SELECT analysis, count(*) FROM frames JOIN bursts ON bursts.id = burst_id
            WHERE chip_id = ? AND NOT excluded AND {_COUNTED} GROUP BY analysis""",
        [chip_id],
    )
    return {row[0]: row[1] for row in rows}


def of_burst(db: Database, burst_id: int, *, replaced: bool = False) -> list[Frame]:
    """Those that are set aside are included."""
    return _select(db, "burst_id = ? AND +replaced = ? ORDER BY frames.id", burst_id, replaced)


def of_chip(db: Database, chip_id: int) -> list[Frame]:
    """Those of excluded bursts are included."""
    return _select(db, f"chip_id = ? AND {_COUNTED}", chip_id)


def at_home_in(db: Database, chip_id: int) -> list[Frame]:
    """All whose bursts have this chip as their home, oldest first."""
    return _select(db, "home_id = ? ORDER BY frames.id", chip_id)


def paths_on_disk(db: Database, burst_id: int) -> Iterable[bytes]:
    """Of a burst's main files. They are fetched one by one, for callers that stop early."""
    query = "SELECT path FROM frames WHERE burst_id = ? AND on_disk AND standing = 'original'"
    return (row[0] for row in db.execute(query, [burst_id]))


def sole_path(db: Database, burst_id: int) -> tuple[bytes, int] | None:
    """If every frame of the burst was saved under one name: that name, and how many contents it has had."""
    query = "SELECT min(path), max(path), count(DISTINCT content_hash) FROM frames WHERE burst_id = ?"
    lowest, highest, contents = db.execute(query, [burst_id]).fetchone()
    return (lowest, contents) if contents and lowest == highest else None


def measured_of_chip(db: Database, chip_id: int) -> list[Frame]:
    """The frames that count toward a chip's pits."""
    condition = f"chip_id = ? AND NOT excluded AND {_COUNTED} AND +verdict IN ('good', 'empty') AND measurement_id"
    return _select(db, f"{condition} ORDER BY frames.id", chip_id)


def usual_size(db: Database, burst_id: int) -> tuple[int, int] | None:
    """The width and height that most of a burst's frames have. The larger wins a tie."""
    rows = db.execute(
        f"""SELECT width, height FROM frames WHERE burst_id = ? AND {_COUNTED} AND width
            GROUP BY width, height ORDER BY count(*) DESC, width DESC LIMIT 1""",
        [burst_id],
    ).fetchall()
    return (rows[0][0], rows[0][1]) if rows else None


def latest(db: Database, count: int) -> list[Frame]:
    return _select(db, "NOT replaced ORDER BY frames.id DESC LIMIT ?", count)


def latest_of_burst(db: Database, burst_id: int, count: int) -> list[Frame]:
    return _select(db, f"burst_id = ? AND {_COUNTED} ORDER BY frames.id DESC LIMIT ?", burst_id, count)


def latest_by_chip(db: Database, count: int) -> dict[str, int]:
    """How many of the latest `count` frames each chip has, by its name."""
    query = """SELECT chips.name, count(*) FROM (SELECT burst_id FROM frames ORDER BY id DESC LIMIT ?)
               JOIN bursts ON bursts.id = burst_id JOIN chips ON chips.id = chip_id
               WHERE NOT excluded GROUP BY chip_id"""
    return {row[0]: row[1] for row in db.execute(query, [count])}


def usual_reason(db: Database, burst_id: int, verdict: Verdict) -> str:
    """The machine's commonest reason for this verdict in a burst, if it gave any."""
    query = """SELECT reason FROM frames WHERE burst_id = ?1 AND +verdict = ?2 AND machine_verdict = ?2
               GROUP BY reason ORDER BY count(*) DESC LIMIT 1"""
    return next((row[0] for row in db.execute(query, [burst_id, verdict]).fetchall()), "")


def latest_good(db: Database, chip_id: int) -> Frame | None:
    condition = f"chip_id = ? AND NOT excluded AND {_COUNTED} AND +verdict = 'good'"
    return first(_select(db, f"{condition} ORDER BY +frames.id DESC LIMIT 1", chip_id))


def in_shooting_order(frame: Frame) -> tuple[bytes, int, int]:
    """A sort key by which 9.png comes before 10.png."""
    return re.sub(rb"\d+", lambda digits: digits[0].zfill(20), frame.path), frame.page, frame.id


def to_review(db: Database, count: int, *, doubtful: bool) -> list[Frame]:
    """The least certain frames, or else a random sample: a hash is as good as a dice roll, and stays put."""
    condition = "reviewed = 0 AND on_disk AND NOT replaced AND verdict != 'unreadable'"
    if doubtful:
        return _select(db, f"{condition} ORDER BY confidence LIMIT ?", count)
    return _select(db, f"+{condition} ORDER BY content_hash LIMIT ?", count)


def reviewed_on_disk(db: Database) -> list[Frame]:
    return _select(db, "reviewed = 1 AND on_disk ORDER BY frames.id")


def doubt_counts(db: Database, analysis: str, below: float, latest: int) -> tuple[int, int]:
    """Of the latest frames: how many this analysis was less sure of than `below`, and how many it read."""
    rows = db.execute("SELECT confidence, analysis FROM frames ORDER BY id DESC LIMIT ?", [latest])
    confidences = [confidence for confidence, read_by in rows if read_by == analysis]
    return sum(confidence < below for confidence in confidences), len(confidences)


def correction_counts(db: Database, analysis: str) -> tuple[int, int]:
    """How many of this analysis's verdicts a person changed, and how many were reviewed."""
    query = "SELECT total(verdict != machine_verdict), count(*) FROM frames WHERE reviewed = 1 AND analysis = ?"
    corrected, reviewed = db.execute(query, [analysis]).fetchone()
    return int(corrected), reviewed


def reviewed_count(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM frames WHERE reviewed = 1").fetchone()[0])


def counts(db: Database, burst_id: int | None = None) -> Counter[Verdict]:
    """By verdict: of the frames that count in one burst, or of all that are not replaced."""
    condition, values = ("burst_id = ? AND set_aside = 0 AND", [burst_id]) if burst_id else ("", [])
    rows = db.execute(f"SELECT verdict, count(*) FROM frames WHERE {condition} replaced = 0 GROUP BY verdict", values)
    return Counter({Verdict(verdict): count for verdict, count in rows})


def count_as_read(db: Database, verdict: Verdict) -> None:
    db.execute("INSERT OR IGNORE INTO frames_read VALUES (?, 0)", [verdict])
    db.execute("UPDATE frames_read SET total = total + 1 WHERE verdict = ?", [verdict])


def totals_read(db: Database) -> Counter[Verdict]:
    """By the machine's verdict when each was read. No total ever falls."""
    return Counter({Verdict(verdict): total for verdict, total in db.execute("SELECT * FROM frames_read")})
