"""One frame to its verdict and pits. The cheap rejections come first."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from pitwatch.records import Image, RadiusRange, Reading, Verdict, usable
from pitwatch.vision.classifier import classify
from pitwatch.vision.curve_judging import corrected_regardless, judge_by_curve
from pitwatch.vision.focus import TYPICAL_SHARE, FocusLimit
from pitwatch.vision.gauge import survey_focus
from pitwatch.vision.judging import judge, plainly_blurred, polarity_of
from pitwatch.vision.model import Model
from pitwatch.vision.pits import find_pits
from pitwatch.vision.prepared import Prepared
from pitwatch.vision.unexplained import DARK_FIELD, unexplained

_OBSTACLE_REASONS = {
    Verdict.MARK: "Engraved characters or code dots are in view.",
    Verdict.DARK: "Part or all of the frame is dark, as at the chip's edge.",
    Verdict.CROWDED: "The pits are so many that they merge.",
    Verdict.UNEXPLAINED: DARK_FIELD,
}
_PERHAPS_CLEAR = 0.15
_LEAST_STANDING_ALONE = 1 / 3  # of the candidates; with fewer, over a tenth of them are lost under others
_MOST_COVER = 0.55  # the candidates' summed area, over the frame's
_PLAIN_PITS = 5  # for each doubtful one


def read_frame(frame: Image, model: Model, search: RadiusRange) -> Reading:
    height, width = frame.shape
    scores = classify(model.classifier, frame)
    obstacle = max(_OBSTACLE_REASONS, key=lambda verdict: scores.get(verdict, 0))
    reading = Reading(obstacle, scores[obstacle], _OBSTACLE_REASONS[obstacle])
    clear = scores["clear"] >= 0.5
    # No sharp line parts dense from crowded, or bright-cored pits from dark-field light, so there the pits decide.
    if clear or obstacle is Verdict.UNEXPLAINED or (obstacle is Verdict.CROWDED and scores["clear"] > _PERHAPS_CLEAR):
        judged = _read_clear_frame(Prepared.of(frame), model, search)
        if np.pi * np.sum(judged.pits["radius"] ** 2) > _MOST_COVER * frame.size:
            reading = Reading(Verdict.CROWDED, 0.75, _OBSTACLE_REASONS[Verdict.CROWDED])
        elif clear or (_disproves_crowding if obstacle is Verdict.CROWDED else _disproves_dark_field)(judged):
            reading = replace(judged, confidence=judged.confidence * max(scores["clear"], 0.5))
    return replace(reading, width=width, height=height, scores=scores)


def _read_clear_frame(frame: Prepared, model: Model, search: RadiusRange) -> Reading:
    survey, find = survey_focus(model.gauge, frame), cache(partial(find_pits, model, frame, search))

    def judge_under(limit: FocusLimit) -> Reading:
        if blurred := plainly_blurred(survey, limit, search):
            return blurred
        judged = judge(find(), survey, frame.size, limit)
        return unexplained(judged, frame, find(), search) or judged

    if model.curve is None or (survey and survey.moving):
        return judge_under(model.focus_limit)
    width_px = survey.width_px(TYPICAL_SHARE) if survey else None
    return judge_by_curve(frame.full, model.curve, width_px, judge_under, model.focus_limit)


def _disproves_crowding(judged: Reading) -> bool:
    """Blur runs pits together too."""
    if judged.verdict is Verdict.GOOD:
        return bool(np.mean(~judged.pits["overlaps"] & ~judged.pits["doubtful"]) >= _LEAST_STANDING_ALONE)
    return judged.verdict is Verdict.BLURRED


def _disproves_dark_field(judged: Reading) -> bool:
    """In dark-field light, the few things that pass for pits are mostly doubtful."""
    return judged.verdict is Verdict.GOOD and usable(judged.pits).sum() >= _PLAIN_PITS * (
        1 + judged.pits["doubtful"].sum()
    )


def measure_regardless(frame: Image, model: Model, search: RadiusRange) -> Reading:
    """The pits of a frame that a person has accepted."""
    found = find_pits(model, Prepared.of(frame), search)
    found.pits["in_focus"] = True
    whole = found.pits[usable(found.pits)]
    reading = Reading(
        Verdict.GOOD,
        1.0,
        "Accepted by a person.",
        width=frame.shape[1],
        height=frame.shape[0],
        pits=found.pits,
        oversize_pits=found.oversize,
        polarity=polarity_of(whole),
        edge_width_px=float(np.median(whole["edge_width"])) if len(whole) else None,
        sharp_regions=found.examined,
    )
    return corrected_regardless(reading, frame, model.curve) if model.curve else reading
