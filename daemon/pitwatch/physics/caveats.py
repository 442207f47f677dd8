"""What the reader of a spectrum must know, the gravest first."""

from pitwatch.physics.calibration import Calibration
from pitwatch.physics.figures import Figures
from pitwatch.physics.profiles import LEAST_PITS, Candidate
from pitwatch.physics.specimen import Specimen

_NOTABLE_SHARE = 0.03
_MORE_KNOWLEDGE = "If you know the lowest or the highest energy, or the branch, enter it."


def interval_words(value: float | None, low: float | None, high: float | None, unit: str) -> str:
    """A figure with its interval, or what bounds it has."""
    unit = f" {unit}".rstrip()
    if value is not None and low is not None and high is not None:
        return f"{value:.3g}{unit} ({low:.3g} to {high:.3g})"
    if low and high is not None:
        return f"undecided, between {low:.3g} and {high:.3g}{unit}"
    if low:
        return f"at least {low:.3g}{unit}"
    return "undecided" if high is None else f"at most {high:.3g}{unit}"


def solution_words(solution: Candidate) -> tuple[str, str]:
    """Its temperature and its cutoff."""
    return (
        interval_words(solution.temperature_mev, solution.temperature_low_mev, solution.temperature_high_mev, "MeV"),
        interval_words(solution.cutoff_mev, solution.cutoff_low_mev, solution.cutoff_high_mev, "MeV"),
    )


def of_result(figures: Figures, lower_bound_because: str | None, contradicted: int) -> list[str]:
    """Whatever makes a figure a bound, leaves it open, or casts doubt on it."""
    notes, fit = [], figures.fit
    if lower_bound_because:
        notes.append(f"The fluence and the spectrum are only lower bounds, because {lower_bound_because}.")
    if contradicted > max(2, _NOTABLE_SHARE * figures.pits):
        notes.append(
            f"{contradicted} of the {figures.pits} pits have radii that no proton within your limits can leave, "
            "and are left out. Check the limits. Pits larger than the turnover's are usually heavier ions."
        )
    if fit.status == "rival":
        both = "; or ".join("temperature {} and cutoff {}".format(*solution_words(each)) for each in fit.solutions)
        notes.append(f"Different spectra fit these pits about equally well: {both}. {_MORE_KNOWLEDGE}")
    elif fit.status == "poor_fit":
        notes.append("No exponential describes these pits, so there is no temperature or cutoff. The bins still hold.")
    elif fit.status == "one_energy":
        notes.append("The radii spread no more than those of a single energy, so there is no temperature or cutoff.")
    elif fit.status == "too_few_pits":
        notes.append(f"A temperature and a cutoff need at least {LEAST_PITS} protons above the blank.")
    elif fit.p_value is not None and fit.p_value < 0.01:
        notes.append("The exponential fits worse than chance allows, so its intervals have been widened.")
    slowest, *_, fastest = figures.incident_edges_mev or figures.edges_mev
    if fit.cutoff_mev is not None and not slowest <= fit.cutoff_mev <= fastest:
        notes.append("The cutoff lies outside the window, where the response or the efficiency is not well known.")
    if figures.uncalibrated_appearance > _NOTABLE_SHARE * figures.pits:
        notes.append(
            f"{figures.uncalibrated_appearance} pits are darker than any proton of the calibration, and of a polarity "
            "that it lacks. They are left out, and the upper bounds allow for their being protons."
        )
    if figures.heavier_ion > _NOTABLE_SHARE * figures.pits:
        notes.append(
            f"{figures.heavier_ion} of the {figures.pits} pits are darker than protons of their size, and are left out "
            "as heavier ions. Other lighting, or protons outside your limits, could look the same."
        )
    if figures.detection_limit is not None and (figures.fluence.value or figures.fluence.low) < figures.detection_limit:
        notes.append("The fluence is below the detection limit that the blank sets.")
    if open_bins := figures.dn_de.count(None):
        advice = f" A slow and a fast proton can leave the same pit. {_MORE_KNOWLEDGE}" * (figures.ambiguous > 0)
        notes.append(
            f"The data leave {open_bins} of the {len(figures.dn_de)} bins open: they have only bounds.{advice}"
        )
    return notes


def of_chips(chip: Specimen, blank: Specimen | None, calibration: Calibration) -> list[str]:
    """Doubts about the frames, and about their match to the calibration's."""
    notes = list(chip.warnings)
    if blank:
        notes += [f"The blank: {warning}" for warning in blank.warnings]
        if blank.crowded_frames:
            notes.append(f"The blank has {blank.crowded_frames} crowded frames, so its background may be too low.")
    if chip.analyses != frozenset(calibration.analyses):
        notes.append("The chip and the calibration were read with different models or search ranges.")
    return notes


def of_assumptions(figures: Figures, look_used: bool) -> list[str]:
    """What the result rests on."""
    notes = []
    if figures.branch:
        notes.append(f"Every proton is assumed to lie on the {figures.branch} branch.")
    if figures.dn_de_low[-1]:
        notes.append(
            "The spectrum reaches the end of the window. The fluence lacks any protons too fast to be counted."
        )
    if look_used:
        notes.append("Slow and fast protons are told apart by their look, which needs the calibration's lighting.")
    if figures.blank is None:
        notes.append("No blank is subtracted, so any background counts as protons.")
    return notes
