"""TIFF files: which of their planes are frames, and what their numbers mean, as the file itself says."""

import io
import math
import re
import struct
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from pitwatch.decoding.levels import through_palette, to_8_bit, to_grey
from pitwatch.decoding.limits import MOST_PIXELS, UnreadableError, check_size
from pitwatch.records import Image

TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_READABLE = (*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE, PHOTOMETRIC.YCBCR)
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)  # decoded to RGB
_EXACT_LENGTH = (
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.PACKBITS,
)
_STATED_BITS = re.compile(r'\bSignificantBits="(\d+)"|"BitDepth"\s*:\s*"?(\d+)')  # OME; Micro-Manager
_reading_pixels = ContextVar("reading_pixels", default=False)


def _refuse_made_up_pixels(*_: object, **__: object) -> None:
    if _reading_pixels.get():
        raise ValueError("its pixels are incomplete")


# tifffile pads a short strip or tile with zeros, and says so only by logging an error. A handler would miss that in a
# program that turns logging off, so the method itself is replaced.
tifffile.logger().error = _refuse_made_up_pixels  # type: ignore[method-assign]
tifffile.logger().disabled = True


def tiff_frames(content: bytes, first: int) -> Iterator[Image]:
    """Each full-size plane from number `first` on. Earlier ones are not decoded."""
    # A TiffFile lives on in a reference cycle, so its stream is closed to let go of the content.
    # As OME, it would go looking for the other files of a set.
    with io.BytesIO(content) as stream, tifffile.TiffFile(stream, is_ome=False, is_mmstack=False) as tiff:
        pages, whole = _listed_pages(tiff, content)
        bits = _stated_bits(pages[0])
        repeats = _images_under_one_page(tiff) if len(pages) == 1 else 1
        number = 0
        for page in _without_previews(pages):
            _check(page)
            planes = page.imagedepth * len(_grey_samples(page) or [0])
            for repeat in range(repeats):
                if number + planes > first:
                    for plane in _planes(page, _stored(page, repeat, content))[max(0, first - number) :]:
                        yield _frame(page, plane, bits)
                number += planes
        if not whole:
            raise ValueError(f"the stack breaks off after frame {number}")


def _listed_pages(tiff: tifffile.TiffFile, content: bytes) -> tuple[list[TiffPage], bool]:
    """The pages that can be reached, and whether the last one ends the list as it should."""
    pages: list[TiffPage] = []
    try:
        for page in tiff.pages:
            pages.append(page.aspage())
        (following,) = struct.unpack_from(tiff.tiff.offsetformat, content, tiff.pages.next_page_offset or 0)
    except tifffile.TiffFileError, struct.error:
        following = True
    if not pages:
        raise ValueError("it has no pages")
    promised = (tiff.imagej_metadata or {}).get("images", 1)
    return pages, not following and not 1 < len(pages) < promised


def _images_under_one_page(tiff: tifffile.TiffFile) -> int:
    """ImageJ, MetaMorph and tifffile can describe a stack once, and store its images end to end."""
    page = tiff.pages.first
    if not page.is_contiguous:
        return 1
    if tiff.is_imagej:
        return int((tiff.imagej_metadata or {}).get("images", 1))
    return max(1, tiff.series[0].size // page.size) if tiff.is_shaped or tiff.is_stk else 1


def _without_previews(pages: list[TiffPage]) -> list[TiffPage]:
    """A preview is flagged as one, or is a reduction of the largest page, or a thumbnail beside it."""
    largest = max(pages, key=lambda page: page.imagewidth * page.imagelength)

    def is_preview(page: TiffPage) -> bool:
        shrink = page.imagewidth / max(1, largest.imagewidth)
        reduction = shrink < 1 and abs(page.imagelength - shrink * largest.imagelength) < 2
        thumbnail = max(page.imagewidth, page.imagelength) <= max(largest.imagewidth, largest.imagelength) / 4
        return bool(page.is_reduced or page.is_mask or reduction or thumbnail)

    if frames := [page for page in pages if not is_preview(page)]:
        return frames
    raise ValueError("it holds only a preview")


def _check(page: TiffPage) -> None:
    check_size(page.imagewidth, page.imagelength)
    if math.prod(page.shaped) > 4 * MOST_PIXELS:
        raise UnreadableError("One page of the stack holds over 400 million values: save each plane as a page.")
    if page.photometric not in _READABLE:
        kind = "CMYK" if page.photometric == PHOTOMETRIC.SEPARATED else getattr(page.photometric, "name", "Such")
        raise UnreadableError(f"{kind} images are not supported: save grey or RGB.")


def _stored(page: TiffPage, repeat: int, content: bytes) -> NDArray[Any]:
    """The page's values, or those of a later image that lies end to end with it."""
    if repeat:
        stored = np.dtype(page.parent.byteorder + np.dtype(page.dtype).char)
        return np.frombuffer(content, stored, page.size, page.dataoffsets[0] + repeat * page.nbytes).astype(page.dtype)
    # Some writers overstate a strip's length, which is harmless where the decoder notices missing pixels.
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    unwritten = not all(page.dataoffsets) or not all(page.databytecounts) or max(page.dataoffsets) >= len(content)
    if unwritten or (page.compression not in _EXACT_LENGTH and max(ends) > len(content)):
        raise ValueError("its pixels are incomplete")
    with _reading_pixels.set(True):
        return page.asarray(maxworkers=1)


def _grey_samples(page: TiffPage) -> list[int]:
    """Which samples of a grey page are pictures of their own, and not alpha. A colour page has none."""
    if page.photometric not in _GREY:
        return []
    first_extra = page.samplesperpixel - len(page.extrasamples)
    alpha = {at for at, kind in enumerate(page.extrasamples, first_extra) if kind != EXTRASAMPLE.UNSPECIFIED}
    return [sample for sample in range(page.samplesperpixel) if sample not in alpha]


def _planes(page: TiffPage, stored: NDArray[Any]) -> list[NDArray[Any]]:
    samples_last = np.moveaxis(stored.reshape(page.shaped), 0, -1)
    layers = samples_last.reshape(page.imagedepth, page.imagelength, page.imagewidth, page.samplesperpixel)
    if samples := _grey_samples(page):
        return [layer[..., sample] for layer in layers for sample in samples]
    return list(layers)


def _frame(page: TiffPage, plane: NDArray[Any], bits: int | None) -> Image:
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        colours = page.colormap.T  # 16 bits by the standard, and 8 from some writers
        if page.bitspersample <= 8:
            colours = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
        return to_8_bit(through_palette(plane[..., 0], colours), bits)
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG:
        plane = plane[..., 0]
    grey = to_grey(plane if plane.ndim == 2 else plane[..., :4])
    if page.bitspersample < 8:
        grey = grey * (255 // (2**page.bitspersample - 1))
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        twelve_bits = 1023 < grey.max() < 4096
        white = 2**bits - 1 if bits and grey.max() < 2**bits else 4095 if twelve_bits else np.iinfo(grey.dtype).max
        grey = white - grey
    return to_8_bit(grey, bits)


def _stated_bits(page: TiffPage) -> int | None:
    """The sensor's depth, if it is between 8 and 16. Writers that do not know it state the container's."""
    notes = page.description + str(page.tags.valueof("MicroManagerMetadata", "")).replace("'", '"')
    stated = [page.bitspersample, *(int(match[1] or match[2]) for match in _STATED_BITS.finditer(notes))]
    return next((bits for bits in stated if 8 < bits < 16), None)
