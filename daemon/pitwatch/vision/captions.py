"""Scale bars and text that camera software draws on to a frame. Their noughts would pass for sharp white pits.

No lens makes brightness jump from one row of pixels to the next, and drawing does.
"""

import cv2
import numpy as np

from pitwatch.geometry import region_of
from pitwatch.records import FOCUS_GRID, Image, Mask

_LEAST_JUMP = 30  # grey levels, beyond four times the steps just before and after it
_STROKE = np.ones((1, 4), np.uint8)  # a hot pixel is no stroke
_LEAST_PIXELS = 8
_BORDER_PX = 4  # some cameras pad their frames
_REACH = 0.02  # of the width: round letters show no jump, but stand near others that do


def captioned_regions(frame: Image) -> Mask:
    """Only the top and bottom rows of regions are searched, as captions go there."""
    height, width = frame.shape
    regions = np.zeros(FOCUS_GRID, bool)
    band = height // FOCUS_GRID[0]
    if band < 3 * _BORDER_PX:
        return regions
    strokes = {top: _strokes(frame[top : top + band - _BORDER_PX]) for top in (_BORDER_PX, height - band)}
    drawn = {top: found for top, found in strokes.items() if np.count_nonzero(found) >= _LEAST_PIXELS}
    # Where the middle has jumps too, the pixels are coarser than the lens, and nothing can be told.
    if not drawn or _strokes(frame[band + band // 4 : -band - band // 4]).any():
        return regions
    around = _REACH * width * np.array([[1 + 0.5j], [1 - 0.5j], [-1 + 0.5j], [-1 - 0.5j]])
    for top, found in drawn.items():
        y, x = np.divmod(np.flatnonzero(found), width)
        regions[region_of(x + 1j * (y + top) + around, width, height, FOCUS_GRID)] = True
    return regions


def _strokes(rows: Image) -> Mask:
    """True along level edges that are one pixel wide."""
    jumps = []
    for steps in cv2.subtract(rows[1:], rows[:-1]), cv2.subtract(rows[:-1], rows[1:]):
        beside = cv2.add(steps[:-2], steps[2:])
        for _ in range(2):  # far quicker than multiplying by four
            cv2.add(beside, beside, beside)
        jumps.append(cv2.subtract(steps[1:-1], beside, beside))
    return np.asarray(cv2.erode(cv2.max(jumps[0], jumps[1]), _STROKE) > _LEAST_JUMP)
