"""Finding the frames that may show the same pits as a new one, without comparing it with each.

This is geometric hashing. A triangle of pits has the same sides in every view, however the chip was shifted or turned.
Each pair of like triangles votes for one alignment of their frames, and votes agree only where the frames overlap.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from pitwatch.geometry import Alignment
from pitwatch.physics.patterns import Pattern
from pitwatch.records import Floats, Indices, Points

# Times the root of a triangle's longest side: 1.2 px for a side of 100 px. Blur moves centres by pixels.
_TOLERANCE, _BLURRED_TOLERANCE = 0.12, 0.4
_BLURRED_EDGE_PX = 8
_MOST_HITS = 24  # for one triangle in one tree; only lattices and dust on the camera give more
_TURN_BIN_RAD, _SHIFT_BIN_PX = 0.1, 64
_UNMOVED_PX = 2.0
_FEW_HITS = 6
_LEAST_UNMOVED_SHARE = 0.03  # of the triangles; dust on the camera gives a few votes to any two frames


class Candidate(NamedTuple):
    frame: int
    alignment: Alignment  # roughly, from the new frame to that one
    votes: int


class _Kind(NamedTuple):
    """Frames of one kind are searched together."""

    width: int
    height: int
    blurred: bool


class _Tree:
    """Triangles, searchable by shape, and the frame of each."""

    def __init__(self, corners: Points, frames: Indices) -> None:
        self.corners, self.frames = corners, frames
        self._shapes = KDTree(_shapes(corners), balanced_tree=False, compact_nodes=False)

    def hits(self, shapes: Floats, tolerance: float) -> tuple[Indices, Points, Indices]:
        """For each pair of like triangles: the number of the given one, and the corners and frame of the other."""
        distances, rows = self._shapes.query(shapes, _MOST_HITS, distance_upper_bound=tolerance)
        found = np.isfinite(distances)
        hit_rows = np.asarray(rows)[found]
        return np.nonzero(found)[0], self.corners[hit_rows], self.frames[hit_rows]


class TriangleIndex:
    """The triangles of many frames. Which frames are candidates for each other does not depend on which came first."""

    def __init__(self) -> None:
        self._trees: defaultdict[_Kind, list[_Tree]] = defaultdict(list)
        self._triangle_counts: dict[int, int] = {}

    def add(self, frame: int, pattern: Pattern, triangles: Points) -> None:
        """A k-d tree cannot grow, so there are a few, each several times the size of the next."""
        if not len(triangles):
            return
        self._triangle_counts[frame] = len(triangles)
        trees = self._trees[_kind_of(pattern)]
        corners, frames = triangles.astype(np.complex64), np.full(len(triangles), frame)
        while trees and len(trees[-1].frames) < 6 * len(frames):
            merged = trees.pop()
            corners, frames = np.concatenate([merged.corners, corners]), np.concatenate([merged.frames, frames])
        trees.append(_Tree(corners, frames))

    def candidates(self, pattern: Pattern, triangles: Points) -> list[Candidate]:
        """The frames worth comparing with this one, the most voted first. A frame may come with two alignments."""
        own, found = _kind_of(pattern), []
        for kind, trees in self._trees.items():
            tolerance = _BLURRED_TOLERANCE if own.blurred or kind.blurred else _TOLERANCE
            # A frame of another size is either cropped or resampled.
            for scale in sorted({1, resampling(pattern.size, (kind.width, kind.height))}):
                shapes = _shapes(triangles * scale)
                hits = zip(*(tree.hits(shapes, tolerance) for tree in trees), strict=True)
                numbers, there, frames = map(np.concatenate, hits)
                if not len(frames):
                    continue
                here = triangles[numbers]
                here_centred = scale * (here - complex(own.width - 1, own.height - 1) / 2)
                there_centred = there - complex(kind.width - 1, kind.height - 1) / 2
                for voters, unmoved in _winning_votes(here_centred, there_centred, frames):
                    frame = int(frames[voters[0]])
                    fewer_triangles = min(len(triangles), self._triangle_counts[frame])
                    if not unmoved or len(voters) >= _LEAST_UNMOVED_SHARE * fewer_triangles:
                        found.append(Candidate(frame, Alignment.fit(here[voters], there[voters]), len(voters)))
        return sorted(found, key=lambda candidate: -candidate.votes)


def resampling(size: tuple[int, int], other: tuple[int, int]) -> float:
    """The scale from one size of frame to another that could be the same picture. It is 1 if their shapes differ."""
    across, down = other[0] / size[0], other[1] / size[1]
    return across if math.isclose(across, down, rel_tol=0.01) else 1


def _kind_of(pattern: Pattern) -> _Kind:
    return _Kind(*pattern.size, blurred=(pattern.frame.edge_width_px or 0) > _BLURRED_EDGE_PX)


def _shapes(corners: Points) -> Floats:
    """Each triangle's base, and its apex along and above the base, in units that give large triangles more slack."""
    start, end, apex = corners.T
    root_base = np.sqrt(np.abs(end - start))
    apex_on_base = (apex - (start + end) / 2) / (end - start) * root_base
    return np.column_stack([2 * root_base, apex_on_base.real, apex_on_base.imag])


def _winning_votes(here: Points, there: Points, frames: Indices) -> list[tuple[Indices, bool]]:
    """For each frame, the hits that agree on the best move; and apart, those for no move, which dust also gives.

    `here` and `there` are the corners of like triangles, at one scale and measured from their frames' centres.
    """
    turn = np.angle((there[:, 1] - there[:, 0]) / (here[:, 1] - here[:, 0]))
    # Each frame is turned half-way, so that the votes fall alike whichever of the two is the new one.
    shift = there.mean(1) * np.exp(-0.5j * turn) - here.mean(1) * np.exp(0.5j * turn)
    moves = there - here
    unmoved = np.abs(moves).max(1) < _UNMOVED_PX
    unturned = np.abs(moves - moves.mean(1, keepdims=True)).max(1) < _UNMOVED_PX / 2
    bins = np.rint([turn / _TURN_BIN_RAD, shift.real / _SHIFT_BIN_PX, shift.imag / _SHIFT_BIN_PX])
    bins[:, unmoved] = 0

    # Sorted so, the hits of one bin lie together.
    order = np.lexsort((*bins, unmoved, frames))
    ballots = np.vstack([frames, unmoved, bins])[:, order]
    starts = np.flatnonzero(np.diff(ballots, prepend=np.inf).any(0))
    votes = np.diff(starts, append=len(order))
    first_hit = order[starts]
    # One triangle is all that three shared pits give. It counts where it is not turned, and hits are rare.
    _, frame_of_hit, hits_by_frame = np.unique(frames, return_inverse=True, return_counts=True)
    enough = (votes >= 2) | (unturned & (hits_by_frame[frame_of_hit] <= _FEW_HITS))[first_hit]
    contenders = np.flatnonzero(enough)

    winners: dict[tuple[int, bool], Indices] = {}
    for each in contenders[np.lexsort((np.abs(shift[first_hit[contenders]]), -votes[contenders]))]:
        hit = first_hit[each]
        winners.setdefault((frames[hit], bool(unmoved[hit])), order[starts[each] : starts[each] + votes[each]])
    return [(voters, still) for (_, still), voters in winners.items()]
