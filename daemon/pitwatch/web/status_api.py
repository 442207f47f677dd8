"""Is it working, and what is happening now?"""

import time
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from pitwatch.alerts.board import snoozed_until
from pitwatch.chips.trust import REVIEWS_TO_TRUST_MODEL, retraining_advice
from pitwatch.records import Verdict
from pitwatch.store import alerts, bursts, chips, frames
from pitwatch.web.common import Daemon, Db, burst_record, frame_brief, last_edit

_VERSION = version("pitwatch")

router = APIRouter()


@router.get("/healthz")
def health(backend: Daemon) -> JSONResponse:
    problem = backend.pulse().problem
    return JSONResponse({"healthy": problem is None, "problem": problem}, 503 if problem else 200)


@router.get("/metrics")
def metrics(backend: Daemon) -> Response:
    return Response(generate_latest(backend.metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/api/status")
def status(backend: Daemon, db: Db) -> dict[str, Any]:
    pulse, now = backend.pulse(), time.time()
    counts, burst = frames.counts(db), bursts.latest(db)
    return {
        "waiting": pulse.waiting,
        "frames": {verdict: counts[verdict] for verdict in Verdict},
        "problem": pulse.problem,
        "held_up": [{"path": path, "cause": cause} for path, cause in pulse.held_up],
        "ignored": pulse.ignored,
        "last_frame_age_seconds": burst and max(0, now - burst["last_frame_at"]),
        "active_alerts": sum(alerts.unacknowledged_counts(db).values()),
        "snoozed_until": snoozed_until(db, now),
        "reviewed": frames.reviewed_count(db),
        "reviews_needed": REVIEWS_TO_TRUST_MODEL,
        "retraining_advice": retraining_advice(db, backend.pool.analysis),
        "capture_folder": backend.folder.name,
        "version": _VERSION,
        "model": pulse.model,
    } | last_edit(db)


@router.get("/api/now")
def now(backend: Daemon, db: Db) -> dict[str, Any]:
    """The burst that last received a frame, with its chip."""
    burst = bursts.latest(db)
    chip = burst and chips.get(db, burst["chip"])
    good = chip and frames.latest_good(db, chip["id"])
    return {
        "burst": burst and burst_record(db, burst),
        "chip": chip and backend.summaries.of(db, chip),
        "latest_good": good and frame_brief(good),
        "min_good_frames": backend.settings.burst.min_good_frames,
    }
