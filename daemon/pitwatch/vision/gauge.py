"""The focus gauge: a network that reads the blur from a few dozen patches of a frame, whatever they show.

It also says how sure it is of each patch. It has learnt that a field stop's rim, a ghost from the chip's far side, a
caption and dust on the camera say nothing about focus, and that a bowl's slope is not blur.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pitwatch.geometry import look_up
from pitwatch.records import FOCUS_GRID, Floats, Image, Indices, Mask, Points
from pitwatch.vision.network import Network, probability
from pitwatch.vision.prepared import Prepared

PATCH_PX = 32
LOG_GAIN = 5  # outputs that are logarithms are multiplied by this, to use the int8 range
TYPICAL_WIDTH_PX = 7
TYPICAL_DOUBT = 0.2  # the expected error of a log width
_SHRINK = 4
_BLOCK = 8  # one patch at most is taken from each block of so many shrunken pixels a side
_PATCHES_PER_REGION = 2
_SURELY_SMEARED, _LEAST_STREAKS, _ONE_WAY = 0.8, 8, 0.65
_LEAST_PATCHES, _DECISIVE_PATCHES = 2, 10


@dataclass(frozen=True)
class Survey:
    """The patches that show the focus. An edge's width is rise over steepest slope: 2.5 standard deviations of blur."""

    places: Points
    widths_px: Floats
    weights: Floats
    moving: bool

    def width_px(self, share: float = 0.5) -> float:
        """The width that this share of the patches, by weight, are under."""
        return float(np.quantile(self.widths_px, share, weights=self.weights, method="inverted_cdf"))

    @property
    def decisive(self) -> bool:
        """Whether it rests on enough patches to reject a frame before its pits are sought."""
        return len(self.places) >= _DECISIVE_PATCHES

    def within(self, examined: Mask, size: tuple[int, int]) -> Survey | None:
        kept = look_up(examined, self.places, *size)
        return _survey(self.places[kept], self.widths_px[kept], self.weights[kept], self.moving)


def survey_focus(gauge: Network, frame: Prepared) -> Survey | None:
    """Read the strongest edges of each region. None if nothing in the frame shows its focus."""
    rows, columns = strongest_edges(frame, FOCUS_GRID, _PATCHES_PER_REGION)
    if not len(rows):
        return None
    patches = patches_at(frame, rows, columns)
    log_width, log_doubt, moving_logit = gauge.run_on_each(patches).reshape(-1, 3).T
    sure, smeared = log_doubt < 0, probability(moving_logit) > _SURELY_SMEARED
    streaks, edges = sure & smeared, sure & ~smeared
    moving = int(streaks.sum()) >= max(_LEAST_STREAKS, int(edges.sum()))  # scratches give a few streaks too
    if moving and _alignment(patches[streaks]) < _ONE_WAY:
        return None  # they are the tails of oblique tracks, which lie out of focus even in the sharpest frame
    telling = streaks if moving else edges
    places, weights = (columns + 1j * rows) * _SHRINK, np.exp(-log_doubt / LOG_GAIN)
    return _survey(places[telling], edge_width_px(log_width[telling]), weights[telling], moving)


def _alignment(patches: Image) -> float:
    """1 if the edges in all the patches run one way, as after a smear, and near 0 if they run any way."""
    down, across = np.gradient(patches[..., 0].astype(np.float32), axis=(1, 2))
    directions = ((across + 1j * down) ** 2).sum((1, 2))  # squaring makes opposite slopes alike
    return float(np.abs(np.mean(np.exp(1j * np.angle(directions)))))


def _survey(places: Points, widths_px: Floats, weights: Floats, moving: bool) -> Survey | None:
    return Survey(places, widths_px, weights, bool(moving)) if len(places) >= _LEAST_PATCHES else None


def edge_width_px(output: Floats) -> Floats:
    return np.asarray(TYPICAL_WIDTH_PX * np.exp(output / LOG_GAIN))


def width_output(blur_px: Floats | float) -> Floats:
    """What a network should answer for a blur of this standard deviation."""
    return np.asarray(LOG_GAIN * np.log(math.sqrt(math.tau) * np.asarray(blur_px) / TYPICAL_WIDTH_PX))


def strongest_edges(frame: Prepared, grid: tuple[int, int], count: int) -> tuple[Indices, Indices]:
    """So many places in each region of a grid, as rows and columns of the quarter-size frame."""
    margin = PATCH_PX // _SHRINK // 2
    rows, columns = ((size - 2 * margin) // _BLOCK for size in frame.quarter.shape)
    if min(rows, columns) < 1:
        return np.zeros(0, int), np.zeros(0, int)
    strength = cv2.morphologyEx(frame.quarter, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    blocks = strength[margin : margin + rows * _BLOCK, margin : margin + columns * _BLOCK]
    blocks = blocks.reshape(rows, _BLOCK, columns, _BLOCK).swapaxes(1, 2).reshape(rows * columns, -1)
    best = blocks.argmax(1)
    peaks = blocks[np.arange(len(blocks)), best]
    block_row, block_column = np.divmod(np.arange(len(blocks)), columns)
    region = block_row * grid[0] // rows * grid[1] + block_column * grid[1] // columns
    order = np.lexsort((255 - peaks, region))
    rank_in_region = np.arange(len(order)) - np.searchsorted(region[order], region[order])
    chosen = order[(rank_in_region < count) & (peaks[order] > 0)]
    row, column = np.divmod(best[chosen], _BLOCK)
    return margin + block_row[chosen] * _BLOCK + row, margin + block_column[chosen] * _BLOCK + column


def patches_at(frame: Prepared, rows: Indices, columns: Indices) -> Image:
    """The gauge's input. Its channels are a patch at full size and its surroundings at a quarter, each stretched to
    full contrast, and the surroundings as they are."""
    half, window = PATCH_PX // 2, (PATCH_PX, PATCH_PX)
    near = sliding_window_view(frame.full, window)[rows * _SHRINK - half + 2, columns * _SHRINK - half + 2]
    around = sliding_window_view(np.pad(frame.quarter, half, "symmetric"), window)[rows, columns]
    return np.stack([_stretched(near), _stretched(around), around], -1)


def _stretched(patches: Image) -> Image:
    low, high = patches.min((1, 2), keepdims=True), patches.max((1, 2), keepdims=True)
    return np.asarray((patches - low) * (np.float32(255) / np.maximum(high - low, 8)), np.uint8)
