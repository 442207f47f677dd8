"""A frame's geometry: the grid of regions over it, and its border."""

import numpy as np

from pitwatch.records import Floats, Indices, Mask, Points, Table


def centres_of(pits: Table) -> Points:
    return np.asarray(pits["x"] + 1j * pits["y"])


def region_centres(width: int, height: int, grid: tuple[int, int]) -> Points:
    rows, columns = np.indices(grid) + 0.5
    return np.asarray(columns * width / grid[1] + 1j * rows * height / grid[0] - 0.5 - 0.5j)


def region_of(points: Points, width: int, height: int, grid: tuple[int, ...]) -> tuple[Indices, Indices]:
    """Row and column of the region that each point lies in, or lies nearest to."""
    rows = np.clip(points.imag * grid[0] // height, 0, grid[0] - 1).astype(int)
    return rows, np.clip(points.real * grid[1] // width, 0, grid[1] - 1).astype(int)


def look_up(regions: Mask, points: Points, width: int, height: int) -> Mask:
    """The value of each point's region."""
    return np.asarray(regions[region_of(points, width, height, regions.shape)])


def clearance(points: Points, width: int, height: int) -> Floats:
    """From each point to the nearest border; negative outside."""
    across = np.minimum(points.real, width - 1 - points.real)
    return np.asarray(np.minimum(across, np.minimum(points.imag, height - 1 - points.imag)) + 0.5)
