"""Fitting each proposed pit's outer edge at full resolution, all pits at once."""

import math
from dataclasses import dataclass

import numpy as np

from pitwatch.geometry import clearance, close_pairs
from pitwatch.records import Floats, Image, Mask, Points
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.sampling import edge_width, highest, peak_near, pick, sample_lines

_RAYS = 32
_TURN = np.exp(1j * np.linspace(0, math.tau, _RAYS, endpoint=False)).astype(np.complex64)
# How each ray's length changes with radius, centre (2) and stretch (2).
_MODES = np.stack([np.ones(_RAYS), _TURN.real, _TURN.imag, (_TURN**2).real, (_TURN**2).imag], 1, dtype=np.float32)
_MODE_PRODUCTS = (_MODES[:, :, None] * _MODES[:, None, :]).reshape(_RAYS, -1)
# The proposal's weight, in rays. It decides only what a short visible arc cannot.
_PRIOR = np.diag(np.array([0.05, 0.05, 0.05, 0.25, 0.25], np.float32))
_SEARCH = np.linspace(-1, 1, 12, dtype=np.float32)
_PROFILE_PX = np.arange(-12.5, 10, dtype=np.float32)
_EDGE_SAMPLE = 13
_NEAR_EDGE = slice(_EDGE_SAMPLE - 5, _EDGE_SAMPLE + 5)
_LONG = 0.08
_MOSTLY = 0.6
_CLEARANCE_PX = 2.0  # an edge nearer than this to another pit is not trusted


@dataclass(frozen=True)
class Edges:
    """What the edge of each fitted pit is like."""

    outlines: Ellipses
    width_px: Floats  # rise over steepest slope
    contrast: Floats
    fit_error_px: Floats
    visible: Floats  # share of the outline that is in the frame and clear of other pits
    support: Floats  # share along which an edge was seen
    core: Floats  # brightness well inside, over that of the surroundings
    white: Mask
    smear: Points  # how much steeper the edge is across one axis than the other, turned by twice that axis's angle


@dataclass(frozen=True)
class Trace:
    """A first, coarse fit, and the edge points that it was made to."""

    outlines: Ellipses
    points: Points
    trust: Floats
    fit_error_px: Floats


def trace_edges(frame: Image, proposals: Ellipses) -> Trace:
    """Search widely, as proposals are rough. They may also be duplicates, so only a deep overlap hides an edge."""
    rim, rays = _rim_and_rays(proposals)
    visible = _visible_rays(frame, proposals, rim, -0.12 * proposals.radius)
    trace = _trace(frame, proposals, rim, rays, visible)
    # These take a second look to reach their ends. One with a hidden end would grow without check.
    long = (np.abs(trace.outlines.stretch) > _LONG) & (visible.mean(1) > _MOSTLY)
    if long.any():
        again = _trace(frame, trace.outlines[long], *_rim_and_rays(trace.outlines[long]), visible[long])
        trace.outlines[long], trace.fit_error_px[long] = again.outlines, again.fit_error_px
        trace.points[long], trace.trust[long] = again.points, again.trust
    return trace


def _trace(frame: Image, proposals: Ellipses, rim: Points, rays: Points, visible: Mask) -> Trace:
    reach = (2 + 0.17 * proposals.radius)[:, None]
    offsets, steepness = _steepest(sample_lines(frame, rim, rays * reach, _SEARCH), spread=5.5)
    offsets *= reach * (_SEARCH[1] - _SEARCH[0])
    trust = _trust(steepness, visible)
    outlines, _, misses = _adjust(proposals, offsets, trust)
    return Trace(outlines, rim + rays * offsets, trust, weighted_rms(misses, trust))


def weighted_rms(values: Floats, weights: Floats | Mask) -> Floats:
    return np.asarray(np.sqrt((values**2 * weights).sum(1) / np.maximum(weights.sum(1), 1e-3)))


def fit_edges(frame: Image, rough: Ellipses) -> Edges:
    rim, rays = _rim_and_rays(rough)
    visible = _visible_rays(frame, rough, rim, np.full_like(rough.radius, _CLEARANCE_PX))
    profiles = sample_lines(frame, rim, rays, _PROFILE_PX)
    offsets, steepness = _steepest(profiles[_NEAR_EDGE], spread=3)
    fitted, weights, misses = _adjust(rough, offsets, _trust(steepness, visible))

    # One ray is noisy, so the radius comes from their mean profile.
    share = (weights + 1e-6) / (weights + 1e-6).sum(1, keepdims=True)
    profile = np.einsum("spr,pr->sp", profiles, share)
    offset, slope = _steepest(profile[_NEAR_EDGE], spread=4)
    inner = slice(_EDGE_SAMPLE + 1)
    darkest = np.where(-rough.radius < _PROFILE_PX[inner, None], profile[inner], 255).min(0)
    brightest, surroundings = profile[_EDGE_SAMPLE:].max(0), np.maximum(profile[-1], 1)
    rise = brightest - darkest
    halo = (brightest - surroundings) / np.maximum(rise, 1)
    blur_shift = _blur_shift(np.diff(profile, axis=0), offset + _EDGE_SAMPLE - 1, rise / slope, halo, rough.radius)
    radius = fitted.radius + offset - (share * offsets).sum(1) - blur_shift

    inside = sample_lines(frame, rim[:, ::4], rim[:, ::4] - rough.centre[:, None], np.array([-0.6]))[0]
    core = np.sort(inside)[:, 3:5].mean(1)
    evenness = steepness / (share * steepness).sum(1, keepdims=True) - 1
    return Edges(
        Ellipses(fitted.centre, radius, fitted.stretch),
        width_px=edge_width(profile, _EDGE_SAMPLE, rise, slope),
        contrast=np.clip(1 - darkest / surroundings, 0, 1),
        fit_error_px=weighted_rms(misses, visible),
        visible=visible.mean(1),
        support=(weights > 0.3).mean(1),
        core=core / surroundings,
        white=core - darkest > 0.2 * (surroundings - darkest),
        smear=(share * evenness * _TURN**2).sum(1),
    )


def _blur_shift(slopes: Floats, steepest: Floats, width_px: Floats, halo: Floats, radius_px: Floats) -> Floats:
    """How far outward blur has moved the steepest point from the true edge.

    A halo outside or a light core inside pushes it out, and shows as a lopsided slope; the factors for that are
    fitted to drawn pits. The edge's curvature pulls it in.
    """

    def slope_at(widths: float) -> Floats:
        whole, part = np.divmod(np.clip(steepest + widths * width_px, 0, len(slopes) - 1.001), 1)
        index = whole.astype(int)
        return np.asarray(pick(slopes, index) * (1 - part) + pick(slopes, index + 1) * part)

    lopsided = (slope_at(0.9) - slope_at(-0.9)) / np.maximum(slope_at(0), 1e-3)
    blur_variance = np.maximum(width_px**2 / math.tau - 0.3, 0)  # less what sampling adds
    return np.asarray(np.clip((0.11 * lopsided + 0.22 * halo) * width_px - blur_variance / (2 * radius_px), -0.8, 0.8))


def _rim_and_rays(outlines: Ellipses) -> tuple[Points, Points]:
    rays = outlines.spokes(_TURN)
    return outlines.centre[:, None] + outlines.radius[:, None] * rays, rays


def hidden_rays(outlines: Ellipses, margin_px: Floats, rank: Floats | None = None) -> Mask:
    """Which rays end within a margin of another pit; with `rank`, only of one ranked higher."""
    major = outlines.semi_major
    pit, other = close_pairs(outlines.centre, major + major.max() + _CLEARANCE_PX)
    near = np.abs(outlines.centre[pit] - outlines.centre[other]) < major[pit] + major[other] + _CLEARANCE_PX
    if rank is not None:
        near &= rank[other] > rank[pit]
    pit, other = pit[near], other[near]
    rim, _ = _rim_and_rays(outlines[pit])
    pair, ray = np.nonzero(outlines[other].distance_outside(rim) < margin_px[pit, None])
    hidden = np.zeros((len(outlines), _RAYS), bool)
    hidden[pit[pair], ray] = True
    return hidden


def _visible_rays(frame: Image, outlines: Ellipses, rim: Points, margin_px: Floats) -> Mask:
    return (clearance(rim, *frame.shape[::-1]) > 1.5) & ~hidden_rays(outlines, margin_px)


def _steepest(profiles: Floats, spread: float) -> tuple[Floats, Floats]:
    """Where, in samples from the middle, brightness rises most steeply, and how steeply. The middle is preferred."""
    slopes = profiles[1:] - profiles[:-1]
    from_middle = np.arange(len(slopes), dtype=np.float32) - (len(slopes) - 1) / 2
    position, height = peak_near(slopes, highest((slopes.T * np.exp(-0.5 * (from_middle / spread) ** 2)).T))
    return position + from_middle[0], height


def _trust(steepness: Floats, visible: Mask) -> Floats:
    """Full weight for rays about as steep as their pit's others."""
    usual = (steepness * visible).sum(1, keepdims=True) / np.maximum(visible.sum(1, np.float32, keepdims=True), 1)
    return np.asarray(visible * np.minimum(steepness / (0.6 * usual + 1e-3), 1) ** 2)


def _adjust(outlines: Ellipses, offsets_px: Floats, trust: Floats) -> tuple[Ellipses, Floats, Floats]:
    """Move the outlines on to the edges found, ignoring stray ones. Also gives each ray's weight and miss."""
    tolerance = (0.6 + 0.03 * outlines.radius)[:, None]
    misses = offsets_px
    for looseness in (4, 1.5, 1):
        weights = trust / (1 + np.square(np.square(misses / (looseness * tolerance))))
        normal = (_MODE_PRODUCTS.T @ weights.T).reshape(5, 5, -1) + _PRIOR[..., None]
        change = _solve(normal, _MODES.T @ (weights * offsets_px).T).T
        misses = offsets_px - change @ _MODES.T
    moved = Ellipses(
        outlines.centre + outlines.warp(change[:, 1:2] + 1j * change[:, 2:3])[:, 0],
        np.maximum(outlines.radius + change[:, 0], 1),
        outlines.stretch + (change[:, 3] + 1j * change[:, 4]) / outlines.radius,
    )
    return moved, weights, misses


def _solve(normal: Floats, right: Floats) -> Floats:
    """Gauss-Jordan on positive definite systems along the last axis. `linalg.solve` takes them one by one."""
    rows = np.concatenate([normal, right[:, None]], 1)
    for index in range(len(rows)):
        pivot = rows[index] / rows[index, index]
        rows -= rows[:, index, None] * pivot
        rows[index] = pivot
    return rows[:, -1]
