"""Measuring images that are not in a capture folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pitwatch.decoding import UnreadableError, decode, read_bytes
from pitwatch.decoding.levels import to_8_bit, to_grey
from pitwatch.decoding.limits import check_size
from pitwatch.records import Image, Reading, Table, usable
from pitwatch.scripting.paths import AnyPath, as_path
from pitwatch.settings import load_settings
from pitwatch.vision import load_model, read_frame


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Frame(Reading):
    """What was made of one frame. `pits` holds those whose radius can be trusted, with lengths in pixels."""

    page: int  # in its file or stack, from 0
    left_out: Table = field(repr=False)  # pits that are cut by the border, out of focus or doubtful

    @classmethod
    def of(cls, reading: Reading, page: int) -> Frame:
        trusted = usable(reading.pits)
        return cls(**vars(replace(reading, pits=reading.pits[trusted])), page=page, left_out=reading.pits[~trusted])

    def __repr__(self) -> str:
        return f"<Frame {self.page}: {self.verdict}. {self.reason}>"


def measure(
    image: AnyPath | NDArray[Any], *, config: AnyPath | None = None, model: AnyPath | None = None
) -> list[Frame]:
    """Judge and measure an image as `pitwatch measure` does, with one result for each frame. Nothing is stored.

    `image` is a file, or an array of grey (height, width), RGB or RGBA (height, width, channels), or a stack of either
    along the first axis. `config` is a settings file, and `model` a model folder other than the one in the settings.
    A damaged file ends in a frame whose verdict is `unreadable`. A missing one raises OSError.
    """
    settings = load_settings(as_path(config), model=as_path(model))
    networks = load_model(settings.model.dir)
    readings = []
    try:
        for frame in (
            decode(read_bytes(Path(image).expanduser())) if isinstance(image, str | os.PathLike) else _frames_of(image)
        ):
            readings.append(read_frame(frame, networks, settings.pits.radii))
    except UnreadableError as error:
        readings.append(Reading.unreadable(str(error)))
    return [Frame.of(reading, page) for page, reading in enumerate(readings)]


def _frames_of(array: NDArray[Any]) -> Iterator[Image]:
    pixels = np.asarray(array)
    in_colour = pixels.ndim > 2 and pixels.shape[-1] <= 4
    stack_axes = pixels.ndim - (3 if in_colour else 2)
    if stack_axes not in (0, 1) or not pixels.size or pixels.dtype.kind not in "uif":
        raise ValueError(
            f"An array of {pixels.dtype} and shape {pixels.shape} is neither an image nor a stack of them."
        )
    for frame in pixels if stack_axes else [pixels]:
        check_size(frame.shape[1], frame.shape[0])
        yield to_8_bit(to_grey(np.ascontiguousarray(_as_a_camera_stores(frame))))


def _as_a_camera_stores(pixels: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers of 8 or 16 bits. Fractions of 1, as matplotlib and scikit-image give, are of the full scale."""
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if pixels.dtype in (np.uint8, np.uint16, np.int16):
        return pixels
    if not 0 <= pixels.min() <= pixels.max() <= 65535:
        raise ValueError("Pixel values must be numbers from 0 to 65535, or fractions from 0 to 1.")
    if pixels.dtype.kind == "f" and pixels.max() <= 1:
        eight_bits = np.allclose(pixels * 255, np.rint(pixels * 255), rtol=0, atol=1e-3)
        pixels = pixels.astype(np.float32) * (255 if eight_bits else 65535)
    return np.asarray(np.rint(pixels).astype(np.uint8 if pixels.max() <= 255 else np.uint16))
