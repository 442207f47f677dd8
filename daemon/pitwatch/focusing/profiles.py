"""Brightness across the edges of pits."""

import math

import cv2
import numpy as np

from pitwatch.geometry import centres_of, clearance
from pitwatch.records import Floats, Image, Indices, Mask, Points, Table

_RAYS = 24
_DIRECTIONS = np.exp(1j * math.tau * (np.arange(_RAYS) + 0.5) / _RAYS).astype(np.complex64)
_LEAST_CLEAR_RAYS = 8
_CLEAR_REACH = 0.6  # in radii: a ray must run so far beyond the edge without meeting another pit
_NEIGHBOUR_MARGIN = 1.25  # a pit's halo and blur reach beyond its outline
_NEIGHBOURS = 6


def clear_rays(pits: Table, rows: Indices, width: int, height: int) -> Mask:
    """For each of those rows, which of its rays stay in the frame and clear of other pits."""
    starts, normals = _outlines(pits[rows])
    reach_px = _CLEAR_REACH * pits["radius_as_seen"][rows, None]
    centres, radii_px = centres_of(pits), _NEIGHBOUR_MARGIN * pits["semi_major"]
    gaps_px = np.abs(centres[rows, None] - centres) - radii_px
    gaps_px[np.arange(len(rows)), rows] = np.inf
    count = min(_NEIGHBOURS, len(pits) - 1)
    neighbours = np.argpartition(gaps_px, count)[:, None, :count]
    # Each neighbour's centre as seen from the start of each ray, which then runs along the real axis.
    ahead = (centres[neighbours] - starts[..., None]) * normals.conj()[..., None]
    nearest_px = np.abs(ahead - np.clip(ahead.real, 0, reach_px[..., None]))
    in_frame = clearance(starts + reach_px * normals, width, height) > 0
    return np.asarray(in_frame & (nearest_px > radii_px[neighbours]).all(2))


def has_enough(clear: Mask) -> Mask:
    """The pits that show enough of their edge for a profile."""
    return np.asarray(clear.sum(1) >= _LEAST_CLEAR_RAYS)


def edge_profiles(frame: Image, pits: Table, clear: Mask, offsets_px: Floats) -> Floats:
    """Grey levels at `offsets_px` outside each pit's outline; both have a row for each pit.

    Each is the mean of the middle half of the clear rays, so that dirt and an oblique pit's tail have no say.
    """
    starts, normals = _outlines(pits)
    along = offsets_px.astype(np.float32)[:, :, None]
    across = (starts.real[:, None] + along * normals.real[:, None]).reshape(len(pits), -1)
    down = (starts.imag[:, None] + along * normals.imag[:, None]).reshape(len(pits), -1)
    levels = cv2.remap(frame, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    ranked = np.sort(np.where(clear[:, None], levels.reshape(len(pits), -1, _RAYS), np.float32(256)))
    count, rank = clear.sum(1, keepdims=True), np.arange(_RAYS)
    middle = ((rank >= count // 4) & (rank < count - count // 4)).astype(np.float32)
    return np.asarray((ranked @ middle[:, :, None])[..., 0] / middle.sum(1, keepdims=True))


def _outlines(pits: Table) -> tuple[Points, Points]:
    """Points around each pit's ellipse, and the outward normals there."""
    major, minor = pits["semi_major"][:, None], pits["semi_minor"][:, None]
    turn = np.exp(1j * np.radians(pits["angle_deg"]))[:, None]
    points = centres_of(pits)[:, None] + turn * (major * _DIRECTIONS.real + 1j * minor * _DIRECTIONS.imag)
    normals = turn * (minor * _DIRECTIONS.real + 1j * major * _DIRECTIONS.imag)
    return points.astype(np.complex64), (normals / np.abs(normals)).astype(np.complex64)


def smoothing(distances_px: Floats, sigma_px: float) -> Floats:
    """The matrix for `profiles @ matrix` that blurs a round pit's picture, sampled at those distances from its centre.

    Its kernel is the Gaussian summed around each ring, with 1 / sqrt(1 + 2 pi x) standing in for exp(-x) I0(x).
    """
    source, variance = np.maximum(distances_px, 0.1)[:, None], max(sigma_px, 1e-3) ** 2
    around_ring = source / np.sqrt(1 + math.tau * source * source.T / variance)
    weights = around_ring * np.exp(-0.5 * (distances_px[:, None] - distances_px) ** 2 / variance)
    return np.asarray(weights / weights.sum(0), np.float32)
