"""Telling engraved, dark, crowded and dark-field frames from those worth measuring."""

import cv2
import numpy as np

from pitwatch.records import Image
from pitwatch.vision.network import Network
from pitwatch.vision.sampling import halve, quantile

CLASSES = ("clear", "mark", "dark", "crowded", "unexplained")  # a classifier taught under release 1 lacks the last
THUMBNAIL_SIZE = (256, 192)
_DIMMEST_LEVEL = 45  # a dimmer frame is not brightened fully, so that it still looks dark


def thumbnail(frame: Image) -> Image:
    """The classifier's input, the same whatever the frame's size and exposure.

    One channel is averaged and shows the layout. The other is single pixels, which keeps the contrast of pits too
    small to survive averaging.
    """
    width, height = THUMBNAIL_SIZE
    sampled = cv2.resize(frame, (4 * width, 4 * height), interpolation=cv2.INTER_NEAREST)
    averaged = halve(halve(np.asarray(sampled)))
    level = max(quantile(averaged[::3, ::3], 0.92), _DIMMEST_LEVEL)
    return np.asarray(cv2.convertScaleAbs(cv2.merge([averaged, sampled[1::4, 1::4]]), alpha=180 / level))


def classify(network: Network, frame: Image) -> dict[str, float]:
    """The probability of each class."""
    logits = network(thumbnail(frame))
    odds = np.exp(logits - logits.max())
    return dict(zip(CLASSES, (odds / odds.sum()).tolist(), strict=False))
