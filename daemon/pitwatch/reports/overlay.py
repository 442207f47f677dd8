"""A frame with its pits circled."""

import io
import zlib

import cv2
import PIL.Image

from pitwatch.records import Image, Table, usable

# A palette is far quicker to write than three channels. The two darkest greys make way for the colours.
_GREEN, _ORANGE = 0, 1
_PALETTE = bytes([0, 220, 0, 255, 140, 0, *(grey for grey in range(2, 256) for _ in range(3))])


def overlay_png(frame: Image, pits: Table) -> bytes:
    """Green for measured pits; orange for those cut by the border or out of focus."""
    indices = frame.clip(min=2)
    for pit, trusted in zip(pits, usable(pits), strict=True):
        box = (pit["x"], pit["y"]), (2 * pit["semi_major"], 2 * pit["semi_minor"]), pit["angle_deg"]
        cv2.ellipse(indices, box, (_GREEN if trusted else _ORANGE,), 1 + frame.shape[1] // 1500)
    picture = PIL.Image.fromarray(indices)
    picture.putpalette(_PALETTE)
    picture.save(content := io.BytesIO(), "PNG", compress_level=1, compress_type=zlib.Z_HUFFMAN_ONLY)
    return content.getvalue()
