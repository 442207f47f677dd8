"""Finding points near each other without comparing all with all. Points are complex: x + iy.

Workers use this, and importing scipy's k-d tree would add a third of a second to the start of each.
"""

import numpy as np

from pitwatch.records import Floats, Indices, Points


def _expand_ranges(starts: Indices, stops: Indices) -> tuple[Indices, Indices]:
    """Every index in each range, beside the number of its range."""
    lengths = stops - starts
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + np.repeat(stops - np.cumsum(lengths), lengths)


def within_reach(points: Points, others: Points, reach: Floats | float) -> tuple[Indices, Indices]:
    """All (point, other) index pairs that lie within the point's reach."""
    if not len(points) or not len(others):
        return np.zeros(0, int), np.zeros(0, int)
    reach = np.broadcast_to(reach, points.shape)
    # The plane is cut into bands, laid end to end, so high that no reach spans more than two.
    band_height = 2.001 * float(reach.max()) + 1e-3
    band_length = 2 * float(max(np.abs(points.real).max(), np.abs(others.real).max())) + 2 * band_height
    keys = np.floor(others.imag.astype(float) / band_height) * band_length + others.real
    order = np.argsort(keys)
    lowest_band = np.floor((points.imag.astype(float) - reach) / band_height)
    middles = (lowest_band + np.array([[0], [1]])) * band_length + points.real
    starts, stops = np.searchsorted(keys[order], [middles - reach - 1e-3, middles + reach + 1e-3])
    owner, slot = _expand_ranges(starts.ravel(), stops.ravel())
    point, other = owner % len(points), order[slot]
    near = np.abs(points[point] - others[other]) <= reach[point]
    return point[near], other[near]


def close_pairs(points: Points, reach: Floats | float) -> tuple[Indices, Indices]:
    """All pairs of different points where the second lies within the first's reach."""
    first, second = within_reach(points, points, reach)
    return first[first != second], second[first != second]
