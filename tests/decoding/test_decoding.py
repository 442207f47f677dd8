import contextlib
import gc
import io
import struct
import sys
import zlib

import numpy as np
import PIL.Image
import PIL.PngImagePlugin
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.decoding import UnreadableError, decode, read_bytes
from pitwatch.geometry import centres_of
from pitwatch.records import RadiusRange
from pitwatch.vision import read_frame
from tests.scenes import encode, picture, scene

GREY = scene().image
RGB = np.dstack([GREY] * 3)
TWELVE_BITS = np.round(GREY * (4095 / 255)).astype(np.uint16)
RAMP = np.tile(np.arange(256, dtype=np.uint16), (3, 1))
SHUFFLED = np.random.default_rng(0).permutation(256).astype(np.uint8)


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def pillow(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png_chunk(content):
    return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))


def interlaced_png():
    passes = (0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2), (1, 2, 0, 1)
    rows = (b"\0" + row.tobytes() for top, down, left, across in passes for row in RGB[top::down, left::across])
    header = b"IHDR" + struct.pack(">IIBBBBB", *GREY.shape[::-1], 8, 2, 0, 0, 1)
    return picture()[:8] + b"".join(map(png_chunk, (header, b"IDAT" + zlib.compress(b"".join(rows)), b"IEND")))


def top_down_bmp():
    content = bytearray(encode(RGB[::-1], ".bmp"))
    struct.pack_into("<i", content, 22, -len(GREY))
    return bytes(content)


def with_palette():
    image = PIL.Image.fromarray(np.argsort(SHUFFLED).astype(np.uint8)[GREY])
    image.putpalette(np.repeat(SHUFFLED, 3).tolist())
    return image


def deep(bits, grey=GREY):
    return np.round(grey * ((2**bits - 1) / 255)).astype(np.uint16)


def tinted_green():
    image = PIL.Image.fromarray(GREY)
    image.putpalette((RAMP.T * [0, 1, 0]).ravel().tolist())
    return image


def png_with_long_text():
    notes = PIL.PngImagePlugin.PngInfo()
    notes.add_text("Settings", "<a>note</a>" * 200_000, zip=True)
    return pillow(PIL.Image.fromarray(GREY), "PNG", pnginfo=notes)


def overstated_strip(compression=None):
    content = bytearray(tiff(GREY, metadata=None, compression=compression, rowsperstrip=len(GREY)))
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        struct.pack_into("<I", content, file.pages[0].tags["StripByteCounts"].valueoffset, 2 * GREY.size)
    return bytes(content)


FORMS = {
    "RGB PNG": lambda: encode(RGB),
    "RGBA PNG": lambda: encode(np.dstack([RGB, np.full_like(GREY, 255)])),
    "grey and alpha PNG": lambda: pillow(PIL.Image.fromarray(GREY).convert("LA"), "PNG"),
    "interlaced PNG": interlaced_png,
    "PNG with a transparent shade": lambda: pillow(PIL.Image.fromarray(GREY), "PNG", transparency=int(GREY[0, 0])),
    "16-bit RGBA PNG": lambda: encode(np.dstack([GREY.astype(np.uint16) * 257] * 4)),
    "palette PNG": lambda: pillow(with_palette(), "PNG"),
    "16-bit PNG": lambda: encode(GREY.astype(np.uint16) * 257),
    "12 bits in 16 PNG": lambda: encode(TWELVE_BITS),
    "12 bits in 16 RGB PNG": lambda: encode(np.dstack([TWELVE_BITS] * 3)),
    "grey BMP": lambda: encode(GREY, ".bmp"),
    "RGB BMP": lambda: encode(RGB, ".bmp"),
    "top-down BMP": top_down_bmp,
    "RGBA BMP": lambda: pillow(PIL.Image.fromarray(RGB).convert("RGBA"), "BMP"),
    "palette BMP": lambda: pillow(with_palette(), "BMP"),
    "LZW TIFF": lambda: tiff(RGB, compression="lzw"),
    "planar TIFF": lambda: tiff(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate"),
    "palette TIFF": lambda: pillow(with_palette(), "TIFF"),
    "big-endian 12-bit TIFF": lambda: tiff(TWELVE_BITS, byteorder=">"),
    "white-is-zero TIFF": lambda: tiff(255 - GREY, photometric="miniswhite"),
    "white-is-zero 16-bit TIFF": lambda: tiff(65535 - GREY.astype(np.uint16) * 257, photometric="miniswhite"),
    "planar 16-bit LZW TIFF": lambda: tiff(
        np.stack([TWELVE_BITS] * 3), photometric="rgb", planarconfig="separate", compression="lzw"
    ),
    "grey and alpha TIFF": lambda: pillow(PIL.Image.fromarray(GREY).convert("LA"), "TIFF"),
    "YCbCr TIFF": lambda: tiff(np.dstack([GREY, *[np.full_like(GREY, 128)] * 2]), photometric="ycbcr"),
    "TIFF with an 8-bit palette": lambda: tiff(GREY, photometric="palette", colormap=RAMP),
    "TIFF with a blue palette": lambda: tiff(GREY, photometric="palette", colormap=RAMP * np.uint16([[0], [0], [257]])),
    "PNG with a green palette": lambda: pillow(tinted_green(), "PNG"),
    "PNG with 2 MB of text": png_with_long_text,
    "TIFF that overstates its strip": overstated_strip,
    "LZW TIFF that overstates its strip": lambda: overstated_strip("lzw"),
    "12-bit TIFF with a palette": lambda: tiff(
        TWELVE_BITS, photometric="palette", colormap=np.tile(np.arange(65536, dtype=np.uint16), (3, 1))
    ),
    "signed 16-bit TIFF": lambda: tiff(TWELVE_BITS.astype(np.int16)),
    "signed TIFF with black at -32768": lambda: tiff((GREY.astype(int) * 257 - 32768).astype(np.int16)),
    "12 bits above 32768": lambda: tiff(TWELVE_BITS + 32768),
    "10 bits in 16": lambda: encode(deep(10)),
    "14 bits in 16": lambda: encode(deep(14)),
    "packed 14-bit TIFF": lambda: tiff(deep(14), bitspersample=14),
    "white-is-zero 12-bit TIFF": lambda: tiff(4095 - TWELVE_BITS, photometric="miniswhite"),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_scene_in_any_format_gives_the_same_pixels(form):
    (frame,) = decode(FORMS[form]())
    assert np.array_equal(frame, GREY)


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".jpg", ".tif"])
def test_a_decoded_file_is_let_go_without_waiting_for_the_garbage_collector(suffix):
    content = encode(RGB, suffix)
    holders = sys.getrefcount(content)
    gc.disable()
    try:
        list(decode(content))
        assert sys.getrefcount(content) == holders
    finally:
        gc.enable()


@pytest.mark.parametrize("width", [33, 34, 35])
def test_the_padding_of_bmp_rows_is_skipped(width):
    assert np.array_equal(list(decode(encode(RGB[:, :width], ".bmp"))), [GREY[:, :width]])


def test_jpeg_gives_the_same_radii(model):
    (frame,) = decode(encode(RGB, ".jpg"))
    lossy, clean = (read_frame(each, model, RadiusRange()) for each in (frame, GREY))
    assert lossy.verdict == clean.verdict == "good"
    entire = clean.pits[~clean.pits["overlaps"] & ~clean.pits["cut"]]
    same = lossy.pits[np.abs(centres_of(entire)[:, None] - centres_of(lossy.pits)).argmin(1)]
    assert same["radius"] == pytest.approx(entire["radius"], abs=0.15)


@pytest.mark.parametrize(
    "pixels",
    [
        GREY.astype(np.uint16) // 20 * 257,
        np.random.default_rng(0).normal(900, 150, GREY.shape).astype(np.uint16),
        GREY.astype(np.uint16) // 2,
        np.random.default_rng(0).normal(np.linspace(270, 310, GREY.shape[1]), 4, GREY.shape).astype(np.uint16),
        *(
            np.random.default_rng(0).normal(black, 4, GREY.shape).astype(np.uint16)
            for black in (500, 1600, 4200, 32868)
        ),
    ],
)
def test_a_truly_dark_16_bit_frame_is_still_dark(model, pixels):
    (frame,) = decode(encode(pixels))
    assert read_frame(frame, model, RadiusRange()).verdict == "dark"


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_a_hot_pixel_past_the_full_scale_changes_no_other(bits):
    pixels = deep(bits)
    pixels[5, 5] = 65535
    (frame,) = decode(tiff(pixels))
    assert (frame != GREY).sum() == 1


def test_a_black_level_that_lifts_white_past_the_full_scale_is_taken_off():
    clipped = np.minimum(GREY * 1.6, 255).round()
    assert np.array_equal(list(decode(tiff(deep(12, clipped) + 100))), [clipped])


@pytest.mark.parametrize(
    "options",
    [
        {"ome": True, "metadata": {"SignificantBits": 14}},
        {"bitspersample": 14},
        {"extratags": [(51123, "s", 0, '{"BitDepth": 14}', True)]},
    ],
)
def test_a_stated_depth_keeps_a_dim_frame_dim(options):
    assert np.array_equal(list(decode(tiff(deep(14, GREY // 5), **options))), [GREY // 5])


def test_a_stated_depth_that_the_values_contradict_is_passed_over():
    assert np.array_equal(list(decode(tiff(deep(16), ome=True, metadata={"SignificantBits": 12}))), [GREY])


def test_a_lit_field_without_pits_is_not_taken_for_a_dark_one():
    empty = scene("empty").image
    assert np.array_equal(list(decode(encode(deep(12, empty)))), [empty])


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".jpg", ".tif"])
@given(share=st.floats(0, 0.97))
def test_a_truncated_file_is_never_taken_for_a_picture(suffix, share):
    content = picture(suffix=suffix)
    with pytest.raises(UnreadableError):
        list(decode(content[: int(share * len(content))]))


@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7))
def test_a_png_with_one_bit_wrong_is_refused_or_read_exactly(place, bit):
    content = bytearray(encode(RGB[:40, :40]))
    content[int(place * len(content))] ^= 1 << bit
    with contextlib.suppress(UnreadableError):
        assert np.array_equal(list(decode(bytes(content))), [GREY[:40, :40]])


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".tif"])
def test_red_and_blue_are_not_swapped(suffix):
    red = PIL.Image.new("RGB", (40, 40), (200, 0, 0))
    (frame,) = decode(pillow(red, PIL.Image.registered_extensions()[suffix]))
    assert frame[0, 0] == red.convert("L").getpixel((0, 0))


def test_a_header_claiming_over_100_megapixels_is_refused():
    header = b"IHDR" + struct.pack(">IIBBBBB", 20_000, 20_000, 8, 0, 0, 0, 0)
    with pytest.raises(UnreadableError, match="100 megapixels"):
        list(decode(picture()[:8] + png_chunk(header) + picture()[33:]))


def test_a_file_over_1_gb_is_refused_unread(tmp_path):
    with (tmp_path / "huge.tif").open("wb") as file:
        file.truncate(10**9 + 1)
    with pytest.raises(UnreadableError, match="1 GB"):
        read_bytes(tmp_path / "huge.tif")


def test_float_pixels_are_refused_rather_than_guessed_at():
    with pytest.raises(UnreadableError, match="float32"):
        list(decode(tiff(GREY.astype(np.float32))))
