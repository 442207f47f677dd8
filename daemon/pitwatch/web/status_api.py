"""Is it working?"""

import time
from importlib.metadata import version

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from pitwatch.alerts.board import snoozed_until
from pitwatch.chips.trust import REVIEWS_TO_TRUST_MODEL, retraining_advice
from pitwatch.records import Verdict
from pitwatch.store import alerts, bursts, frames, history
from pitwatch.web.common import Browser, Daemon, Db
from pitwatch.web.models import Changed, Model

_VERSION = version("pitwatch")

router = APIRouter()


class Health(Model):
    healthy: bool
    problem: str | None


class HeldUp(Model):
    path: str
    cause: str


class DeliveryFailure(Model):
    destination: str
    cause: str


class Status(Changed):
    waiting: int
    catching_up: int
    frames: dict[Verdict, int]
    problem: str | None
    held_up: list[HeldUp]
    ignored: int
    last_frame_age_seconds: float | None
    active_alerts: int
    snoozed_until: float | None
    delivery_failures: list[DeliveryFailure]
    reviewed: int
    reviews_needed: int
    retraining_advice: str | None
    capture_folder: str
    version: str
    model: str


@router.get("/healthz", responses={503: {"model": Health}})
def health(backend: Daemon, response: Response) -> Health:
    problem = backend.pulse().problem
    response.status_code = 503 if problem else 200
    return Health(healthy=problem is None, problem=problem)


@router.get("/metrics", response_class=Response)
def metrics(backend: Daemon) -> Response:
    return Response(generate_latest(backend.metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/api/status")
def status(backend: Daemon, db: Db, browser: Browser = None) -> Status:
    pulse, now = backend.pulse(), time.time()
    counts, burst = frames.counts(db), bursts.latest(db)
    return Status(
        waiting=pulse.waiting,
        catching_up=pulse.catching_up,
        frames={verdict: counts[verdict] for verdict in Verdict},
        problem=pulse.problem,
        held_up=[HeldUp(path=path, cause=cause) for path, cause in pulse.held_up],
        ignored=pulse.ignored,
        last_frame_age_seconds=max(0, now - burst.last_frame_at) if burst else None,
        active_alerts=sum(alerts.unacknowledged_counts(db).values()),
        snoozed_until=snoozed_until(db, now),
        delivery_failures=[
            DeliveryFailure(destination=label, cause=cause) for label, cause in pulse.delivery_failures.items()
        ],
        reviewed=frames.reviewed_count(db),
        reviews_needed=REVIEWS_TO_TRUST_MODEL,
        retraining_advice=retraining_advice(db, backend.pool.analysis),
        capture_folder=backend.folder.name,
        version=_VERSION,
        model=pulse.model,
        edit=Changed.by(history.latest(db, browser)).edit,
    )
