"""Finding points near each other without comparing all with all. Points are complex: x + iy."""

import numpy as np

from pitwatch.records import Floats, Indices, Points


def expand_ranges(starts: Indices, stops: Indices) -> tuple[Indices, Indices]:
    """Every index in each range, beside the number of its range."""
    lengths = stops - starts
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + np.repeat(stops - np.cumsum(lengths), lengths)


def within_reach(points: Points, others: Points, reach: Floats | float) -> tuple[Indices, Indices]:
    """All (point, other) index pairs that lie within the point's reach."""
    order = np.argsort(others.real, kind="stable")
    xs = others.real[order]
    point, slot = expand_ranges(
        np.searchsorted(xs, points.real - reach), np.searchsorted(xs, points.real + reach, "right")
    )
    other = order[slot]
    near = np.abs(points[point] - others[other]) <= np.broadcast_to(reach, points.shape)[point]
    return point[near], other[near]


def close_pairs(points: Points, reach: Floats | float) -> tuple[Indices, Indices]:
    """All pairs of different points where the second lies within the first's reach."""
    first, second = within_reach(points, points, reach)
    return first[first != second], second[first != second]
