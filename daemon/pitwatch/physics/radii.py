"""The distribution of a chip's radii."""

import math
from dataclasses import dataclass

import numpy as np

from pitwatch.records import Floats, Indices, Mask, Table
from pitwatch.settings import HistogramSettings

MIN_FIELDS_FOR_ERROR = 5


@dataclass(frozen=True)
class Histogram:
    edges_px: list[float]
    counts: list[int]


def passes_cuts(pits: Table, cuts: HistogramSettings) -> Mask:
    return np.asarray(
        (pits["radius"] >= cuts.min_radius_px)
        & (pits["radius"] <= (cuts.max_radius_px or np.inf))
        & (pits["semi_minor"] >= cuts.min_roundness * pits["semi_major"])
        & (pits["contrast"] >= cuts.min_contrast)
    )


def histogram(radii_px: Floats, bin_px: float) -> Histogram:
    """Bins lie on multiples of their width, so that they stay put as the histogram grows."""
    if not len(radii_px):
        return Histogram([], [])
    bins = np.floor(radii_px / bin_px).astype(int)
    edges = np.arange(bins.min(), bins.max() + 2) * bin_px
    return Histogram(edges.round(6).tolist(), np.bincount(bins - bins.min()).tolist())


def standard_error(radii_px: Floats, frame_of_pit: Indices, fields: int) -> float | None:
    """Half the 68 % interval of the mean, by leaving out one frame at a time.

    The pits of a frame share its focus, which moves their radii more than anything else, so frames are the
    independent samples. With few of them the spread is itself uncertain, which Student's t allows for.
    """
    counts, sums = np.bincount(frame_of_pit), np.bincount(frame_of_pit, radii_px)
    counts, sums = counts[counts > 0], sums[counts > 0]
    freedom = min(fields, len(counts)) - 1
    if freedom + 1 < MIN_FIELDS_FOR_ERROR:
        return None
    means_without = (sums.sum() - sums) / (counts.sum() - counts)
    student_t = 1 + 0.5 / freedom + 0.25 / freedom**2  # its series at one sigma
    return student_t * math.sqrt((len(counts) - 1) * means_without.var())


def peak(radii_px: Floats) -> float:
    """The most common radius, from a smoothed density (Silverman's bandwidth)."""
    quartiles = np.percentile(radii_px, [25, 75])
    spread = min(float(radii_px.std()), (quartiles[1] - quartiles[0]) / 1.34)
    step = max(0.9 * spread * len(radii_px) ** -0.2 / 5, 0.01)
    fine = histogram(radii_px, step)
    kernel = np.exp(-0.5 * (np.arange(-15, 16) / 5) ** 2)
    return float(fine.edges_px[0] + (np.convolve(fine.counts, kernel).argmax() - 15 + 0.5) * step)


def piles_up(radii_px: Floats, limit_px: float) -> bool:
    """Whether so many radii lie next to a limit that the distribution probably goes on beyond it."""
    near = np.count_nonzero(np.abs(radii_px - limit_px) < max(1, 0.05 * limit_px))
    return bool(near >= max(3, 0.05 * len(radii_px)))
