"""Scale bars and dates, drawn as camera software does."""

import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

_FAMILIES = "DejaVu Sans", "DejaVu Sans Mono", "DejaVu Serif", "STIXGeneral"  # these come with Matplotlib
_INKS = 0, 0, 255, 76, 29  # black, white, and what red and blue are in grey


def captioned(frame, rng):
    """A copy with a date, a scale bar or a boxed one in a corner, in any font, size and ink."""
    height, width = frame.shape
    picture, size = Image.fromarray(frame), int(rng.uniform(0.012, 0.04) * height) + 6
    pen, font = ImageDraw.Draw(picture), ImageFont.truetype(findfont(str(rng.choice(_FAMILIES))), size)
    ink, kind = int(rng.choice(_INKS)), rng.choice(["date", "bar", "box"])
    if kind == "date":
        text = "2026-{:02}-{:02} {:02}:{:02}:{:02}".format(*rng.integers(1, [13, 29, 24, 60, 60]))
    else:
        text = f"{rng.choice([20, 50, 100, 200, 500])} \N{MICRO SIGN}m"
    length = int(pen.textlength(text, font) * (1 if kind == "date" else rng.uniform(1, 2.5)))
    margin = int(rng.uniform(0.01, 0.04) * height) + 5
    x, y = int(rng.choice([margin, width - length - margin])), int(rng.choice([margin, height - margin - 1.6 * size]))
    if kind == "box":
        pen.rectangle([x - 5, y - 3, x + length + 5, y + 1.6 * size + 3], 255 if ink < 128 else 0)
    if kind != "date":
        pen.rectangle([x, y + 1.3 * size, x + length, y + 1.3 * size + rng.integers(size // 4 + 1)], ink)
    pen.text((x + (length - pen.textlength(text, font)) // 2, y), text, ink, font)
    return np.array(picture)
