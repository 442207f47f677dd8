"""Teaching the model simulated microscopes that it gets wrong, beside the published network. Needs the train extra.

Each microscope gives 100 labelled frames from five chips to `pitwatch train`, and is tested on other chips.
"""

import argparse
import contextlib
import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.accuracy import STANDARD_CHIPS, standard_chip
from pitwatch.simulate import Microscope, random_chip

SIZE = 2048, 1536


def _small_lamp(chip):
    """A lamp that lights only the middle, on a rough batch of plastic."""
    rows, columns = np.indices(SIZE[::-1], np.float32)
    off_axis = np.hypot(columns - 0.42 * SIZE[0], rows - 0.52 * SIZE[1]) / (0.5 * SIZE[0])
    light = 0.12 + 0.88 / (1 + off_axis**8)
    return replace(chip, surface=replace(chip.surface, roughness=0.04)), lambda image: image * light


def _soft_optics(chip):
    """An objective that resolves less than the camera does, with a depth of field to match."""
    return replace(chip, microscope=replace(chip.microscope, blur_px=3, blur_px_per_step=1.6)), lambda image: image


def _rough_plastic(chip):
    """Plastic that etches to an orange peel."""
    return replace(chip, surface=replace(chip.surface, roughness=0.2, grain_px=12)), lambda image: image


LOOKS = {"small-lamp": _small_lamp, "soft-optics": _soft_optics, "rough-plastic": _rough_plastic}


def draw_chip(look, index, folder):
    """Save a chip's 20 frames under their true verdicts."""
    cv2.setNumThreads(1)
    chip, finish = standard_chip(index), lambda image: image
    if look:
        chip = random_chip((2030, index), frames=20)
        chip, finish = LOOKS[look](replace(chip, microscope=Microscope(*SIZE, level=180, noise=2.5, seed=7)))
    rng = np.random.default_rng(index)
    for number, shot in enumerate(chip.plan_burst(1)):
        photo = chip.photograph(shot, rng)
        (place := folder / photo.verdict / f"chip{index}").mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(place / f"{number}.bmp"), cv2.convertScaleAbs(finish(photo.image)))


def frames_of(folder, look, chips):
    if not folder.exists():
        with multiprocessing.get_context("spawn").Pool() as pool:
            pool.starmap(draw_chip, [(look, index, folder) for index in chips], 1)
    return sorted(folder.glob("*/*/*.bmp"))


def label_of(file):
    return file.parts[-3]


def score(files, model=None):
    command = [sys.executable, "-m", "pitwatch", "measure", "--json", *(["--model", model] if model else []), *files]
    said = [json.loads(line)["verdict"] for line in subprocess.check_output(command).splitlines()]
    wrong = Counter(
        f"{label_of(f)} called {verdict}" for f, verdict in zip(files, said, strict=True) if label_of(f) != verdict
    )
    return f"{1 - wrong.total() / len(files):.2%} of {len(files)} right {dict(wrong.most_common(4))}"


def compare_networks(labelled, unseen, model):
    """On the four classes that both networks tell apart. The published one gets all 100 frames, and flips of them."""
    import keras

    from benchmarks.published import published_input, published_network
    from pitwatch.training.networks import to_int8
    from pitwatch.training.search import inference_ms
    from pitwatch.training.variants import class_of
    from pitwatch.vision.classifier import CLASSES, thumbnail
    from pitwatch.vision.network import Network, as_input

    def load(files, prepare):
        images = np.stack([prepare(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)) for file in files])
        return images, np.array([CLASSES.index(class_of(label_of(file))) for file in files])

    keras.utils.set_random_seed(0)
    images, classes = load(labelled, published_input)
    images = np.concatenate([images[:, ::down, ::across] for down in (1, -1) for across in (1, -1)])
    published = published_network()
    published.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    published.fit(as_input(images), np.tile(classes, 4), epochs=15, verbose=0)
    for name, tflite, prepare in (
        ("published network", to_int8(published, images[:100]), published_input),
        ("Pitwatch's classifier", (model / "classifier.tflite").read_bytes(), thumbnail),
    ):
        network, (tests, truth) = Network(tflite), load(unseen, prepare)
        right = np.mean([network(image).argmax() for image in tests] == truth)
        print(f"  {name}, int8: {right:.2%} right, {len(tflite) // 1000} kB, {inference_ms(tflite, tests[0]):.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("looks", nargs="*", default=list(LOOKS), help=f"any of: {', '.join(LOOKS)}")
    parser.add_argument("--search", default="0", metavar="MINUTES")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the frames and models here")
    options = parser.parse_args()
    with contextlib.nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory() as root:
        standard = frames_of(Path(root, "standard"), None, STANDARD_CHIPS)
        print(f"standard test set, shipped model: {score(standard)}")
        for look in options.looks:
            folder = Path(root, look)
            labelled = frames_of(folder / "labelled", look, range(5))
            unseen = frames_of(folder / "unseen", look, range(5, 25))
            print(f"\n{look}: {LOOKS[look].__doc__}\n  shipped model: {score(unseen)}", flush=True)
            model, started = Path(tempfile.mkdtemp(prefix="model", dir=folder)), time.monotonic()
            arguments = ["train", folder / "labelled", "--out", model, "--search", options.search]
            subprocess.run([sys.executable, "-m", "pitwatch", *arguments], check=True)
            print(f"  after {(time.monotonic() - started) / 60:.1f} minutes of training: {score(unseen, model)}")
            print(f"  standard test set: {score(standard, model)}", flush=True)
            compare_networks(labelled, unseen, model)


if __name__ == "__main__":
    main()
