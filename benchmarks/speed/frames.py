"""Classifying and measuring one decoded 2048×1536 frame, on one core."""

import cv2
import numpy as np

from benchmarks.speed.inputs import AREA_PX2
from benchmarks.speed.timing import peer_seconds, seconds
from pitwatch.records import RadiusRange
from pitwatch.simulate import Field, Focus, Microscope, Population, Surface, photograph
from pitwatch.vision import read_frame
from pitwatch.worker.work import Worker

_KINDS = ("white", "black", "haloed")


def _frame(kind, count, radius):
    surface = Surface(Population((kind,), radius).with_count(count, AREA_PX2), seed=count, dirt=1, roughness=0.015)
    return photograph(Field(surface), Microscope(), Focus(), np.random.default_rng(0)).image


def run(_, scratch):
    model, totals = Worker(None, RadiusRange()).model, np.zeros(2)

    def own_and_peer(image):
        cv2.imwrite(str(file := scratch / "frame.bmp"), image)
        return seconds(lambda: read_frame(image, model, RadiusRange()), 5), peer_seconds([file])

    for count, radius in (20, 25), (200, 20), (600, 15), (2000, 10):
        own, peer = times = np.mean([own_and_peer(_frame(kind, count, radius)) for kind in _KINDS], 0)
        totals += times
        print(f"{count} pits: {own * 1000:.0f} ms; EDCircles {peer * 1000:.0f} ms")
    print(f"over the set: {totals[1] / totals[0]:.2f} times as fast as EDCircles")
    for count, radius in (4000, 10), (9000, 6), (14_000, 6), (30_000, 6):
        image = _frame("white", count, radius)
        own, peer = own_and_peer(image)
        verdict = read_frame(image, model, RadiusRange()).verdict
        print(f"{count} pits of {radius} px, called {verdict}: {own * 1000:.0f} ms; EDCircles {peer * 1000:.0f} ms")
