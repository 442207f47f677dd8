"""How widely Pitwatch reads: many looks of pit, rare small pits, dirt, small frames and frames outside its range.

Every frame is read by `pitwatch measure`, so that `--command` can name another release to compare with.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tests import drawn

from benchmarks.scoring import as_circles, match
from pitwatch.simulate import (
    Field,
    Focus,
    Microscope,
    Population,
    Relief,
    Surface,
    microscope_for,
    photograph,
    random_chip,
)
from pitwatch.training.scenes import look_of

SEED = 2032
FULL_SIZE = 2048, 1536
CENTRED_LOOKS = {
    "black": {"kinds": ("black",)},
    "bright-spotted": {"kinds": ("spotted",)},
    "haloed": {"kinds": ("haloed",)},
    "strongly haloed": {"kinds": ("haloed",), "halo": 0.7},
    "white": {"kinds": ("white",)},
    "domed": {"kinds": ("domed",)},
    "dark bowl": {"kinds": ("bowl",), "halo": 0.1},
    "traced cone": {"reliefs": (Relief(60, 0.35, 10),)},
    "traced bowl": {"reliefs": (Relief(60, 1.3, 3),)},
    "traced dish": {"reliefs": (Relief(60, 1.8),)},
}
command = [sys.executable, "-m", "pitwatch", "measure", "--json"]


def measure(images):
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{index}.bmp" for index in range(len(images))]
        for path, image in zip(paths, images, strict=True):
            cv2.imwrite(path, image)
        return [json.loads(line) for line in subprocess.check_output([*command, *paths]).splitlines()]


def circles_of(reading):
    return as_circles([[pit["x"], pit["y"], pit["radius"]] for pit in reading["pits"]])


def truth_of(photo):
    return as_circles(photo.pits[["x", "y", "radius"]].tolist())


def radii():
    """Bias and RMS error of isolated pits at best focus, in px, at radii of 10, 14, 22, 35 and 50 px."""
    for name, look in CENTRED_LOOKS.items():
        photos = []
        for index, radius in enumerate(np.repeat([10, 14, 22, 35, 50], 3)):
            rng = np.random.default_rng([SEED, index])
            population = Population(radius_px=radius, spread=0.02, lattice_pitch_px=3 * radius + 40, **look)
            microscope = Microscope(
                *[max(700, 26 * radius)] * 2, blur_px=(0.7, 1, 1.3)[index % 3], noise=rng.uniform(1, 4), level=140
            )
            photos.append(photograph(Field(Surface(population, index)), microscope, Focus(), rng))
        errors = []
        for photo, reading in zip(photos, measure([photo.image for photo in photos]), strict=True):
            labels, found = match(truth := truth_of(photo), circles := circles_of(reading))
            errors.append(circles[found, 2] - truth[labels, 2])
        biases = " ".join(f"{np.concatenate(errors[i : i + 3]).mean():+.2f}" for i in range(0, len(errors), 3))
        every, total = np.concatenate(errors), sum(photo.whole.sum() for photo in photos)
        print(f"{name}: bias {biases}; RMS {np.sqrt(np.mean(every**2)):.2f}; found {len(every)} of {total}")


def looks():
    """F1 on 40 sharp frames of each look, of random chips and microscopes. Buried and border pits count neither way."""
    wanted = {look: [] for look in ("black", "spotted", "haloed", "white", "domed", "bowl", "traced", "side-lit")}
    for index in range(10_000):
        rng = np.random.default_rng([SEED, index])
        surface = Surface.random(rng)
        population = surface.population.with_count(min(60, 15_000 / surface.population.radius_px**2 + 5), 800 * 600)
        microscope = microscope_for(population, rng, 800, 600)
        look = min(look_of(population, microscope))
        if len(wanted[look]) < 40:
            field = Field(replace(surface, population=replace(population, clumped_share=0)))
            wanted[look].append(photograph(field, replace(microscope, stop=None), Focus(rng.normal(0, 0.4)), rng))
    for look, photos in wanted.items():
        found, missed, invented = sum(map(_tally, photos, measure([photo.image for photo in photos]), strict=True))
        print(f"{look}: F1 {2 * found / (2 * found + missed + invented):.3f} ({found=}, {missed=}, {invented=})")


def _tally(photo, reading):
    truth, circles = truth_of(photo), circles_of(reading)
    labels, used = match(truth, circles)
    gaps = np.linalg.norm(truth[:, None, :2] - truth[:, :2], axis=2) + 1e9 * np.eye(len(truth))
    scored = photo.whole & (gaps > 0.8 * np.maximum(truth[:, 2], truth[:, 2:])).all(1) & (truth[:, 2] > 3.3)
    hit = np.isin(np.arange(len(truth)), labels)
    spare = np.delete(circles, used, 0)
    excused = (np.linalg.norm(spare[:, None, :2] - truth[~scored, :2], axis=2) < truth[~scored, 2]).any(1)
    return np.array([(hit & scored).sum(), (~hit & scored).sum(), (~excused).sum()]).astype(object)


def rare():
    """Round pits of 6 to 8 px and contrast 0.3 to 0.5: three among sixty of 25 px, and sixty-three on their own."""
    for name, core in ("dark", None), ("light inside", 190):
        for large in 60, 0:
            images, truths = [], []
            for index in range(20 if large else 4):
                rng = np.random.default_rng([SEED, index])
                places = drawn.spaced_places(rng, 63, 70, (900, 1200))
                small = [(*at, rng.uniform(6, 8), 170 * rng.uniform(0.5, 0.7), core) for at in places[large:]]
                pits = small + [(*at, 25, 25, core) for at in places[:large]]
                images.append(drawn.shapes(drawn.disc, pits, (900, 1200), 170, rng.uniform(0.8, 1.5), 2.5))
                truths.append(as_circles([pit[:3] for pit in small]))
            found = sum(match(t, circles_of(r)).shape[1] for t, r in zip(truths, measure(images), strict=True))
            print(f"{name}, {'rare' if large else 'alone'}: {found} of {sum(map(len, truths))} found")


def dirt():
    """Full-size frames with sixty pits of 25 px, or none, on ordinarily and very dirty chips."""
    for amount, count in (1, 60), (3, 60), (1, 0), (3, 0):
        photos = []
        for index in range(18):
            rng = np.random.default_rng([SEED, index])
            population = Population((("white", "black", "haloed")[index % 3],), 25).with_count(
                count, np.prod(FULL_SIZE)
            )
            microscope = Microscope(*FULL_SIZE, blur_px=rng.uniform(0.8, 1.5), seed=index)
            photos.append(photograph(Field(Surface(population, index, amount, 0.01)), microscope, Focus(), rng))
        readings = measure([photo.image for photo in photos])
        true, false = [], []
        for photo, reading in zip(photos, readings, strict=True):
            circles = circles_of(reading)
            on_pit = np.isin(np.arange(len(circles)), match(truth_of(photo), circles)[1])
            true.extend(circles[on_pit, 2])
            false.extend(circles[~on_pit, 2])
        moved = f"the mean moves by {np.mean(true + false) / np.mean(true) - 1:+.2%}" if count else "no pits"
        verdicts = dict(Counter(reading["verdict"] for reading in readings))
        print(f"dirt {amount}: {len(false) / len(photos):.2f} false pits a frame; {moved}; {verdicts}")


def small_frames():
    """Verdicts on 600 frames of 640×480, from 30 random chips and microscopes in the lab's mix."""
    pairs = Counter()
    for index in range(30):
        chip, rng = random_chip((SEED, index), 20, 640, 480), np.random.default_rng(index)
        photos = [chip.photograph(shot, rng) for shot in chip.plan_burst(1)]
        readings = measure([photo.image for photo in photos])
        pairs.update((str(photo.verdict), reading["verdict"]) for photo, reading in zip(photos, readings, strict=True))
    wrong = {f"{truth} called {said}": count for (truth, said), count in pairs.most_common() if truth != said}
    print(f"{pairs.total() - sum(wrong.values())} of {pairs.total()} right; {wrong}")


def strangers():
    """Verdicts on twelve frames of each kind that is outside Pitwatch's range."""
    kinds = {
        "radius 1.5 px": lambda rng: (drawn.disc, 150, [1.5], 180),
        "radius 2.2 px": lambda rng: (drawn.disc, 150, [2.2], 180),
        "radius 90 px": lambda rng: (drawn.disc, 9, [90], 180),
        "dark-field rings": lambda rng: (drawn.disc, 40, [rng.uniform(5, 25), 220, 20], 15),
        "light spots on grey": lambda rng: (drawn.disc, 40, [rng.uniform(4, 20), 230], 110),
        "squares": lambda rng: (drawn.square, 40, [int(rng.integers(6, 20))], 180),
        "needles": lambda rng: (drawn.needle, 40, [int(rng.integers(15, 50))], 180),
    }
    for name, kind in kinds.items():
        images = []
        for index in range(12):
            draw, count, traits, plastic = kind(rng := np.random.default_rng([SEED, index]))
            places = drawn.spaced_places(rng, count, 2.2 * traits[0] + 15, (1200, 1600))
            blur_px = rng.uniform(0.7, 1.4)
            images.append(drawn.shapes(draw, [(*at, *traits) for at in places], (1200, 1600), plastic, blur_px, 2))
        print(f"{name}: {dict(Counter(reading['verdict'] for reading in measure(images)))}")


def steadiness(folder):
    """The mean radius over a folder's frames when they are one grey level brighter, and saved as JPEG 95."""
    images = [cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in sorted(folder.glob("*/*"))]
    changes = {
        "one level brighter": lambda image: cv2.add(image, 1),
        "JPEG 95": lambda image: cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1], 0),
    }
    before = [circles_of(reading)[:, 2] for reading in measure(images)]
    for name, change in changes.items():
        after = [circles_of(reading)[:, 2] for reading in measure(list(map(change, images)))]
        moved = np.concatenate(after).mean() / np.concatenate(before).mean() - 1
        worst = max(
            abs(a.mean() / b.mean() - 1) for a, b in zip(after, before, strict=True) if min(len(a), len(b)) >= 5
        )
        print(f"{name}: the mean over all frames moves by {moved:+.2%}, and one frame's by up to {worst:.1%}")


PARTS = {part.__name__: part for part in (radii, looks, rare, dirt, small_frames, strangers)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--command", help="another installation's pitwatch")
    parser.add_argument("--model")
    parser.add_argument("--steadiness", type=Path, metavar="FOLDER", help=steadiness.__doc__)
    options = parser.parse_args()
    if options.command:
        command[:3] = shlex.split(options.command)
    command.extend(["--model", options.model] if options.model else [])
    if options.steadiness:
        steadiness(options.steadiness)
    for name in options.parts or ([] if options.steadiness else PARTS):
        print(f"\n{name}: {PARTS[name].__doc__}", flush=True)
        PARTS[name]()


if __name__ == "__main__":
    main()
