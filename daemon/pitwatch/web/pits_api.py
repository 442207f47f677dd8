"""Single pits: those behind a bar of a histogram, and removing, accepting or adding one."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from pitwatch.chips import corrections
from pitwatch.store import frames, transaction
from pitwatch.store.marks import Mark, MarkKind
from pitwatch.web.common import Browser, Chip, Daemon, Db, RowId, found
from pitwatch.web.frames_api import pit_id
from pitwatch.web.models import Changed, FrameBrief, Model

router = APIRouter(prefix="/api")


class CountedPit(Model):
    id: str
    frame_id: int
    x: float
    y: float
    radius: float


class PitFrame(FrameBrief):
    width: int
    height: int


class CountedPits(Model):
    total: int
    pits: list[CountedPit]
    frames: dict[int, PitFrame]


class PitMark(Model):
    kind: MarkKind
    x: float = Field(allow_inf_nan=False)
    y: float = Field(allow_inf_nan=False)
    radius: float = Field(gt=0, le=1000)


@router.get("/pits")
def list_counted_pits(
    backend: Daemon,
    db: Db,
    chip: Chip,
    from_px: float = 0,
    to_px: float = 1e6,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 60,
) -> CountedPits:
    """The pits in a chip's histogram whose radius is at least `from_px` and below `to_px`, frame by frame."""
    chosen = [
        (frame, pit)
        for frame, pits in backend.summaries.pits_by_frame(db, chip)
        for pit in pits[["x", "y", "radius"]].tolist()
        if from_px <= pit[2] < to_px
    ]
    shown = chosen[offset : offset + limit]
    return CountedPits(
        total=len(chosen),
        pits=[CountedPit(id=pit_id(f.id, x, y), frame_id=f.id, x=x, y=y, radius=radius) for f, (x, y, radius) in shown],
        frames={f.id: PitFrame(**dict(FrameBrief.of(f)), width=f.width, height=f.height) for f, _ in shown},
    )


@router.post("/frames/{frame_id}/pits")
def mark_pit(db: Db, frame_id: RowId, mark: PitMark, browser: Browser = None) -> Changed:
    """The mark holds for every view of the pit. An `added` pit teaches the finder, and counts once that finds it."""
    with transaction(db):
        frame = found(frames.get(db, frame_id), "frame")
        return Changed.by(corrections.mark_pit(db, Mark(frame_id, **dict(mark)), frame, browser))
