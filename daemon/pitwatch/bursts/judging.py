"""Gathering what the alert rules need to know about a burst, and whether an alert is worth sending."""

import re

import numpy as np

from pitwatch.alerts import BurstFacts, Kind, burst_alerts
from pitwatch.alerts.rules import ABOUT_YIELD, usable_frames
from pitwatch.bursts.focus import advice_after
from pitwatch.chips import Summaries
from pitwatch.chips.details import details_of
from pitwatch.records import Floats, Verdict, usable
from pitwatch.settings import BurstSettings
from pitwatch.store import Database, alerts, bursts, chips, frames, measurements
from pitwatch.store.bursts import Burst, News
from pitwatch.store.frames import Frame

QUIET_REASONS = {
    News.ARCHIVE: "already there at the first start",
    News.MOVED: "its files were moved",
    None: "it follows from a change made on the page",
}
_FRAMES_TO_COMPARE = 30
_TOGETHER_SECONDS = 10


def alerts_for(
    db: Database, summaries: Summaries, settings: BurstSettings, burst: Burst, *, ended: bool
) -> dict[Kind, str]:
    """The message of each alert that holds for the burst now."""
    if burst.excluded:
        return {}
    chip = chips.with_id(db, burst.chip_id)
    active = {alert.kind for alert in alerts.active_about(db, burst.id)}
    compare = ended or bool(active & {Kind.RADII_DISAGREE, Kind.KEPT_APART, Kind.SIZE_CHANGED})
    doubts = [doubt for doubt in summaries.doubts(db, chip) if doubt.burst_id == burst.id] if compare else []
    apart = " ".join(doubt.message for doubt in doubts if doubt.keeps_apart) or None
    own, rest = _radii(db, burst) if compare and not apart else (np.zeros(0), np.zeros(0))
    advice = advice_after(db, burst, summaries.settings.model) if ended or Kind.LOW_YIELD in active else None
    facts = BurstFacts(
        chip=burst.chip,
        burst=burst.name,
        frames=frames.counts(db, burst.id),
        ended=ended,
        role=details_of(chip).role,
        usual_length=bursts.usual_length(db, settings.min_frames, burst) if ended else None,
        overwritten=burst.overwritten,
        already_low=Kind.LOW_YIELD in active,
        made_up_for=_is_made_up_for(db, settings, burst),
        unexplained_reason=frames.usual_reason(db, burst.id, Verdict.UNEXPLAINED),
        focus_advice=advice.sentence if advice else None,
        radii_px=own,
        rest_of_chip_radii_px=rest,
        kept_apart=apart,
        etch_doubt=next((doubt.message for doubt in doubts if not doubt.keeps_apart), None),
        size_change=_size_change(db, burst) if compare and not apart else None,
    )
    return burst_alerts(facts, settings)


def why_unsent(db: Database, summaries: Summaries, burst: Burst, kind: Kind) -> str | None:
    """None if a new alert of this kind is to be sent."""
    if burst.news is not News.LIVE:
        return QUIET_REASONS[burst.news]
    chip = chips.get(db, burst.chip)
    if kind in ABOUT_YIELD and chip and summaries.of(db, chip).enough.reached:
        return "the chip already has enough"
    return None


def made_up_for_by(db: Database, settings: BurstSettings, burst: Burst) -> list[Burst]:
    """The chip's settled bursts whose alerts about yield no longer hold, now that this one has succeeded."""
    low = {alert.burst_id for alert in alerts.active_of_chip(db, burst.chip_id) if alert.kind in ABOUT_YIELD}
    if not low or not _succeeded(db, settings, burst):
        return []
    settled = [each for each in bursts.of_chip(db, burst.chip_id) if each.ended and each.news is None]
    return [each for each in settled if each.id in low and _follows(burst, each)]


def _is_made_up_for(db: Database, settings: BurstSettings, burst: Burst) -> bool:
    return any(_follows(each, burst) and _succeeded(db, settings, each) for each in bursts.of_chip(db, burst.chip_id))


def _succeeded(db: Database, settings: BurstSettings, burst: Burst) -> bool:
    role = details_of(chips.with_id(db, burst.chip_id)).role
    return not burst.excluded and usable_frames(frames.counts(db, burst.id), role) >= max(1, settings.min_good_frames)


def _follows(burst: Burst, other: Burst) -> bool:
    """Bursts that were copied in together are read in any order, so there their numbers decide."""
    if abs(burst.last_frame_at - other.last_frame_at) > _TOGETHER_SECONDS:
        return burst.last_frame_at > other.last_frame_at
    own, others = ([*map(int, re.findall(r"\d+", each.name)), each.id] for each in (burst, other))
    return own > others


def _radii(db: Database, burst: Burst) -> tuple[Floats, Floats]:
    """Of this burst, and of the chip's earlier ones: the newcomer is the one to suspect."""
    at_home = {each.id for each in bursts.in_folder_of(db, burst.chip_id)}

    def seniority(burst_id: int) -> tuple[bool, int]:
        return burst_id not in at_home, burst_id

    size = frames.usual_size(db, burst.id)
    good = [
        frame
        for frame in frames.measured_of_chip(db, burst.chip_id)
        if frame.verdict is Verdict.GOOD and (frame.width, frame.height) == size
    ]
    own = [frame for frame in good if frame.burst_id == burst.id]
    rest = [frame for frame in good if seniority(frame.burst_id) < seniority(burst.id)]
    return _radii_in(db, own), _radii_in(db, rest)


def _radii_in(db: Database, group: list[Frame]) -> Floats:
    tables = (measurements.reading_of(db, frame).pits for frame in group[:_FRAMES_TO_COMPARE])
    return np.concatenate([np.zeros(0), *(pits["radius"][usable(pits)] for pits in tables)])


def _size_change(db: Database, burst: Burst) -> tuple[tuple[int, int], tuple[int, int]] | None:
    """The frame sizes of the chip before and of this burst, if the camera was changed but the scale was not."""
    earlier = bursts.before(db, burst)
    if earlier is None or earlier.chip_id == burst.chip_id or earlier.um_per_px != burst.um_per_px:
        return None
    before, now = frames.usual_size(db, earlier.id), frames.usual_size(db, burst.id)
    return (before, now) if before and now and before != now else None
