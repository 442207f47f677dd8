"""Awkward shots, from simulated images to spectra, with the shipped model and its efficiency table.

python -m benchmarks.spectrum_images [CASE...]
"""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pitwatch.chips.efficiencies import shipped_efficiency
from pitwatch.physics import ChipViews, View
from pitwatch.physics.absorber import after_aluminium
from pitwatch.physics.calibration import calibrate
from pitwatch.physics.caveats import interval_words, solution_words
from pitwatch.physics.choices import Choices
from pitwatch.physics.proton_radius import proton_radii
from pitwatch.physics.specimen import ChipDetails, Specimen
from pitwatch.physics.spectrum import spectrum_of
from pitwatch.records import MEASURED_VERDICTS, Verdict
from pitwatch.settings import HistogramSettings, PitSettings
from pitwatch.simulate import Field, Focus, Microscope, Population, Surface, photograph
from pitwatch.simulate.series import BEAMS, HEIGHT, WIDTH, background_mev, exponential_mev, protons_of, radius_px
from pitwatch.vision import load_model, read_frame

MODEL = load_model()
FRAME_MEGAPIXELS = WIDTH * HEIGHT / 1e6
USUAL = 1.0, 0.02, 3.6  # temperature, lowest energy and cutoff


@dataclass(frozen=True)
class Mixture(Population):
    others: tuple[Population, ...] = ()

    def scatter(self, rng, width, height):
        own = super().scatter(rng, width, height)
        for other in self.others:
            more = other.scatter(rng, width, height)
            more["id"] = -1  # not protons, unless a case counts them
            own = np.concatenate([own, more])
        return own


def painted(energies, per_frame, kind="white", floor=0.3):
    """Pits whose look says nothing of their energy."""
    return replace(protons_of(energies, per_frame), reliefs=(), kinds=(kind,), rim=0.3, floor=floor)


def mixed(protons, *others):
    return Mixture(**vars(protons), others=others)


def specimen(name, frames, seed, **details):
    """`frames` are a population, a burst and a focus each. Also gives the mean number of pits laid in a sharp frame."""
    views, verdicts, laid, rng = ChipViews(), {}, [], np.random.default_rng(seed)
    for number, (population, burst, steps) in enumerate(frames):
        field = Field(Surface(population, 1000 * seed + number, dirt=0.3, roughness=0.01))
        photo = photograph(field, Microscope(WIDTH, HEIGHT, seed=seed), Focus(steps + rng.normal(0, 0.2)), rng)
        reading = read_frame(photo.image, MODEL, PitSettings().radii)
        verdicts.setdefault(burst, Counter())[reading.verdict] += 1
        if reading.verdict in MEASURED_VERDICTS:
            views.add(View(number, burst, f"{name}{number}", reading))
        inside = photo.pits[(photo.pits["x"] // WIDTH == 0) & (photo.pits["y"] // HEIGHT == 0)]
        laid += [((inside["id"] >= 0).sum(), len(inside))] * (steps == 0)
    found = list(views.views.values())
    chip = Specimen(
        name,
        ChipDetails(**details),
        proton_radii(found, HistogramSettings()),
        blurred_by_burst={burst: counts[Verdict.BLURRED] for burst, counts in verdicts.items()},
        crowded_frames=sum(counts[Verdict.CROWDED] for counts in verdicts.values()),
        views=found,
    )
    return chip, np.mean(laid, axis=0)


def even(population, frames):
    return [(population, "1", 0)] * frames


@cache
def series(draw, scatter=0.0):
    rng, chips = np.random.default_rng(1), []
    for seed, (beam, foil) in enumerate(BEAMS, 1):
        energy = after_aluminium([beam], foil)
        pits = draw(energy, min(40, 25_000 / radius_px(energy)[0] ** 2 + 8))
        pits = replace(pits, radii_px=(pits.radii_px[0] * np.exp(rng.normal(0, scatter)),))
        chips.append(specimen(f"chip{seed:02}", even(pits, 8), seed, energy_mev=beam, absorber_al_um=foil)[0])
    return chips


def calibration(draw=protons_of):
    return calibrate("series", series(draw), HistogramSettings())


def report(name, frames, energies, curve, truth=None, *, all_protons=False, blank=None, foil_um=0, **choices):
    """`energies` are those at the chip, and `truth` the exponential's temperature, lowest energy and cutoff."""
    chip, laid = specimen(name, frames, 20 + len(name), role="shot", absorber_al_um=foil_um)
    background = blank and specimen("blank", blank, 99, role="blank")[0]
    figures = spectrum_of(chip, curve, PitSettings(), shipped_efficiency(), Choices(**choices), background).figures
    fluence = laid[int(all_protons)] / FRAME_MEGAPIXELS
    rates = np.histogram(energies, figures.edges_mev)[0] / len(energies) * fluence / np.diff(figures.edges_mev)
    bins = list(zip(rates, figures.dn_de_low, figures.dn_de_high, strict=True))
    held = [low <= rate <= (np.inf if high is None else high) for rate, low, high in bins if rate]
    ratios = (each and each / fluence for each in (figures.fluence.value, figures.fluence.low, figures.fluence.high))
    print(f"{name}: {figures.pits} pits; fluence over the truth {interval_words(*ratios, '')}")
    print(f"  bins that claim protons where there are none: {sum(low > 0 for rate, low, _ in bins if not rate)}")
    print(f"  bins with protons whose interval holds the truth: {sum(held)} of {len(held)}; the last: {held[-1]}")
    if truth:
        temperature, cutoff = solution_words(figures.fit)
        print(f"  {figures.fit.status}: temperature {temperature}, truly {truth[0]}; cutoff {cutoff}, truly {truth[2]}")
    elif figures.mean_mev:
        print(f"  mean energy off by {figures.mean_mev / energies.mean() - 1:+.2%}")
    return figures


def slow():
    truth = 0.5, 0.1, 2.0
    energies = exponential_mev(*truth)
    report("slow protons", even(protons_of(energies, 30), 50), energies, calibration(), truth)
    report("slow protons, all of one look", even(painted(energies, 30), 50), energies, calibration(painted), truth)
    energies = after_aluminium(exponential_mev(0.7, 0.78, 2.7), 10)
    frames = even(protons_of(energies, 30), 50)
    report("behind 10 µm of aluminium", frames, energies, calibration(), (0.7, 0, 2.7), foil_um=10)


def gradient():
    energies = exponential_mev(*USUAL)
    fields = [protons_of(energies, count) for count in np.linspace(40, 2, 30)]
    for name, zones in ("gradient, dense zone first", (0, 1, 2)), ("gradient, sparse zone first", (2, 1, 0)):
        frames = [
            (pits, str(burst), 0 if index // 10 == zone else 6)
            for burst, zone in enumerate(zones)
            for index, pits in enumerate(fields)
        ]
        report(name, frames, energies, calibration(), USUAL)


def black():
    truth = 1.0, 1.0, 4.0
    energies, known = exponential_mev(*truth), {"all_protons": True, "min_mev": 0.9}
    half = mixed(painted(energies, 20), painted(energies, 20, "black"))
    report("half the pits black", even(half, 40), energies, calibration(painted), truth, **known)
    fast = energies > 2.35
    small = mixed(painted(energies[~fast], 40 * np.mean(~fast)), painted(energies[fast], 40 * np.mean(fast), "black"))
    report("the small pits black", even(small, 40), energies, calibration(painted), truth, **known)


def turnover():
    energies = np.array([0.66])
    figures = report("a beam at the turnover", even(protons_of(energies, 20), 25), energies, calibration())
    print(f"  out of range: {figures.out_of_range}")


def dense():
    truth = 1.0, 1.0, 4.0
    energies = exponential_mev(*truth)
    for draw in protons_of, painted:
        frames = even(draw(energies, 150), 12)
        report(f"dense frames ({draw.__name__})", frames, energies, calibration(draw), truth, min_mev=0.9)


def blank():
    truth = 0.6, 1.0, 3.0
    energies, background = exponential_mev(*truth), painted(background_mev(), 16)
    frames, unexposed = even(mixed(painted(energies, 24), background), 40), even(background, 40)
    figures = report("40 % background", frames, energies, calibration(painted), truth, blank=unexposed, min_mev=0.9)
    mean = interval_words(figures.mean_mev, figures.mean_low_mev, figures.mean_high_mev, "MeV")
    print(f"  mean {mean}, truly {energies.mean():.3g}")


def scatter():
    chips, energies = list(series(protons_of, 0.03)), exponential_mev(*USUAL)
    mistyped = replace(chips[7], details=ChipDetails(energy_mev=2.6))
    draft = calibrate("series", [*chips[:7], mistyped, *chips[8:]], HistogramSettings())
    print(f"chip08 entered as 2.6 MeV for 1.6; named: {list(draft.suspects)}")
    report("chips that scatter by 3 %", even(protons_of(energies, 40), 40), energies, draft, USUAL)


def ions():
    truth = 1.0, 1.0, 4.0
    energies = exponential_mev(*truth)
    for kind in "white", "black":
        frames = even(mixed(painted(energies, 28), painted(np.linspace(1, 2.5, 50), 12, kind, 0.04)), 40)
        report(f"30 % {kind} ions", frames, energies, calibration(painted), truth, min_mev=0.9)


def precise():
    energies = exponential_mev(*USUAL)
    report("3,000 pits, decided by look", even(protons_of(energies, 40), 90), energies, calibration(), USUAL)
    truth = 1.2, 1.0, 4.5
    energies = exponential_mev(*truth)
    report(
        "3,000 pits, decided by a limit",
        even(painted(energies, 40), 85),
        energies,
        calibration(painted),
        truth,
        min_mev=0.9,
    )


def lines():
    for energy, branch in (0.3, "rising"), (1.4, "falling"), (1.9, "falling"), (3.5, "falling"):
        energies = np.array([energy])
        report(f"{energy} MeV", even(protons_of(energies, 30), 16), energies, calibration(), branch=branch)


CASES = {case.__name__: case for case in (slow, gradient, black, turnover, dense, blank, scatter, ions, precise, lines)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or CASES:
        CASES[chosen]()
