"""From a frame to a table of pits: propose, examine, examine the survivors again, and keep one of each."""

from dataclasses import dataclass

import cv2
import numpy as np

from pitwatch.geometry import centres_of, clearance, look_up
from pitwatch.records import AREA_GRID, PIT, Floats, Mask, RadiusRange, Table
from pitwatch.vision.dust import weighed_against_dust
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.examiner import Findings, examine
from pitwatch.vision.finder import LARGEST_RADIUS_PX, propose, unbeaten
from pitwatch.vision.model import Model
from pitwatch.vision.network import probability
from pitwatch.vision.outline import exposed_share
from pitwatch.vision.prepared import Prepared
from pitwatch.vision.rays import CORE, INSIDE, SURROUNDINGS, TURN

COUNTED_SCORE = 0.5
_RECORDED_SCORE = 0.15
_LEAST_OWN_OUTLINE = 0.35  # a shorter arc may be the tip of a larger pit, and gives no radius to trust
_SECOND_LOOK_SCORE = 0.02
_RANGE_SLACK_PX = 0.3  # a pit right at a limit must not be lost to fitting noise
_SHRINK_FOR_LARGE = 3
_LENGTHS = ("radius", "radius_as_seen", "semi_major", "semi_minor", "edge_width", "fit_error")


@dataclass(frozen=True)
class Found:
    pits: Table
    examined: Mask  # on the area grid: not in a field stop's shadow, and not drawn on
    undersize: int = 0  # pits outside the search range
    oversize: int = 0


def find_pits(model: Model, frame: Prepared, search: RadiusRange) -> Found:
    pits, hidden = _candidates(model, frame)
    if search.max_radius_px > LARGEST_RADIUS_PX and min(frame.size) > 2 * LARGEST_RADIUS_PX:
        pits = _with_large_pits(pits, model, frame)
    examined = cv2.resize(hidden.astype(np.float32), AREA_GRID[::-1], interpolation=cv2.INTER_AREA) == 0
    pits = pits[look_up(examined, centres_of(pits), *frame.size)]
    pits["cut"] = clearance(centres_of(pits), *frame.size) < pits["radius"]
    pits["doubtful"] = pits["score"] < COUNTED_SCORE
    sure = np.flatnonzero(~pits["doubtful"])
    pits["doubtful"][sure] = exposed_share(outlines_of(pits[sure]), pits["radius"][sure], 0.05) < _LEAST_OWN_OUTLINE
    counted = ~pits["doubtful"]
    pits["overlaps"] = exposed_share(outlines_of(pits), rank=counted * 1.0) < 1
    pits["overlaps"][counted] = exposed_share(outlines_of(pits[counted])) < 1
    undersize = pits["radius"] < search.min_radius_px - _RANGE_SLACK_PX
    oversize = pits["radius"] > search.max_radius_px + _RANGE_SLACK_PX
    return Found(pits[~undersize & ~oversize], examined, int(sum(undersize & counted)), int(sum(oversize & counted)))


def outlines_of(pits: Table) -> Ellipses:
    stretch = np.log(pits["semi_major"] / pits["radius"]) * np.exp(2j * np.radians(pits["angle_deg"]))
    return Ellipses(centres_of(pits), pits["radius"], stretch)


def _candidates(model: Model, frame: Prepared) -> tuple[Table, Mask]:
    """All that may be pits, and the finder's hidden cells."""
    proposals = propose(model.finder, frame.half)
    hints = proposals.hints()
    first = examine(model.examiner, frame.full, proposals.outlines, hints)
    hopeful = probability(first.logits) > _SECOND_LOOK_SCORE
    second = examine(model.examiner, frame.full, first.outlines[hopeful], hints[hopeful])
    # The finder sees a candidate's surroundings and the examiner its edge. Each look has an equal say.
    logits = (proposals.logits + first.logits) / 2
    logits[hopeful] = (2 * logits[hopeful] + second.logits) / 3
    weighed = weighed_against_dust(logits, first.outlines.radius)[hopeful]
    pits = _table(second, weighed)
    return pits[unbeaten(second.outlines, weighed) & (pits["score"] > _RECORDED_SCORE)], proposals.hidden


def _with_large_pits(pits: Table, model: Model, frame: Prepared) -> Table:
    """Pits beyond the networks' range are sought in a shrunken frame. At full size only fragments of them are seen."""
    shrink = 1 / _SHRINK_FOR_LARGE
    small = cv2.resize(frame.full, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    large, _ = _candidates(model, Prepared.of(np.asarray(small)))
    for name in _LENGTHS:
        large[name] *= _SHRINK_FOR_LARGE
    for name in ("x", "y"):
        large[name] = (large[name] + 0.5) * _SHRINK_FOR_LARGE - 0.5
    large = large[(large["radius"] > 0.9 * LARGEST_RADIUS_PX) & (large["score"] >= COUNTED_SCORE)]
    fragment = (np.abs(centres_of(pits)[:, None] - centres_of(large)) < 0.8 * large["radius"]).any(1)
    return np.concatenate([pits[~fragment], large])


def _table(findings: Findings, logits: Floats) -> Table:
    outlines = findings.outlines
    pits = np.zeros(len(outlines), PIT)
    pits["x"], pits["y"] = outlines.centre.real, outlines.centre.imag
    pits["radius"] = pits["radius_as_seen"] = outlines.radius
    pits["semi_major"], pits["semi_minor"] = outlines.semi_major, outlines.radius**2 / outlines.semi_major
    pits["angle_deg"] = np.degrees(np.angle(outlines.stretch)) / 2 % 180
    pits["edge_width"], pits["fit_error"] = findings.edge_width_px, findings.fit_error_px
    pits["score"] = probability(logits)
    pits["contrast"], pits["core"], pits["white"] = _looks(findings)
    return pits


def _looks(findings: Findings) -> tuple[Floats, Floats, Mask]:
    """Contrast, core brightness and polarity. Rays that end in another pit have little weight."""
    levels = findings.rays.levels.astype(np.float32)
    shares = findings.ray_weights / findings.ray_weights.sum(1, keepdims=True)
    profile = (shares[:, None] @ levels)[:, 0]
    surroundings = np.maximum(profile[:, SURROUNDINGS], 1)
    ring = profile[:, INSIDE].min(1)
    # Under light from one side the darkest part lies on the other, and a mean over all rays would hide it.
    inside = levels[..., INSIDE]
    lopsided = 2 * np.hypot(TURN.real @ inside, TURN.imag @ inside) / len(TURN)
    # An overlapping pit makes it lopsided too, so that side is taken to be no darker than three rays show anywhere.
    darkest_seen = (inside[:, 0::3] + inside[:, 1::3] + inside[:, 2::3]).min((1, 2)) / 3
    darkest = np.minimum(ring, np.maximum((inside.mean(1) - lopsided).min(1), darkest_seen))
    core = profile[:, CORE]
    white = core - darkest > 0.2 * (surroundings - darkest)
    return np.clip(1 - darkest / surroundings, 0, 1), core / surroundings, white
