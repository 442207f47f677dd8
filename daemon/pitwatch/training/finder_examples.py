"""What the finder should answer for a scene."""

import math

import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Image
from pitwatch.simulate import log_uniform
from pitwatch.training.scenes import Scene
from pitwatch.vision.finder import (
    CLEAR_LEVEL,
    GAINS,
    HIDDEN,
    SCORE,
    SHAPE,
    TYPICAL_RADIUS_PX,
    cell_centre,
    expanded,
    flatten,
    offset_unit_px,
)
from pitwatch.vision.sampling import halve

SCORE_WEIGHT, SHAPE_WEIGHT = HIDDEN + 1, HIDDEN + 2  # a cell's target is the wanted outputs, and then these
_CROP_CELLS = 44
_DX, _DY, _STRETCH_X, _STRETCH_Y = 1, 2, 4, 5


def finder_example(scene: Scene) -> tuple[Image, Floats]:
    """A flattened frame, and each cell's target."""
    target = np.zeros((*scene.hidden.shape, SHAPE_WEIGHT + 1), np.float32)
    target[..., HIDDEN], target[..., SCORE_WEIGHT] = scene.hidden, 1
    down, across = (cell_centre(np.arange(size)) for size in scene.hidden.shape)
    cells = across + 1j * down[:, None]
    nearest = np.full(cells.shape, np.inf)
    outlines = scene.outlines
    for index in np.argsort(scene.wanted):
        radius, stretch, offset = outlines.radius[index], outlines.stretch[index], outlines.centre[index] - cells
        distance = np.abs(offset)
        if not scene.wanted[index]:
            target[distance < 0.3 * radius + 8, SCORE_WEIGHT] = 0.05
            continue
        plateau, slope = max(0.15 * radius, 4.6), max(0.17 * radius, 3.5)
        mine = (distance < plateau + slope + 1) & (distance - plateau < nearest)
        nearest[mine] = distance[mine] - plateau
        score = np.clip(1 - (distance[mine] - plateau) / slope, 0, 1)
        towards = offset[mine] / offset_unit_px(radius)
        shape = towards.real, towards.imag, math.log(radius / TYPICAL_RADIUS_PX), stretch.real, stretch.imag
        weight = (4.6 / plateau) ** 1.5  # a large pit has more cells, but matters no more
        target[mine, SCORE], target[mine, SHAPE] = score, np.stack(np.broadcast_arrays(*shape), 1) * GAINS
        target[mine, SCORE_WEIGHT], target[mine, SHAPE_WEIGHT] = weight, (score + 0.15) * weight
    return flatten(halve(scene.image))[..., None], target.astype(np.float16)


def vary_finder_example(image: Image, target: Floats, rng: Generator) -> tuple[Image, Floats]:
    """A random crop in a random one of the eight orientations, at another contrast, ready for the finder."""
    ratio = image.shape[0] // target.shape[0]
    spare = np.array(target.shape[:2]) - _CROP_CELLS
    top, left = np.clip(rng.integers(-6, spare + 7), 0, spare)
    image = image[top * ratio : (top + _CROP_CELLS) * ratio, left * ratio : (left + _CROP_CELLS) * ratio]
    target = target[top : top + _CROP_CELLS, left : left + _CROP_CELLS].astype(np.float32)
    if rng.random() < 0.5:
        image, target = image[:, ::-1], target[:, ::-1]
        target[..., [_DX, _STRETCH_Y]] *= -1
    if rng.random() < 0.5:
        image, target = image[::-1], target[::-1]
        target[..., [_DY, _STRETCH_Y]] *= -1
    if rng.random() < 0.5:
        image, target = image.swapaxes(0, 1), target.swapaxes(0, 1)
        target[..., [_DX, _DY]] = target[..., [_DY, _DX]]
        target[..., _STRETCH_X] *= -1
    curve = CLEAR_LEVEL * rng.uniform(0.98, 1.02) * (np.arange(256) / CLEAR_LEVEL) ** log_uniform(rng, 0.75, 1.3)
    return expanded(np.clip(curve + 0.5, 0, 255).astype(np.uint8))[image], target
