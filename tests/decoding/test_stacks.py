"""TIFF files that hold more than one picture."""

import io
import logging

import numpy as np
import pytest
import tifffile
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pitwatch.decoding import UnreadableError, decode
from tests.decoding.test_decoding import GREY, deep, tiff

STACK = np.stack([GREY[:60, :80], GREY[100:160, :80], GREY[200:260, :80]])


def pages(*pictures, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for pixels in pictures:
            writer.write(pixels, metadata=None, **options)
    return file.getvalue()


STACKS = {
    "pages": lambda: pages(*STACK),
    "LZW pages": lambda: pages(*STACK, compression="lzw"),
    "deflated pages": lambda: pages(*STACK, compression="zlib", predictor=True),
    "PackBits pages": lambda: pages(*STACK, compression="packbits", rowsperstrip=7),
    "LZW tiles": lambda: pages(*STACK, compression="lzw", tile=(32, 32)),
    "pages of strips": lambda: pages(*STACK, rowsperstrip=7),
    "ImageJ": lambda: tiff(STACK, imagej=True, metadata={"axes": "TYX"}),
    "ImageJ under one page": lambda: tiff(STACK, imagej=True, truncate=True, metadata={"axes": "TYX"}),
    "big-endian under one page": lambda: tiff(deep(16, STACK), truncate=True, photometric="minisblack", byteorder=">"),
    "OME": lambda: tiff(STACK, ome=True, metadata={"axes": "ZYX"}, photometric="minisblack"),
    "grey planes": lambda: tiff(STACK, photometric="minisblack", planarconfig="separate"),
    "interleaved planes": lambda: tiff(np.moveaxis(STACK, 0, 2), photometric="minisblack", planarconfig="contig"),
    "volume": lambda: tiff(STACK, photometric="minisblack", volumetric=True, tile=(16, 16)),
}


@pytest.mark.parametrize("kind", STACKS)
def test_each_plane_is_a_frame_however_the_stack_is_stored(kind):
    for first in range(4):
        assert np.array_equal(list(decode(STACKS[kind](), first)), list(STACK[first:]))


@pytest.mark.parametrize("kind", STACKS)
@settings(max_examples=100)
@given(share=st.floats(0, 1))
@example(share=0.34)
def test_a_cut_stack_gives_only_true_frames_and_never_loses_one_in_silence(kind, share):
    content, frames = STACKS[kind](), []
    try:
        for frame in decode(content[: int(share * len(content))]):
            frames.append(frame)
    except UnreadableError:
        assert np.array_equal(frames, list(STACK[: len(frames)]))
    else:
        assert np.array_equal(frames, STACK)


@pytest.mark.parametrize("compression", ["lzw", "zlib", "packbits"])
@pytest.mark.parametrize("layout", [{"rowsperstrip": 16}, {"tile": (32, 32)}])
def test_a_short_segment_inside_a_whole_file_is_refused_even_with_logging_off(compression, layout):
    stream = io.BytesIO(tiff(GREY, compression=compression, **layout))
    with tifffile.TiffFile(stream) as file:
        page = file.pages.first
        first, second, *rest = page.databytecounts
        page.tags["TileByteCounts" if page.is_tiled else "StripByteCounts"].overwrite((first, second // 2, *rest))
    logging.disable()
    try:
        with pytest.raises(UnreadableError, match="cut short or damaged"):
            list(decode(stream.getvalue()))
    finally:
        logging.disable(logging.NOTSET)


def test_a_stack_cut_between_pages_gives_the_whole_ones_and_says_so():
    content = pages(*STACK)
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        frames = decode(content[: file.pages[1].offset])
    assert np.array_equal(next(frames), STACK[0])
    with pytest.raises(UnreadableError, match="breaks off after frame 1"):
        next(frames)


@pytest.mark.parametrize("preview", [GREY[::2, ::2], GREY[::3, ::3], GREY[::40, ::40], GREY[:128, :128]])
@pytest.mark.parametrize("position", [0, 1, 2])
def test_an_unflagged_preview_is_not_a_frame(preview, position):
    pictures = [GREY, GREY[::-1]]
    content = pages(*pictures[:position], preview, *pictures[position:])
    assert np.array_equal(list(decode(content)), pictures)


def test_a_flagged_preview_is_not_a_frame_but_a_cropped_page_is():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(GREY)
        writer.write(GREY[:400, :400], subfiletype=1)
        writer.write(GREY[:300])
    assert [frame.shape for frame in decode(file.getvalue())] == [GREY.shape, (300, GREY.shape[1])]
