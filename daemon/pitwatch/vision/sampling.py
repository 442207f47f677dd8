"""Reading a frame at a smaller size, or between its pixels."""

import cv2
import numpy as np

from pitwatch.records import Floats, Image, Points

_LINES_AT_ONCE = 4096  # so many stay in the processor's cache


def halve(frame: Image) -> Image:
    """Each pixel the mean of four. OpenCV does this far faster than any other averaging."""
    height, width = (size // 2 for size in frame.shape)
    return np.asarray(cv2.resize(frame[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA))


def sample_lines(frame: Image, starts: Points, steps: Points, offsets: Floats) -> Floats:
    """The frame at start + offset * step. The first axis runs over the offsets."""
    along = np.ones((len(offsets), 2), np.float32)
    along[:, 1] = offsets
    lines = np.array([starts.ravel(), steps.ravel()])
    across, down = lines.real.astype(np.float32), lines.imag.astype(np.float32)
    values = np.empty((len(offsets), starts.size), np.float32)
    for first in range(0, starts.size, _LINES_AT_ONCE):
        some = np.s_[:, first : first + _LINES_AT_ONCE]
        xs, ys = along @ across[some], along @ down[some]
        values[some] = cv2.remap(frame, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(len(offsets), *starts.shape)


def quantile(values: Floats | Image, share: float) -> float:
    """As `numpy.quantile`, whose checks take ten times as long as the sorting."""
    ordered = np.sort(values.astype(np.float32), axis=None)
    whole, part = divmod(share * (len(ordered) - 1), 1)
    return float(ordered[int(whole)] * (1 - part) + ordered[int(whole) + (part > 0)] * part)
