"""A calibration series and further chips of known energy, each up to two steps off, on the falling branch."""

import math
from dataclasses import replace

import numpy as np
from tests.stacks import SEARCH, SHAPES, lesson_from

from pitwatch.focusing.joining import joined
from pitwatch.physics.budget import focus_error as combined_error
from pitwatch.physics.calibration import calibrate
from pitwatch.physics.focus_error import focus_error
from pitwatch.physics.proton_radius import proton_radii
from pitwatch.physics.specimen import ChipDetails, Specimen
from pitwatch.physics.views import ChipViews, View, tally
from pitwatch.records import Verdict
from pitwatch.settings import HistogramSettings
from pitwatch.simulate import Field, Focus, Microscope, Population, Surface, photograph
from pitwatch.simulate.rays import Relief
from pitwatch.simulate.series import radius_px
from pitwatch.vision import read_frame

CALIBRATED_MEV, TRIED_MEV = (1.3, 1.55, 1.8, 2.1, 2.5, 2.9, 3.4), (1.7, 2.0, 2.3, 2.7, 3.1)
FRAMES, TRIALS, MOST_STEPS = 5, 3, 2
MICROSCOPE, CUTS = Microscope(1024, 768, blur_px=1.3), HistogramSettings(polarity="all")
# Each has the pits' shape for an energy, and the energies of the chips on which stacks are taken.
CASES = {
    "one shape, one stack": (lambda _: SHAPES["cone"][0], [2.0]),
    "a shape for each energy, one stack": (Relief.of_proton, [2.0]),
    "a shape for each energy, four stacks": (Relief.of_proton, [1.4, 1.9, 2.5, 3.2]),
}


def _image(shape, energy, seed, number, steps):
    population = Population(radius_px=float(radius_px(energy)), spread=0.025, reliefs=(shape(energy),))
    field = Field(Surface(population.with_count(30, 1024 * 768), seed, 0.3, 0.01), x=1200 * number)
    return photograph(field, MICROSCOPE, Focus(steps), np.random.default_rng([seed, number])).image


def _specimen(model, energy, images):
    """From its good frames; None if there are too few, or if a curve declined most of them."""
    chip = ChipViews()
    for number, image in enumerate(images):
        reading = read_frame(image, model, SEARCH)
        if reading.verdict is Verdict.GOOD and reading.focus_corrected == (model.curve is not None):
            chip.add(View(number, "1", f"{energy} {number}", reading))
    views = list(chip.views.values())
    if len(views) < FRAMES / 2:
        return None
    radii = proton_radii(views, CUTS)
    return Specimen(f"{energy}", ChipDetails(energy_mev=energy), radii, focus_error=focus_error(tally(views)))


def _energy_errors(specimens):
    """For each tried chip, the share by which its energy is off, and the error that is stated for it."""
    calibration = calibrate("series", [specimens[energy] for energy in CALIBRATED_MEV if specimens[energy]], CUTS)
    for branch in (each for each in calibration.branches if each.direction == "falling"):
        log_radii, log_energies = np.log(branch.radii_px)[::-1], np.log(branch.energies_mev)[::-1]
        for energy in TRIED_MEV:
            if (chip := specimens[energy]) and branch.min_mev < energy < branch.max_mev:
                own = chip.radii["all"]
                of_curve_px = np.interp(energy, branch.energies_mev, branch.radius_errors_px)
                focus = combined_error(chip.focus_error, calibration.focus_error)
                error = math.hypot(focus, of_curve_px / own.radius_px, calibration.response.chip_scatter)
                steepness = abs(np.interp(math.log(own.radius_px), log_radii, np.gradient(log_energies, log_radii)))
                yield (
                    math.exp(np.interp(math.log(own.radius_px), log_radii, log_energies)) / energy - 1,
                    error * steepness,
                )


def run(model):
    for name, (shape, stack_energies) in CASES.items():
        curve = None
        for energy in stack_energies:
            more = lesson_from(model, {step: _image(shape, energy, 1, 0, step - 5.3) for step in range(12)}).curve
            curve = joined(curve, more) if curve else more
        models = {"with a curve": replace(model, curve=curve), "without": replace(model, curve=None)}
        results, lost = {label: [] for label in models}, dict.fromkeys(models, 0)
        for trial in range(TRIALS):
            rng, specimens = np.random.default_rng(trial), {label: {} for label in models}
            for energy in CALIBRATED_MEV + TRIED_MEV:
                seed, steps = int(rng.integers(2**30)), rng.uniform(-MOST_STEPS, MOST_STEPS)
                images = [_image(shape, energy, seed, number, steps) for number in range(FRAMES)]
                for label, each in models.items():
                    specimens[label][energy] = _specimen(each, energy, images)
                    lost[label] += specimens[label][energy] is None
            for label in models:
                results[label] += _energy_errors(specimens[label])
        for label, found in results.items():
            off, stated = np.abs(found).reshape(-1, 2).T
            print(
                f"{name}, {label}: {len(off)} energies, off by {np.sqrt(np.mean(off**2)):.1%} RMS and {off.max():.1%}"
                f" at worst; stated {stated.mean():.1%}, which covers {np.sum(off <= stated)};"
                f" chips lost {lost[label]} of {TRIALS * len(CALIBRATED_MEV + TRIED_MEV)}",
                flush=True,
            )
