"""A frame's pattern of pits, and the triangles by which it is looked up."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from pitwatch.geometry import centres_of, clearance, look_up, region_of
from pitwatch.records import Floats, Indices, Mask, Points, Reading

# Triangles are chosen region by region, so that a narrow overlap, or the dense side of a frame, has its share.
_REGIONS = (6, 8)
_TRIANGLES_A_REGION = 8
_BORDER_SHARE, _MOST_BORDER_PITS = 0.08, 200
_LATTICE_STEPS = 3
_LATTICE_SAMPLE = 64
_LATTICE_REACH_PX = 6.0


@dataclass(frozen=True, eq=False)
class Pattern:
    """A frame as it was measured, before any decision of a person's, ready to be compared with others."""

    frame: Reading

    @property
    def size(self) -> tuple[int, int]:
        return self.frame.width, self.frame.height

    @property
    def centres(self) -> Points:
        return centres_of(self.frame.pits).astype(complex)

    @property
    def landmarks(self) -> Mask:
        """The pits that another view can be expected to find, and in the same place."""
        return np.asarray(~self.frame.pits["cut"] & ~self.frame.pits["doubtful"])

    def nearest(self, points: Points, reach_px: float) -> tuple[Indices, Indices]:
        """The points that have a pit within reach, and the row of the nearest pit to each."""
        distances, rows = self._tree.query(_as_xy(points), distance_upper_bound=reach_px)
        found = np.flatnonzero(np.isfinite(distances))
        return found, np.asarray(rows)[found]

    def shows(self, points: Points, margin_px: Floats | float = 0) -> Mask:
        """Which points lie in the sharp part of the frame, that far clear of its border."""
        return (clearance(points, *self.size) >= margin_px) & look_up(self.frame.sharp_regions, points, *self.size)

    def triangles(self) -> Points:
        """Triangles of neighbouring pits, a row each: the two ends of the longest side, and then the apex.

        Each is wound the same way, so that every view lists its corners in one order.
        """
        centres = self.centres[self.landmarks]
        if len(centres) < 3:
            return np.zeros((0, 3), complex)
        triples = self._best_triples(centres, np.arange(len(centres)))
        # In a narrow overlap, a sparse frame's nearest neighbours are mostly ones that the other frame does not show.
        outer = np.flatnonzero(clearance(centres, *self.size) < _BORDER_SHARE * self.frame.width)
        if 3 <= len(outer) <= _MOST_BORDER_PITS:
            triples = np.concatenate([triples, self._best_triples(centres, outer)])
        corners = centres[triples[_first_listed(triples)]]

        corners = np.take_along_axis(corners, np.argsort(_opposite_sides(corners)), 1)
        start, end, apex = corners.T
        backward = ((apex - start) / (end - start)).imag < 0
        corners[backward] = corners[backward][:, [1, 0, 2]]
        return corners

    def regularity(self, reach_px: float) -> float:
        """The share of pits that have a like pit one lattice step on, within reach in place and radius together.

        It is near 0 for random pits, and near 1 for pits in rows, where any field fits any other.
        """
        shares = [(np.count_nonzero(misses <= reach_px) - 1) / (len(misses) - 1) for misses in self._lattice_misses]
        return max([0, *shares])

    def _best_triples(self, centres: Points, among: Indices) -> Indices:
        """In each region, those of the nearest neighbours, as a missed pit spoils the fewest; and of those the largest,
        as they are the rarest."""
        triples, remoteness = _neighbour_triples(centres[among])
        corners = centres[among[triples]]
        longest = _opposite_sides(corners).max(1)
        region = np.ravel_multi_index(region_of(corners.mean(1), *self.size, _REGIONS), _REGIONS)
        order = np.lexsort((-longest, remoteness, region))
        place_in_region = np.arange(len(order)) - np.searchsorted(region[order], region[order])
        chosen = order[(place_in_region < _TRIANGLES_A_REGION) & (longest[order] > 0)]
        return np.asarray(among[triples[chosen]])

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(_as_xy(self.centres), balanced_tree=False)

    @cached_property
    def _lattice_misses(self) -> list[Floats]:
        """For a few steps from a pit to its neighbour, how far other pits land from a like pit by the same step."""
        centres, radii = self.centres, self.frame.pits["radius"]
        landmarks = np.flatnonzero(self.landmarks)
        sample = landmarks[:: len(landmarks) // _LATTICE_SAMPLE + 1]
        origins = sample[:: len(sample) // _LATTICE_STEPS + 1]
        neighbours = np.asarray(self._tree.query(_as_xy(centres[origins]), 2)[1])[:, 1]
        misses_by_step = []
        for step in centres[neighbours] - centres[origins]:
            if abs(step) <= _LATTICE_REACH_PX:  # each pit would land on itself
                continue
            starts = sample[clearance(centres[sample] + step, *self.size) > radii[sample]]
            landed, rows = self.nearest(centres[starts] + step, _LATTICE_REACH_PX)
            if len(landed) >= 3:
                steps = centres[rows] - centres[starts[landed]]
                misses = np.full(len(starts), np.inf)
                misses[landed] = np.hypot(np.abs(steps - steps.mean()), radii[rows] - radii[starts[landed]])
                misses_by_step.append(misses)
        return misses_by_step


def _neighbour_triples(centres: Points) -> tuple[Indices, Indices]:
    """Each pit with each two of its nearest neighbours, and how many neighbours out the farther of those is."""
    count = len(centres)
    wanted = 5 if count <= 60 else 4 if count <= 200 else 3 if count <= 600 else 2  # enough to fill the regions
    ranks = np.array(sorted(combinations(range(1, min(wanted, count - 1) + 1), 2), key=max))
    places = _as_xy(centres)
    nearest = np.asarray(KDTree(places, balanced_tree=False).query(places, ranks.max() + 1)[1])
    triples = np.sort(np.concatenate([nearest[:, [0, nearer, farther]] for nearer, farther in ranks]))
    kept = _first_listed(triples)
    return triples[kept], np.repeat(ranks[:, 1], count)[kept]


def _first_listed(triples: Indices) -> Indices:
    """Where each different triple first appears."""
    numbers = np.ravel_multi_index(tuple(triples.T), (triples.max(initial=0) + 1,) * 3)
    return np.unique(numbers, return_index=True)[1]


def _opposite_sides(corners: Points) -> Floats:
    return np.asarray(np.abs(corners[:, [1, 2, 0]] - corners[:, [2, 0, 1]]))


def _as_xy(points: Points) -> Floats:
    return np.column_stack([points.real, points.imag])
