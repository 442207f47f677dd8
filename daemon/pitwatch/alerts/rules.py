"""Which alerts a burst deserves."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from pitwatch.records import Floats, Role, Verdict
from pitwatch.settings import BurstSettings


class Kind(StrEnum):
    LOW_YIELD = "low_yield"
    HEADING_LOW = "heading_low"
    SHORT_BURST = "short_burst"
    RADII_DISAGREE = "radii_disagree"
    OVERWRITTEN = "overwritten"
    KEPT_APART = "kept_apart"
    SIZE_CHANGED = "size_changed"
    CAPTURE_UNREACHABLE = "capture_unreachable"
    STALLED = "stalled"
    BEHIND = "behind"
    UNREADABLE_RUN = "unreadable_run"
    LOW_DISK = "low_disk"
    CANNOT_STORE = "cannot_store"
    STATE_ON_SHARE = "state_on_share"
    ARCHIVE = "archive"
    TEST = "test"


ABOUT_YIELD = (Kind.LOW_YIELD, Kind.HEADING_LOW, Kind.SHORT_BURST)  # of no interest once a chip has enough

_CAUSES = {
    Verdict.BLURRED: "out of focus: refocus and repeat",
    Verdict.DARK: "dark: check the lamp, keep the scan off the chip's edge, and repeat",
    Verdict.EMPTY: "empty: move to the irradiated area and repeat, or set the chip's role to blank or shot",
    Verdict.CROWDED: "crowded: repeating will not help; try the edge of the beam spot, or a chip with fewer protons",
    Verdict.UNREADABLE: "unreadable: check the camera software's file format, and repeat",
    Verdict.MARK: "on the engraved mark: move the scan away from it and repeat",
}
_USUAL_ENGRAVED_FRAMES = 15
_HEALTHY_YIELD = 0.05
_TOO_UNLUCKY = 0.02  # a healthy burst starts so badly this rarely
_LEAST_PITS_TO_COMPARE = 15


@dataclass(frozen=True)
class BurstFacts:
    chip: str
    burst: str
    frames: Counter[Verdict]
    ended: bool
    role: Role = Role.CALIBRATION
    usual_length: int | None = None
    overwritten: int = 0
    already_low: bool = False  # it ended low before late frames reopened it
    made_up_for: bool = False  # a later burst of the chip has succeeded
    unexplained_reason: str = ""  # the cause and remedy, as the burst's unexplained frames give them
    focus_advice: str | None = None  # what to do in place of "refocus and repeat"
    radii_px: Floats = field(default_factory=lambda: np.zeros(0))
    rest_of_chip_radii_px: Floats = field(default_factory=lambda: np.zeros(0))
    kept_apart: str | None = None  # why its frames are not in its chip's figures
    etch_doubt: str | None = None  # its pits have grown, but focus could explain that
    size_change: tuple[tuple[int, int], tuple[int, int]] | None = None  # from the chip before, at the same scale


def burst_alerts(facts: BurstFacts, settings: BurstSettings) -> dict[Kind, str]:
    """The message of each alert that holds now."""
    found = _yield_alerts(facts, settings)
    if facts.overwritten:
        found[Kind.OVERWRITTEN] = (
            f"{facts.overwritten} finished frames were overwritten. Say on the chip's page whether the new ones are "
            "of the same chip, of another chip, or a retake. Nothing is lost meanwhile"
        )
    if facts.kept_apart:
        found[Kind.KEPT_APART] = f"not in the chip's figures. {facts.kept_apart} Move the burst to a chip of its own"
    if facts.size_change:
        before, now = (f"{width}×{height} px" for width, height in facts.size_change)
        found[Kind.SIZE_CHANGED] = (
            f"its frames are {now}, where the chip before had {before}, but the scale is set as it was. Radii in "
            "pixels are not comparable between the two. Correct the scale, or set the camera back"
        )
    if facts.etch_doubt:
        found[Kind.RADII_DISAGREE] = f"its pits have changed. {facts.etch_doubt} If it was etched, move the burst"
    if disagreement := _disagreement(facts.radii_px, facts.rest_of_chip_radii_px):
        found[Kind.RADII_DISAGREE] = disagreement
    burst = f"burst {facts.burst}" if facts.burst[:1].isdigit() else facts.burst
    return {kind: f"Chip {facts.chip}, {burst}: {message}." for kind, message in found.items()}


def usable_frames(frames: Mapping[Verdict, int], role: Role) -> int:
    """On a shot or a blank, a sharp frame with few pits is a measurement too."""
    empty = 0 if role is Role.CALIBRATION else frames.get(Verdict.EMPTY, 0)
    return frames.get(Verdict.GOOD, 0) + empty


def is_unexplained(frames: Counter[Verdict]) -> bool:
    """Most frames of any burst are blurred, so it is the sharp ones that say what is wrong."""
    return frames[Verdict.UNEXPLAINED] > frames[Verdict.GOOD]


def _yield_alerts(facts: BurstFacts, settings: BurstSettings) -> dict[Kind, str]:
    total = facts.frames.total()
    if total < settings.min_frames or facts.made_up_for:
        return {}
    sparse = facts.role is not Role.CALIBRATION
    usable = usable_frames(facts.frames, facts.role)
    short = facts.ended and total < (facts.usual_length or 0) / 2
    stopped = f"the scan stopped after {total} frames, where {facts.usual_length} are usual"
    if usable >= settings.min_good_frames:
        return {Kind.SHORT_BURST: stopped} if short else {}

    tally = f"{usable} {'usable' if sparse else 'good'} of {total}"
    cause = _main_cause(facts.frames, sparse, facts.focus_advice)
    if is_unexplained(facts.frames):
        cause = f"; {facts.frames[Verdict.UNEXPLAINED]} unexplained. {facts.unexplained_reason}".rstrip(". ")
    if facts.ended or facts.already_low:
        return {Kind.LOW_YIELD: tally + cause + (f". Also, {stopped}" if short else "")}
    tries = total - min(facts.frames[Verdict.MARK], 2 * _USUAL_ENGRAVED_FRAMES)
    luck = sum(
        math.comb(tries, count) * _HEALTHY_YIELD**count * (1 - _HEALTHY_YIELD) ** (tries - count)
        for count in range(usable + 1)
    )
    return {Kind.HEADING_LOW: f"only {tally} so far{cause}"} if luck < _TOO_UNLUCKY else {}


def _main_cause(frames: Counter[Verdict], sparse: bool, focus_advice: str | None) -> str:
    """The engraving at the start of a burst is normal, and is blamed only when nothing else can be."""
    causes = [verdict for verdict in _CAUSES if frames[verdict] and not (sparse and verdict is Verdict.EMPTY)]
    if not causes:
        return ""
    main = max(causes, key=lambda verdict: frames[verdict] - _USUAL_ENGRAVED_FRAMES * (verdict is Verdict.MARK))
    if main is Verdict.BLURRED and focus_advice:
        return f"; {frames[main]} out of focus: {focus_advice}"
    return f"; {frames[main]} {_CAUSES[main]}"


def _disagreement(own_px: Floats, rest_px: Floats) -> str | None:
    if min(len(own_px), len(rest_px)) < _LEAST_PITS_TO_COMPARE:
        return None
    own, rest = float(np.median(own_px)), float(np.median(rest_px))
    chance = 1.25 * math.sqrt(own_px.var() / len(own_px) + rest_px.var() / len(rest_px))
    # Focus alone moves the radii of sharp frames by up to about 2 px, or a tenth.
    if abs(own - rest) <= max(2, 0.1 * rest, 4 * chance):
        return None
    return (
        f"its median radius is {own:.1f} px, against {rest:.1f} px in the chip's earlier bursts. If this is the wrong "
        "folder or a re-etched chip, move or exclude the burst on the chip's page"
    )
