"""Reading a frame at a smaller size, and its usual levels."""

import cv2
import numpy as np

from pitwatch.records import Floats, Image


def halve(frame: Image) -> Image:
    """Each pixel the mean of four. OpenCV does this far faster than any other averaging."""
    height, width = (size // 2 for size in frame.shape)
    return np.asarray(cv2.resize(frame[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA))


def quantile(values: Floats | Image, share: float) -> float:
    """As `numpy.quantile`, whose checks take ten times as long as the sorting."""
    ordered = np.sort(values.astype(np.float32), axis=None)
    whole, part = divmod(share * (len(ordered) - 1), 1)
    return float(ordered[int(whole)] * (1 - part) + ordered[int(whole) + (part > 0)] * part)
