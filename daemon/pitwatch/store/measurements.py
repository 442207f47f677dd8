"""A frame's pits and examined area, as the machine measured them."""

import json
from typing import Any

import numpy as np

from pitwatch.records import AREA_GRID, PIT, Polarity, Reading, usable
from pitwatch.store import derived
from pitwatch.store.database import Database
from pitwatch.store.frames import Frame
from pitwatch.store.rows import insert


def put(db: Database, frame_id: int, reading: Reading, *, on_request: bool = False) -> None:
    """One that a person asked for is kept beside the machine's own, and holds only while the frame is accepted."""
    db.execute("DELETE FROM measurements WHERE frame_id = ? AND on_request = ?", [frame_id, on_request])
    if reading.sharp_regions.any():
        measurement = {
            "frame_id": frame_id,
            "on_request": on_request,
            "polarity": reading.polarity,
            "pit_count": int(usable(reading.pits).sum()),
            "oversize_pits": reading.oversize_pits,
            "edge_width_px": reading.edge_width_px,
            "defocus_steps": reading.defocus_steps,
            "focus_corrected": reading.focus_corrected,
            "sharp_regions": np.packbits(reading.sharp_regions).tobytes(),
            "pits": reading.pits.tobytes(),
        }
        insert(db, "measurements", measurement)
    derived.refresh_frame(db, frame_id)


def drop_all(db: Database, frame_id: int) -> None:
    """Before a frame is given a new reading."""
    db.execute("DELETE FROM measurements WHERE frame_id = ?", [frame_id])


def exists(db: Database, frame_id: int) -> bool:
    return bool(db.execute("SELECT 1 FROM measurements WHERE frame_id = ?", [frame_id]).fetchall())


def reading_of(db: Database, frame: Frame) -> Reading:
    """With the verdict that is in force, but without people's marks on single pits."""
    measured: dict[str, Any] = {}
    if rows := db.execute("SELECT * FROM measurements WHERE id = ?", [frame.measurement_id]).fetchall():
        row = rows[0]
        cells = np.unpackbits(np.frombuffer(row["sharp_regions"], np.uint8))
        measured = {
            "pits": np.frombuffer(row["pits"], PIT),
            "oversize_pits": row["oversize_pits"],
            "polarity": row["polarity"] and Polarity(row["polarity"]),
            "sharp_regions": cells.view(bool).reshape(AREA_GRID),
            "focus_corrected": bool(row["focus_corrected"]),
        }
    return Reading(
        frame.verdict,
        frame.confidence,
        frame.reason,
        frame.width,
        frame.height,
        edge_width_px=frame.edge_width_px,
        defocus_steps=frame.defocus_steps,
        scores=json.loads(frame.scores),
        **measured,
    )
