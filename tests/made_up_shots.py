"""Calibration series and laser shots as pit tables, from responses of several shapes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from pitwatch.physics import View
from pitwatch.physics.absorber import after_aluminium
from pitwatch.physics.calibration import calibrate
from pitwatch.physics.choices import Choices
from pitwatch.physics.efficiency import PERFECT
from pitwatch.physics.proton_radius import proton_radii
from pitwatch.physics.specimen import ChipDetails, Specimen
from pitwatch.physics.spectrum import spectrum_of
from pitwatch.settings import HistogramSettings, PitSettings
from tests.made_up_pits import HEIGHT, WIDTH, scatter, view_of

ENERGIES = (0.2, 0.3, 0.38, 0.49, 0.7, 0.9, 1.2, 1.6, 2.2, 3, 4, 5.5)
UM_PER_PX = 0.2
FRAME_CM2 = WIDTH * HEIGHT * UM_PER_PX**2 / 1e8
SEARCH = PitSettings(min_radius_px=4)


def lahmann(energy):
    return 66.5 / (1 + 0.7609 * energy**1.497) * (1 - np.exp(-energy / 0.45))


def random_curve(rng):
    """None of these has the shape of the trend that Pitwatch fits."""
    stretch, height = rng.uniform(0.8, 1.35), rng.uniform(0.8, 1.25)
    wiggle = PchipInterpolator(np.linspace(-7, 3, 11), rng.normal(0, 0.03, 11))
    shape = [
        lahmann,
        lambda energy: 34 * np.tanh(energy / 0.33) ** 0.6 * np.exp(-energy / 2.2) + 6 * np.tanh(energy / 0.2),
        lambda energy: 30 * np.exp(-0.5 * (np.log(energy / 0.65) / 1.05) ** 2) + 5 * energy / (energy + 0.05),
        lambda energy: 62 * np.sqrt(energy) / (1 + (energy / 0.9) ** 1.7),
    ][rng.integers(4)]
    return lambda energy: height * shape(energy / stretch) * np.exp(wiggle(np.log(np.maximum(energy, 1e-3))))


@dataclass(frozen=True)
class Detector:
    radius: object = lahmann
    spread: float = 0.025
    look: float = 0.0  # how much paler fast protons are than slow ones
    chip_scatter: float = 0.0
    frame_scatter: float = 0.005
    focus_error: float = 0.03  # as stated; the true offset is given to `chip`
    black_share: float = 0.0

    def pits(self, rng, energies, scale=1.0):
        pits = scatter(rng, len(energies))
        radii = self.radius(energies) * scale * np.exp(self.spread * rng.standard_normal(len(pits)))
        pits["radius"] = pits["semi_major"] = pits["semi_minor"] = radii
        paling = self.look * energies**2 / (energies**2 + 1.5)
        pits["contrast"] = rng.normal(0.8 - paling, 0.02)
        pits["white"] = rng.random(len(pits)) >= self.black_share
        pits["core"] = rng.normal(np.where(pits["white"], 1.1 + paling, 0.25), 0.05)
        return pits

    def chip(self, rng, name, draw, per_frame, *, offset=0.0, alter=None, **details):
        """`draw(rng, count)` gives energies at the chip, and `per_frame` each frame's mean number of protons."""
        views, offset = [], offset + rng.normal(0, self.chip_scatter)
        for number, mean in enumerate(per_frame):
            energies = draw(rng, rng.poisson(mean))
            pits = self.pits(rng, energies[energies > 0], np.exp(offset + rng.normal(0, self.frame_scatter)))
            pits = alter(rng, pits) if alter else pits
            views.append(View(number, "1", f"{name}{number}", view_of(pits[pits["radius"] >= SEARCH.min_radius_px])))
        details = ChipDetails(**{"etch_hours": 5, "etch_celsius": 80, "etch_molarity": 6} | details)
        radii = proton_radii(views, HistogramSettings()) if details.energy_mev else {}
        return Specimen(name, details, radii, {UM_PER_PX}, views=views, focus_error=self.focus_error)

    def beam(self, rng, energy, name=None, frames=8, **options):
        options = {"energy_mev": energy} | options
        return self.chip(rng, name or f"c{energy}", line(energy), [40] * frames, **options)

    def series(self, rng, energies=ENERGIES):
        return [self.beam(rng, energy) for energy in energies]

    def calibration(self, rng, energies=ENERGIES):
        return calibrate("series", self.series(rng, energies), HistogramSettings())

    def shot(self, rng, draw, pits=3000, frames=50, **options):
        return self.chip(rng, "shot", draw, [pits / frames] * frames, **{"role": "shot"} | options)


def line(energy):
    return lambda rng, count: np.full(count, float(energy))


def exponential(temperature, start, cutoff, foil_um=0):
    def draw(rng, count):
        energies = start - temperature * np.log1p(rng.random(count) * np.expm1((start - cutoff) / temperature))
        return after_aluminium(energies, foil_um)

    return draw


def true_rates(draw, edges, per_frame):
    """Per MeV and cm²."""
    energies = draw(np.random.default_rng(0), 400_000)
    return np.histogram(energies, edges)[0] / len(energies) * per_frame / FRAME_CM2 / np.diff(edges)


def figures_of(shot, calibration, blank=None, efficiency=PERFECT, **choices):
    blank = blank and replace(blank, id="blank")
    return spectrum_of(shot, calibration, SEARCH, efficiency, Choices(**choices), blank).figures
