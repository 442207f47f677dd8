"""The brightness along rays through each candidate's outline, at full resolution."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pitwatch.records import Floats, Image, Points
from pitwatch.vision.ellipses import Ellipses

RAYS = 24
TURN = np.exp(1j * np.linspace(0, math.tau, RAYS, endpoint=False)).astype(np.complex64)
_ACROSS_EDGE = (-12, -9, -7, -5.5, -4, -3, -2, -1.2, -0.4, 0.4, 1.2, 2, 3, 4, 5.5, 7, 9, 12)
# Each sample lies so many radii from the centre, and so many pitches further.
_RADII, _PITCHES = np.array(
    [(0, 0), (0.2, 0), (0.4, 0), (0.6, 0), (0.78, 0), *((1, k) for k in _ACROSS_EDGE), (1.4, 14), (1.8, 20), (2.3, 28)],
    np.float32,
).T
SAMPLES = len(_RADII)
CORE, INSIDE, SURROUNDINGS = 2, slice(0, 14), 22  # of the samples
_PITS_AT_ONCE = 1024  # OpenCV maps no more than 32,767 rows


@dataclass(frozen=True)
class Rays:
    outlines: Ellipses
    spokes: Points  # pit by ray; of unit length for a circle
    levels: Image  # pit by ray by sample

    @classmethod
    def through(cls, frame: Image, outlines: Ellipses) -> Rays:
        spokes = outlines.spokes(TURN)
        reach = outlines.radius[:, None] * _RADII + pitch_px(outlines.radius)[:, None] * _PITCHES
        # A sample's place is centre * 1 + spoke * reach, which for all of them is one matrix product.
        weights = np.stack([np.ones_like(reach), reach], 1, dtype=np.float32)
        terms = np.stack([np.broadcast_to(outlines.centre[:, None], spokes.shape), spokes], 2)
        across, down = terms.real.astype(np.float32), terms.imag.astype(np.float32)
        levels = np.empty((len(outlines), RAYS, SAMPLES), np.uint8)
        for first in range(0, len(outlines), _PITS_AT_ONCE):
            some = slice(first, first + _PITS_AT_ONCE)
            xs, ys = ((part[some] @ weights[some]).reshape(-1, RAYS * SAMPLES) for part in (across, down))
            sampled = cv2.remap(frame, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            levels[some] = sampled.reshape(-1, RAYS, SAMPLES)
        return cls(outlines, spokes, levels)

    @property
    def rim(self) -> Points:
        return np.asarray(self.outlines.centre[:, None] + self.outlines.radius[:, None] * self.spokes)


def pitch_px(radius_px: Floats) -> Floats:
    """The unit of distance across an edge. It grows with the pit, as the errors of a rough outline do."""
    return np.asarray(0.28 * radius_px**0.4, np.float32)
