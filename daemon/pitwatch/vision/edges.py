"""A quick look at a frame's strongest edges, whatever they belong to. It needs no pits, and reads full-size pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from pitwatch.records import Floats, Image, Points
from pitwatch.vision.prepared import Prepared
from pitwatch.vision.sampling import CLIPPED_LEVEL, edge_width, highest, pick, quantile, sample_lines

_SHRINK = 4
_BLOCK = 6  # one edge is taken from each block of so many shrunken pixels a side
_MOST_EDGES = 400
_PROFILE_PX = np.arange(-20.0, 21)
_LEAST_CONTRAST = 0.08
_AIMED_AT = np.where(np.abs(_PROFILE_PX[1:-1, None]) <= 4, np.float32(4), 0)  # grey levels; about the noise
_CLIPPED_SHARE = 0.3
_CLIPPED_CONTRASTS, _NARROWINGS = (0.15, 0.45, 0.7), (0.55, 0.82, 0.9)  # the less is left of an edge, the narrower
_STREAK_ALIGNMENT = 0.55  # 1 when all edges run one way; near 0 for round things
_LEAST_STREAKS = 6
_MOST_ALONG_STREAKS = 0.65


@dataclass(frozen=True)
class EdgeSurvey:
    width_px: float  # the median of rise over steepest slope
    sharpest_px: float  # the sharpest quarter are under this
    streaked: bool  # as by a moving stage
    narrowing: float  # 1, unless overexposure has cut the edges down so that they look narrower than they are


def survey_edges(frame: Prepared) -> EdgeSurvey | None:
    """None if nothing outside the captioned regions stands out of the noise."""
    rows, columns = (size // (_SHRINK * _BLOCK) for size in frame.full.shape)
    if not rows or not columns:
        return None
    small = frame.quarter[: rows * _BLOCK, : columns * _BLOCK]
    dx, dy = (np.asarray(cv2.Sobel(small, cv2.CV_32F, *order), np.float32) for order in ((1, 0), (0, 1)))
    strength = np.asarray(cv2.magnitude(dx, dy), np.float32)
    noise = quantile(strength[::5, ::5], 0.2)
    if frame.captioned.any():
        hidden = cv2.resize(frame.captioned.view(np.uint8), small.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
        dx[hidden] = dy[hidden] = strength[hidden] = 0
    blocks = strength.reshape(rows, _BLOCK, columns, _BLOCK).swapaxes(1, 2).reshape(rows * columns, -1)
    best = blocks.argmax(1)
    peaks = blocks[np.arange(len(blocks)), best]
    chosen = np.argsort(-peaks)[:_MOST_EDGES]
    chosen = chosen[peaks[chosen] > max(0.4 * peaks[chosen[:8]].min(), 9 * noise, 8)]
    if len(chosen) < 2:
        return None

    y, x = chosen // columns * _BLOCK + best[chosen] // _BLOCK, chosen % columns * _BLOCK + best[chosen] % _BLOCK
    uphill = (dx[y, x] + 1j * dy[y, x]) / strength[y, x]
    places = (x + 1j * y + 0.5 + 0.5j) * _SHRINK - 0.5 - 0.5j
    # Shrunken, a white pit's gradual inner slope can outdo its sharp outer edge. Turn to whichever is truly steeper.
    profiles = _profiles(frame.full, places, uphill)
    slopes = profiles[2:] - profiles[:-2]
    # The edge that was aimed at is preferred, so that noise does not choose.
    steepest = highest(np.abs(slopes) + _AIMED_AT)
    places = places + uphill * np.where(np.abs(_PROFILE_PX[steepest + 1]) > 4, _PROFILE_PX[steepest + 1], 0)
    profiles = _profiles(frame.full, places, np.where(pick(slopes, steepest) < 0, -uphill, uphill))
    middle = len(_PROFILE_PX) // 2
    slope = (profiles[middle - 3 : middle + 6] - profiles[middle - 5 : middle + 4]).max(0) / 2
    top = profiles[middle:].max(0)
    rise = top - profiles[: middle + 1].min(0)
    contrast = quantile(rise / np.maximum(top, 1), 0.5)
    if contrast < _LEAST_CONTRAST:
        return None
    widths = edge_width(profiles, middle, rise, np.maximum(slope, 0.1))
    clipped = np.mean(top > CLIPPED_LEVEL) > _CLIPPED_SHARE
    narrowing = float(np.interp(contrast, _CLIPPED_CONTRASTS, _NARROWINGS)) if clipped else 1
    streaked = _is_streaked(x + 1j * y, uphill, dx, dy)
    return EdgeSurvey(quantile(widths, 0.5), quantile(widths, 0.25), streaked, narrowing)


def _profiles(frame: Image, places: Points, directions: Points) -> Floats:
    """Each the mean of five lines side by side."""
    beside = places + 1j * directions * np.arange(-2, 3)[:, None]
    return np.asarray(sample_lines(frame, beside, np.broadcast_to(directions, beside.shape), _PROFILE_PX).mean(1))


def _is_streaked(places: Points, uphill: Points, dx: Floats, dy: Floats) -> bool:
    """Many edges run one way, and hardly any crosses it. Scratches do the first, but on few lines or among pits."""
    alignment = np.mean(uphill**2)
    if abs(alignment) < _STREAK_ALIGNMENT:
        return False
    across = complex(np.exp(0.5j * np.angle(alignment)))
    lines = len(np.unique((places / across).real // 3))
    steepest_across, steepest_along = (
        np.abs(dx * direction.real + dy * direction.imag).max() for direction in (across, 1j * across)
    )
    uncrossed = steepest_along < _MOST_ALONG_STREAKS * steepest_across
    # Dust on the camera stays sharp in every direction, so enough streaks decide alone.
    return lines >= (_LEAST_STREAKS if uncrossed else 5 * _LEAST_STREAKS)
