"""Settling the traced candidates before they are measured: some go, and some are two."""

import numpy as np

from pitwatch.records import Floats, Points
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.outline import Trace, hidden_rays, weighted_rms

_SURE_SCORE = 0.5
# A less sure candidate needs an edge along most of its outline, a small fit error for its radius, and more than a
# bubble's size.
_CLEAN_OUTLINE = 0.8
_CLEAN_FIT = 0.06
_CLEAN_LEAST_PX = 12
_LEAST_OWN_OUTLINE = 0.4  # a shorter arc gives no radius to trust
_LEAST_STRETCH_TO_SPLIT = 0.05
_SPLIT_GAIN = 0.55  # two circles must leave under this share of one ellipse's error
_LEAST_ERROR_TO_SPLIT_PX = 0.25
_LEAST_RADIUS_RATIO = 0.75  # more unequal circles also describe a single, pear-shaped oblique pit


def settle(trace: Trace, scores: Floats) -> tuple[Ellipses, Floats]:
    outlines = trace.outlines
    clean = (trace.trust.mean(1) > _CLEAN_OUTLINE) & (trace.fit_error_px < _CLEAN_FIT * outlines.radius)
    kept = np.flatnonzero((scores >= _SURE_SCORE) | (clean & (outlines.radius > _CLEAN_LEAST_PX)))
    if len(kept):
        # What lies almost wholly within better candidates is one of them over again.
        rank = (scores + trace.trust.mean(1))[kept] + np.arange(len(kept)) * 1e-7
        covered = hidden_rays(outlines[kept], 0.5 + 0.04 * outlines.radius[kept], rank)
        kept = kept[1 - covered.mean(1) >= _LEAST_OWN_OUTLINE]
    long = kept[np.abs(outlines.stretch[kept]) > _LEAST_STRETCH_TO_SPLIT]
    long = long[trace.fit_error_px[long] > _LEAST_ERROR_TO_SPLIT_PX]
    if not len(long):
        return outlines[kept], scores[kept]
    first, second, error_px = _two_circles(outlines[long], trace.points[long], trace.trust[long])
    smaller, larger = np.minimum(first.radius, second.radius), np.maximum(first.radius, second.radius)
    pair = (error_px < _SPLIT_GAIN * trace.fit_error_px[long]) & (smaller > _LEAST_RADIUS_RATIO * larger)
    pair &= (np.abs(first.centre - second.centre) > 0.2 * larger) & (larger < outlines.radius[long])
    single = np.setdiff1d(kept, long[pair])
    return outlines[single] + first[pair] + second[pair], scores[np.concatenate([single, long[pair], long[pair]])]


def _two_circles(outlines: Ellipses, points: Points, trust: Floats) -> tuple[Ellipses, Ellipses, Floats]:
    """A circle through each end's edge points, and how far the points lie from the two's joint outline."""
    local = points - outlines.centre[:, None]
    ahead = (local * np.exp(-0.5j * np.angle(outlines.stretch))[:, None]).real > 0
    terms = np.stack([2 * local.real, 2 * local.imag, np.ones(local.shape)], -1)
    circles = []
    for end in (ahead, ~ahead):
        weighted = (terms * (trust * end)[..., None]).swapaxes(1, 2)
        x, y, rest = np.linalg.solve(weighted @ terms + 1e-6 * np.eye(3), weighted @ np.abs(local[..., None]) ** 2)[
            ..., 0
        ].T.astype(np.float32)
        radius = np.sqrt(np.maximum(rest + x**2 + y**2, 1))
        circles.append(Ellipses(outlines.centre + x + 1j * y, radius, np.zeros_like(outlines.stretch)))
    first, second = circles
    misses = np.minimum(first.distance_outside(points), second.distance_outside(points))
    # A short arc fits any circle, so both ends must be in view.
    seen = np.minimum((trust * ahead).mean(1), (trust * ~ahead).mean(1)) > 0.27
    return first, second, np.where(seen, weighted_rms(misses, trust), np.inf)
