"""Pits and readings made up without images."""

from dataclasses import replace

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


def turned(pits, degrees, about=complex(WIDTH, HEIGHT) / 2):
    moved, places = pits.copy(), about + (centres_of(pits) - about) * np.exp(1j * np.radians(degrees))
    moved["x"], moved["y"] = places.real, places.imag
    return moved


def measured_again(rng, pits, noise_px=0.15, missed=0.0, growth=0.0):
    """The same pits as another exposure gives them: in another order, a little off, and with some missed."""
    again = rng.permutation(pits[rng.random(len(pits)) >= missed])
    for column in ("x", "y"):
        again[column] += rng.normal(0, noise_px, len(again))
    again["radius"] = again["radius_as_seen"] = again["radius"] * (1 + growth) + rng.normal(0, noise_px / 2, len(again))
    return again


def resampled(reading, scale):
    pits = reading.pits.copy()
    pits["x"], pits["y"] = (pits["x"] + 0.5) * scale - 0.5, (pits["y"] + 0.5) * scale - 0.5
    pits["radius"] = pits["radius_as_seen"] = pits["radius"] * scale
    size = {"width": round(reading.width * scale), "height": round(reading.height * scale)}
    return replace(reading, pits=pits, edge_width_px=reading.edge_width_px * scale, **size)
