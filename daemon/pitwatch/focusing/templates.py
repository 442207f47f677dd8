"""What the curve expects of a pit of any radius, and how well a measured profile fits that.

Rays scale. A pit twice as large, twice as far from focus, gives the same picture twice as large, except for the blur
that remains at best focus. So a look's profiles are stretched, and then whichever of
template and measurement is the sharper is blurred to match the other.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from pitwatch.focusing.curve import CURVE_STEPS, FocusCurve, Look
from pitwatch.focusing.profiles import edge_profiles, smoothing
from pitwatch.records import Floats, Image, Indices, Mask, Table

_SIZE_RATIO = 1.08  # pits that differ by less share their templates
_LOOKS_TRIED, _LIKE_INSIDES = 3, 0.06
_SAMPLES = 44
_INSIDE, _OUTSIDE = 0.9, 0.65  # how far a profile reaches, in radii
_LEAST_OUTSIDE_BLURS = 4
_CORE, _RIM = -0.6, -0.3  # in radii; the edge's weight rises from nothing at the one to full at the other
_CORE_WEIGHT = 0.5  # in the whole profile
_ENLARGEMENTS = np.geomspace(0.76, 1 / 0.76, 25)
# Outlines that are not quite ellipses soften a profile as defocus does. So much of the misfit of a profile that is
# merely softer or sharper is forgiven, which leaves more of the say to its halo.
_SOFTNESS_FORGIVEN = 0.8


@dataclass(frozen=True)
class Fits:
    """A row for each pit with each look that it was compared with, and a column for each of that look's steps.

    A misfit is a share of a profile's variance.
    """

    look: Indices  # for each row, its place in the curve
    steps: Floats  # the defocus that the column stands for, at this pit's size
    enlargement: Floats  # the radius as seen, over that at best focus
    edge_misfit: Floats  # tells how far from focus the pit is
    whole_misfit: Floats  # includes the core, which varies from pit to pit but tells the side
    darkness: Floats  # the pit's contrast over the template's

    def __getitem__(self, rows: Indices) -> Fits:
        return Fits(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class _Templates:
    softening: Floats  # the matrix that blurs a measured profile to match
    bending: Floats  # the matrix that gives what a little more blur would change
    shapes: Floats  # a row for each offset; a column for each step and enlargement
    edge_weights: Floats
    whole_weights: Floats
    edge_energies: Floats  # the squared lengths of the shapes, centred and weighted
    whole_energies: Floats
    contrasts: Floats  # for each step


def fit_profiles(frame: Image, pits: Table, clear: Mask, curve: FocusCurve) -> Fits:
    """Correlate each pit's profile with the looks nearest in size, at every defocus and radius, and keep the best
    radius for each defocus. Every pit has as many rows, which lie together."""
    rounded_sizes = np.round(np.log(pits["radius_as_seen"]) / math.log(_SIZE_RATIO))
    sizes, size_of_pit = np.unique(rounded_sizes, return_inverse=True)
    sizes_px = (_SIZE_RATIO**sizes).tolist()
    offsets_px = np.array([_offsets_px(seen_px, curve.blur_px) for seen_px in sizes_px])
    profiles = edge_profiles(frame, pits, clear, offsets_px[size_of_pit])
    worth_trying = [_looks_to_try(curve, seen_px) for seen_px in sizes_px]
    looks_of_size = np.array([np.resize(looks, max(map(len, worth_trying))) for looks in worth_trying])

    shape = len(pits), looks_of_size.shape[1]
    edge, whole = np.empty((2, *shape, CURVE_STEPS * len(_ENLARGEMENTS)), np.float32)
    darkness, steps, trim = np.empty((3, *shape, CURVE_STEPS))
    for (size, rank), index in np.ndenumerate(looks_of_size):
        look, own = curve.looks[index], size_of_pit == size
        templates = _templates(look, sizes_px[size], curve.blur_px)
        softened = profiles[own] @ templates.softening
        edge[own, rank], whole[own, rank] = _explained(softened, templates)
        darkness[own, rank] = _contrast(softened)[:, None] / templates.contrasts
        steps[own, rank], trim[own, rank] = look.steps * sizes_px[size] / look.radius_px, look.trim

    edge, whole = (part.reshape(-1, CURVE_STEPS, len(_ENLARGEMENTS)) for part in (edge, whole))
    darkness, steps, trim = (part.reshape(-1, CURVE_STEPS) for part in (darkness, steps, trim))
    place, best = peaks(edge)
    enlargement = trim * np.interp(place, np.arange(len(_ENLARGEMENTS)), _ENLARGEMENTS)
    steps /= np.take_along_axis(enlargement, best.argmax(1)[:, None], 1)  # the size that counts is that at best focus
    edge_misfit, whole_misfit = (1 - np.clip(part, 0, 1) for part in (best, peaks(whole)[1]))
    return Fits(looks_of_size[size_of_pit].ravel(), steps, enlargement, edge_misfit, whole_misfit, darkness)


def peaks(curves: Floats) -> tuple[Floats, Floats]:
    """The place and height of each curve's peak along the last axis, by a parabola through three samples."""
    top = curves.argmax(-1).clip(1, curves.shape[-1] - 2)
    before, at, after = (np.take_along_axis(curves, top[..., None] + side, -1)[..., 0] for side in (-1, 0, 1))
    slope, bend = (after - before) / 2, np.maximum(2 * at - before - after, 1e-9)
    shift = np.clip(slope / bend, -1, 1)
    return top + shift, at + slope * shift - bend * shift**2 / 2


def _explained(profiles: Floats, templates: _Templates) -> tuple[Floats, Floats]:
    """The squared correlation with each template: of the edge, and of the whole. Brightness and contrast are free."""
    edge = _unit(_centred(profiles, templates.edge_weights))
    softer = _centred(profiles @ templates.bending, templates.edge_weights)
    softer = _unit(softer - edge * (edge * softer).sum(1, keepdims=True))
    whole = _unit(_centred(profiles, templates.whole_weights))
    of_edge = np.maximum((edge * templates.edge_weights) @ templates.shapes, 0) ** 2
    of_edge += _SOFTNESS_FORGIVEN * ((softer * templates.edge_weights) @ templates.shapes) ** 2
    of_whole = np.maximum((whole * templates.whole_weights) @ templates.shapes, 0) ** 2
    return of_edge / templates.edge_energies, of_whole / templates.whole_energies


def _looks_to_try(curve: FocusCurve, seen_px: float) -> list[int]:
    """The look nearest in size, and the next ones that differ from those before them in more than size."""
    looks, chosen = curve.looks, list[int]()
    for index in sorted(range(len(looks)), key=lambda index: abs(math.log(looks[index].radius_px / seen_px))):
        if all(abs(looks[index].inside - looks[other].inside) > _LIKE_INSIDES for other in chosen):
            chosen.append(index)
    return chosen[:_LOOKS_TRIED]


def _offsets_px(seen_px: float, blur_px: float) -> Floats:
    return np.linspace(-_INSIDE * seen_px, max(_OUTSIDE * seen_px, _LEAST_OUTSIDE_BLURS * blur_px), _SAMPLES)


@lru_cache(100)  # 0.4 MB each
def _templates(look: Look, seen_px: float, blur_px: float) -> _Templates:
    stretch, offsets_px = seen_px / look.radius_px, _offsets_px(seen_px, blur_px)
    missing_blur_px = blur_px * math.sqrt(max(stretch**-2 - 1, 0))
    profiles = look.profiles @ smoothing(look.radius_px + look.offsets_px, missing_blur_px)

    in_stack_px = (seen_px + offsets_px) * _ENLARGEMENTS[:, None] / stretch - look.radius_px
    columns = (in_stack_px.ravel() - look.offsets_px[0]) / (look.offsets_px[1] - look.offsets_px[0])
    across, down = np.meshgrid(columns.astype(np.float32), np.arange(CURVE_STEPS, dtype=np.float32))
    stretched = cv2.remap(profiles, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    shapes = np.asarray(stretched, np.float32).reshape(-1, _SAMPLES)
    edge_weights, whole_weights = (
        np.interp(offsets_px / seen_px, [_CORE, _RIM], [core, 1]).astype(np.float32) for core in (0, _CORE_WEIGHT)
    )
    return _Templates(
        softening=smoothing(seen_px + offsets_px, blur_px * math.sqrt(max(stretch**2 - 1, 0))),
        bending=smoothing(seen_px + offsets_px, blur_px) - np.eye(_SAMPLES, dtype=np.float32),
        shapes=np.ascontiguousarray(shapes.T),
        edge_weights=edge_weights,
        whole_weights=whole_weights,
        edge_energies=_length(_centred(shapes, edge_weights)) ** 2,
        whole_energies=_length(_centred(shapes, whole_weights)) ** 2,
        contrasts=np.maximum(_contrast(shapes[len(_ENLARGEMENTS) // 2 :: len(_ENLARGEMENTS)]), 1e-3),
    )


def _contrast(profiles: Floats) -> Floats:
    return np.asarray(1 - profiles.min(1) / np.maximum(profiles[:, -4:].mean(1), 1e-3))


def _centred(profiles: Floats, weights: Floats) -> Floats:
    return np.asarray(weights * (profiles - (profiles @ weights**2 / (weights**2).sum())[:, None]))


def _length(profiles: Floats) -> Floats:
    return np.asarray(np.maximum(np.sqrt(np.vecdot(profiles, profiles)), 1e-4))


def _unit(profiles: Floats) -> Floats:
    return np.asarray(profiles / _length(profiles)[:, None])
