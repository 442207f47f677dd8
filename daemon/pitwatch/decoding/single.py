"""PNG, BMP and JPEG, each by the quickest decoder that notices a damaged file."""

import io
import warnings
from typing import Any

import cv2
import kornia_rs
import numpy as np
import PIL.Image
import PIL.ImageFile
import PIL.PngImagePlugin
from numpy.typing import NDArray

from pitwatch.decoding.levels import through_palette, to_8_bit, to_grey
from pitwatch.decoding.limits import UnreadableError, check_size
from pitwatch.records import Image

# The kinds of PNG that cameras write, by Pillow's names. Kornia reads them twice as fast as libpng.
_FAST_PNG = {
    "L": (kornia_rs.io.decode_image_png_u8, "mono"),
    "RGB": (kornia_rs.io.decode_image_png_u8, "rgb"),
    "RGBA": (kornia_rs.io.decode_image_png_u8, "rgba"),
    "I;16B": (kornia_rs.io.decode_image_png_u16, "mono"),
    "RGB;16B": (kornia_rs.io.decode_image_png_u16, "rgb"),
}
_AS_STORED = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION

PIL.Image.MAX_IMAGE_PIXELS = None  # `check_size` refuses first, with a clearer message
PIL.PngImagePlugin.MAX_TEXT_CHUNK = PIL.PngImagePlugin.MAX_TEXT_MEMORY  # cameras store megabytes of settings
warnings.filterwarnings("ignore", module="PIL")


def single_frame(content: bytes) -> Image:
    """The one frame of a PNG, BMP or JPEG file."""
    return to_8_bit(to_grey(_pixels(content)))


def _header(content: bytes) -> PIL.ImageFile.ImageFile:
    try:
        return PIL.Image.open(io.BytesIO(content), formats=["PNG", "BMP", "JPEG"])
    except PIL.UnidentifiedImageError as error:
        raise UnreadableError("The file is not a PNG, TIFF, BMP or JPEG image, or its header is damaged.") from error


def _pixels(content: bytes) -> NDArray[Any]:
    with _header(content) as image:
        check_size(*image.size)
        if image.format == "PNG" and image.tile and (fast := _FAST_PNG.get(str(image.tile[0].args))):
            read, channels = fast
            return np.asarray(read(content, image.size[::-1], channels))
        if image.format == "BMP" and isinstance(layout := image.tile[0].args, tuple) and layout[0] == "BGR":
            # Read in place: copying the pixels first would take as long as making them grey.
            _, row_bytes, direction = layout
            shape, strides = (image.height, image.width, 3), (row_bytes, 3, 1)
            stored = np.ndarray(shape, np.uint8, content, image.tile[0].offset, strides)
            return cv2.cvtColor(stored, cv2.COLOR_BGR2GRAY)[::direction]
        if image.mode == "P":
            _header(content).verify()  # Pillow skips a PNG's checksums while decoding
            return through_palette(np.asarray(image), np.array(image.getpalette(), np.uint8).reshape(-1, 3))
        if image.format not in ("PNG", "BMP"):  # Pillow, because the others fill a truncated JPEG with grey
            image.draft("L", None)
            return np.asarray(image.convert("L"))
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), _AS_STORED)
    if pixels is None:
        raise ValueError("its pixels are incomplete")
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
