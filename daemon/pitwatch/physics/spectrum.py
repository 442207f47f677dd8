"""A calibration applied to a chip: how many protons there are at each energy, and what a paper quotes."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from pitwatch.physics import caveats
from pitwatch.physics.absorber import before_aluminium
from pitwatch.physics.analysis import Analysis
from pitwatch.physics.calibration import Calibration
from pitwatch.physics.choices import Choices
from pitwatch.physics.density import why_lower_bound
from pitwatch.physics.efficiency import Efficiency
from pitwatch.physics.exponential import CUTOFF, TEMPERATURE, Solution
from pitwatch.physics.fates import FATES
from pitwatch.physics.figures import Curve, Figures, Radii
from pitwatch.physics.fluence import detection_limit_pits
from pitwatch.physics.profiles import Rival, error_budget
from pitwatch.physics.proton_radius import Imaging
from pitwatch.physics.rates import Contents
from pitwatch.physics.specimen import PhysicsError, Specimen, common_conditions, common_imaging
from pitwatch.records import Table
from pitwatch.settings import PitSettings


@dataclass(frozen=True, repr=False)
class Spectrum:
    figures: Figures
    calibration: Calibration
    pits: Table  # the chip's distinct pits
    energies: Table  # for each, its `fate` and, if that is `measured`, its energy

    def __repr__(self) -> str:
        temperature, cutoff = caveats.solution_words(self.figures.fit)
        return f"<Spectrum of {self.figures.chip}: temperature {temperature}, cutoff {cutoff}>"


def spectrum_of(
    chip: Specimen,
    calibration: Calibration,
    search: PitSettings,
    efficiency: Efficiency,
    choices: Choices,
    blank: Specimen | None = None,
) -> Spectrum:
    """Fit the chip's pits through the calibration's response, bin by bin and as an exponential."""
    chips = [each for each in (chip, blank) if each]
    conditions, unchecked = common_conditions(
        {"the calibration": calibration.conditions} | {each.id: each.conditions for each in chips}
    )
    common_imaging({"the calibration": calibration.imaging} | {each.id: Imaging.of(each.views) for each in chips})
    scale = conditions["um_per_px"] if chip.scales else None
    if choices.distance_mm and not scale:
        raise PhysicsError(f"Protons per steradian need the scale of {chip.id}. Enter it in the chip's details.")
    analysis = Analysis(chip, blank, calibration, choices, search, efficiency)
    energies = analysis.pit_energies()
    unit = scale**2 / 100 if scale else 1  # cm² in a megapixel
    fates = Counter(energies["fate"].tolist())
    figures = Figures(
        chip=chip.id,
        calibration=calibration.name,
        blank=blank.id if blank else None,
        branch=choices.branch,
        choices=choices,
        cuts=calibration.cuts,
        absorber_al_um=analysis.foil_um,
        area=analysis.sample.area_megapixels * unit,
        area_unit="cm²" if scale else "megapixel",
        window_mev=analysis.window_mev,
        counts=np.histogram(np.clip(energies["energy_mev"], *analysis.window_mev), analysis.binning.edges_mev)[
            0
        ].tolist(),
        fluence=analysis.fluence.amount(unit),
        window_fluence=analysis.unfolded.contents(np.array(analysis.window_mev)).amount(unit),
        crowded_share=analysis.density.crowded_share,
        fit=analysis.fit,
        curves=[_curve(analysis, *each, unit) for each in zip(analysis.solutions, analysis.fit.solutions, strict=True)],
        errors=_budgets(analysis),
        radii=_radii(analysis),
        pits=len(energies),
        **_bins(analysis, choices, unit),
        **_averages(analysis),
        **{fate: fates[fate] for fate in FATES},
    )
    bound = why_lower_bound(analysis.density, chip.crowded_frames) if analysis.density.is_lower_bound else None
    warnings = [
        *caveats.of_result(figures, bound, analysis.contradicting_pits()),
        *caveats.of_chips(chip, blank, calibration),
    ]
    notes = [*warnings, *caveats.of_assumptions(figures, bool(analysis.fold.look_used.any())), *unchecked]
    figures = figures.model_copy(update={"notes": notes, "warnings": len(warnings)})
    return Spectrum(figures, calibration, analysis.sample.pits, energies)


def _bins(analysis: Analysis, choices: Choices, unit: float) -> dict[str, Any]:
    edges, behind_foil = analysis.binning.edges_mev, bool(analysis.foil_um)
    contents, incident_edges = analysis.unfolded.contents(edges), before_aluminium(edges, analysis.foil_um)
    return {
        **dict(contents.rates(edges, unit)),
        "dn_de_errors": {cause: (errors / np.diff(edges) / unit).tolist() for cause, errors in contents.errors.items()},
        "efficiency": contents.efficiency.tolist(),
        "incident_edges_mev": incident_edges.tolist() if behind_foil else None,
        "incident": contents.rates(incident_edges, unit) if behind_foil else None,
        "per_sr": contents.rates(incident_edges, unit * choices.steradian_shots_per_cm2) if choices.shots else None,
        **_detection_limits(analysis, contents, unit),
    }


def _averages(analysis: Analysis) -> dict[str, Any]:
    unfolded, foil_um = analysis.unfolded, analysis.foil_um
    mean, binning = unfolded.mean(), unfolded.binning
    decided = mean is not None and mean.value is not None
    protons = unfolded.unfolding.protons * (binning.bin_of_step >= 0)
    incident = before_aluminium(binning.steps_mev, foil_um)
    return {
        "mean_mev": mean.value if mean else None,
        "mean_low_mev": mean.low if mean else None,
        "mean_high_mev": mean.high if mean else None,
        "median_mev": unfolded.median_mev() if decided else None,
        "mean_incident_mev": np.average(incident, weights=protons) if decided and foil_um else None,
    }


def _budgets(analysis: Analysis) -> dict[str, dict[str, float]]:
    budgets, fit, fluence = {}, dict(analysis.fit), analysis.fluence
    for name, parameter in ("temperature", TEMPERATURE), ("cutoff", CUTOFF):
        if fit[f"{name}_mev"] is not None:
            total = math.log(fit[f"{name}_high_mev"] / fit[f"{name}_low_mev"]) / 2
            budgets[name] = error_budget(analysis.solutions[0], parameter, analysis.scope.shifts, total)
    if fluence.value > 0:
        budgets["fluence"] = {cause: error / fluence.value for cause, error in fluence.errors.items()}
    return budgets


def _curve(analysis: Analysis, solution: Solution, figures: Rival, unit: float) -> Curve:
    """Over the window's steps that lie wholly between its lowest energy and its cutoff, or the cutoff's lower bound."""
    model, binning, foil_um = analysis.exponential, analysis.binning, analysis.foil_um
    edges, incident = binning.step_edges_mev, before_aluminium(binning.step_edges_mev, foil_um)
    protons = model.protons(solution.values) / unit
    end_mev = figures.cutoff_mev or figures.cutoff_low_mev or math.exp(solution.values[CUTOFF])
    whole = (incident[:-1] >= figures.start_mev) & (incident[1:] <= 0.98 * end_mev)
    whole &= binning.bin_of_step >= 0
    return Curve(
        energies_mev=binning.steps_mev[whole].tolist(),
        dn_de=(protons / np.diff(edges))[whole].tolist(),
        incident_energies_mev=before_aluminium(binning.steps_mev[whole], foil_um).tolist(),
        incident_dn_de=(protons / np.diff(incident))[whole].tolist(),
    )


def _radii(analysis: Analysis) -> Radii:
    fold, solutions = analysis.fold, analysis.solutions
    signal = analysis.exponential.signal(solutions[0].values)[0] if solutions else analysis.unfolded.unfolding.signal
    return Radii(
        edges_px=np.exp(fold.edges).round(3).tolist(),
        measured=fold.by_bin(fold.counts).round(2).tolist(),
        fitted=fold.by_bin(signal + fold.background).round(2).tolist(),
        blank=fold.by_bin(fold.background).round(2).tolist() if analysis.blank else None,
        efficiency=(fold.exposure / analysis.sample.area_megapixels).round(3).tolist(),
    )


def _detection_limits(analysis: Analysis, contents: Contents, unit: float) -> dict[str, Any]:
    """In all, and for each bin from the blank's pits of that bin's radii."""
    if analysis.blank is None:
        return {"detection_limit": None, "detection_limit_dn_de": None}
    fold, area, edges = analysis.fold, analysis.sample.area_megapixels, analysis.binning.edges_mev
    ratio = area / analysis.blank.sample.area_megapixels
    below = np.r_[0, np.cumsum(fold.by_bin(fold.background))]
    by_bin = []
    for low, high, efficiency in zip(edges[:-1], edges[1:], contents.efficiency, strict=True):
        radii = np.log(analysis.scope.response.radius_at(np.linspace(low, high, 20)))
        pits = float(np.ptp(np.interp(radii, fold.edges, below)))
        by_bin.append(detection_limit_pits(pits, ratio) / (area * max(efficiency, 0.01)) / (high - low) / unit)
    total = detection_limit_pits(below[-1], ratio) / np.average(fold.exposure, weights=fold.by_bin(fold.background))
    return {"detection_limit": total / unit, "detection_limit_dn_de": by_bin}
