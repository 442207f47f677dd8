"""A frame with its pits circled."""

import cv2

from pitwatch.records import Image, Table, usable

_GREEN, _ORANGE = (0, 220, 0), (0, 140, 255)


def overlay_png(frame: Image, pits: Table) -> bytes:
    """Green for measured pits; orange for those cut by the border or out of focus."""
    picture = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)
    for pit, trusted in zip(pits, usable(pits), strict=True):
        box = (pit["x"], pit["y"]), (2 * pit["semi_major"], 2 * pit["semi_minor"]), pit["angle_deg"]
        cv2.ellipse(picture, box, _GREEN if trusted else _ORANGE, 1 + frame.shape[1] // 1500, cv2.LINE_AA)
    return cv2.imencode(".png", picture)[1].tobytes()
