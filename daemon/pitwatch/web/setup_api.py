"""Setting up a microscope on the page: its focus curve, its scale, and how far its verdicts can be trusted."""

import heapq
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException
from pydantic import BaseModel, Field

from pitwatch.bursts.focus import curve_in_use
from pitwatch.chips import corrections
from pitwatch.chips.trust import REVIEWS_TO_TRUST_MODEL
from pitwatch.focusing.stack import LEAST_FRAMES, MOST_FRAMES
from pitwatch.focusing.ways import Way
from pitwatch.store import bursts, frames, reviews, transaction
from pitwatch.web.common import Browser, Daemon, Db, RowId, found
from pitwatch.web.focus_api import CurveBrief
from pitwatch.web.models import Changed, FrameBrief, Model
from pitwatch.web.previews import ask_worker
from pitwatch.web.settings_api import Supervisor
from pitwatch.worker.jobs import LearnFocus, ReadScale

_MODEL_KEY, _SCALE_KEY = "model.dir", "optics.um_per_px"
_MODELS_FOLDER = "models"
_LATEST_BURSTS = 30

FrameId = Annotated[int, Field(ge=0, lt=2**63)]
router = APIRouter(prefix="/api")


class BurstName(Model):
    id: int
    chip: str
    name: str


class Setup(Model):
    curve: CurveBrief | None
    um_per_px: float | None
    model_fixed_by: str | None  # what sets the model, if the page cannot
    scale_fixed_by: str | None
    bursts: list[BurstName]  # the latest first


class BurstFrames(Model):
    frames: list[FrameBrief]  # in the order of shooting


class Stack(BaseModel):
    frames: list[FrameId] = Field(min_length=LEAST_FRAMES, max_length=MOST_FRAMES)
    turned: Way = Way.FORWARD
    add: bool = False  # to the curve in use


class FrameCheck(Model):
    """Shares of the radius at best focus."""

    name: str
    steps: float
    found_share: float
    shift: float | None
    error: float | None
    left_out_error: float | None


class Learnt(Changed):
    model: str  # its name, for /api/settings/model
    findings: list[str]
    checks: list[FrameCheck]


class StatedScale(Model):
    um_per_px: float | None


class Agreed(Model):
    agreed: int
    reviewed: int


class Agreement(Model):
    """How often people kept the verdict of the model in use."""

    reviews_needed: int
    random_sample: Agreed
    others: Agreed  # the doubtful frames, and those that people picked themselves


@router.get("/setup")
def setup(backend: Daemon, controls: Supervisor, db: Db) -> Setup:
    """What has been set up, and the bursts that a stack or a micrometer may be in."""
    latest = heapq.nlargest(_LATEST_BURSTS, bursts.everything(db), key=lambda burst: burst.last_frame_at)
    return Setup.model_validate(
        {
            "curve": curve_in_use(backend.settings.model),
            "um_per_px": backend.settings.optics.um_per_px,
            "model_fixed_by": controls.sources.fixed_by(_MODEL_KEY),
            "scale_fixed_by": controls.sources.fixed_by(_SCALE_KEY),
            "bursts": [burst for burst in latest if bursts.has_frames(db, burst.id)],
        }
    )


@router.get("/setup/bursts/{burst_id}")
def frames_to_pick(db: Db, burst_id: RowId) -> BurstFrames:
    """Those that can be shown."""
    members = sorted(frames.of_burst(db, burst_id), key=frames.in_shooting_order)
    return BurstFrames(frames=[brief for brief in map(FrameBrief.of, members) if brief.image])


@router.post("/setup/focus")
def learn_focus(backend: Daemon, db: Db, stack: Stack, browser: Browser = None) -> Learnt:
    """Make a model with a curve from those frames, which then count for no chip. It is not put to use yet."""
    chosen = [found(frames.get(db, frame_id), "frame") for frame_id in dict.fromkeys(stack.frames)]
    files = tuple(dict.fromkeys(backend.folder.locate(frame.path) for frame in chosen))
    pages = frozenset(frame.page for frame in chosen)
    (models := backend.settings.state.dir / _MODELS_FOLDER).mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="focus-", dir=models))
    try:
        job = LearnFocus(folder, files, stack.turned, stack.add, pages)
        lesson = ask_worker(backend, job)
        if isinstance(lesson, str):
            raise HTTPException(409, lesson)
    except BaseException:
        shutil.rmtree(folder)
        raise
    with transaction(db):
        edit = corrections.set_aside(db, chosen, "a focus stack", browser)
    return Learnt.model_validate(
        {"edit": edit, "model": folder.name, "findings": lesson.findings, "checks": lesson.checks}
    )


@router.post("/settings/model")
def use_model(controls: Supervisor, model: Annotated[str | None, Body(embed=True)] = None) -> Changed:
    """Put a model that was made on the page to use. Null goes back to the shipped one, which has no curve."""
    made = {folder.name: folder for folder in (controls.settings.state.dir / _MODELS_FOLDER).glob("*")}
    controls.save({_MODEL_KEY: None if model is None else str(found(made.get(model), "model").resolve())})
    return Changed.by(None)


@router.get("/frames/{frame_id}/scale")
def stated_scale(backend: Daemon, db: Db, frame_id: RowId) -> StatedScale:
    """The scale that the frame's file states, unless that is only a screen's or a printer's resolution."""
    frame = found(frames.get(db, frame_id), "frame")
    return StatedScale(um_per_px=ask_worker(backend, ReadScale(backend.folder.locate(frame.path))))


@router.post("/setup/micrometer/{frame_id}")
def set_micrometer_aside(db: Db, frame_id: RowId, browser: Browser = None) -> Changed:
    """Let the frame count for no chip."""
    with transaction(db):
        frame = found(frames.get(db, frame_id), "frame")
        return Changed.by(corrections.set_aside(db, [frame], "a stage micrometer", browser))


@router.get("/agreement")
def agreement(backend: Daemon, db: Db) -> Agreement:
    """The random sample alone says how far to trust the model: the other frames were picked for being hard."""
    sample, others = (reviews.agreement(db, backend.pool.analysis, sampled=sampled) for sampled in (True, False))
    return Agreement.model_validate(
        {"reviews_needed": REVIEWS_TO_TRUST_MODEL, "random_sample": sample, "others": others}
    )
