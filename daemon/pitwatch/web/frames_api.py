"""Single frames: their details, their pictures, and reviewing them."""

import itertools
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Request, Response

from pitwatch.chips import corrections
from pitwatch.chips.fates import Fate
from pitwatch.chips.selection import row_of
from pitwatch.pipeline import MeasureAccepted
from pitwatch.records import Polarity, Verdict, as_text, usable
from pitwatch.reports.readings import pit_records, reading_record
from pitwatch.store import files, frames, marks, transaction
from pitwatch.store.marks import Mark, MarkKind
from pitwatch.web.common import Browser, Daemon, Db, RowId, found
from pitwatch.web.models import Changed, FrameBrief, Model
from pitwatch.web.previews import ask_worker

_DOUBTFUL, _SAMPLED = 20, 10

router = APIRouter(prefix="/api")


class Pit(Model):
    id: str  # its frame's id and its place, which is how a person's mark finds it after reanalysis
    fate: Fate
    x: float
    y: float
    radius: float
    radius_as_seen: float
    semi_major: float
    semi_minor: float
    angle_deg: float
    contrast: float
    core: float | None
    edge_width: float | None
    fit_error: float | None
    score: float
    white: bool
    overlaps: bool
    cut: bool
    in_focus: bool
    doubtful: bool


class FramePage(FrameBrief):
    reason: str
    polarity: Polarity | None
    width: int
    height: int
    defocus_steps: float | None
    focus_corrected: bool
    pits: list[Pit]
    left_out: list[Pit]
    added: list[Mark]  # pits that a person pointed out, and that the finder has not found
    machine_verdict: Verdict
    analysis: str
    replaced: bool
    excluded: bool
    pits_in_histogram: int
    why_left_out: str | None  # of the frame as a whole
    sharper_views: list[FrameBrief]
    other_files: list[str]  # copies, previews and second formats
    previous: int | None
    next: int | None


class QueuedFrame(FrameBrief):
    sampled: bool  # it was picked at random, not for being doubtful


class ReviewQueue(Model):
    frames: list[QueuedFrame]


def pit_id(frame_id: int, x: float, y: float) -> str:
    return f"{frame_id}-{x:.0f}-{y:.0f}"


@router.get("/frames/{frame_id}")
def show_frame(backend: Daemon, db: Db, frame_id: RowId) -> FramePage:
    frame = found(frames.get(db, frame_id), "frame")
    burst = [each.id for each in sorted(frames.of_burst(db, frame.burst_id), key=frames.in_shooting_order)]
    position = burst.index(frame_id) if frame_id in burst else None
    reading, share = backend.summaries.share_of(db, frame)
    pits = [
        Pit(id=pit_id(frame_id, pit["x"], pit["y"]), fate=fate, **pit)
        for pit, fate in zip(pit_records(reading.pits), share.fates, strict=True)
    ]
    added = [mark for mark in marks.of_frame(db, frame_id) if mark.kind is MarkKind.ADDED]
    trusted = usable(reading.pits)
    about = {
        "pits": list(itertools.compress(pits, trusted)),
        "left_out": list(itertools.compress(pits, ~trusted)),
        "added": [mark for mark in added if row_of(reading.pits, mark) is None],
        "pits_in_histogram": int(share.has(Fate.COUNTED).sum()),
        "why_left_out": share.why_left_out,
        "sharper_views": [FrameBrief.of(each) for other in share.sharper if (each := frames.get(db, other))],
        "other_files": [as_text(file.path) for file in files.of_frame(db, frame_id) if file.path != frame.path],
        "previous": burst[position - 1] if position else None,
        "next": burst[position + 1] if position is not None and position + 1 < len(burst) else None,
    }
    return FramePage.model_validate(vars(frame) | dict(FrameBrief.of(frame)) | reading_record(reading) | about)


@router.get("/frames/{frame_id}/image", response_class=Response)
def image(
    request: Request,
    db: Db,
    frame_id: RowId,
    size: Literal["thumbnail", "preview", "full"] = "preview",
    content: str = "",
) -> Response:
    """With `content`, the start of the file's hash, a browser may keep the picture for good."""
    frame = found(frames.get(db, frame_id), "frame")
    lasting = content and frame.content_hash.startswith(content)
    headers = {"Cache-Control": "private, max-age=31536000, immutable"} if lasting else {}
    return Response(request.app.state.previews.jpeg(frame, size), media_type="image/jpeg", headers=headers)


@router.post("/frames/{frame_id}/review")
def review(
    backend: Daemon,
    db: Db,
    frame_id: RowId,
    verdict: Annotated[Verdict | None, Body(embed=True)] = None,
    browser: Browser = None,
) -> Changed:
    frame, measured = found(frames.get(db, frame_id), "frame"), None
    if corrections.needs_measuring(db, frame, verdict):
        job = MeasureAccepted(backend.folder.locate(frame.path), frame.content_hash, frame.page)
        measured = ask_worker(backend, job)
    sampled = any(queued.id == frame_id and queued.sampled for queued in review_queue(db).frames)
    with transaction(db):
        frame = found(frames.get(db, frame_id), "frame")
        return Changed.by(corrections.review(db, frame, verdict, measured, browser, sampled=sampled))


@router.get("/review")
def review_queue(db: Db) -> ReviewQueue:
    """The least certain frames, with one from a random sample after every two."""
    doubtful = frames.to_review(db, _DOUBTFUL, doubtful=True)
    sample = [frame for frame in frames.to_review(db, _DOUBTFUL + _SAMPLED, doubtful=False) if frame not in doubtful]
    mixed = itertools.chain(*itertools.zip_longest(doubtful[::2], doubtful[1::2], sample[:_SAMPLED]))
    queue = [QueuedFrame(**dict(FrameBrief.of(frame)), sampled=frame not in doubtful) for frame in mixed if frame]
    return ReviewQueue(frames=queue)
