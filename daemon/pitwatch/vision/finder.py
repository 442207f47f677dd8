"""The finder: a network that says, for each cell of the frame, whether a pit may be centred there and of what shape,
and whether a field stop or something drawn on the frame hides the cell."""

from dataclasses import dataclass

import cv2
import numpy as np

from pitwatch.geometry import close_pairs
from pitwatch.records import Floats, Image, Indices, Mask
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.network import Network, probability
from pitwatch.vision.sampling import halve, quantile

CELL_PX = 8
LARGEST_RADIUS_PX = 64  # that the network knows; larger pits are sought in a shrunken frame
# A cell's outputs: the pit's logit, its shape, and the logit of being hidden. The shape is the offset to the centre in
# radii (2), the log of the radius over the typical one, and the stretch (2), each times its gain to use the int8 range.
SCORE, SHAPE, HIDDEN = 0, slice(1, 6), 6
GAINS = np.array([8, 8, 6, 20, 20], np.float32)
TYPICAL_RADIUS_PX = 16
CLEAR_LEVEL = 160  # of clear plastic in a flattened frame
_LEAST_LOGIT = -2.2  # low, since the examiner decides
_DIMMEST_LIGHT = 0.4  # of the brightest; dimmer parts are not brightened fully, so that a field stop stays dark
_TINY_PX = (4.7, 6.2)
_SIZE_MULTIPLE = 16
# Spreads the levels near that of clear plastic, where faint pits lie.
_EXPANSION = (150 + 50 * np.arcsinh((np.arange(256) - CLEAR_LEVEL) / 24)).round().astype(np.uint8)


@dataclass(frozen=True)
class Proposals:
    outlines: Ellipses
    logits: Floats
    hidden: Mask  # one for each cell

    def hints(self) -> Floats:
        """What the examiner is told of each: the finder's logit, and for a tiny spot how many of the frame's tiny spots
        look like pits and how many like dust. Round dust and the smallest pits differ in nothing else."""
        tiny = tininess(self.outlines.radius)
        as_pits = tiny @ probability(self.logits)
        company = np.log1p([as_pits, tiny.sum() - as_pits])
        return np.asarray(np.c_[self.logits, tiny[:, None] * company], np.float32)


def flatten(half: Image) -> Image:
    """A frame at half size, divided by its illumination."""
    pad_bottom, pad_right = (-size % _SIZE_MULTIPLE for size in half.shape)
    half = np.asarray(cv2.copyMakeBorder(half, 0, pad_bottom, 0, pad_right, cv2.BORDER_REPLICATE))
    coarse = cv2.dilate(halve(halve(halve(half))), np.ones((3, 3)))
    coarse = cv2.medianBlur(cv2.copyMakeBorder(coarse, 9, 9, 9, 9, cv2.BORDER_REFLECT), 19)[9:-9, 9:-9]
    dimmest = max(round(_DIMMEST_LIGHT * quantile(np.asarray(coarse[::4, ::4], np.uint8), 0.95)), 8)
    light = cv2.resize(cv2.blur(np.maximum(coarse, dimmest), (5, 5)), half.shape[::-1])
    return np.asarray(cv2.divide(half, light, scale=CLEAR_LEVEL))


def expanded(flattened: Image) -> Image:
    """The finder's input."""
    return np.asarray(cv2.LUT(flattened, _EXPANSION), np.uint8).reshape(flattened.shape)


def propose(finder: Network, half: Image) -> Proposals:
    """Rough outlines of all that may be pits, in the pixels of the full-size frame."""
    cells = finder(expanded(flatten(half)))[: -(-2 * half.shape[0] // CELL_PX), : -(-2 * half.shape[1] // CELL_PX)]
    rows, columns = np.nonzero(cells[..., SCORE] > _LEAST_LOGIT)
    logits = cells[rows, columns, SCORE]
    dx, dy, log_radius, stretch_x, stretch_y = (cells[rows, columns, SHAPE] / GAINS).T
    radius = TYPICAL_RADIUS_PX * np.exp(log_radius)
    reach = offset_unit_px(radius)
    centre = cell_centre(columns) + dx * reach + 1j * (cell_centre(rows) + dy * reach)
    outlines = Ellipses(centre, radius, stretch_x + 1j * stretch_y)
    best = unbeaten(outlines, logits)
    return Proposals(outlines[best], logits[best], cells[..., HIDDEN] > 0)


def unbeaten(outlines: Ellipses, logits: Floats) -> Mask:
    """Of outlines with much the same centre, the surest speaks for all."""
    first, second = close_pairs(outlines.centre, 0.3 * outlines.radius + 2)
    first_loses = (logits[first] < logits[second]) | ((logits[first] == logits[second]) & (first < second))
    kept = np.ones(len(outlines), bool)
    kept[np.where(first_loses, first, second)] = False
    return kept


def tininess(radius_px: Floats) -> Floats:
    """1 for a spot so small that its look cannot tell a pit from round dust, falling to 0 for one that is larger."""
    return np.asarray(np.interp(radius_px, _TINY_PX, (1, 0)))


def offset_unit_px(radius_px: Floats) -> Floats:
    """What a cell's offset to a pit's centre is counted in."""
    return np.asarray(0.4 * radius_px + 6)


def cell_centre(index: Indices) -> Floats:
    return (np.asarray(index, np.float32) + 0.5) * CELL_PX - 0.5
