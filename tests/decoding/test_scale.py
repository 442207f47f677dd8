import io

import numpy as np
import PIL.Image
import pytest
import tifffile

from pitwatch.decoding.scale import stated_um_per_px

PIXELS = np.zeros((16, 16), np.uint8)


def tiff(**options):
    tifffile.imwrite(stream := io.BytesIO(), PIXELS, **options)
    return stream.getvalue()


def other(kind, **options):
    PIL.Image.fromarray(PIXELS).save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        tiff(ome=True, metadata={"PhysicalSizeX": 0.5}),
        tiff(ome=True, metadata={"PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm"}),
        tiff(imagej=True, resolution=(2, 2), metadata={"unit": "micron"}),
        tiff(imagej=True, resolution=(2, 2), metadata={"unit": "\\u00B5m"}),
        tiff(resolution=(20_000, 20_000), resolutionunit="CENTIMETER"),
        *(other(kind, dpi=(50_800, 50_800)) for kind in ("PNG", "BMP", "JPEG", "TIFF")),
    ],
    ids=lambda _: "",
)
def test_a_stated_scale_is_read(content):
    assert stated_um_per_px(content) == pytest.approx(0.5, rel=1e-3)


@pytest.mark.parametrize("kind", ["PNG", "BMP", "JPEG", "TIFF"])
@pytest.mark.parametrize("dpi", [None, 1, 72, 96, 300, 2400])
def test_a_screen_or_printer_resolution_is_no_scale(kind, dpi):
    assert stated_um_per_px(other(kind, **({"dpi": (dpi, dpi)} if dpi else {}))) is None


def test_a_resolution_without_a_length_is_no_scale():
    assert stated_um_per_px(tiff(imagej=True, resolution=(2, 2), metadata={"unit": "pixel"})) is None
    assert stated_um_per_px(tiff(resolution=(2, 2), resolutionunit="NONE")) is None
    assert stated_um_per_px(tiff(ome=True)) is None
