"""A calibration series, a laser shot and a blank, from a known response of radius to energy."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from pitwatch.physics.absorber import after_aluminium
from pitwatch.records import Floats
from pitwatch.simulate.chip import Chip, Mix
from pitwatch.simulate.field import Surface
from pitwatch.simulate.files import write_chip
from pitwatch.simulate.microscope import Microscope
from pitwatch.simulate.pits import SMALLEST_RADIUS_PX, Population
from pitwatch.simulate.rays import Relief

UM_PER_PX = 0.2
ETCH_HOURS = 5
# Beam energy in MeV, and aluminium in µm. The foil reaches the energies that the accelerator cannot.
BEAMS = ((0.87, 10), (0.92, 10), (0.97, 10), (1.04, 10), (0.7, 0), (0.9, 0), (1.2, 0), (1.6, 0), (2.2, 0), (3, 0),
         (4, 0), (5.5, 0))  # fmt: skip
SHOT_TEMPERATURE_MEV, SHOT_CUTOFF_MEV = 1.0, 3.6
SHOT_FRAMES, BLANK_FRAMES = 16, 12  # for each frame of a calibration chip
WIDTH, HEIGHT = 1024, 768
SHOT_PITS, BACKGROUND_PITS = 40, 2  # in each frame
Response = Callable[[Floats], Floats]


def lahmann_radius_px(energy_mev: Floats) -> Floats:
    """The falling branch of Lahmann et al., Rev. Sci. Instrum. 91, 053502."""
    return np.asarray(2.66 * ETCH_HOURS / (1 + 0.7609 * energy_mev**1.497) / UM_PER_PX)


def radius_px(energy_mev: Floats) -> Floats:
    """That curve, with an invented rise at low energy, where the track is shorter than the etched layer."""
    return np.asarray(lahmann_radius_px(energy_mev) * (1 - np.exp(-energy_mev / 0.45)))


def protons_of(energies_mev: Floats, per_frame: float, response: Response = radius_px) -> Population:
    """Ray-traced pits of protons whose energies are drawn from those given."""
    radii = response(energies_mev)
    reliefs = tuple(map(Relief.of_proton, energies_mev))
    typical = float(np.sqrt(np.mean(radii**2)))
    population = Population(radius_px=typical, radii_px=tuple(radii), spread=0.025, reliefs=reliefs, stray_light=0.15)
    return population.with_count(per_frame, WIDTH * HEIGHT)


def chip_of(population: Population, seed: int, frames: int) -> Chip:
    """Sharp frames of a slightly dirty chip."""
    mix = Mix(frames, mark=0, dark=0, crowded=0, empty=0, good=frames)
    surface = Surface(population, seed, dirt=0.3, roughness=0.01)
    return Chip(surface, Microscope(WIDTH, HEIGHT, seed=seed), mix, focus_spread_steps=0.2)


def beam_chip(energy_mev: float, seed: int, frames: int, response: Response = radius_px) -> Chip:
    """Protons of one energy at the chip, as many as can lie mostly apart."""
    energies = np.array([energy_mev])
    return chip_of(protons_of(energies, min(40, 25_000 / response(energies)[0] ** 2 + 8), response), seed, frames)


def exponential_mev(temperature_mev: float, least_mev: float, cutoff_mev: float, count: int = 2000) -> Floats:
    """Energies spread evenly over an exponential spectrum."""
    shares = (np.arange(count) + 0.5) / count
    return np.asarray(
        least_mev - temperature_mev * np.log1p(shares * np.expm1((least_mev - cutoff_mev) / temperature_mev))
    )


def background_mev(count: int = 2000) -> Floats:
    """A chip's own defects etch like the pits of fast protons."""
    return np.linspace(1.5, 5.5, count)


def series_table() -> str:
    """The chips' details, as a lab would keep them."""
    rows = ["chip,energy_mev,absorber_al_um,absorber_tolerance_um,role,etch_hours,etch_celsius,etch_molarity"]
    etch = f"{ETCH_HOURS},80,6"
    for number, (beam, foil) in enumerate(BEAMS, 1):
        rows.append(f"series1/chip{number:02},{beam},{foil},{foil * 0.02:g},calibration,{etch}")
    return "\n".join([*rows, f"shots/shot1,,0,0,shot,{etch}", f"shots/blank1,,0,0,blank,{etch}", ""])


def write_series(root: Path, frames: int, seed: int = 0) -> Iterator[Path]:
    """`frames` for each chip of the series, and more for the shot and the blank, which share a background."""
    for number, (beam, foil) in enumerate(BEAMS, 1):
        chip = beam_chip(float(after_aluminium(beam, foil)), 100 * seed + 2 * number, frames)
        yield from write_chip(root, f"series1/chip{number:02}", chip, bursts=1)
    protons = exponential_mev(SHOT_TEMPERATURE_MEV, 0, SHOT_CUTOFF_MEV, 50 * SHOT_PITS)
    background = background_mev(50 * BACKGROUND_PITS)
    shot = protons_of(np.r_[protons[radius_px(protons) > SMALLEST_RADIUS_PX], background], SHOT_PITS + BACKGROUND_PITS)
    yield from write_chip(root, "shots/shot1", chip_of(shot, 100 * seed, SHOT_FRAMES * frames), bursts=1)
    blank = chip_of(protons_of(background, BACKGROUND_PITS), 100 * seed + 50, BLANK_FRAMES * frames)
    yield from write_chip(root, "shots/blank1", blank, bursts=1)
