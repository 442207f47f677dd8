"""What the Now page polls. Its size does not grow with the burst."""

import time
from enum import StrEnum

from fastapi import APIRouter

from pitwatch.alerts.rules import is_unexplained, usable_frames
from pitwatch.capture.grouping import doubt_about
from pitwatch.chips.report import ChipReport
from pitwatch.records import Role, Verdict
from pitwatch.settings import BurstSettings
from pitwatch.store import Database, bursts, chips, frames
from pitwatch.store.bursts import Burst
from pitwatch.web.backend import Pulse
from pitwatch.web.common import Daemon, Db
from pitwatch.web.models import FrameBrief, Model

_MOST_FRAMES = 300
_FRAMES_THAT_SHOW_THE_GROUPING = 2000

router = APIRouter()


class Outcome(StrEnum):
    GOOD = "good"
    TOO_FEW = "too_few"
    UNDER_WAY = "under_way"
    SNAPSHOTS = "snapshots"  # too short to judge
    EXCLUDED = "excluded"


class FrameVerdict(Model):
    id: int
    verdict: Verdict


class CurrentBurst(Model):
    id: int
    chip: str
    name: str
    ended: bool
    excluded: bool
    coming_in: bool  # frames are arriving now, and are not old ones being caught up on
    outcome: Outcome
    frame_count: int
    usable: int
    counts: dict[Verdict, int]
    unexplained: str | None  # the cause and remedy, if unexplained frames outnumber good ones
    frames: list[FrameVerdict]  # the last 300


class Now(Model):
    burst: CurrentBurst | None
    chip: ChipReport | None
    latest_good: FrameBrief | None
    min_good_frames: int
    grouping_doubt: str | None


@router.get("/api/now")
def now(backend: Daemon, db: Db) -> Now:
    """The burst that last received a frame, with its chip."""
    settings, pulse = backend.settings, backend.pulse()
    burst = bursts.latest(db)
    chip = chips.get(db, burst.chip) if burst else None
    report = backend.summaries.of(db, chip) if chip else None
    good = frames.latest_good(db, chip.id) if chip else None
    recent = {} if pulse.catching_up else frames.latest_by_chip(db, _FRAMES_THAT_SHOW_THE_GROUPING)
    return Now(
        burst=_current(db, burst, report.role, settings.burst, pulse) if burst and report else None,
        chip=report,
        latest_good=FrameBrief.of(good) if good else None,
        min_good_frames=settings.burst.min_good_frames,
        grouping_doubt=doubt_about(recent, by_pattern=settings.capture.pattern is not None),
    )


def _current(db: Database, burst: Burst, role: Role, settings: BurstSettings, pulse: Pulse) -> CurrentBurst:
    counts = frames.counts(db, burst.id)
    usable = usable_frames(counts, role)
    recent = time.time() - burst.last_frame_at < settings.quiet_seconds
    coming_in = not burst.ended and not pulse.problem and (recent or pulse.waiting > pulse.catching_up)
    if burst.excluded:
        outcome = Outcome.EXCLUDED
    elif usable >= settings.min_good_frames:
        outcome = Outcome.GOOD
    elif not burst.ended and (coming_in or pulse.problem or pulse.catching_up):
        outcome = Outcome.UNDER_WAY
    else:
        outcome = Outcome.TOO_FEW if counts.total() >= settings.min_frames else Outcome.SNAPSHOTS
    found = {
        "coming_in": coming_in,
        "outcome": outcome,
        "frame_count": counts.total(),
        "usable": usable,
        "counts": {verdict: counts[verdict] for verdict in Verdict},
        "unexplained": frames.usual_reason(db, burst.id, Verdict.UNEXPLAINED) if is_unexplained(counts) else None,
        "frames": sorted(frames.latest_of_burst(db, burst.id, _MOST_FRAMES), key=frames.in_shooting_order),
    }
    return CurrentBurst.model_validate(vars(burst) | found)
