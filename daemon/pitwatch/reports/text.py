"""Results in words, for a terminal or a title."""

from typing import Any

from pitwatch.physics.calibration import Calibration
from pitwatch.physics.caveats import interval_words, solution_words
from pitwatch.physics.fates import FATES
from pitwatch.physics.figures import Amount, Figures, Rates


def radius_sentence(chip: dict[str, Any]) -> str:
    if not chip["pits"]:
        return "no radii"
    spread = "not known" if chip["sd_radius_px"] is None else f"{chip['sd_radius_px']:.2f} px"
    error = "not known (under 5 fields)" if chip["sem_radius_px"] is None else f"{chip['sem_radius_px']:.3f} px"
    return f"mean radius {chip['mean_radius_px']:.2f} px, SD {spread}, standard error {error}"


def chip_lines(chip: dict[str, Any]) -> list[str]:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in chip["frames"].items() if count)
    lines = [chip["id"], f"  frames: {counts or 'all excluded'}"]
    if chip["pits"]:
        lines.append(f"  pits: {chip['pits']}; distinct fields: {chip['fields']}; frames used: {chip['polarity']}")
        lines.append(f"  {radius_sentence(chip)}")
    return lines + [f"  warning: {warning['message']}" for warning in chip["warnings"]]


def calibration_title(calibration: Calibration) -> str:
    pits = "white and black" if calibration.polarity == "all" else calibration.polarity
    corrected = "corrected" if calibration.imaging.focus_corrected == [True] else "not corrected"
    return f"Calibration {calibration.name}: {pits} pits, {corrected} for focus"


def calibration_lines(calibration: Calibration) -> list[str]:
    lines = [calibration_title(calibration)]
    for point in calibration.points:
        error = f"± {point.radius_error_px:.2f} px" + " (assumed)" * point.error_assumed
        residual = "" if point.residual_px is None else f"; residual {point.residual_px:+.2f} px"
        lines.append(f"  {point.chip}: {point.energy_mev:.3f} MeV, {point.radius_px:.2f} {error}{residual}")
    lines += [f"{each.direction} branch: {each.min_mev:.3g} to {each.max_mev:.3g} MeV" for each in calibration.branches]
    if calibration.left_out_rms is not None:
        lines.append(f"Energy error of a chip left out of the fit: {calibration.left_out_rms:.1%} RMS.")
    lines.append(f"Apart from the standard errors, focus can move all radii by {calibration.focus_error:.1%}.")
    lines += [f"{chip} is confirmed, and kept in whatever its residual." for chip in calibration.confirmed]
    lines += [f"{chip} is left out: {why}." for chip, why in calibration.left_out_chips.items()]
    return lines + calibration.notes


def provenance(figures: Figures) -> dict[str, str]:
    """What a spectrum was made with: its `calibration`, `limits`, `cuts` and `blank`."""
    chosen, cuts = figures.choices, figures.cuts

    def span(name: str, least: float | None, most: float | None, unit: str = "") -> str:
        ends = [f"{word} {value:g}" for word, value in (("from", least), ("up to", most)) if value]
        return " ".join([name, *ends, unit]).strip() if ends else ""

    largest = min(filter(None, (chosen.max_radius_px, cuts.max_radius_px)), default=None)
    limits = [f"{chosen.branch} branch" if chosen.branch else "", span("energy", chosen.min_mev, chosen.max_mev, "MeV")]
    applied = [
        span("radius", max(chosen.min_radius_px or 0, cuts.min_radius_px), largest, "px"),
        span("contrast", max(chosen.min_contrast or 0, cuts.min_contrast), chosen.max_contrast),
        span("roundness", cuts.min_roundness, None),
    ]
    return {
        "calibration": figures.calibration,
        "limits": ", ".join(filter(None, limits)) or "none",
        "cuts": ", ".join(filter(None, applied)) or "none",
        "blank": figures.blank or "none",
    }


def provenance_sentence(figures: Figures) -> str:
    return " ".join(f"{name.capitalize()}: {value}." for name, value in provenance(figures).items())


def headline_lines(figures: Figures) -> list[str]:
    """What a paper quotes."""
    temperature, cutoff = solution_words(figures.fit)
    where = " before the absorber" if figures.absorber_al_um else ""
    return [
        f"Fluence: {_amount_words(figures.fluence, f'per {figures.area_unit}')}",
        f"Temperature{where}: {temperature}",
        f"Cutoff{where}: {cutoff}",
    ]


def spectrum_lines(figures: Figures) -> list[str]:
    fit, per_area = figures.fit, f"per {figures.area_unit}"
    tally = ", ".join(f"{count} {fate.replace('_', ' ')}" for fate in FATES if (count := getattr(figures, fate)))
    lines = [
        f"{figures.chip}: {figures.pits} pits on {figures.area:.3g} {figures.area_unit}{': ' * bool(tally)}{tally}.",
        provenance_sentence(figures),
        "",
        "Figures, with 68 % intervals:",
        *(f"  {line}" for line in headline_lines(figures)),
    ]
    if fit.p_value is not None:
        lines.append(
            f"  Fit: chi-square {fit.chi2:.1f} for {fit.degrees_of_freedom} degrees of freedom, p = {fit.p_value:.2g}"
        )
    if figures.detection_limit is not None:
        lines.append(f"  Detection limit: {figures.detection_limit:.3g} {per_area}")
    lines.append("  In the window of {:.3g} to {:.3g} MeV at the chip:".format(*figures.window_mev))
    lines.append(f"    Fluence: {_amount_words(figures.window_fluence, per_area)}")
    lines.append(f"    Mean: {interval_words(figures.mean_mev, figures.mean_low_mev, figures.mean_high_mev, 'MeV')}")
    if figures.median_mev is not None:
        lines.append(f"    Median: {figures.median_mev:.3g} MeV")
    if figures.mean_incident_mev is not None:
        lines.append(f"    Mean before the absorber: {figures.mean_incident_mev:.3g} MeV")
    if figures.errors:
        lines += ["", "Errors by cause:"]
    for name, parts in figures.errors.items():
        causes = ", ".join(f"{cause} {part:.1%}" for cause, part in parts.items() if part >= 0.0005)
        lines.append(f"  {name.capitalize()}: {causes}")
    lines += _rate_lines(figures, f"At the chip, protons per MeV {per_area}:")
    if figures.incident:
        lines += _rate_lines(figures.incident, f"Before the absorber, protons per MeV {per_area}:")
    if figures.per_sr:
        source = f"{figures.choices.distance_mm:g} mm from the source, over {figures.choices.shots} shots"
        lines += _rate_lines(figures.per_sr, f"Protons per MeV per sr per shot ({source}):")
    return [*lines, "", *figures.notes]


def _amount_words(amount: Amount, unit: str) -> str:
    return interval_words(amount.value, amount.low, amount.high, unit)


def _rate_lines(rates: Rates, title: str) -> list[str]:
    bins = zip(rates.edges_mev, rates.edges_mev[1:], rates.dn_de, rates.dn_de_low, rates.dn_de_high, strict=False)
    rows = [
        f"  {start:6.3f} to {stop:6.3f} MeV  {interval_words(rate if low else None, low, high, '')}"
        for start, stop, rate, low, high in bins
    ]
    return ["", title, *rows]
