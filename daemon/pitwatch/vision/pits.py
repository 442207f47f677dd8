"""From proposals to a table of pits: fit each, drop what the fit disproves, and settle rivals."""

from dataclasses import dataclass

import numpy as np

from pitwatch.geometry import centres_of, clearance, look_up
from pitwatch.records import PIT, Mask, Table
from pitwatch.vision.company import likely_debris
from pitwatch.vision.finder import propose
from pitwatch.vision.network import Network
from pitwatch.vision.outline import fit_edges, hidden_rays, trace_edges
from pitwatch.vision.prepared import Prepared
from pitwatch.vision.settling import settle
from pitwatch.vision.texture import mere_texture

_LEAST_CONTRAST = 0.07
_LEAST_SUPPORT = 0.2
_RANGE_SLACK_PX = 0.3  # a pit right at a limit must not be lost to fitting noise


@dataclass(frozen=True)
class Found:
    pits: Table
    captioned: Mask  # the regions that were not searched
    oversize: int = 0
    smear: float = 0  # of pits that stand alone: 0 if equally sharp all round, about 0.5 when moving


def find_pits(finder: Network, frame: Prepared, min_radius_px: float, max_radius_px: float) -> Found:
    proposals, scores = propose(finder, frame, max_radius_px)
    if len(proposals):
        proposals, scores = settle(trace_edges(frame.full, proposals), scores)
    if not len(proposals):
        return Found(np.zeros(0, PIT), frame.captioned)
    edges = fit_edges(frame.full, proposals)
    outlines = edges.outlines
    pits = np.zeros(len(outlines), PIT)
    pits["x"], pits["y"], pits["radius"] = outlines.centre.real, outlines.centre.imag, outlines.radius
    pits["semi_major"], pits["semi_minor"] = outlines.semi_major, outlines.radius**2 / outlines.semi_major
    pits["angle_deg"] = np.degrees(np.angle(outlines.stretch)) / 2 % 180
    pits["contrast"], pits["edge_width"], pits["fit_error"] = edges.contrast, edges.width_px, edges.fit_error_px
    pits["radius_as_seen"], pits["core"] = outlines.radius, edges.core
    pits["score"], pits["white"] = scores, edges.white
    pits["cut"] = clearance(centres_of(pits), *frame.size) < outlines.radius

    real = (edges.contrast >= _LEAST_CONTRAST) & (edges.support >= _LEAST_SUPPORT)
    real &= ~look_up(frame.captioned, outlines.centre, *frame.size) & ~mere_texture(frame.quarter, pits)
    if real.any():
        hidden = hidden_rays(outlines[real], np.zeros(real.sum(), np.float32))
        pits["overlaps"][real] = hidden.any(1)
        real[real] = 1 - hidden.mean(1) >= _LEAST_SUPPORT
    real[real] = ~likely_debris(pits[real], edges.core[real])
    oversize = real & (outlines.radius > max_radius_px + _RANGE_SLACK_PX)
    kept = real & ~oversize & (outlines.radius >= min_radius_px - _RANGE_SLACK_PX)
    alone = kept & (edges.visible > 0.9)
    smear = float(abs(edges.smear[alone].mean())) if alone.sum() >= 3 else 0
    return Found(pits[kept], frame.captioned, int(oversize.sum()), smear)
