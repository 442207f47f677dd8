"""From the numbers that a camera stored to 8-bit grey, with black at 0 and the sensor's full scale at 255."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pitwatch.decoding.limits import UnreadableError
from pitwatch.records import Image

_LUMA = np.array([0.299, 0.587, 0.114])
_SENSOR_BITS = (10, 12, 14)
_MOST_BLACK_LEVEL = 1 / 16  # of the full scale
_SIGN_OFFSET = 32768  # what signed values gain when they are stored unsigned
_MOST_NOISE_WHEN_LIT = 0.045  # of the brightness
_LEAST_SHADING_WHEN_LIT = 0.01
_PALEST_SHADOW = 0.7  # a frame with nothing darker is bare
_LEAST_EXPOSURE_WHEN_BARE = 0.4  # of the full scale


def to_grey(pixels: NDArray[Any]) -> NDArray[Any]:
    """One unsigned channel, from grey or RGB pixels with or without alpha."""
    if pixels.dtype == np.int16:
        # Subtracting a dark frame leaves a few values just under zero. Far lower ones mean that black is -32768.
        offset = _SIGN_OFFSET if pixels.min() < -1024 else 0
        pixels = (pixels.astype(np.int32) + offset).clip(0).astype(np.uint16)
    if pixels.dtype not in (np.uint8, np.uint16):
        raise UnreadableError(f"Pixels of type {pixels.dtype} are not supported: save whole numbers of 8 to 16 bits.")
    if pixels.ndim == 2:
        return pixels
    return pixels[..., 0] if pixels.shape[2] < 3 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def through_palette(indices: NDArray[Any], colours: NDArray[Any]) -> NDArray[Any]:
    """Grey, as deep as the rows of RGB `colours`. A palette in one hue loses its tint but keeps its range."""
    luma = colours @ _LUMA
    greys = luma * colours.max() / max(luma.max(), 1)
    return np.asarray(greys.round().astype(colours.dtype).take(indices, mode="clip"))


def to_8_bit(grey: NDArray[Any], bits: int | None = None) -> Image:
    """`bits` is the sensor's depth, if the file states it."""
    if grey.dtype == np.uint8:
        return np.ascontiguousarray(grey)
    black, white = _black_and_white(grey, bits)
    above_black = cv2.subtract(grey, np.array([float(black)])) if black else grey
    return np.asarray(cv2.convertScaleAbs(above_black, alpha=255 / (white - black)))


def _black_and_white(grey: NDArray[Any], stated_bits: int | None) -> tuple[int, int]:
    """The stored values for no light and for a full sensor.

    Most cameras put 10, 12 or 14 bits into 16 without saying so. The least depth that holds a lit frame is taken, since
    too wide a range would make it dark. A frame that does not look lit is never brightened.
    """
    brightest = int(cv2.erode(grey, np.ones((2, 2), np.uint8)).max())  # lone hot pixels say nothing of the depth
    darkest = int(grey.min())
    offset = _SIGN_OFFSET if darkest >= _SIGN_OFFSET and _holds(12, brightest - _SIGN_OFFSET) else 0
    if stated_bits and _holds(stated_bits, brightest - offset):
        depths = [stated_bits]
    else:
        rows = grey[::16].astype(np.int32) - offset
        depths = [bits for bits in _SENSOR_BITS if _holds(bits, brightest - offset) and _looks_lit(rows, bits)]
    if not depths:
        return offset, offset + 65535
    full_scale = 2 ** depths[0] - 1
    black = min(darkest, max(offset, brightest - full_scale))  # a black level shows as values past the full scale
    return black, black + full_scale


def _holds(bits: int, value: int) -> bool:
    return bool(value < 2**bits * (1 + _MOST_BLACK_LEVEL))


def _looks_lit(rows: NDArray[np.int32], bits: int) -> bool:
    """A dark frame was widened from a few 8-bit levels, or is noisy, flat at the black level, or a dim glow."""
    if not (rows % 257).any() or not (rows % 256).any():
        return False
    shadow, brightness = np.percentile(rows, [0.1, 90])
    noise = 1.05 * np.median(np.abs(np.diff(rows)))
    patches = cv2.resize(rows.astype(np.float32), (16, min(12, len(rows))), interpolation=cv2.INTER_AREA)
    noisy = noise >= _MOST_NOISE_WHEN_LIT * brightness
    flat = np.ptp(patches) <= _LEAST_SHADING_WHEN_LIT * brightness
    glow = brightness < _LEAST_EXPOSURE_WHEN_BARE * 2**bits and shadow > _PALEST_SHADOW * brightness
    return not (noisy or flat or glow)
