"""Pitwatch beside other detectors, on simulated frames or on a labelled folder.

A labelled folder has a labels.json: {"a.png": {"verdicts": ["good"], "pits": [[x, y, radius]], "ignore": [...]}}.
Frames without "pits" are scored on their verdict alone.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.peer_environment import peer_python
from benchmarks.scoring import as_circles, mistakes
from pitwatch.simulate import KINDS, Field, Focus, Surface, microscope_for, photograph

# Each takes an image, and gives the new image and a way to take circles found in it back to the original.
CHANGES = {
    "mirrored": lambda image: (image[:, ::-1], lambda found: found * [-1, 1, 1] + [image.shape[1] - 1, 0, 0]),
    "upside down": lambda image: (image[::-1], lambda found: found * [1, -1, 1] + [0, image.shape[0] - 1, 0]),
    "gain 0.5": lambda image: _toned(image, 0.5, 1),
    "gain 1.25": lambda image: _toned(image, 1.25, 1),
    "gamma 0.7": lambda image: _toned(image, 1, 0.7),
    "gamma 1.4": lambda image: _toned(image, 1, 1.4),
    "scale 0.8": lambda image: _scaled(image, 0.8, cv2.INTER_AREA),
    "scale 1.3": lambda image: _scaled(image, 1.3, cv2.INTER_CUBIC),
}


def _toned(image, gain, gamma):
    return cv2.convertScaleAbs(255 * gain * (image / 255) ** gamma), lambda found: found


def _scaled(image, factor, interpolation):
    scaled = cv2.resize(image, None, fx=factor, fy=factor, interpolation=interpolation)
    return scaled, lambda found: (found + np.array([0.5, 0.5, 0])) / factor - [0.5, 0.5, 0]


def simulated_frames(count, cover):
    """Sharp frames of every kind of pit, with the given share of their area in pits."""
    for index in range(count):
        rng = np.random.default_rng([2027, index])
        surface = Surface.random(rng)
        population = replace(
            surface.population, kinds=(KINDS[index % len(KINDS)],), radius_px=rng.uniform(12, 40), spread=0.15,
            cover=-np.log(1 - cover), clumped_share=0, reliefs=(), small_share=0,
        )  # fmt: skip
        field = Field(replace(surface, population=population))
        photo = photograph(
            field, replace(microscope_for(population, rng, 1280, 960), stop=None), Focus(rng.normal(0, 0.4)), rng
        )
        yield photo.image, {"verdicts": [photo.verdict], "pits": photo.pits[["x", "y", "radius"]].tolist()}


def labelled_frames(folder):
    for name, label in json.loads((folder / "labels.json").read_text(encoding="utf-8")).items():
        yield cv2.imdecode(np.fromfile(folder / name, np.uint8), cv2.IMREAD_GRAYSCALE), label


def compare(frames, methods="all", change=lambda image: (image, lambda found: found)):
    """Print a row for each method, at whichever of its settings does best on these very frames."""
    changed, ways_back = zip(*(change(image) for image, _ in frames), strict=True)
    scored = [index for index, (_, label) in enumerate(frames) if "pits" in label]
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{index}.bmp" for index in range(len(frames))]
        for path, image in zip(paths, changed, strict=True):
            cv2.imwrite(path, image)
        lines = subprocess.check_output([sys.executable, "-m", "pitwatch", "measure", "--json", *paths]).splitlines()
        script = Path(__file__).with_name("peer_methods.py")
        results = json.loads(subprocess.check_output([peer_python(), script, methods, *(paths[i] for i in scored)]))
    readings = [json.loads(line) for line in lines]
    right = sum(reading["verdict"] in label["verdicts"] for reading, (_, label) in zip(readings, frames, strict=True))
    own = [[[pit["x"], pit["y"], pit["radius"]] for pit in readings[index]["pits"]] for index in scored]
    results["Pitwatch"] = {f"defaults; {right} of {len(frames)} verdicts right": own}

    def total(circles_by_frame):
        return sum(
            mistakes(frames[index][1], ways_back[index](as_circles(circles)), *frames[index][0].shape[::-1])
            for index, circles in zip(scored, circles_by_frame, strict=True)
        )

    for method, settings in results.items():
        totals = {setting: total(circles) for setting, circles in settings.items()}
        best = min(totals, key=lambda setting: totals[setting][1:].sum())
        found, missed, invented = totals[best]
        print(f"| {method} | {missed} | {invented} | {2 * found / (2 * found + missed + invented):.3f} | {best} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help="a labelled folder; without it, frames are simulated")
    parser.add_argument("--frames", type=int, default=15, help="how many to simulate")
    parser.add_argument("--cover", type=float, default=0.15, help="the share of their area in pits")
    parser.add_argument("--changed", action="store_true", help="also flip, retone and rescale them, beside EDCircles")
    options = parser.parse_args()
    frames = list(
        labelled_frames(options.folder) if options.folder else simulated_frames(options.frames, options.cover)
    )
    print("| Method | Missed | Invented | F1 | Setting |\n| --- | --- | --- | --- | --- |")
    compare(frames)
    for name, change in CHANGES.items() if options.changed else ():
        print(f"\n{name}")
        compare(frames, "EDCircles", change)


if __name__ == "__main__":
    main()
