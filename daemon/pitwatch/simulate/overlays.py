"""What camera software draws on to a frame: dates, scale bars and crosshairs."""

import cv2
import numpy as np
from matplotlib.font_manager import findfont
from numpy.random import Generator
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont

from pitwatch.records import Image, Mask
from pitwatch.simulate.canvas import log_uniform, one_of

_FAMILIES = "DejaVu Sans", "DejaVu Sans Mono", "DejaVu Serif", "STIXGeneral", "cmss10", "cmb10"  # Matplotlib's own
_INKS = 0, 0, 255, 255, 76, 29, 150, 226  # black, white, and what red, blue, green and yellow are in grey
_WORDS = "x40", "Sample 08", "CR-39 No 609", "100 um", "20 um", "Pos 0096", "500.0 um", "ISO 800", "Obj 20x/0.40"
_LEAST_VISIBLE = 25  # grey levels between ink and plastic


def draw_on(frame: Image, rng: Generator, scale: float = 1.0) -> tuple[Image, Mask]:
    """A copy with a caption or a crosshair anywhere in it, and which pixels that covers."""
    picture, covered = Picture.fromarray(frame), np.zeros(frame.shape, np.uint8)
    ink = int(rng.choice([ink for ink in _INKS if abs(ink - np.median(frame[::8, ::8])) > _LEAST_VISIBLE]))
    pen = ImageDraw.Draw(picture)
    pen.fontmode = str(rng.choice(["L", "1"]))
    parts = _crosshair if rng.random() < 0.3 else _caption
    for left, top, right, bottom in parts(pen, frame.shape, ink, rng, scale):
        cv2.rectangle(covered, (int(left), int(top)), (int(right), int(bottom)), 1, -1)
    return np.array(picture), covered > 0


Box = tuple[float, float, float, float]


def _caption(pen: ImageDraw.ImageDraw, shape: tuple[int, ...], ink: int, rng: Generator, scale: float) -> list[Box]:
    size = max(min(log_uniform(rng, 10, 72) * scale, shape[0] / 14), 4)
    font = ImageFont.truetype(findfont(str(rng.choice(_FAMILIES))), round(size))
    date = "20{:02}-{:02}-{:02} {:02}:{:02}:{:02}".format(*rng.integers(0, [40, 13, 29, 24, 60, 60]))
    text = date if rng.random() < 0.45 else str(rng.choice(_WORDS))
    text_px = pen.textlength(text, font)
    length = text_px if text == date else text_px * log_uniform(rng, 1, 6)
    x, y = rng.uniform(0, max(shape[1] - length, 1)), rng.uniform(0, shape[0] - 1.6 * size)
    corner = x + (length - text_px) / 2, y
    boxes: list[Box] = [pen.textbbox(corner, text, font)]
    if rng.random() < 0.3:
        boxes.append((x - 4, y - 2, x + length + 4, y + rng.choice([1.15, 1.7]) * size))
        pen.rectangle(boxes[-1], 255 * (ink < 128), ink if rng.random() < 0.5 else None)
    if text != date and rng.random() < 0.8:
        boxes.append((x, y + 1.3 * size, x + length, y + (1.3 + rng.uniform(0, 0.3)) * size))
        pen.rectangle(boxes[-1], ink)
    pen.text(corner, text, ink, font, stroke_width=int(rng.random() < 0.25 and size > 24))
    return boxes


def _crosshair(pen: ImageDraw.ImageDraw, shape: tuple[int, ...], ink: int, rng: Generator, scale: float) -> list[Box]:
    x, y = (round(rng.uniform(0.2, 0.8) * size) for size in shape[::-1])
    arm = one_of(rng, [log_uniform(rng, 15, 200) * scale, max(shape)])
    extra = round(rng.choice([0, 0, 1, 2, 4]) * scale)
    boxes: list[Box] = [(x - arm, y, x + arm, y + extra), (x, y - arm, x + extra, y + arm)]
    if rng.random() < 0.25:
        tick = rng.uniform(3, 10) * scale
        for step in np.arange(-arm, arm, max(rng.uniform(20, 80) * scale, 4)).round():
            boxes += [(x + step, y - tick, x + step, y + tick), (x - tick, y + step, x + tick, y + step)]
    for box in boxes:
        pen.rectangle(box, ink)
    return boxes
