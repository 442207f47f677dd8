"""Pits per area, from every sharp frame of every burst."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.physics.efficiency import LEAST_EFFICIENCY, RADII_PX, Efficiency
from pitwatch.physics.sightings import credits_of, tally_sharp
from pitwatch.physics.views import Tally, View
from pitwatch.records import Floats, Indices, Mask, Table


@dataclass(frozen=True)
class Sample:
    """A chip's distinct pits of either polarity, and the area that they were found in."""

    pits: Table
    frame_of_pit: Indices
    counts: Floats  # 1 for each pit, or less for one that may be an unrecognised repeat
    inside: Floats  # for each pit, the share of pits of its size that the border leaves whole
    found: Floats  # and the share of pits like it that the finder finds
    frame_megapixels: Floats  # examined in each frame, with what several show counted once
    crowding: Floats  # the share of pits that their neighbours leave visible, at RADII_PX
    frame_size: tuple[int, int]

    @property
    def area_megapixels(self) -> float:
        return float(self.frame_megapixels.sum())

    @property
    def weights(self) -> Floats:
        """How many pits on the chip each one stands for."""
        return np.asarray(self.counts / self.inside / self.found)

    def exposure_megapixels(self, radii_px: Floats) -> Floats:
        """The area in which a pit of each radius would have been whole and not hidden by others."""
        # Where frames overlap, one shows pits that the other's border cut.
        whole_here = whole_share(self.pits["radius"], np.array(self.frame_size))
        regained = np.mean((self.inside - whole_here) / (1 - whole_here)) if len(self.pits) else 0
        whole = whole_share(radii_px, np.array(self.frame_size))
        return np.asarray(self.area_megapixels * (whole + regained * (1 - whole)) * self.visible_share(radii_px))

    def visible_share(self, radii_px: Floats) -> Floats:
        """The share of pits of each radius that their neighbours leave visible."""
        return np.asarray(np.interp(np.log(radii_px), np.log(RADII_PX), self.crowding))


@dataclass(frozen=True)
class Density:
    per_megapixel: float
    error_per_megapixel: float  # from counting, and from any further scatter between frames
    counting_error_per_megapixel: float
    pits: int
    area_megapixels: float
    efficiency: float  # the share of pits that were found; the density is corrected for it
    crowded_share: float  # of the sharp frames, those left out as crowded
    is_lower_bound: bool


def sample_of(views: Sequence[View], blurred_by_burst: Mapping[str, int], efficiency: Efficiency) -> Sample | None:
    """From a chip's good and empty frames. None if they hold no sharp area."""
    counted = tally_sharp(views)
    credit = credits_of(counted, blurred_by_burst)
    sizes = np.array([(view.reading.width, view.reading.height) for view in views], float).reshape(-1, 2)
    sharp_shares = [np.count_nonzero(view.reading.sharp_regions) / view.reading.sharp_regions.size for view in views]
    sharp_px2 = sizes.prod(1) * sharp_shares
    megapixels = sharp_px2 * counted.own_share * credit / 1e6
    if not megapixels.any():
        return None
    whole = whole_share(counted.pits["radius"], sizes[counted.view_of_pit])
    alone = np.maximum(efficiency.alone(counted.pits["radius"], counted.pits["contrast"]), LEAST_EFFICIENCY)
    visible, crowding = efficiency.in_crowd(counted.pits, 1 / whole / alone, counted.view_of_pit, sharp_px2)
    kept = counted.distinct & (credit[counted.view_of_pit] > 0)
    width, height = sizes[megapixels.argmax()]
    return Sample(
        pits=counted.pits[kept],
        frame_of_pit=counted.view_of_pit[kept],
        counts=credit[counted.view_of_pit[kept]],
        inside=whole[kept] * _regained_by_overlap(counted, whole),
        found=(alone * visible)[kept],
        frame_megapixels=megapixels,
        crowding=crowding,
        frame_size=(int(width), int(height)),
    )


def density(sample: Sample, chosen: Mask, crowded_frames: int = 0) -> Density:
    """Of the chosen pits: Σ weights / area.

    The counting error is Poisson's. Where the frames scatter by more than that, as under an uneven beam, the whole
    error is that of a ratio estimator with frames as the samples.
    """
    weights, area = sample.weights[chosen], sample.area_megapixels
    total = float(weights.sum())
    counting = math.sqrt((weights**2 / sample.counts[chosen]).sum()) or 1.0
    by_frame = np.bincount(sample.frame_of_pit[chosen], weights, len(sample.frame_megapixels))
    frames = int(np.count_nonzero(sample.frame_megapixels))
    misses = by_frame - total * sample.frame_megapixels / area
    scatter = math.sqrt((misses**2).sum() * frames / max(frames - 1, 1))
    found = float((weights * sample.found[chosen]).sum()) / total if total else 1.0
    return Density(
        per_megapixel=total / area,
        error_per_megapixel=max(counting, scatter) / area,
        counting_error_per_megapixel=counting / area,
        pits=len(weights),
        area_megapixels=area,
        efficiency=found,
        crowded_share=crowded_frames / (crowded_frames + len(sample.frame_megapixels)),
        is_lower_bound=bool(crowded_frames) or found < LEAST_EFFICIENCY,
    )


def why_lower_bound(per_area: Density, crowded_frames: int) -> str:
    """The end of a sentence."""
    if not crowded_frames:
        return "under half of the pits can be found"
    return (
        f"crowded frames cannot be counted: {crowded_frames} left out, {per_area.crowded_share:.0%} of the sharp frames"
    )


def whole_share(radii_px: Floats, frame_sizes: Floats) -> Floats:
    """(W − 2r)(H − 2r) / (W·H): the share of pits that the border does not cut."""
    return np.asarray((np.maximum(frame_sizes - 2.0 * radii_px[:, None], 1) / frame_sizes).prod(1))


def _regained_by_overlap(counted: Tally, whole: Floats) -> float:
    """Where frames overlap, one shows pits that the other's border cut, and less needs making up."""
    expected = (counted.own_share[counted.view_of_pit] / whole).sum()
    return float((1 / whole[counted.distinct]).sum() / expected) if expected else 1.0
