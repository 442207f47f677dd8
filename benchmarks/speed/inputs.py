"""The simulated inputs that the parts share, drawn on first use."""

import contextlib
import json

import cv2
import numpy as np
import PIL.Image
import tifffile

from pitwatch.simulate import Chip, Microscope, Population, Surface

AREA_PX2 = 2048 * 1536
# OpenCV's PNGs are quick to write and to read. Most other programs write them as Pillow does.
WRITERS = {
    "PNG from OpenCV": (".png", lambda file, pixels: cv2.imwrite(str(file), pixels[..., ::-1])),
    "PNG from Pillow": (".png", lambda file, pixels: PIL.Image.fromarray(pixels).save(file)),
    "BMP": (".bmp", lambda file, pixels: PIL.Image.fromarray(pixels).save(file)),
    "TIFF": (".tif", lambda file, pixels: tifffile.imwrite(file, pixels, photometric="rgb")),
}


def burst(inputs, kind):
    """A capture folder with 140 RGB frames in the lab's mix; its files; and those that are no obstacle."""
    root = inputs / "bursts"
    with contextlib.suppress(FileExistsError):
        root.mkdir(parents=True)
        _draw_burst(root)
    files = sorted((root / kind).glob("*/*/*"))
    verdicts = json.loads((root / "verdicts.json").read_text())
    clear = [file for file, verdict in zip(files, verdicts, strict=True) if verdict in ("good", "empty", "blurred")]
    return root / kind, files, clear


def _draw_burst(root):
    surface = Surface(Population().with_count(150, AREA_PX2), seed=2027, dirt=1, roughness=0.015)
    chip, rng, verdicts = Chip(surface, Microscope(tint=(0.95, 1, 1.03))), np.random.default_rng(0), []
    for number, shot in enumerate(chip.plan_burst(1)):
        photo = chip.photograph(shot, rng)
        verdicts.append(photo.verdict)
        for kind, (suffix, write) in WRITERS.items():
            (folder := root / kind / "chip/burst1").mkdir(parents=True, exist_ok=True)
            write(folder / f"{number:04}{suffix}", chip.microscope.colour(photo.image))
    (root / "verdicts.json").write_text(json.dumps(verdicts))
