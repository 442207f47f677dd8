"""A calibration applied to a chip: each pit's energy, and how many protons there are at each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pitwatch.physics.absorber import after_aluminium
from pitwatch.physics.calibration import Branch, Calibration, Direction
from pitwatch.physics.density import Sample, sample_of
from pitwatch.physics.efficiency import PERFECT
from pitwatch.physics.proton_radius import LEAST_ROUNDNESS
from pitwatch.physics.radii import passes_cuts
from pitwatch.physics.specimen import PhysicsError, Specimen, common_conditions
from pitwatch.records import Floats, Polarity, Table
from pitwatch.settings import PitSettings

_BINS = 20
FATES = ("measured", "ambiguous", "out_of_range", "oblique", "uncalibrated_appearance", "removed_by_cuts")


@dataclass(frozen=True)
class Spectrum:
    figures: dict[str, Any]  # as the API gives them
    pits: Table
    fates: list[str]
    energies_mev: Floats  # NaN for each pit that is not `measured`
    errors_mev: Floats
    incident_mev: Floats


def spectrum_of(
    chip: Specimen, calibration: Calibration, search: PitSettings, direction: Direction | None, blank: Specimen | None
) -> Spectrum:
    parties = {"the calibration": calibration.conditions} | {each.id: each.conditions for each in (chip, blank) if each}
    conditions, notes = common_conditions(parties)
    branch, radii_px = _usable_range(calibration, direction, search)
    sample = _sample(chip)
    fates, energies = _assign(sample.pits, calibration, direction, branch, radii_px)
    window = sorted(branch.energy_at(radii_px, clamp=True).tolist())
    edges = np.linspace(window[0], window[1], _BINS + 1) if window[1] > window[0] else np.zeros(0)

    counts, rate, below, above = _histogram(sample, energies, edges)
    if blank:
        background = _sample(blank)
        _, blank_energies = _assign(background.pits, calibration, direction, branch, radii_px)
        _, blank_rate, blank_below, blank_above = _histogram(background, blank_energies, edges)
        rate, below, above = rate - blank_rate, np.hypot(below, blank_above), np.hypot(above, blank_below)
    scale = conditions["um_per_px"] if chip.scales else None
    area_per_megapixel = scale**2 / 100 if scale else 1
    rate, below, above = (values / np.diff(edges) / area_per_megapixel for values in (rate, below, above))

    foil = chip.details.absorber_al_um or 0
    incident, measured = after_aluminium(energies, -foil), ~np.isnan(energies)
    figures = {
        "chip": chip.id,
        "calibration": calibration.name,
        "branch": direction,
        "blank": blank and blank.id,
        "edges_mev": edges.tolist(),
        "incident_edges_mev": [_known(edge) for edge in after_aluminium(edges, -foil)] if foil else None,
        "counts": counts.tolist(),
        "dn_de": rate.tolist(),
        "dn_de_low": (rate - below).tolist(),
        "dn_de_high": (rate + above).tolist(),
        "area": sample.area_megapixels * area_per_megapixel,
        "area_unit": "cm²" if scale else "megapixel",
        "window_mev": window if len(edges) else None,
        "mean_mev": _known(energies[measured].mean()) if measured.any() else None,
        "median_mev": _known(np.median(energies[measured])) if measured.any() else None,
        "mean_incident_mev": _known(incident[measured].mean()) if foil and measured.any() else None,
        "pits": len(fates),
        **{fate: fates.count(fate) for fate in FATES},
        "notes": [*_caveats(chip, calibration, direction, sample, "ambiguous" in fates), *notes, *chip.warnings],
    }
    return Spectrum(
        figures, sample.pits, fates, energies, _errors(sample.pits, energies, calibration, branch), incident
    )


def _known(value: Any) -> float | None:
    return None if np.isnan(value) else float(value)


def _sample(chip: Specimen) -> Sample:
    if (sample := sample_of(chip.views, chip.blurred_by_burst, PERFECT)) is None:
        raise PhysicsError(f"{chip.id} has no sharp frames.")
    return replace(sample, found=sample.found / _burial_weights(sample))


def _burial_weights(sample: Sample) -> Floats:
    """Small pits hide in large ones, which would steepen a broad spectrum.

    A pit of radius r is lost once half its outline is covered: within an area of π(R² − r²) about each larger pit.
    """
    if sample.pits["overlaps"].sum() <= 0.01 * len(sample.pits):  # pits do not meet, so none is hidden
        return np.ones(len(sample.pits))
    order = np.argsort(-sample.pits["radius"])
    area, per_px2 = (
        np.pi * sample.pits["radius"][order].astype(float) ** 2,
        sample.weights[order] / sample.area_megapixels / 1e6,
    )
    hiding = np.cumsum(area * per_px2) - area * np.cumsum(per_px2)
    return np.asarray(np.exp(hiding)[np.argsort(order)])


def _usable_range(calibration: Calibration, direction: Direction | None, search: PitSettings) -> tuple[Branch, Floats]:
    """The branch that energies are read from, and the least and greatest radius that gets one."""
    branches = [branch for branch in calibration.branches if direction in (None, branch.direction)]
    if not branches:
        raise PhysicsError(f"The calibration {calibration.name} has no {direction} branch.")
    # Both branches reach the peak. Only the radii that just one of them reaches down to are unambiguous.
    branch, *other = sorted(branches, key=lambda each: min(each.radii_px))
    cuts = calibration.cuts
    least = max(min(branch.radii_px), search.min_radius_px, cuts.min_radius_px)
    most = min(
        min(other[0].radii_px) if other else max(branch.radii_px), search.max_radius_px, cuts.max_radius_px or np.inf
    )
    return branch, np.array([least, max(least, most)])


def _assign(
    pits: Table, calibration: Calibration, direction: Direction | None, branch: Branch, radii_px: Floats
) -> tuple[list[str], Floats]:
    radius = pits["radius"].astype(float)
    fitting = sum(~np.isnan(each.energy_at(radius)) for each in calibration.branches)
    tests = {
        "removed_by_cuts": ~passes_cuts(pits, calibration.cuts),
        "oblique": pits["semi_minor"] < LEAST_ROUNDNESS * pits["semi_major"],
        "uncalibrated_appearance": pits["white"] != (calibration.polarity is Polarity.WHITE),
        "ambiguous": (np.asarray(fitting) > 1) & (direction is None),
        "out_of_range": (radius <= radii_px[0]) | (radius >= radii_px[1]),
    }
    fates = np.select(list(tests.values()), list(tests), "measured")
    return fates.tolist(), np.where(fates == "measured", branch.energy_at(radius), np.nan)


def _errors(pits: Table, energies: Floats, calibration: Calibration, branch: Branch) -> Floats:
    """The spread of single pits' radii at each energy, as an energy."""
    points = calibration.points
    spread = np.interp(energies, [point.energy_mev for point in points], [point.spread_px for point in points])
    least, most = min(branch.radii_px), max(branch.radii_px)
    low, high = np.maximum(pits["radius"] - spread, least), np.minimum(pits["radius"] + spread, most)
    change = np.abs(branch.energy_at(high, clamp=True) - branch.energy_at(low, clamp=True))
    return np.asarray(change * spread / np.maximum(high - low, 1e-9))


def _histogram(sample: Sample, energies: Floats, edges: Floats) -> tuple[Any, Floats, Floats, Floats]:
    """Counts; pits per megapixel; and how far the 68 % Poisson interval reaches below and above that."""
    if not len(edges):
        return np.zeros(0, int), edges, edges, edges
    measured = ~np.isnan(energies)
    weights = sample.weights[measured] / sample.area_megapixels
    counts, rate, variance = (
        np.histogram(energies[measured], edges, weights=each)[0] for each in (None, weights, weights**2)
    )
    unit = np.where(rate > 0, variance / np.maximum(rate, 1e-300), 1 / sample.area_megapixels)
    events = rate / unit  # as many equal pits as would give this precision
    # Garwood's interval, in the Wilson-Hilferty approximation.
    some = np.maximum(events, 1)
    low = events * (1 - 1 / (9 * some) - 1 / (3 * np.sqrt(some))) ** 3
    high = (events + 1) * (1 - 1 / (9 * (events + 1)) + 1 / (3 * np.sqrt(events + 1))) ** 3
    return counts, rate, (events - low) * unit, (high - events) * unit


def _caveats(
    chip: Specimen, calibration: Calibration, direction: Direction | None, sample: Sample, ambiguous: bool
) -> list[str]:
    first, last = calibration.branches[0].min_mev, calibration.branches[-1].max_mev
    caveats = {
        f"Every pit is assumed to be a proton of {first:.3g} to {last:.3g} MeV, the calibrated range. Heavier ions, "
        "and protons outside it, can leave pits of the same size.": True,
        f"Every pit is assumed to lie on the {direction} branch.": direction and len(calibration.branches) > 1,
        "Ambiguous pits fit both branches. Choose a branch if the other can be ruled out.": ambiguous,
        f"The density is a lower bound: {chip.crowded_frames} crowded frames were left out.": chip.crowded_frames,
        "The chip and the calibration were read with different models or search ranges.": (
            chip.analyses != frozenset(calibration.analyses)
        ),
    }
    return [caveat for caveat, applies in caveats.items() if applies]


def contrast_band(calibration: Calibration) -> list[list[float]]:
    """Radius, and the contrast two SDs below and above protons', for each chip in order of radius."""
    return [
        [point.radius_px, point.contrast - 2 * point.contrast_spread, point.contrast + 2 * point.contrast_spread]
        for point in sorted(calibration.points, key=lambda point: point.radius_px)
    ]
