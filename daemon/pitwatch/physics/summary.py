"""Everything that is said about one chip's pits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.physics import radii
from pitwatch.physics.density import Density, density, sample_of
from pitwatch.physics.views import Tally, View, tally
from pitwatch.records import Floats, Indices, Polarity, Verdict
from pitwatch.settings import HistogramSettings, PitSettings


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
    histogram: radii.Histogram
    density: Density | None
    repeated_pits: int  # sightings dropped for a sharper one
    warnings: list[Notice]


def summarise(
    views: Sequence[View], bursts: Mapping[str, Counter[Verdict]], cuts: HistogramSettings, search: PitSettings
) -> ChipSummary:
    """`views` are the chip's good and empty frames; `bursts` counts all its frames by verdict."""
    good, polarity, used = _select(views, cuts)
    passed = radii.passes_cuts(used.pits, cuts)
    counted = passed & used.distinct
    radii_px = used.pits["radius"][counted].astype(float)
    frames = {verdict: sum(burst[verdict] for burst in bursts.values()) for verdict in Verdict}

    available = len(radii_px)
    if len(used.views) < len(good):
        everything = tally(good)
        available = int((radii.passes_cuts(everything.pits, cuts) & everything.distinct).sum())
    sample = sample_of(views, {name: burst[Verdict.BLURRED] for name, burst in bursts.items()})
    return ChipSummary(
        frames=frames,
        pits=len(radii_px),
        fields=used.fields,
        polarity=str(polarity) if good else None,
        mean_radius_px=float(radii_px.mean()) if len(radii_px) else None,
        sd_radius_px=float(radii_px.std(ddof=1)) if len(radii_px) > 1 else None,
        sem_radius_px=radii.standard_error(radii_px, used.view_of_pit[counted], used.fields),
        median_radius_px=float(np.median(radii_px)) if len(radii_px) else None,
        peak_radius_px=radii.peak(radii_px) if len(radii_px) else None,
        histogram=radii.histogram(radii_px, cuts.bin_px),
        density=density(sample, cuts) if sample else None,
        repeated_pits=int((passed & ~used.distinct).sum()),
        warnings=[
            *_range_warnings(radii_px, views, search),
            *_selection_warnings(used, polarity, len(radii_px), available, frames[Verdict.CROWDED]),
        ],
    )


def counted_rows(views: Sequence[View], cuts: HistogramSettings) -> dict[int, Indices]:
    """Which of each view's pits are in the histogram, by the view's id."""
    _, _, used = _select(views, cuts)
    counted = radii.passes_cuts(used.pits, cuts) & used.distinct
    ends = np.searchsorted(used.view_of_pit[counted], np.arange(len(used.views)), "right")
    return {view.id: rows for view, rows in zip(used.views, np.split(used.row_of_pit[counted], ends), strict=False)}


def _select(views: Sequence[View], cuts: HistogramSettings) -> tuple[list[View], str, Tally]:
    """The good views, the polarity chosen among them, and the pits of the views that have it."""
    good = [view for view in views if view.reading.verdict is Verdict.GOOD]
    polarity: str = cuts.polarity
    if polarity == "auto":
        polarity = Polarity.WHITE if any(view.reading.polarity is Polarity.WHITE for view in good) else Polarity.BLACK
    return good, polarity, tally([view for view in good if polarity in ("all", view.reading.polarity)])


def _range_warnings(radii_px: Floats, views: Sequence[View], search: PitSettings) -> list[Notice]:
    warnings = []
    if radii.piles_up(radii_px, search.min_radius_px):
        message = f"Radii pile up at the lower limit of {search.min_radius_px:g} px, so smaller pits are being missed."
        warnings.append(Notice("lower_limit", f"{message} Use a higher magnification or lower pits.min_radius_px."))
    oversize = sum(view.reading.oversize_pits for view in views)
    seen = sum(len(view.reading.pits) for view in views)
    if radii.piles_up(radii_px, search.max_radius_px) or oversize >= max(3, 0.02 * seen):
        message = f"Radii reach the upper limit of {search.max_radius_px:g} px, so larger pits are being missed."
        warnings.append(Notice("upper_limit", f"{message} Raise pits.max_radius_px."))
    return warnings


def _selection_warnings(used: Tally, polarity: str, pits: int, available: int, crowded: int) -> list[Notice]:
    warnings = []
    if pits < available / 2:
        message = f"Using only {polarity} frames leaves out {available - pits} of {available} pits."
        warnings.append(Notice("polarity", f"{message} Set histogram.polarity to choose others."))
    if used.camera_dust:
        message = f"Spots that stay put from field to field were left out as dust on the camera: {used.camera_dust}."
        warnings.append(Notice("camera_dust", message))
    if crowded and available:
        message = f"The density is a lower bound, because crowded frames cannot be counted: {crowded} left out."
        warnings.append(Notice("crowded", message))
    return warnings
