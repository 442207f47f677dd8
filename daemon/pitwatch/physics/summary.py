"""Everything that is said about one chip's pits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.physics import radii
from pitwatch.physics.density import Density, density, sample_of, why_lower_bound
from pitwatch.physics.efficiency import PERFECT, Efficiency
from pitwatch.physics.focus_error import focus_error
from pitwatch.physics.proton_radius import LEAST_PITS
from pitwatch.physics.sightings import tally_sharp
from pitwatch.physics.views import Tally, View, tally
from pitwatch.records import Floats, Indices, Mask, Polarity, Role, Verdict
from pitwatch.settings import HistogramSettings, PitSettings

_DISAGREEMENT_SIGMAS = 3


@dataclass(frozen=True)
class Notice:
    kind: str
    message: str


@dataclass(frozen=True)
class ChipSummary:
    frames: dict[Verdict, int]
    pits: int
    fields: int
    polarity: str | None  # of the frames used: white, black or all
    mean_radius_px: float | None
    sd_radius_px: float | None
    sem_radius_px: float | None
    median_radius_px: float | None
    peak_radius_px: float | None
    focus_corrected: bool
    focus_error: float | None  # how far focus may have moved all the radii, as a share of them (one SD)
    histogram: radii.Histogram
    density: Density | None
    repeated_pits: int  # sightings dropped for a sharper one
    warnings: list[Notice]


def summarise(
    views: Sequence[View],
    bursts: Mapping[str, Counter[Verdict]],
    cuts: HistogramSettings,
    search: PitSettings,
    role: Role = Role.CALIBRATION,
    efficiency: Efficiency = PERFECT,
) -> ChipSummary:
    """`views` are the chip's good and empty frames; `bursts` counts all its frames by verdict."""
    everything, polarity, used = _select(views, cuts, role)
    passed = radii.passes_cuts(used.pits, cuts)
    counted = passed & used.distinct
    radii_px = used.pits["radius"][counted].astype(float)
    frames = {verdict: sum(burst[verdict] for burst in bursts.values()) for verdict in Verdict}
    available = int((radii.passes_cuts(everything.pits, cuts) & everything.distinct).sum())
    sample = sample_of(views, {name: burst[Verdict.BLURRED] for name, burst in bursts.items()}, efficiency)
    per_area = density(sample, radii.passes_cuts(sample.pits, cuts), frames[Verdict.CROWDED]) if sample else None
    return ChipSummary(
        frames=frames,
        pits=len(radii_px),
        fields=used.fields,
        polarity=str(polarity) if everything.views else None,
        mean_radius_px=float(radii_px.mean()) if len(radii_px) else None,
        sd_radius_px=float(radii_px.std(ddof=1)) if len(radii_px) > 1 else None,
        sem_radius_px=radii.standard_error(radii_px, used.view_of_pit[counted], used.fields),
        median_radius_px=float(np.median(radii_px)) if len(radii_px) else None,
        peak_radius_px=radii.peak(radii_px) if len(radii_px) else None,
        focus_corrected=any(view.reading.focus_corrected and len(view.reading.pits) for view in used.views),
        focus_error=focus_error(used),
        histogram=radii.histogram(used.pits[counted], cuts.bin_px),
        density=per_area,
        repeated_pits=int((passed & ~used.distinct).sum()),
        warnings=[
            *_range_warnings(radii_px, views, search),
            *_density_warnings(per_area, frames[Verdict.CROWDED]),
            *_selection_warnings(used, polarity, cuts, len(radii_px), available),
        ],
    )


def counted_rows(views: Sequence[View], cuts: HistogramSettings, role: Role = Role.CALIBRATION) -> dict[int, Indices]:
    """Which of each view's pits are in the histogram, by the view's id."""
    _, _, used = _select(views, cuts, role)
    counted = radii.passes_cuts(used.pits, cuts) & used.distinct
    ends = np.searchsorted(used.view_of_pit[counted], np.arange(len(used.views)), "right")
    return {view.id: rows for view, rows in zip(used.views, np.split(used.row_of_pit[counted], ends), strict=False)}


def _select(views: Sequence[View], cuts: HistogramSettings, role: Role) -> tuple[Tally, str, Tally]:
    """The frames that could go into the histogram, the polarity chosen among them, and the frames that have it."""
    polarity: str = cuts.polarity
    if role is Role.CALIBRATION or polarity == "published":
        everything = tally([view for view in views if view.reading.verdict is Verdict.GOOD])
    else:
        everything = tally_sharp(views)
    if polarity == "published":
        # A repeat must not decide, for one pit can look white at one focus and black at another.
        any_white = (_white_frames(everything) & (everything.own_share > 0.5)).any()
        polarity = Polarity.WHITE if any_white else Polarity.BLACK
    elif polarity == "auto":
        polarity = Polarity.WHITE if role is Role.CALIBRATION and _polarities_disagree(everything, cuts) else "all"
    if polarity == "all":
        present = {view.reading.polarity for view in everything.views} - {None}
        return everything, str(present.pop()) if len(present) == 1 else polarity, everything
    return everything, polarity, tally_sharp([view for view in everything.views if view.reading.polarity == polarity])


def _white_frames(counted: Tally) -> Mask:
    return np.array([view.reading.polarity is Polarity.WHITE for view in counted.views], bool)


def _polarities_disagree(good: Tally, cuts: HistogramSettings) -> bool:
    """Whether the white and the black frames each give a mean radius, and these differ beyond their errors."""
    white, counted = _white_frames(good), good.distinct & radii.passes_cuts(good.pits, cuts)
    means, errors = [], []
    for frames in white, ~white:
        chosen, fields = counted & frames[good.view_of_pit], int((good.own_share[frames] > 0.5).sum())
        if not fields or chosen.sum() < LEAST_PITS:
            return False
        radii_px = good.pits["radius"][chosen].astype(float)
        means.append(radii_px.mean())
        measured = radii.standard_error(radii_px, good.view_of_pit[chosen], fields)
        errors.append(measured or radii.assumed_error(radii_px, fields))
    return bool(abs(means[0] - means[1]) > _DISAGREEMENT_SIGMAS * np.hypot(errors[0], errors[1]))


def _range_warnings(radii_px: Floats, views: Sequence[View], search: PitSettings) -> list[Notice]:
    warnings = []
    if radii.piles_up(radii_px, search.min_radius_px):
        message = f"Radii pile up at the lower limit of {search.min_radius_px:g} px, so smaller pits are being missed."
        warnings.append(Notice("lower_limit", f"{message} {search.radii.remedy_for_smaller_pits}"))
    oversize = sum(view.reading.oversize_pits for view in views)
    seen = sum(len(view.reading.pits) for view in views)
    if radii.piles_up(radii_px, search.max_radius_px) or oversize >= max(3, 0.02 * seen):
        message = f"Radii reach the upper limit of {search.max_radius_px:g} px, so larger pits are being missed."
        warnings.append(Notice("upper_limit", f"{message} Raise pits.max_radius_px."))
    return warnings


def _density_warnings(per_area: Density | None, crowded: int) -> list[Notice]:
    if per_area is None or not per_area.is_lower_bound:
        return []
    return [Notice("crowded", f"The density is only a lower bound, because {why_lower_bound(per_area, crowded)}.")]


def _selection_warnings(used: Tally, polarity: str, cuts: HistogramSettings, pits: int, available: int) -> list[Notice]:
    warnings = []
    left_out = f"Using only {polarity} frames leaves out {available - pits} of {available} pits."
    if cuts.polarity == "auto" and pits < available:
        warnings.append(Notice("polarity", f"White and black frames give different mean radii. {left_out}"))
    elif pits < available / 2:
        warnings.append(Notice("polarity", f"{left_out} Set histogram.polarity to choose others."))
    if used.camera_dust:
        message = f"Spots that stay put from field to field were left out as dust on the camera: {used.camera_dust}."
        warnings.append(Notice("camera_dust", message))
    return warnings
