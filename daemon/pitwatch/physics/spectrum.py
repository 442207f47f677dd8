"""A calibration applied to a chip: how many protons there are at each energy, and what a paper quotes."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from pitwatch.physics import caveats
from pitwatch.physics.absorber import before_aluminium
from pitwatch.physics.binning import Binning, binning_of
from pitwatch.physics.budget import Shifts
from pitwatch.physics.calibration import Calibration
from pitwatch.physics.choices import Choices
from pitwatch.physics.density import Sample, density, sample_of, why_lower_bound
from pitwatch.physics.efficiency import Efficiency
from pitwatch.physics.exponential import CUTOFF, TEMPERATURE, Exponential, Solution
from pitwatch.physics.fates import FATES, energies_of, screen
from pitwatch.physics.figures import Curve, Figures, Radii
from pitwatch.physics.fluence import detection_limit_pits, fluence_of
from pitwatch.physics.folding import Counted, Fold, fold_of
from pitwatch.physics.profiles import Fit, decide, error_budget
from pitwatch.physics.proton_radius import Imaging
from pitwatch.physics.rates import Contents, Unfolded
from pitwatch.physics.scope import scope_of
from pitwatch.physics.specimen import PhysicsError, Specimen, common_conditions, common_imaging
from pitwatch.physics.unfolding import Unfolding
from pitwatch.records import Floats, Table
from pitwatch.settings import PitSettings


@dataclass(frozen=True)
class Spectrum:
    figures: Figures
    calibration: Calibration
    pits: Table  # the chip's distinct pits
    energies: Table  # for each, its `fate` and, if that is `measured`, its energy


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
    if blank and blank.crowded_frames:
        raise PhysicsError(f"The blank {blank.id} has crowded frames, so its background is not known. Exclude them.")
    unit = scale**2 / 100 if scale else 1  # cm² in a megapixel
    foil_um = chip.details.absorber_al_um or 0

    sample = _sample(chip, efficiency)
    scope = scope_of(calibration, choices, sample, efficiency, search, chip.focus_error)
    screened = screen(sample.pits, scope, calibration.cuts, choices)
    shot, background = Counted(sample, screened == ""), None
    if blank:
        unexposed = _sample(blank, efficiency)
        background = Counted(unexposed, screen(unexposed.pits, scope, calibration.cuts, choices) == "")
    binning = binning_of(scope)
    fold = fold_of(scope, binning, shot, background)
    fluence = fluence_of(shot, background, screened == "uncalibrated_appearance", chip.crowded_frames)
    foil_error_um = (chip.details.absorber_tolerance_um or 0) / math.sqrt(3) if foil_um else 0
    model = Exponential(fold, scope, binning, foil_um, foil_error_um)
    fit, solutions = decide(model)
    is_settled = (
        fit.status == "decided"
        and fit.temperature_mev is not None
        and bool(fold.look_used.any() or not (scope.span("rising") and scope.span("falling")))
    )
    unfolding = Unfolding(fold, scope, binning, model.shift(solutions[0].values) if is_settled else None)
    unfolded = Unfolded(unfolding, binning, scope.response, scope.shifts, fluence, sample.area_megapixels)

    edges = binning.edges_mev
    window = float(edges[0]), float(edges[-1])
    look_used = fold.look_used[
        np.clip(np.searchsorted(fold.edges, np.log(sample.pits["radius"])) - 1, 0, len(fold.exposure) - 1)
    ]
    energies = energies_of(sample.pits, screened, scope, look_used, window, foil_um)
    contents, incident_edges = unfolded.contents(edges), before_aluminium(edges, foil_um)
    per_area = density(sample, shot.protons, chip.crowded_frames)
    fates = Counter(energies["fate"].tolist())
    fitted = model.signal(solutions[0].values)[0] if fit.solutions else unfolding.signal
    figures = Figures(
        chip=chip.id,
        calibration=calibration.name,
        blank=blank.id if blank else None,
        branch=choices.branch,
        choices=choices,
        cuts=calibration.cuts,
        absorber_al_um=foil_um,
        area=sample.area_megapixels * unit,
        area_unit="cm²" if scale else "megapixel",
        window_mev=window,
        counts=np.histogram(np.clip(energies["energy_mev"], *window), edges)[0].tolist(),
        efficiency=contents.efficiency.tolist(),
        incident_edges_mev=incident_edges.tolist() if foil_um else None,
        incident=contents.rates(incident_edges, unit) if foil_um else None,
        per_sr=contents.rates(incident_edges, unit * choices.steradian_shots_per_cm2) if choices.shots else None,
        fluence=fluence.amount(unit),
        window_fluence=unfolded.contents(edges[[0, -1]]).amount(unit),
        crowded_share=per_area.crowded_share,
        fit=fit,
        curves=[_curve(model, each, binning, foil_um, unit) for each in solutions[: len(fit.solutions)]],
        errors=_budgets(fit, solutions, scope.shifts)
        | (
            {"fluence": {cause: error / fluence.value for cause, error in fluence.errors.items()}}
            if fluence.value > 0
            else {}
        ),
        dn_de_errors={cause: (errors / np.diff(edges) / unit).tolist() for cause, errors in contents.errors.items()},
        radii=_radii(fold, fitted, sample, blank is not None),
        pits=len(sample.pits),
        notes=[],
        **dict(contents.rates(edges, unit)),
        **_detection_limits(unfolded, contents, shot, background, fold, unit),
        **_averages(unfolded, foil_um),
        **{fate: fates[fate] for fate in FATES},
    )
    countable = (sample.pits["radius"] >= scope.countable_px[0]) & (sample.pits["radius"] <= scope.countable_px[1])
    notes = [
        *caveats.of_result(
            figures,
            why_lower_bound(per_area, chip.crowded_frames) if per_area.is_lower_bound else None,
            int((countable & (screened == "out_of_range")).sum()),
        ),
        *chip.warnings,
        *caveats.of_assumptions(figures, bool(look_used.any()), chip.analyses == frozenset(calibration.analyses)),
        *unchecked,
    ]
    return Spectrum(figures.model_copy(update={"notes": notes}), calibration, sample.pits, energies)


def _sample(chip: Specimen, efficiency: Efficiency) -> Sample:
    if (sample := sample_of(chip.views, chip.blurred_by_burst, efficiency)) is None:
        raise PhysicsError(f"{chip.id} has no sharp frames.")
    return sample


def _averages(unfolded: Unfolded, foil_um: float) -> dict[str, Any]:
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


def _budgets(fit: Fit, solutions: list[Solution], shifts: Shifts) -> dict[str, dict[str, float]]:
    budgets = {}
    for name, parameter in ("temperature", TEMPERATURE), ("cutoff", CUTOFF):
        if getattr(fit, f"{name}_mev") is not None:
            total = math.log(getattr(fit, f"{name}_high_mev") / getattr(fit, f"{name}_low_mev")) / 2
            budgets[name] = error_budget(solutions[0], parameter, shifts, total)
    return budgets


def _curve(model: Exponential, solution: Solution, binning: Binning, foil_um: float, unit: float) -> Curve:
    """Over the steps that lie wholly between its lowest energy and its cutoff."""
    edges, incident = binning.step_edges_mev, before_aluminium(binning.step_edges_mev, foil_um)
    protons = model.protons(solution.values) / unit
    whole = (incident[:-1] >= model.start_mev(solution.values)) & (incident[1:] <= math.exp(solution.values[CUTOFF]))
    whole &= edges[1:] <= binning.edges_mev[-1] * 1.001
    return Curve(
        energies_mev=binning.steps_mev[whole].tolist(),
        dn_de=(protons / np.diff(edges))[whole].tolist(),
        incident_energies_mev=before_aluminium(binning.steps_mev[whole], foil_um).tolist(),
        incident_dn_de=(protons / np.diff(incident))[whole].tolist(),
    )


def _radii(fold: Fold, signal: Floats, sample: Sample, has_blank: bool) -> Radii:
    return Radii(
        edges_px=np.exp(fold.edges).round(3).tolist(),
        measured=fold.by_bin(fold.counts).round(2).tolist(),
        fitted=fold.by_bin(signal + fold.background).round(2).tolist(),
        blank=fold.by_bin(fold.background).round(2).tolist() if has_blank else None,
        efficiency=(fold.exposure / sample.area_megapixels).round(3).tolist(),
    )


def _detection_limits(
    unfolded: Unfolded, contents: Contents, shot: Counted, blank: Counted | None, fold: Fold, unit: float
) -> dict[str, Any]:
    """In all, and for each bin from the blank's pits of that bin's radii."""
    if blank is None:
        return {"detection_limit": None, "detection_limit_dn_de": None}
    area, edges = shot.sample.area_megapixels, unfolded.binning.edges_mev
    ratio = area / blank.sample.area_megapixels
    below = np.r_[0, np.cumsum(fold.by_bin(fold.background))]
    by_bin = []
    for low, high, efficiency in zip(edges[:-1], edges[1:], contents.efficiency, strict=True):
        radii = np.log(unfolded.response.radius_at(np.linspace(low, high, 20)))
        pits = float(np.ptp(np.interp(radii, fold.edges, below)))
        by_bin.append(detection_limit_pits(pits, ratio) / (area * max(efficiency, 0.01)) / (high - low) / unit)
    total = detection_limit_pits(below[-1], ratio) / np.average(fold.exposure, weights=fold.by_bin(fold.background))
    return {"detection_limit": total / unit, "detection_limit_dn_de": by_bin}
