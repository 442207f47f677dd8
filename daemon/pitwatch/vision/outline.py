"""Fitting ellipses to edge points, all pits at once, and finding where pits overlap."""

import numpy as np

from pitwatch.geometry import close_pairs
from pitwatch.records import Floats
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.rays import RAYS, TURN

# How each ray's length changes with radius, centre (2) and stretch (2).
_MODES = np.stack([np.ones(RAYS), TURN.real, TURN.imag, (TURN**2).real, (TURN**2).imag], 1, dtype=np.float32)
_MODE_PRODUCTS = (_MODES[:, :, None] * _MODES[:, None, :]).reshape(RAYS, -1)
_ROUGH_ERROR = 0.1  # of the radius: how far an outline is trusted as it was, which matters only for a short arc
_SMALLEST_PX, _MOST_STRETCH = 1.0, 0.9


def fit_outlines(rough: Ellipses, offsets_px: Floats, weights: Floats) -> tuple[Ellipses, Floats]:
    """Weighted least squares on each ray's offset to the edge. Also gives the RMS distance of the edge from the fit."""
    prior = np.eye(5, dtype=np.float32) / (_ROUGH_ERROR * rough.radius[:, None, None]) ** 2
    normal = (weights @ _MODE_PRODUCTS).reshape(-1, 5, 5) + prior
    change = np.linalg.solve(normal, ((weights * offsets_px) @ _MODES)[..., None])[..., 0]
    misses = offsets_px - change @ _MODES.T
    stretch = rough.stretch + (change[:, 3] + 1j * change[:, 4]) / rough.radius
    fitted = Ellipses(
        rough.centre + rough.warp(change[:, 1:2] + 1j * change[:, 2:3])[:, 0],
        np.maximum(rough.radius + change[:, 0], _SMALLEST_PX),
        stretch / np.maximum(np.abs(stretch) / _MOST_STRETCH, 1),
    )
    return fitted, np.sqrt((weights * misses**2).sum(1) / weights.sum(1))


def exposed_share(outlines: Ellipses, rank: Floats | None = None, margin: float = 0) -> Floats:
    """How much of each outline lies clear of the other pits, by `margin` radii; with `rank`, of those ranked higher."""
    major = outlines.semi_major
    # Each pair is sought from its larger pit, so that one giant does not widen the search for thousands of small ones.
    larger, smaller = close_pairs(outlines.centre, 2 * major)
    near = np.abs(outlines.centre[larger] - outlines.centre[smaller]) < major[larger] + major[smaller]
    near &= major[larger] >= major[smaller]
    pit, other = np.r_[larger[near], smaller[near]], np.r_[smaller[near], larger[near]]
    if rank is not None:
        pit, other = pit[rank[other] > rank[pit]], other[rank[other] > rank[pit]]
    rim = outlines.centre[pit, None] + outlines.radius[pit, None] * outlines[pit].spokes(TURN)
    pair, ray = np.nonzero(outlines[other].distance_outside(rim) < margin * outlines.radius[pit, None])
    covered = np.zeros((len(outlines), RAYS), bool)
    covered[pit[pair], ray] = True
    return np.asarray(1 - covered.mean(1))
