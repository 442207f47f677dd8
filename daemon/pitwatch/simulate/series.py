"""A calibration series and a laser shot, from a known response of radius to energy."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from pitwatch.physics.absorber import after_aluminium
from pitwatch.records import Floats
from pitwatch.simulate.chip import Chip, Mix
from pitwatch.simulate.field import Surface
from pitwatch.simulate.files import write_chip
from pitwatch.simulate.microscope import Microscope
from pitwatch.simulate.pits import Population

UM_PER_PX = 0.2
ETCH_HOURS = 5
# Beam energy in MeV, and aluminium in µm. The foil reaches the energies that the accelerator cannot.
BEAMS = ((0.87, 10), (0.92, 10), (0.97, 10), (1.04, 10), (0.7, 0), (0.9, 0), (1.2, 0), (1.6, 0), (2.2, 0), (3, 0),
         (4, 0), (5.5, 0))  # fmt: skip
SHOT_TEMPERATURE_MEV = 1.2
_SHOT_LEAST_MEV = 0.9
Response = Callable[[Floats], Floats]


def lahmann_radius_px(energy_mev: Floats) -> Floats:
    """The falling branch of Lahmann et al., Rev. Sci. Instrum. 91, 053502."""
    return np.asarray(2.66 * ETCH_HOURS / (1 + 0.7609 * energy_mev**1.497) / UM_PER_PX)


def radius_px(energy_mev: Floats) -> Floats:
    """That curve, with an invented rise at low energy, where the track is shorter than the etched layer."""
    return np.asarray(lahmann_radius_px(energy_mev) * (1 - np.exp(-energy_mev / 0.45)))


def chip_of(energies_mev: Floats, seed: int, frames: int, response: Response = radius_px) -> Chip:
    """Good frames of protons whose energies are drawn from those given."""
    radii = response(energies_mev)
    typical = float(np.sqrt(np.mean(radii**2)))
    microscope = Microscope(1024, 768, seed=seed)
    population = Population(radius_px=typical, radii_px=tuple(radii), spread=0.025, rim=0.3)
    population = population.with_count(min(40, 25_000 / typical**2 + 8), microscope.width * microscope.height)
    mix = Mix(frames, mark=0, dark=0, crowded=0, empty=0, good=frames)
    return Chip(Surface(population, seed, dirt=0.3, roughness=0.01), microscope, mix, focus_spread_steps=0.2)


def shot_energies_mev() -> Floats:
    """Evenly spread over an exponential spectrum."""
    return np.asarray(_SHOT_LEAST_MEV - SHOT_TEMPERATURE_MEV * np.log(np.linspace(1, 0.01, 2000)))


def series_table() -> str:
    """The chips' details, as a lab would keep them."""
    rows = ["chip,energy_mev,absorber_al_um,absorber_tolerance_um,role,etch_hours,etch_celsius,etch_molarity"]
    etch = f"{ETCH_HOURS},80,6"
    for number, (beam, foil) in enumerate(BEAMS, 1):
        rows.append(f"series1/chip{number:02},{beam},{foil},{foil * 0.02:g},calibration,{etch}")
    return "\n".join([*rows, f"shots/shot1,,0,0,shot,{etch}", ""])


def write_series(root: Path, frames: int, seed: int = 0) -> Iterator[Path]:
    """`frames` for each chip of the series, and four times as many for the shot."""
    for number, (beam, foil) in enumerate(BEAMS, 1):
        chip = chip_of(after_aluminium([beam], foil), 100 * seed + 2 * number, frames)
        yield from write_chip(root, f"series1/chip{number:02}", chip, bursts=1)
    yield from write_chip(root, "shots/shot1", chip_of(shot_energies_mev(), 100 * seed, 4 * frames), bursts=1)
