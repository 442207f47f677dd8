"""Verdicts, counts and errors against the simulator's exact truth. No seed here was trained on."""

import argparse
import math
import multiprocessing
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tests.captions import captioned

from pitwatch.physics import ChipViews, View, summarise
from pitwatch.records import RadiusRange, Verdict
from pitwatch.settings import HistogramSettings, PitSettings
from pitwatch.simulate import Chip, Microscope, Mix, Population, Surface, random_chip
from pitwatch.vision import load_model, read_frame
from pitwatch.vision.model import NETWORKS, shipped_model_folder
from pitwatch.vision.network import Network, as_input

SEED = 2028
STANDARD_CHIPS = range(60)
model = None


def start_worker(folder, as_float, seed):
    global model, SEED
    SEED = seed
    cv2.setNumThreads(1)
    model = load_model(folder)
    if as_float:
        from pitwatch.training.build import load_float

        class FloatNetwork(Network):
            def __init__(self, name):
                self._keras = load_float(name, folder or shipped_model_folder())

            def run_on_each(self, images):
                return self._keras(as_input(images)).numpy()

        model = replace(model, **{name: FloatNetwork(name) for name in NETWORKS})


def read(photo):
    return read_frame(photo.image, model, RadiusRange())


def read_chip(chip, bursts):
    """The chip's summary, and each photo beside its reading."""
    rng, views, counts, seen = np.random.default_rng(chip.surface.seed), ChipViews(), {}, []
    for burst in range(bursts):
        counts[str(burst)] = Counter()
        for shot in chip.plan_burst(burst):
            photo = chip.photograph(shot, rng)
            reading = read(photo)
            counts[str(burst)][reading.verdict] += 1
            seen.append((replace(photo, image=None), reading))
            if reading.verdict in (Verdict.GOOD, Verdict.EMPTY):
                views.add(View(len(seen), str(burst), str(len(seen)), reading))
    return summarise(list(views.views.values()), counts, HistogramSettings(polarity="all"), PitSettings()), seen


def plain_chip(seed, pits_per_frame, mix, size=(1024, 768), **options):
    """Round protons of one energy on an ordinarily dirty chip."""
    rng = np.random.default_rng([SEED, seed])
    population = Population((("white", "black", "haloed")[seed % 3],), rng.uniform(12, 28), spread=0.08)
    surface = Surface(population.with_count(pits_per_frame, size[0] * size[1]), int(rng.integers(2**31)), 0.5, 0.01)
    return Chip(surface, Microscope(*size, seed=seed, sensor_dust=6), mix, **options)


def standard_chip(index):
    return random_chip((SEED, index), frames=20)


def chip_verdicts(index):
    """As drawn, and with a caption."""
    chip, rng, dice = standard_chip(index), np.random.default_rng(index), np.random.default_rng([SEED, index])
    plain, with_caption = Counter(), Counter()
    for shot in chip.plan_burst(1):
        photo = chip.photograph(shot, rng)
        plain[photo.verdict, read(photo).verdict] += 1
        with_caption[photo.verdict, read(replace(photo, image=captioned(photo.image, dice))).verdict] += 1
    return plain, with_caption


def verdicts(pool):
    """Full-size frames of 60 random chips and microscopes, in the lab's mix; then each with a scale bar or a date."""
    for by_chip in zip(*pool.map(chip_verdicts, STANDARD_CHIPS, 1), strict=True):
        print_verdicts(sum(by_chip, Counter()))


def print_verdicts(pairs):
    right = sum(count for (truth, said), count in pairs.items() if truth == said)
    called_good = sum(count for (_, said), count in pairs.items() if said is Verdict.GOOD)
    print(f"{right} of {pairs.total()} right ({right / pairs.total():.2%})")
    print(f"{pairs[Verdict.GOOD, Verdict.GOOD]} of the {called_good} called good are good")
    for (truth, said), count in pairs.most_common():
        if truth != said:
            print(f"  {truth} called {said}: {count}")


def chip_count(seed):
    mix = Mix(frames=10, mark=0, dark=0, crowded=0, empty=0, good=7)
    summary, seen = read_chip(plain_chip(seed, 60, mix, (2048, 1536), overlap=0.15 * (seed % 2)), 4)
    good = [photo.pits["id"][photo.whole] for photo, reading in seen if reading.verdict is Verdict.GOOD]
    return summary.pits, len(np.unique(np.concatenate(good))), sum(map(len, good))


def counts(pool):
    """Four bursts over the same fields; every second chip's neighbouring frames overlap by 15 %."""
    for counted, distinct, sightings in pool.imap(chip_count, range(6)):
        print(
            f"counted {counted} of {distinct} distinct pits ({counted / distinct - 1:+.1%}), from {sightings} sightings"
        )


def chip_density(seed):
    mix = Mix(frames=30, mark=0, dark=0, crowded=0, empty=0, good=20)
    density = read_chip(plain_chip(seed, 1, mix), 4)[0].density
    return density.per_megapixel * 1024 * 768 / 1e6, density.error_per_megapixel * 1024 * 768 / 1e6


def densities(pool):
    """Chips with one pit a frame on average, in four bursts of which a third is blurred."""
    per_frame, errors = np.array(pool.map(chip_density, range(30))).T
    print(f"measured over true density: {per_frame.mean():.3f} ± {per_frame.std(ddof=1) / math.sqrt(len(errors)):.3f}")
    print(f"{np.sum(np.abs(per_frame - 1) < errors)} of {len(errors)} chips are within one Poisson error")


def chip_interval(seed):
    frames = 5 + seed % 8
    chip = plain_chip(seed, 25, Mix(frames, mark=0, dark=0, crowded=0, empty=0, good=frames))
    summary, _ = read_chip(chip, 1)
    population = chip.surface.population
    return summary.mean_radius_px - population.radius_px * math.exp(population.spread**2 / 2), summary.sem_radius_px


def intervals(pool):
    """200 chips of 5 to 12 good frames, each at its own focus."""
    misses, errors = np.array(pool.map(chip_interval, range(200)), float).T
    print(f"the 68 % interval covers the true mean in {np.mean(np.abs(misses) < errors):.1%} of chips")
    print(f"mean error {misses.mean():+.3f} px; typical standard error {np.nanmedian(errors):.3f} px")


PARTS = {part.__name__: part for part in (verdicts, counts, densities, intervals)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--float", action="store_true", help="use the float weights (needs the train extra)")
    parser.add_argument("--seed", type=int, default=SEED, help="another seed draws other chips")
    options = parser.parse_args()
    setup = options.model, options.float, options.seed
    with multiprocessing.get_context("spawn").Pool(None, start_worker, setup) as pool:
        for name in options.parts:
            print(f"\n{name}: {PARTS[name].__doc__}", flush=True)
            PARTS[name](pool)


if __name__ == "__main__":
    main()
