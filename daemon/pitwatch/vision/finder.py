"""Proposing pits: a small network says, for each cell of the frame, whether a pit is centred there, and its shape."""

import math

import cv2
import numpy as np

from pitwatch.geometry import close_pairs
from pitwatch.records import Floats, Image, Indices, Mask
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.network import Network
from pitwatch.vision.prepared import Prepared
from pitwatch.vision.sampling import halve

CELL_PX = 8
LARGEST_RADIUS_PX = 64  # that the network knows; larger pits are sought in a shrunken frame
# The outputs after the score: offset to the centre in radii (2), log of radius / 20 px, and stretch (2). Each is
# multiplied by its gain, so that all use the int8 range as fully as the score does.
GAINS = np.array([16, 16, 8, 20, 20], np.float32)
TYPICAL_RADIUS_PX = 20
_LEAST_SCORE = 0.25
_SHRINK_FOR_LARGE = 3
_SIZE_MULTIPLE = 16


def flatten(half: Image) -> Image:
    """The finder's input: a frame at half size, divided by its illumination."""
    pad_bottom, pad_right = (-size % _SIZE_MULTIPLE for size in half.shape)
    half = np.asarray(cv2.copyMakeBorder(half, 0, pad_bottom, 0, pad_right, cv2.BORDER_REPLICATE))
    coarse = cv2.dilate(halve(halve(halve(half))), np.ones((3, 3)))
    coarse = cv2.blur(
        cv2.medianBlur(cv2.copyMakeBorder(coarse, 9, 9, 9, 9, cv2.BORDER_REFLECT), 19)[9:-9, 9:-9], (7, 7)
    )
    light = cv2.resize(np.maximum(coarse, 8), half.shape[::-1])
    return np.asarray(cv2.divide(half, light, scale=160))


def propose(network: Network, frame: Prepared, max_radius_px: float) -> tuple[Ellipses, Floats]:
    """Rough outlines of the pits, and the score of each."""
    outlines, scores = _read_cells(network(flatten(frame.half)))
    if max_radius_px > LARGEST_RADIUS_PX and min(frame.size) > 2 * LARGEST_RADIUS_PX:
        shrink = 1 / _SHRINK_FOR_LARGE
        small = cv2.resize(frame.full, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        large, large_scores = _read_cells(network(flatten(halve(np.asarray(small)))))
        large = large.magnified(_SHRINK_FOR_LARGE)
        wanted = large.radius > 0.85 * LARGEST_RADIUS_PX
        large, large_scores = large[wanted], large_scores[wanted]
        # At full size the network sees only fragments of a large pit.
        fragment = np.asarray((np.abs(outlines.centre[:, None] - large.centre) < 0.8 * large.radius).any(1))
        outlines, scores = outlines[~fragment] + large, np.concatenate([scores[~fragment], large_scores])
    best = _unbeaten(outlines, scores)
    return outlines[best], scores[best]


def _unbeaten(outlines: Ellipses, scores: Floats) -> Mask:
    """Neighbouring cells report the same pit; the surest speaks for them."""
    first, second = close_pairs(outlines.centre, 0.4 * outlines.radius)
    first_loses = (scores[first] < scores[second]) | ((scores[first] == scores[second]) & (first < second))
    kept = np.ones(len(outlines), bool)
    kept[np.where(first_loses, first, second)] = False
    return kept


def _read_cells(cells: Floats) -> tuple[Ellipses, Floats]:
    rows, columns = np.nonzero(cells[..., 0] > math.log(_LEAST_SCORE / (1 - _LEAST_SCORE)))
    logit = cells[rows, columns, 0]
    dx, dy, log_radius, stretch_x, stretch_y = (cells[rows, columns, 1:] / GAINS).T
    radius = TYPICAL_RADIUS_PX * np.exp(log_radius)
    centre = cell_centre(columns) + dx * radius + 1j * (cell_centre(rows) + dy * radius)
    return Ellipses(centre, radius, stretch_x + 1j * stretch_y), 1 / (1 + np.exp(-logit))


def cell_centre(index: Indices) -> Floats:
    return (np.asarray(index, np.float32) + 0.5) * CELL_PX - 0.5
