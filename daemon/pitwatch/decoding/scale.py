"""The size of a pixel on the chip, where an image file states one that can be believed."""

import io
from xml.etree import ElementTree

import PIL.Image
import tifffile

from pitwatch.decoding.tiff import TIFF_MAGIC

_MICRONS = "um", "µm", "μm", "\\u00B5m", "micron", "microns"
_UM_PER_UNIT = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "inch": 25_400} | dict.fromkeys(_MICRONS, 1)
_TIFF_UNITS = {2: "inch", 3: "cm"}
# Programs that know no scale write a screen's or a printer's: 72, 96, 300 or even 2,400 dots an inch, which is 10.6 µm.
_FINEST_UM, _COARSEST_UM = 0.005, 5


def stated_um_per_px(content: bytes) -> float | None:
    """From OME, ImageJ, or the resolution of a TIFF, PNG, BMP or JPEG. The file must be one that decodes."""
    scale = _of_tiff(content) if content.startswith(TIFF_MAGIC) else _of_other(content)
    return scale if scale and _FINEST_UM <= scale <= _COARSEST_UM else None


def _of_tiff(content: bytes) -> float | None:
    with tifffile.TiffFile(io.BytesIO(content)) as tiff:
        page = tiff.pages.first
        pixels = ElementTree.fromstring(page.description).find(".//{*}Pixels") if page.is_ome else None
        if pixels is not None and (size := pixels.get("PhysicalSizeX")):
            return float(size) * _UM_PER_UNIT.get(pixels.get("PhysicalSizeXUnit", "µm"), 0)
        unit = (tiff.imagej_metadata or {}).get("unit") or _TIFF_UNITS.get(page.resolutionunit, "")
        px, units = page.tags.valueof("XResolution", (0, 0))
        return _UM_PER_UNIT.get(unit, 0) * units / px if px else None


def _of_other(content: bytes) -> float | None:
    with PIL.Image.open(io.BytesIO(content)) as image:
        per_inch = float(image.info.get("dpi", (0, 0))[0])
    return _UM_PER_UNIT["inch"] / per_inch if per_inch else None
