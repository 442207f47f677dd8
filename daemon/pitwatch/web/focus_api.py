"""The focus aid: which way and how far the latest frames are off."""

from fastapi import APIRouter

from pitwatch.bursts.focus import advice_after, curve_in_use
from pitwatch.focusing.ways import Way
from pitwatch.records import Verdict
from pitwatch.store import bursts, frames
from pitwatch.web.common import Daemon, Db
from pitwatch.web.models import Model

_LATEST_FRAMES = 12
_UNTOLD_IN_A_ROW = 3  # after so many blurred frames, an earlier reading is out of date

router = APIRouter(prefix="/api")


class CurveBrief(Model):
    usable_steps: tuple[float, float]
    depth_steps: float
    left_out_error: float | None
    turned: Way


class NextBurst(Model):
    change_steps: float
    way: Way
    new_frames: int


class FocusAid(Model):
    curve: CurveBrief | None
    recent_steps: tuple[float, ...] = ()  # of the latest frames whose defocus is known, the newest last
    way_to_focus: Way | None = None  # for the newest of them
    too_far_to_tell: bool = False
    next_burst: NextBurst | None = None  # once the latest burst has ended


@router.get("/focus")
def focus_aid(backend: Daemon, db: Db) -> FocusAid:
    """For the burst that last received a frame."""
    curve, burst = curve_in_use(backend.settings.model), bursts.latest(db)
    if curve is None or burst is None:
        return FocusAid.model_validate({"curve": curve})
    members = sorted(frames.of_burst(db, burst.id), key=frames.in_shooting_order)
    telling = [
        frame.defocus_steps
        for frame in members
        if frame.analysis == backend.pool.analysis
        and not frame.set_aside
        and (frame.defocus_steps is not None or frame.verdict is Verdict.BLURRED)
    ][-_LATEST_FRAMES:]
    too_far = set(telling[-_UNTOLD_IN_A_ROW:]) == {None}
    recent = [] if too_far else [steps for steps in telling if steps is not None]
    # A few snapshots, taken while turning the focus, are not a scan at one setting.
    scanned = burst.ended and len(members) >= backend.settings.burst.min_frames
    return FocusAid.model_validate(
        {
            "curve": curve,
            "recent_steps": [round(steps, 2) for steps in recent],
            "way_to_focus": curve.turned.of_change(-recent[-1]) if recent else None,
            "too_far_to_tell": too_far,
            "next_burst": advice_after(db, burst, backend.settings.model) if scanned else None,
        }
    )
