"""From a file's bytes to 8-bit grey frames."""

import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import kornia_rs
import numpy as np
import PIL.Image
import tifffile
from numpy.typing import NDArray

from pitwatch.records import Image

MOST_BYTES = 10**9
MOST_PIXELS = 100_000_000
_LEAST_SIDE_PX = 32
_VENDOR_SUFFIXES = {".czi": "Zeiss CZI", ".nd2": "Nikon ND2", ".lif": "Leica LIF"}
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# The kinds of PNG that cameras write, by Pillow's names. Kornia reads them twice as fast as libpng.
_FAST_PNG = {
    "L": (kornia_rs.io.decode_image_png_u8, "mono"),
    "RGB": (kornia_rs.io.decode_image_png_u8, "rgb"),
    "RGBA": (kornia_rs.io.decode_image_png_u8, "rgba"),
    "I;16B": (kornia_rs.io.decode_image_png_u16, "mono"),
    "RGB;16B": (kornia_rs.io.decode_image_png_u16, "rgb"),
}
_AS_STORED = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
_MOST_NOISE_WHEN_LIT = 0.045  # of the brightness

PIL.Image.MAX_IMAGE_PIXELS = None  # `_check_size` refuses first, with a clearer message
warnings.filterwarnings("ignore", module="PIL")


class UnreadableError(Exception):
    """The file holds no usable image; the message says why."""


def read_bytes(file: Path) -> bytes:
    if vendor := _VENDOR_SUFFIXES.get(file.suffix.lower()):
        raise UnreadableError(f"{vendor} files are not supported: have the microscope save PNG or TIFF.")
    if file.stat().st_size > MOST_BYTES:
        raise UnreadableError("The file is larger than the limit of 1 GB.")
    return file.read_bytes()


def decode(content: bytes) -> Iterator[Image]:
    """One frame for each page."""
    if not content:
        raise UnreadableError("The file is empty.")
    try:
        for pixels in _tiff_pages(content) if content.startswith(_TIFF_MAGIC) else [_single_image(content)]:
            yield _to_8_bit(_to_grey(pixels))
    except UnreadableError:
        raise
    except PIL.UnidentifiedImageError as error:
        raise UnreadableError("The file is not a PNG, TIFF, BMP or JPEG image, or its header is damaged.") from error
    except Exception as error:  # each decoder has errors of its own
        raise UnreadableError(f"The image is cut short or damaged ({error}).") from error


def _single_image(content: bytes) -> NDArray[Any]:
    with PIL.Image.open(io.BytesIO(content), formats=["PNG", "BMP", "JPEG"]) as image:
        _check_size(*image.size)
        if image.format == "PNG" and image.tile and (fast := _FAST_PNG.get(str(image.tile[0].args))):
            read, channels = fast
            return np.asarray(read(content, image.size[::-1], channels))
        if image.format == "BMP" and isinstance(layout := image.tile[0].args, tuple) and layout[0] == "BGR":
            # Read in place: copying the pixels first would take as long as making them grey.
            _, row_bytes, direction = layout
            shape, strides = (image.height, image.width, 3), (row_bytes, 3, 1)
            stored = np.ndarray(shape, np.uint8, content, image.tile[0].offset, strides)
            return cv2.cvtColor(stored, cv2.COLOR_BGR2GRAY)[::direction]
        if image.format not in ("PNG", "BMP"):  # Pillow, because the others fill a truncated JPEG with grey
            image.draft("L", None)
            return np.asarray(image.convert("L"))
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), _AS_STORED)
    if pixels is None:
        raise ValueError("its pixels are incomplete")
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)


def _tiff_pages(content: bytes) -> Iterator[NDArray[Any]]:
    # A TiffFile lives on in a reference cycle, so its stream is closed to let go of the content.
    with io.BytesIO(content) as stream, tifffile.TiffFile(stream) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        pages = [page for page in pages if not page.is_reduced]
        if not pages:
            raise ValueError("it has no pages")
        for page in pages:
            _check_size(page.imagewidth, page.imagelength)
            if page.imagedepth > 1 or page.samplesperpixel > 4:
                raise UnreadableError("Volumes and images of over four channels are not supported.")
            if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))) > len(content):
                raise ValueError("its pixels are incomplete")
            pixels = page.asarray(maxworkers=1)
            if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
                pixels = (page.colormap.T >> 8).astype(np.uint8)[pixels]
            elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
                pixels = (4095 if _fits_12_bits(pixels) and pixels.max() > 1023 else 2**page.bitspersample - 1) - pixels
            elif page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
                raise UnreadableError("CMYK images are not supported: save grey or RGB.")
            yield np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS or max(width, height) > 32_000:
        raise UnreadableError(f"The image claims {width}×{height} px; the limits are 100 megapixels and 32,000 a side.")
    if min(width, height) < _LEAST_SIDE_PX:
        raise UnreadableError(f"The image is only {width}×{height} px; the least is {_LEAST_SIDE_PX} a side.")


def _to_grey(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.dtype not in (np.uint8, np.uint16):
        raise UnreadableError(f"Pixels of type {pixels.dtype} are not supported: save 8 or 16 bits, unsigned.")
    if pixels.ndim == 2:
        return pixels
    return pixels[..., 0] if pixels.shape[2] < 3 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _to_8_bit(grey: NDArray[Any]) -> Image:
    if grey.dtype == np.uint8:
        return np.ascontiguousarray(grey)
    full_scale = 4095 if _fits_12_bits(grey) and _looks_lit(grey) else 65535
    return np.asarray(cv2.convertScaleAbs(grey, alpha=255 / full_scale))


def _fits_12_bits(pixels: NDArray[Any]) -> bool:
    return bool(pixels.dtype == np.uint16 and pixels.max() < 4096)


def _looks_lit(grey: NDArray[Any]) -> bool:
    """Tells 12 bits stored in 16 from a dark 16-bit frame, which is noisy or was widened from a few 8-bit levels."""
    rows = grey[::16].astype(np.int32)
    if not (rows % 257).any() or not (rows % 256).any():
        return False
    noise = 1.05 * np.median(np.abs(np.diff(rows)))
    return bool(noise < _MOST_NOISE_WHEN_LIT * np.percentile(rows, 90))
