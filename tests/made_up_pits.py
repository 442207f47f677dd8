"""Pits and readings made up without images."""

import numpy as np

from pitwatch.geometry import centres_of, clearance
from pitwatch.records import AREA_GRID, PIT, Polarity, Reading, Verdict

WIDTH, HEIGHT = 2048, 1536


def scatter(rng, count, radius=20, spread=2, area=(WIDTH, HEIGHT)):
    pits = np.zeros(count, PIT)
    pits["x"], pits["y"] = (rng.random((count, 2)) * area).T
    pits["radius"] = pits["semi_major"] = pits["semi_minor"] = rng.normal(radius, spread, count)
    pits["radius_as_seen"] = pits["radius"]
    pits["contrast"], pits["core"], pits["in_focus"] = 0.8, 1.0, True
    return pits


def view_of(pits, x=0, y=0, edge=3.0, grow=0, polarity=Polarity.WHITE, sharp=None):
    seen = pits.copy()
    seen["x"], seen["y"], seen["radius"] = pits["x"] - x, pits["y"] - y, pits["radius"] + grow
    seen["cut"] = clearance(centres_of(seen), WIDTH, HEIGHT) < seen["radius"]
    seen = seen[clearance(centres_of(seen), WIDTH, HEIGHT) > 0]
    verdict = Verdict.GOOD if (~seen["cut"]).sum() >= 5 else Verdict.EMPTY
    regions = np.ones(AREA_GRID, bool) if sharp is None else sharp
    return Reading(verdict, 1, "", WIDTH, HEIGHT, seen, polarity=polarity, edge_width_px=edge, sharp_regions=regions)
