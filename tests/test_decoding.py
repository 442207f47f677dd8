import io
import struct
import zlib

import numpy as np
import PIL.Image
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.decoding import UnreadableError, decode, read_bytes
from pitwatch.geometry import centres_of
from pitwatch.settings import PitSettings
from pitwatch.vision import read_frame
from tests.scenes import encode, picture, scene

GREY = scene().image
RGB = np.dstack([GREY] * 3)
TWELVE_BITS = np.round(GREY * (4095 / 255)).astype(np.uint16)
SHUFFLED = np.random.default_rng(0).permutation(256).astype(np.uint8)


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def pillow(image, kind):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


def with_palette():
    image = PIL.Image.fromarray(np.argsort(SHUFFLED).astype(np.uint8)[GREY])
    image.putpalette(np.repeat(SHUFFLED, 3).tolist())
    return image


FORMS = {
    "RGB PNG": lambda: encode(RGB),
    "RGBA PNG": lambda: encode(np.dstack([RGB, np.full_like(GREY, 255)])),
    "grey and alpha PNG": lambda: pillow(PIL.Image.fromarray(GREY).convert("LA"), "PNG"),
    "palette PNG": lambda: pillow(with_palette(), "PNG"),
    "16-bit PNG": lambda: encode(GREY.astype(np.uint16) * 257),
    "12 bits in 16 PNG": lambda: encode(TWELVE_BITS),
    "12 bits in 16 RGB PNG": lambda: encode(np.dstack([TWELVE_BITS] * 3)),
    "grey BMP": lambda: encode(GREY, ".bmp"),
    "RGB BMP": lambda: encode(RGB, ".bmp"),
    "palette BMP": lambda: pillow(with_palette(), "BMP"),
    "LZW TIFF": lambda: tiff(RGB, compression="lzw"),
    "planar TIFF": lambda: tiff(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate"),
    "palette TIFF": lambda: pillow(with_palette(), "TIFF"),
    "big-endian 12-bit TIFF": lambda: tiff(TWELVE_BITS, byteorder=">"),
    "white-is-zero TIFF": lambda: tiff(255 - GREY, photometric="miniswhite"),
    "white-is-zero 16-bit TIFF": lambda: tiff(65535 - GREY.astype(np.uint16) * 257, photometric="miniswhite"),
    "white-is-zero 12-bit TIFF": lambda: tiff(4095 - TWELVE_BITS, photometric="miniswhite"),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_scene_in_any_format_gives_the_same_pixels(form):
    (frame,) = decode(FORMS[form]())
    assert np.array_equal(frame, GREY)


def test_jpeg_gives_the_same_radii(model):
    (frame,) = decode(encode(RGB, ".jpg"))
    lossy, clean = (read_frame(each, model, PitSettings()) for each in (frame, GREY))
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
    ],
)
def test_a_truly_dark_16_bit_frame_is_still_dark(model, pixels):
    (frame,) = decode(encode(pixels))
    assert read_frame(frame, model, PitSettings()).verdict == "dark"


def test_each_page_of_a_tiff_is_a_frame_but_its_thumbnail_is_not():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(GREY)
        writer.write(GREY[::4, ::4], subfiletype=1)
        writer.write(GREY[::-1])
    assert np.array_equal(list(decode(file.getvalue())), [GREY, GREY[::-1]])


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".jpg", ".tif"])
@given(share=st.floats(0, 0.97))
def test_a_truncated_file_is_never_taken_for_a_picture(suffix, share):
    content = picture(suffix=suffix)
    with pytest.raises(UnreadableError):
        list(decode(content[: int(share * len(content))]))


def test_a_header_claiming_over_100_megapixels_is_refused():
    header = b"IHDR" + struct.pack(">IIBBBBB", 20_000, 20_000, 8, 0, 0, 0, 0)
    with pytest.raises(UnreadableError, match="100 megapixels"):
        list(decode(picture()[:12] + header + struct.pack(">I", zlib.crc32(header)) + picture()[33:]))


def test_a_file_over_1_gb_is_refused_unread(tmp_path):
    with (tmp_path / "huge.tif").open("wb") as file:
        file.truncate(10**9 + 1)
    with pytest.raises(UnreadableError, match="1 GB"):
        read_bytes(tmp_path / "huge.tif")


def test_float_pixels_are_refused_rather_than_guessed_at():
    with pytest.raises(UnreadableError, match="float32"):
        list(decode(tiff(GREY.astype(np.float32))))
