"""Single frames: their details, their pictures, and reviewing them."""

import itertools
import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Request, Response

from pitwatch.chips import corrections
from pitwatch.pipeline import MeasureAccepted
from pitwatch.records import Verdict
from pitwatch.reports.readings import reading_record
from pitwatch.store import frames, transaction
from pitwatch.web.common import Daemon, Db, RowId, found, frame_brief, last_edit
from pitwatch.web.previews import ask_worker

_DOUBTFUL, _SAMPLED = 20, 10

router = APIRouter(prefix="/api")


@router.get("/frames/{frame_id}")
def show_frame(backend: Daemon, db: Db, frame_id: RowId) -> dict[str, Any]:
    frame = found(frames.get(db, frame_id), "frame")
    burst = [each["id"] for each in sorted(frames.of_burst(db, frame["burst_id"]), key=frames.in_shooting_order)]
    position = burst.index(frame_id) if frame_id in burst else None
    counted, sharper = backend.summaries.share_of(db, frame)
    return {
        **frame_brief(frame),
        **reading_record(frames.reading_of(db, frame)),
        "machine_verdict": frame["machine_verdict"],
        "analysis": frame["analysis"],
        "replaced": bool(frame["replaced"]),
        "excluded": bool(frame["excluded"]),
        "pits_in_histogram": counted,
        "sharper_views": [frame_brief(each) for each in sharper],
        "previous": burst[position - 1] if position else None,
        "next": burst[position + 1] if position is not None and position + 1 < len(burst) else None,
    }


@router.get("/frames/{frame_id}/image")
def image(
    request: Request,
    db: Db,
    frame_id: RowId,
    size: Literal["thumbnail", "preview", "full"] = "preview",
    content: str = "",
) -> Response:
    """With `content`, the start of the file's hash, a browser may keep the picture for good."""
    frame = found(frames.get(db, frame_id), "frame")
    lasting = content and frame["content_hash"].startswith(content)
    headers = {"Cache-Control": "private, max-age=31536000, immutable"} if lasting else {}
    return Response(request.app.state.previews.jpeg(frame, size), media_type="image/jpeg", headers=headers)


@router.post("/frames/{frame_id}/review")
def review(
    backend: Daemon, db: Db, frame_id: RowId, verdict: Annotated[Verdict | None, Body(embed=True)] = None
) -> dict[str, Any]:
    frame, measured = found(frames.get(db, frame_id), "frame"), None
    if corrections.needs_measuring(frame, verdict):
        job = MeasureAccepted(backend.folder.locate(frame["path"]), frame["content_hash"], frame["page"])
        measured = ask_worker(backend, job)
    with transaction(db):
        corrections.review(db, found(frames.get(db, frame_id), "frame"), verdict, measured, time.time())
        return last_edit(db)


@router.get("/review")
def review_queue(db: Db) -> dict[str, Any]:
    """The least certain frames, with one from a random sample after every two."""
    doubtful = frames.to_review(db, _DOUBTFUL, doubtful=True)
    sample = [frame for frame in frames.to_review(db, _DOUBTFUL + _SAMPLED, doubtful=False) if frame not in doubtful]
    mixed = itertools.chain(*itertools.zip_longest(doubtful[::2], doubtful[1::2], sample[:_SAMPLED]))
    return {"frames": [frame_brief(frame) | {"sampled": frame not in doubtful} for frame in mixed if frame]}
