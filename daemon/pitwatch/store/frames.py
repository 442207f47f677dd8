"""Frames and their measurements."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from pitwatch.records import AREA_GRID, PIT, FileEntry, Polarity, Reading, Signature, Verdict, usable
from pitwatch.store.database import Database, Row, insert, update

_LISTING = """
    SELECT frames.*, chip, folder, bursts.name AS burst, excluded, frames.id <= finished_frame_id AS finished,
           measurements.id AS measurement_id, polarity, pit_count
    FROM frames JOIN bursts ON bursts.id = burst_id LEFT JOIN measurements ON frame_id = frames.id
"""


def add(db: Database, reading: Reading, **file_columns: Any) -> int:
    frame_id = insert(db, "frames", file_columns | _machine_columns(reading) | {"verdict": reading.verdict})
    set_measurement(db, frame_id, reading)
    return frame_id


def revise(db: Database, frame_id: int, reading: Reading, analysis: str) -> None:
    """Replace the machine's verdict, and leave a person's be."""
    update(db, "frames", frame_id, _machine_columns(reading) | {"analysis": analysis})
    follow_machine(db, frame_id)


def follow_machine(db: Database, frame_id: int) -> None:
    db.execute("UPDATE frames SET verdict = machine_verdict WHERE id = ? AND NOT reviewed", [frame_id])


def _machine_columns(reading: Reading) -> dict[str, Any]:
    return {
        "machine_verdict": reading.verdict,
        "confidence": reading.confidence,
        "reason": reading.reason,
        "scores": json.dumps({name: round(score, 4) for name, score in reading.scores.items()}),
        "width": reading.width,
        "height": reading.height,
        "edge_width_px": reading.edge_width_px,
    }


def set_measurement(db: Database, frame_id: int, reading: Reading) -> None:
    db.execute("DELETE FROM measurements WHERE frame_id = ?", [frame_id])
    if reading.sharp_regions.any():
        update(db, "frames", frame_id, {"edge_width_px": reading.edge_width_px})
        measurement = {
            "frame_id": frame_id,
            "polarity": reading.polarity,
            "pit_count": int(usable(reading.pits).sum()),
            "oversize_pits": reading.oversize_pits,
            "sharp_regions": reading.sharp_regions.tobytes(),
            "pits": reading.pits.tobytes(),
        }
        insert(db, "measurements", measurement)


def reading_of(db: Database, frame: Row) -> Reading:
    """With the verdict that is in force."""
    measured: dict[str, Any] = {}
    if row := db.execute("SELECT * FROM measurements WHERE frame_id = ?", [frame["id"]]).fetchone():
        measured = {
            "pits": np.frombuffer(row["pits"], PIT),
            "oversize_pits": row["oversize_pits"],
            "polarity": row["polarity"] and Polarity(row["polarity"]),
            "sharp_regions": np.frombuffer(row["sharp_regions"], bool).reshape(AREA_GRID),
        }
    shared = {column: frame[column] for column in ("confidence", "reason", "width", "height", "edge_width_px")}
    return Reading(Verdict(frame["verdict"]), scores=json.loads(frame["scores"]), **shared, **measured)


def remove(db: Database, frames: list[Row]) -> None:
    db.executemany("DELETE FROM frames WHERE id = ?", [[frame["id"]] for frame in frames])


def _select(db: Database, condition: str, *values: Any) -> list[Row]:
    return db.execute(f"{_LISTING} WHERE {condition}", values).fetchall()


def get(db: Database, frame_id: int) -> Row | None:
    return next(iter(_select(db, "frames.id = ?", frame_id)), None)


def at_path(db: Database, path: bytes) -> list[Row]:
    """Every page of every content that the path has had."""
    return _select(db, "path = ? ORDER BY frames.id", path)


def with_content(db: Database, content_hash: str, page: int = 0) -> list[Row]:
    """Those whose files are gone come first. A stuck camera can save thousands alike; a few are enough."""
    return _select(db, "content_hash = ? AND page = ? ORDER BY on_disk, frames.id LIMIT 30", content_hash, page)


def everything(db: Database) -> list[Row]:
    return _select(db, "1 ORDER BY frames.id")


def outdated(db: Database, analysis: str) -> list[Row]:
    return _select(db, "analysis != ?", analysis)


def analyses_of_chip(db: Database, chip: str) -> dict[str, int]:
    """How many of its frames each model and search range read."""
    rows = db.execute(
        """SELECT analysis, count(*) FROM frames JOIN bursts ON bursts.id = burst_id
           WHERE chip = ? AND NOT excluded AND replaced = 0 GROUP BY analysis""",
        [chip],
    )
    return {row[0]: row[1] for row in rows}


def of_burst(db: Database, burst_id: int, *, replaced: bool = False) -> list[Row]:
    return _select(db, "burst_id = ? AND replaced = ? ORDER BY frames.id", burst_id, replaced)


def of_chip(db: Database, chip: str) -> list[Row]:
    return _select(db, "chip = ? AND replaced = 0", chip)


def measured_of_chip(db: Database, chip: str) -> list[Row]:
    """The frames that count toward a chip's pits."""
    condition = "chip = ? AND NOT excluded AND replaced = 0 AND verdict IN ('good', 'empty') AND measurements.id"
    return _select(db, f"{condition} ORDER BY frames.id", chip)


def latest(db: Database, count: int) -> list[Row]:
    return _select(db, "NOT replaced ORDER BY frames.id DESC LIMIT ?", count)


def latest_good(db: Database, chip: str) -> Row | None:
    condition = "chip = ? AND NOT excluded AND replaced = 0 AND verdict = 'good'"
    return next(iter(_select(db, f"{condition} ORDER BY +frames.id DESC LIMIT 1", chip)), None)


def in_shooting_order(frame: Row) -> tuple[bytes, int]:
    """A sort key by which 9.png comes before 10.png."""
    return re.sub(rb"\d+", lambda digits: digits[0].zfill(20), frame["path"]), frame["page"]


def to_review(db: Database, count: int, *, doubtful: bool) -> list[Row]:
    """The least certain frames, or else a random sample: a hash is as good as a dice roll, and stays put."""
    condition = "reviewed = 0 AND on_disk AND NOT replaced AND verdict != 'unreadable'"
    if doubtful:
        return _select(db, f"{condition} ORDER BY confidence LIMIT ?", count)
    return _select(db, f"+{condition} ORDER BY content_hash LIMIT ?", count)


def reviewed_on_disk(db: Database) -> list[Row]:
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


def files_on_disk(db: Database) -> Iterator[FileEntry]:
    rows = db.execute("SELECT path, size, modified_ns, changed_ns FROM frames WHERE on_disk")
    rows.row_factory = None
    return rows


def signature_at(db: Database, path: bytes) -> Signature | None:
    row = db.execute("SELECT size, modified_ns, changed_ns FROM frames WHERE path = ? AND on_disk", [path]).fetchall()
    return Signature(*row[0]) if row else None


def counts(db: Database, burst_id: int | None = None) -> Counter[Verdict]:
    """By verdict, for one burst or for all."""
    condition, values = ("burst_id = ? AND", [burst_id]) if burst_id else ("", [])
    rows = db.execute(f"SELECT verdict, count(*) FROM frames WHERE {condition} replaced = 0 GROUP BY verdict", values)
    return Counter({Verdict(verdict): count for verdict, count in rows})
