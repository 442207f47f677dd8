"""Results in words, for a terminal or a title."""

from typing import Any

from pitwatch.physics.calibration import Calibration
from pitwatch.physics.proton_radius import FOCUS_SYSTEMATIC
from pitwatch.physics.spectrum import FATES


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


def calibration_lines(calibration: Calibration) -> list[str]:
    lines = [f"Calibration {calibration.name}, for {calibration.polarity} pits"]
    for point in calibration.points:
        missed = (
            "" if point.left_out_error_mev is None else f"; left out {point.left_out_error_mev / point.energy_mev:+.1%}"
        )
        error = f"± {point.radius_error_px:.2f} px" + " (assumed)" * point.error_assumed
        lines.append(f"  {point.chip}: {point.energy_mev:.3f} MeV, {point.radius_px:.2f} {error}{missed}")
    lines += [f"{each.direction} branch: {each.min_mev:.3g} to {each.max_mev:.3g} MeV" for each in calibration.branches]
    if calibration.left_out_rms is not None:
        lines.append(f"Energy error of a chip left out of the fit: {calibration.left_out_rms:.1%} RMS.")
    lines.append(f"Apart from the standard errors, focus can move all radii by about {FOCUS_SYSTEMATIC:.0%}.")
    return (
        lines + [f"{chip} is left out: {why}." for chip, why in calibration.left_out_chips.items()] + calibration.notes
    )


def spectrum_lines(figures: dict[str, Any]) -> list[str]:
    tally = ", ".join(f"{figures[fate]} {fate.replace('_', ' ')}" for fate in FATES)
    lines = [f"{figures['chip']}: {figures['pits']} pits on {figures['area']:.3g} {figures['area_unit']}: {tally}."]
    if window := figures["window_mev"]:
        lines.append(f"Detectable: {window[0]:.3g} to {window[1]:.3g} MeV at the chip.")
    if figures["mean_mev"] is not None:
        lines.append(f"Mean {figures['mean_mev']:.3f} MeV, median {figures['median_mev']:.3f} MeV.")
    if figures["mean_incident_mev"] is not None:
        lines.append(f"Mean before the absorber: {figures['mean_incident_mev']:.3f} MeV.")
    lines.append(f"MeV at the chip  pits  dN/dE per MeV per {figures['area_unit']} (68 % interval)")
    bins = zip(*(figures[key] for key in ("edges_mev", "counts", "dn_de", "dn_de_low", "dn_de_high")), strict=False)
    for (start, count, rate, low, high), stop in zip(bins, figures["edges_mev"][1:], strict=True):
        lines.append(f"{start:6.3f} - {stop:6.3f} {count:5}  {rate:.3g} ({low:.3g} to {high:.3g})")
    return lines + list(figures["notes"])
