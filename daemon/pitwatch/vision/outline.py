"""Fitting each proposed pit's outer edge at full resolution, all pits at once."""

import math
from dataclasses import dataclass

import numpy as np

from pitwatch.physics import close_pairs
from pitwatch.records import Floats, Image, Mask, Points
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.sampling import edge_width, peak_near, sample_lines

_RAYS = 32
_TURN = np.exp(1j * np.linspace(0, math.tau, _RAYS, endpoint=False)).astype(np.complex64)
# How each ray's length changes with radius, centre (2) and stretch (2).
_MODES = np.stack([np.ones(_RAYS), _TURN.real, _TURN.imag, (_TURN**2).real, (_TURN**2).imag], 1)
_MODE_PRODUCTS = (_MODES[:, :, None] * _MODES[:, None, :]).reshape(_RAYS, -1)
# The proposal's weight, in rays. It decides only what a short visible arc cannot.
_PRIOR = np.diag([0.05, 0.05, 0.05, 0.25, 0.25])
_SEARCH = np.linspace(-1, 1, 12)
_PROFILE_PX = np.arange(-12.5, 10)
_EDGE_SAMPLE = 13
_NEAR_EDGE = np.abs(_PROFILE_PX) < 5
_CLEARANCE_PX = 2.0  # an edge nearer than this to another pit is not trusted


@dataclass(frozen=True)
class Edges:
    """What the edge of each fitted pit is like."""

    outlines: Ellipses
    width_px: Floats  # rise over steepest slope
    contrast: Floats
    fit_error_px: Floats
    support: Floats  # share of the outline along which an edge was seen
    white: Mask
    overlaps: Mask
    smear: Points  # how much steeper the edge is across one axis than the other, turned by twice that axis's angle


def fit_edges(frame: Image, proposals: Ellipses) -> Edges:
    visible, _ = _visible_rays(frame, proposals)
    reach = (2 + 0.17 * proposals.radius)[:, None]
    rays = proposals.warp(_TURN)
    slopes = np.diff(sample_lines(frame, _rim(proposals), rays * reach, _SEARCH))
    offsets, steepness = _steepest(slopes, spread=0.5 * slopes.shape[-1])
    rough, _, _ = _adjust(proposals, offsets * reach * (_SEARCH[1] - _SEARCH[0]), _trust(steepness, visible))

    visible, overlaps = _visible_rays(frame, rough)
    profiles = sample_lines(frame, _rim(rough), rough.warp(_TURN), _PROFILE_PX)
    offsets, steepness = _steepest(np.diff(profiles[..., _NEAR_EDGE]), spread=3)
    fitted, weights, misses = _adjust(rough, offsets, _trust(steepness, visible))

    # One ray is noisy, so the radius comes from their mean profile.
    share = (weights + 1e-6) / (weights + 1e-6).sum(1, keepdims=True)
    profile = (share[:, None, :].astype(np.float32) @ profiles)[:, 0]
    offset, slope = _steepest(np.diff(profile[:, _NEAR_EDGE]), spread=4)
    darkest = np.where((_PROFILE_PX < 1) & (-rough.radius[:, None] < _PROFILE_PX), profile, 255).min(1)
    outside = profile[:, _PROFILE_PX > 0]
    width = edge_width(profile, _EDGE_SAMPLE, outside.max(1) - darkest, slope)
    pulled_in = (width / math.sqrt(math.tau)) ** 2 / (2 * rough.radius)  # by blur, as the edge is curved
    radius = fitted.radius + offset - (share * offsets).sum(1) + np.minimum(pulled_in, 1)

    surroundings = np.maximum(outside[:, -1], 1)
    inside = sample_lines(frame, _rim(rough)[:, ::4], _rim(rough)[:, ::4] - rough.centre[:, None], np.array([-0.6]))
    evenness = steepness / (share * steepness).sum(1, keepdims=True) - 1
    return Edges(
        Ellipses(fitted.centre, radius, fitted.stretch),
        width_px=width,
        contrast=np.clip(1 - darkest / surroundings, 0, 1),
        fit_error_px=np.sqrt((misses**2 * visible).sum(1) / np.maximum(visible.sum(1), 1)),
        support=(weights > 0.3).mean(1),
        white=np.median(inside, (1, 2)) - darkest > 0.33 * (surroundings - darkest),
        overlaps=overlaps,
        smear=(share * evenness * _TURN**2).sum(1),
    )


def _rim(outlines: Ellipses) -> Points:
    return outlines.centre[:, None] + outlines.warp(outlines.radius[:, None] * _TURN)


def _visible_rays(frame: Image, outlines: Ellipses) -> tuple[Mask, Mask]:
    """Which rays end inside the frame and clear of other pits, and which pits overlap another."""
    rim = _rim(outlines)
    height, width = frame.shape
    visible = (rim.real > 1) & (rim.real < width - 2) & (rim.imag > 1) & (rim.imag < height - 2)
    major = outlines.semi_major
    pit, other = close_pairs(outlines.centre, major + major.max() + _CLEARANCE_PX)
    near = np.abs(outlines.centre[pit] - outlines.centre[other]) < major[pit] + major[other] + _CLEARANCE_PX
    pit, other = pit[near], other[near]
    gaps = outlines[other].distance_outside(rim[pit])
    pair, ray = np.nonzero(gaps < _CLEARANCE_PX)
    visible[pit[pair], ray] = False
    overlaps = np.zeros(len(outlines), bool)
    touching = (gaps < 0).any(1)
    overlaps[pit[touching]] = overlaps[other[touching]] = True
    return visible, overlaps


def _steepest(slopes: Floats, spread: float) -> tuple[Floats, Floats]:
    """Where, in samples from the middle, brightness rises most steeply, and how steeply. The middle is preferred."""
    from_middle = np.arange(slopes.shape[-1], dtype=np.float32) - (slopes.shape[-1] - 1) / 2
    position, height = peak_near(slopes, (slopes * np.exp(-0.5 * (from_middle / spread) ** 2)).argmax(-1))
    return position + from_middle[0], height


def _trust(steepness: Floats, visible: Mask) -> Floats:
    """Full weight for rays about as steep as their pit's others."""
    usual = (steepness * visible).sum(1, keepdims=True) / np.maximum(visible.sum(1, keepdims=True), 1)
    return np.asarray(visible * np.minimum(steepness / (0.6 * usual + 1e-3), 1) ** 2)


def _adjust(outlines: Ellipses, offsets_px: Floats, trust: Floats) -> tuple[Ellipses, Floats, Floats]:
    """Move the outlines on to the edges found, ignoring stray ones. Also gives each ray's weight and miss."""
    tolerance = (0.6 + 0.03 * outlines.radius)[:, None]
    misses = offsets_px
    for looseness in (4, 1.5, 1):
        weights = trust / (1 + (misses / (looseness * tolerance)) ** 4)
        normal = (weights @ _MODE_PRODUCTS).reshape(-1, 5, 5) + _PRIOR
        change = np.linalg.solve(normal, ((weights * offsets_px) @ _MODES)[..., None])[..., 0]
        misses = offsets_px - change @ _MODES.T
    moved = Ellipses(
        outlines.centre + outlines.warp(change[:, 1:2] + 1j * change[:, 2:3])[:, 0],
        np.maximum(outlines.radius + change[:, 0], 1),
        outlines.stretch + (change[:, 3] + 1j * change[:, 4]) / outlines.radius,
    )
    return moved, weights, misses
