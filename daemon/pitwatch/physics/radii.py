"""The distribution of a chip's radii."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr, stdtrit

from pitwatch.records import Floats, Indices, Mask, Table
from pitwatch.settings import HistogramSettings

MIN_FIELDS_FOR_ERROR = 5
FOCUS_STEP = 0.03  # of the radius, for the least change of focus that shows


@dataclass(frozen=True)
class Histogram:
    edges_px: list[float]
    counts: list[int]
    white_counts: list[int]  # the rest are black


def passes_cuts(pits: Table, cuts: HistogramSettings) -> Mask:
    return np.asarray(
        (pits["radius"] >= cuts.min_radius_px)
        & (pits["radius"] <= (cuts.max_radius_px or np.inf))
        & (pits["semi_minor"] >= cuts.min_roundness * pits["semi_major"])
        & (pits["contrast"] >= cuts.min_contrast)
    )


def histogram(pits: Table, bin_px: float) -> Histogram:
    """Bins lie on multiples of their width, so that they stay put as the histogram grows."""
    if not len(pits):
        return Histogram([], [], [])
    bins = np.floor(pits["radius"].astype(float) / bin_px).astype(int)
    edges = np.arange(bins.min(), bins.max() + 2) * bin_px
    counts, white = np.bincount(bins - bins.min()), np.bincount(bins - bins.min(), pits["white"])
    return Histogram(edges.round(6).tolist(), counts.tolist(), white.astype(int).tolist())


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
    return float(stdtrit(freedom, ndtr(1))) * math.sqrt((len(counts) - 1) * means_without.var())


def assumed_error(radii_px: Floats, fields: int) -> float:
    """The error of the mean where there are too few fields to measure it: each is taken to be a focus step off."""
    return math.hypot(FOCUS_STEP * radii_px.mean() / math.sqrt(max(fields, 1)), radii_px.std() / len(radii_px) ** 0.5)


def peak(radii_px: Floats) -> float:
    """The most common radius, from a smoothed density (Silverman's bandwidth)."""
    quartiles = np.percentile(radii_px, [25, 75])
    spread = min(float(radii_px.std()), (quartiles[1] - quartiles[0]) / 1.34)
    step = max(0.9 * spread * len(radii_px) ** -0.2 / 5, 0.01)
    counts = np.bincount(((radii_px - radii_px.min()) / step).round().astype(int)).astype(float)
    return float(radii_px.min() + gaussian_filter1d(counts, 5, mode="constant").argmax() * step)


def piles_up(radii_px: Floats, limit_px: float) -> bool:
    """Whether so many radii lie next to a limit that the distribution probably goes on beyond it."""
    near = np.count_nonzero(np.abs(radii_px - limit_px) < max(1, 0.05 * limit_px))
    return bool(near >= max(3, 0.05 * len(radii_px)))
