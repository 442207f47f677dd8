"""What the examiner should answer for the candidates of a scene."""

import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Image, Indices
from pitwatch.training.scenes import Scene
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.examiner import examine, features_of
from pitwatch.vision.finder import propose
from pitwatch.vision.gauge import width_output
from pitwatch.vision.network import Network
from pitwatch.vision.rays import RAYS, Rays, pitch_px
from pitwatch.vision.sampling import halve

# A target is each ray's offset to the edge in pitches, and then these.
IS_PIT, PIT_WEIGHT, EDGE_WEIGHT, WIDTH, WIDTH_WEIGHT = range(RAYS, RAYS + 5)
_SAME, _NEAR, _OTHER = 0.3, 0.45, 0.55  # a candidate's mismatch with a pit, in radii
_MOST_OFFSET = 9  # pitches
_USUAL_PITS = 30  # in a scene; beyond so many, only some are kept, so that dense scenes do not drown the rest


def examiner_examples(scene: Scene, finder: Network, examiner: Network | None, rng: Generator) -> tuple[Image, Floats]:
    """The finder's proposals, and the same once fitted: by an earlier examiner, or else laid on their pits."""
    proposals = propose(finder, halve(scene.image))
    rough, hints = proposals.outlines, proposals.hints()
    pit, mismatch = _nearest_pit(scene, rough)
    kept = (mismatch > _OTHER) | (rng.random(len(rough)) * np.sum(mismatch <= _OTHER) < _USUAL_PITS)
    kept &= rng.random(len(rough)) * np.sum(kept) < 4 * _USUAL_PITS
    rough, hints = rough[kept], hints[kept]
    if examiner:
        fitted = examine(examiner, scene.image, rough, hints).outlines
    else:
        fitted, on_pit = rough[np.arange(len(rough))], mismatch[kept] < _SAME
        fitted[on_pit] = scene.outlines[pit[kept][on_pit]]
    candidates = _shaken(rough, 0.25, rng) + _shaken(fitted, 0.2, rng)
    rays = Rays.through(scene.image, candidates)
    return features_of(rays, np.r_[hints, hints], scene.image.shape), _targets(scene, rays)


def vary_examiner_examples(features: Image, targets: Floats, rng: Generator) -> tuple[Image, Floats]:
    """Mirrored, half of the time."""
    if rng.random() < 0.5:
        return features, targets
    return features[:, :, ::-1], np.c_[targets[:, RAYS - 1 :: -1], targets[:, RAYS:]]


def _shaken(outlines: Ellipses, pitches: float, rng: Generator) -> Ellipses:
    x, y, radius = rng.normal(0, pitches * pitch_px(outlines.radius), (3, len(outlines))).astype(np.float32)
    return Ellipses(outlines.centre + x + 1j * y, np.maximum(outlines.radius + radius, 1), outlines.stretch)


def _nearest_pit(scene: Scene, candidates: Ellipses) -> tuple[Indices, Floats]:
    pits = scene.outlines
    if not len(pits):
        return np.zeros(len(candidates), int), np.full(len(candidates), np.inf)
    apart = np.abs(candidates.centre[:, None] - pits.centre) + np.abs(candidates.radius[:, None] - pits.radius)
    mismatch = apart / (pits.radius + 5) + 0.5 * np.abs(candidates.stretch[:, None] - pits.stretch)
    return mismatch.argmin(1), mismatch.min(1)


def _targets(scene: Scene, rays: Rays) -> Floats:
    targets = np.zeros((len(rays.outlines), WIDTH_WEIGHT + 1), np.float32)
    pit, mismatch = _nearest_pit(scene, rays.outlines)
    near = mismatch < _OTHER
    targets[~near, PIT_WEIGHT] = 1
    wanted, same = scene.wanted[pit[near]], mismatch[near] < _SAME
    targets[near, IS_PIT] = mismatch[near] < _NEAR
    targets[near, PIT_WEIGHT] = wanted & (same | (mismatch[near] >= _NEAR))
    targets[near, EDGE_WEIGHT] = scene.edge_weight * wanted * np.clip(rays.outlines.radius[near] / 20, 0.6, 2)
    targets[near, WIDTH_WEIGHT] = wanted & same & np.isfinite(scene.blur_px)
    targets[:, WIDTH] = np.nan_to_num(width_output(scene.blur_px))

    # Where each ray leaves the pit's ellipse, worked out in the space where that is a circle.
    truth, candidates = scene.outlines[pit[near]], rays.outlines[near]
    start, along = truth.warp((candidates.centre - truth.centre)[:, None], -1), truth.warp(rays.spokes[near], -1)
    start = start * np.abs(along) / along  # turned so that the ray runs along x
    half_chord = np.sqrt(np.maximum(truth.radius[:, None] ** 2 - start.imag**2, 0))
    offsets_px = (half_chord - start.real) / np.abs(along) - candidates.radius[:, None]
    targets[near, :RAYS] = np.clip(offsets_px / pitch_px(candidates.radius)[:, None], -_MOST_OFFSET, _MOST_OFFSET)
    return targets
