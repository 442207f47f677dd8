"""Scenes made from the pits that a person marked.

A marked frame cannot be learnt from whole, since nobody has said what its other spots are. So each marked spot is cut
out and laid, turned and resized a little, into simulated scenes, where everything is known.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Image
from pitwatch.simulate.canvas import log_uniform, polar_grid, stamp
from pitwatch.training.scenes import SCENE_PX, Scene
from pitwatch.vision.ellipses import Ellipses

_PLACES_TRIED = 60
_MOST_COVER = 0.4  # of a scene, by the cut-outs with their margins
_EDGE_WEIGHT = 0.15  # a radius that a person drew is rough


@dataclass(frozen=True)
class Cutout:
    transmission: Floats  # a square that fades to 1 at its border
    radius_px: float
    is_pit: bool


def cut_out(frame: Image, x: float, y: float, radius_px: float, is_pit: bool) -> Cutout:
    kept_px, faded_px = 1.2 * radius_px + 3, 1.55 * radius_px + 6
    distance, _ = polar_grid(1.25 * faded_px)
    patch = cv2.getRectSubPix(frame, distance.shape, (x, y), patchType=cv2.CV_32F)
    plastic = max(float(np.median(patch[distance > faded_px])), 1)
    share = np.clip((faded_px - distance) / (faded_px - kept_px), 0, 1)
    return Cutout(np.asarray(1 + share * (patch / plastic - 1), np.float32), radius_px, is_pit)


def bare_plastic(frame: Image, radius_px: float, rng: Generator) -> Cutout:
    """The evenest of a few places. Without these, the lab's own grain would come to mean a pit."""
    places = rng.uniform(0.1, 0.9, (4, 2)) * frame.shape[::-1]
    return min((cut_out(frame, x, y, radius_px, False) for x, y in places), key=lambda each: np.ptp(each.transmission))


def with_cutouts(scene: Scene, cutouts: Sequence[Cutout], rng: Generator) -> Scene:
    """The scene with cut-outs laid on its bare parts."""
    canvas, outlines, wanted = scene.image.astype(np.float32), scene.outlines, scene.wanted
    taken, reaches, cover = list(outlines.centre), list(outlines.semi_major), 0.0
    turn_deg = rng.uniform(0, 360)  # one for all, as light from the side falls alike on every pit
    for index in rng.integers(len(cutouts), size=_PLACES_TRIED).tolist():
        cutout, zoom = cutouts[index], log_uniform(rng, 0.8, 1.25)
        centre, radius = complex(*rng.integers(0, SCENE_PX, 2)), cutout.radius_px * zoom
        if cover > _MOST_COVER or (np.abs(np.array(taken) - centre) < np.array(reaches) + 0.9 * radius).any():
            continue
        sprite = _turned(cutout.transmission, turn_deg + rng.normal(0, 10), zoom)
        stamp(canvas, 1 + (sprite - 1) * rng.uniform(0.75, 1.1), centre.real, centre.imag)
        taken.append(centre)
        reaches.append(radius)
        cover += math.pi * (1.55 * radius + 6) ** 2 / canvas.size
        if cutout.is_pit:
            outlines += Ellipses(np.array([centre], "c8"), np.array([radius], "f4"), np.zeros(1, "c8"))
            wanted = np.append(wanted, not scene.hidden[_cell(centre, scene)])
    image = np.clip(canvas + 0.5, 0, 255).astype(np.uint8)
    return replace(scene, image=image, outlines=outlines, wanted=wanted, blur_px=math.nan, edge_weight=_EDGE_WEIGHT)


def _cell(centre: complex, scene: Scene) -> tuple[int, int]:
    cell_px = SCENE_PX / len(scene.hidden)
    return int(centre.imag / cell_px), int(centre.real / cell_px)


def _turned(sprite: Floats, degrees: float, zoom: float) -> Floats:
    middle = len(sprite) // 2
    turn = cv2.getRotationMatrix2D((middle, middle), degrees, zoom)
    return np.asarray(cv2.warpAffine(sprite, turn, sprite.shape, flags=cv2.INTER_CUBIC, borderValue=1))
