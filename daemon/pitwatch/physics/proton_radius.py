"""The radius and the look that a chip of one energy gives a calibration."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from pitwatch.physics.frozen import Frozen
from pitwatch.physics.radii import FOCUS_STEP, assumed_error, passes_cuts, standard_error
from pitwatch.physics.views import Tally, View, tally
from pitwatch.records import Mask, Table, Verdict, usable
from pitwatch.settings import HistogramSettings

LEAST_PITS = 10
LEAST_ROUNDNESS = 0.85  # a more oblique track's radius does not give its energy
_AXIS_NOISE_PX = 0.5
_STRAY_BEYOND_SDS = 3.5
_SD_PER_MEDIAN_DEVIATION = 1.4826
Polarities = Literal["all", "white", "black"]


class Imaging(Frozen):
    """How some radii were measured. Each list has one entry where all frames agree, and none where it is not known."""

    frame_sizes: list[tuple[int, int]] = Field(default=[])
    focus_corrected: list[bool] = Field(default=[False])

    @classmethod
    def of(cls, views: Sequence[View]) -> Self:
        """Of the frames that hold pits."""
        frames = [view.reading for view in views if usable(view.reading.pits).any()]
        sizes = sorted({(frame.width, frame.height) for frame in frames})
        return cls(frame_sizes=sizes, focus_corrected=sorted({frame.focus_corrected for frame in frames}))


class ProtonRadius(Frozen):
    radius_px: PositiveFloat
    radius_error_px: NonNegativeFloat
    error_assumed: bool  # too few fields to measure it, so a focus step for each is assumed
    focus_systematic_px: NonNegativeFloat
    spread_px: NonNegativeFloat  # of single pits
    stray_share: float = Field(default=0.01, ge=0, le=1)  # pits too far from the median to be counted
    contrast: float
    contrast_spread: NonNegativeFloat
    core: float | None = None  # None where the pits were measured without it
    core_spread: NonNegativeFloat | None = None
    look_correlation: float = Field(default=0, ge=-1, le=1)  # between contrast and core
    white_share: float = Field(ge=0, le=1)
    pits: PositiveInt
    imaging: Imaging = Imaging()
    frame_hashes: list[str]


def is_oblique(pits: Table) -> Mask:
    """Too elongated for a proton that arrived head-on. A pit that touches another has no trustworthy shape."""
    flattened = pits["semi_minor"] < np.minimum(
        LEAST_ROUNDNESS * pits["semi_major"], pits["semi_major"] - 2 * _AXIS_NOISE_PX
    )
    return np.asarray(flattened & ~pits["overlaps"])


def proton_radii(views: Sequence[View], cuts: HistogramSettings) -> dict[Polarities, ProtonRadius]:
    """For all pits, and for the white and the black ones apart, wherever there are enough round ones."""
    counted = tally([view for view in views if view.reading.verdict is Verdict.GOOD])
    pits, imaging = counted.pits, Imaging.of(counted.views)
    round_ = counted.distinct & passes_cuts(pits, cuts) & ~is_oblique(pits)
    chosen: dict[Polarities, Mask] = {"all": round_, "white": round_ & pits["white"], "black": round_ & ~pits["white"]}
    return {name: _radius(counted, kept, imaging) for name, kept in chosen.items() if kept.sum() >= LEAST_PITS}


def _radius(counted: Tally, chosen: Mask, imaging: Imaging) -> ProtonRadius:
    """The mean of the pits near the median: as precise as a mean, and unmoved by strays."""
    distance = np.abs(counted.pits["radius"] - np.median(counted.pits["radius"][chosen]))
    robust_sd = _SD_PER_MEDIAN_DEVIATION * float(np.median(distance[chosen]))
    kept = chosen & (distance <= max(_STRAY_BEYOND_SDS * robust_sd, 0.3))
    pits = counted.pits[kept]
    radii, contrasts, cores = (pits[name].astype(float) for name in ("radius", "contrast", "core"))
    error = standard_error(radii, counted.view_of_pit[kept], counted.fields)
    has_core, both_vary = not np.isnan(cores).any(), cores.std() * contrasts.std() > 1e-9
    return ProtonRadius(
        radius_px=radii.mean(),
        radius_error_px=error or assumed_error(radii, counted.fields),
        error_assumed=not error,
        focus_systematic_px=FOCUS_STEP * radii.mean(),
        spread_px=radii.std(ddof=1),
        stray_share=1 - kept.sum() / chosen.sum(),
        contrast=contrasts.mean(),
        contrast_spread=contrasts.std(),
        core=cores.mean() if has_core else None,
        core_spread=cores.std() if has_core else None,
        look_correlation=np.corrcoef(contrasts, cores)[0, 1] if both_vary else 0,
        white_share=pits["white"].mean(),
        pits=len(pits),
        imaging=imaging,
        frame_hashes=sorted(view.content_hash for view in counted.views),
    )
