"""Rough outlines of pits that are too blurred for the finder, or not worth its time."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from pitwatch.geometry import centres_of, clearance
from pitwatch.records import PIT, Image, Table

_WIDTH_PX = 512
_DEPTH_SHARE = 0.4  # a spot's outline is where it is this dark, compared with the darkest spots
_LEAST_DEPTH = 12  # grey levels
_LEAST_WIDTH = 4  # shrunken pixels
_LEAST_FILL = 0.8  # a spot's radius by area, over that of its box; merged pits and scratches have less


def dark_spots(frame: Image, most: int) -> Table:
    """Dark patches and rings, as circles. All are marked doubtful but a few round ones of the usual size."""
    outlines, stride = _outlines(frame)
    left, top, wide, high = np.array([cv2.boundingRect(outline) for outline in outlines]).reshape(-1, 4).T
    spots = np.zeros(len(outlines), PIT)
    spots["x"], spots["y"] = stride * (left + (wide - 1) / 2), stride * (top + (high - 1) / 2)
    spots["radius"], spots["doubtful"] = stride * np.maximum(wide, high) / 2, True
    whole = clearance(centres_of(spots), *frame.shape[::-1]) > spots["radius"] + stride
    rows = np.flatnonzero(whole & (np.minimum(wide, high) >= _LEAST_WIDTH))
    if len(rows):
        usual = np.median(wide[rows] + high[rows]) / 2
        for row in rows[np.argsort(np.abs(wide[rows] - usual) + np.abs(high[rows] - usual))[:most]]:
            moments = cv2.moments(outlines[row])
            radius_px = stride * (0.5 + math.sqrt(moments["m00"] / math.pi))
            if radius_px > _LEAST_FILL * spots["radius"][row]:
                spots["x"][row], spots["y"][row] = (stride * moments[name] / moments["m00"] for name in ("m10", "m01"))
                spots["radius"][row], spots["doubtful"][row] = radius_px, False
    for name in ("radius_as_seen", "semi_major", "semi_minor"):
        spots[name] = spots["radius"]
    return spots


def _outlines(frame: Image) -> tuple[Sequence[Any], int]:
    """OpenCV's contours in a frame of every so many pixels, and that stride."""
    stride = max(1, min(round(frame.shape[1] / _WIDTH_PX), frame.shape[0]))
    height, width = (size // stride for size in frame.shape)
    small = cv2.resize(frame[: height * stride, : width * stride], (width, height), interpolation=cv2.INTER_NEAREST)
    small = cv2.blur(small, (3, 3))
    ground = cv2.medianBlur(np.ascontiguousarray(small[::12, ::12]), 9)
    depth = cv2.subtract(cv2.resize(ground, (width, height)), small)
    darkest = float(depth.max())
    if darkest < _LEAST_DEPTH:
        return [], stride
    dark = cv2.threshold(depth, _DEPTH_SHARE * darkest, 1, cv2.THRESH_BINARY)[1]
    return cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], stride
