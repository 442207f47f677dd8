"""The examiner: a network that looks along a candidate's rays, and says whether it is a pit, where its edge crosses
each ray and how surely, and how blurred it is."""

from dataclasses import dataclass

import numpy as np

from pitwatch.geometry import clearance
from pitwatch.records import Floats, Image
from pitwatch.vision.ellipses import Ellipses
from pitwatch.vision.gauge import LOG_GAIN, edge_width_px
from pitwatch.vision.network import Network
from pitwatch.vision.outline import fit_outlines
from pitwatch.vision.rays import RAYS, SAMPLES, Rays, pitch_px

FEATURES = SAMPLES + 8
OVERLAP = 2  # rays repeated at each end, so that the network sees a closed ring
OFFSET_GAIN = 4  # the offset in pitches is given as this times its inverse sinh, which is finest near zero
TYPICAL_DOUBT_PITCHES = 0.4
OFFSET, DOUBT, SCORE, WIDTH, WIDTH_DOUBT = range(5)  # each ray's outputs; the last three are averaged over the rays
_HINT_GAINS = np.array([20, 22, 22], np.float32)


@dataclass(frozen=True)
class Findings:
    rays: Rays  # as they were sampled, before the outlines moved
    outlines: Ellipses
    logits: Floats
    ray_weights: Floats
    fit_error_px: Floats
    edge_width_px: Floats


def examine(examiner: Network, frame: Image, outlines: Ellipses, hints: Floats) -> Findings:
    """Judge the candidates, and move their outlines on to their edges."""
    rays = Rays.through(frame, outlines)
    outputs = examiner.run_on_each(features_of(rays, hints, frame.shape))[:, 0]
    pitch = pitch_px(outlines.radius)[:, None]
    offsets_px = pitch * np.sinh(outputs[..., OFFSET] / OFFSET_GAIN)
    doubts_px = pitch * TYPICAL_DOUBT_PITCHES * np.exp(outputs[..., DOUBT] / LOG_GAIN)
    weights = doubts_px**-2
    fitted, fit_error_px = fit_outlines(outlines, offsets_px, weights)
    means = outputs.mean(1)
    width_px = edge_width_px(means[:, WIDTH])
    return Findings(rays, fitted, means[:, SCORE], weights, fit_error_px, width_px)


def features_of(rays: Rays, hints: Floats, frame_shape: tuple[int, ...]) -> Image:
    """The examiner's input. Each candidate's levels are scaled to one contrast, and what that hides is given apart."""
    levels = rays.levels.astype(np.float32)
    mean = levels.mean((1, 2), keepdims=True)
    levels -= mean
    spread = np.sqrt(np.einsum("prs,prs->p", levels, levels) / (RAYS * SAMPLES) + 0.25)[:, None, None]
    levels *= 40 / spread
    outlines = rays.outlines
    traits = (
        60 * np.log(outlines.radius / 14)[:, None],
        45 * np.log(spread / (mean + 1) / 0.12)[:, 0],
        mean[:, 0] - 128,
        *(hints * _HINT_GAINS).T[..., None],
        200 * (np.abs(rays.spokes) - 1),
        -8 * np.clip(12 - clearance(rays.rim, *frame_shape[::-1]), 0, 16),
    )
    features = np.empty((len(outlines), RAYS, FEATURES), np.float32)
    features[..., :SAMPLES] = levels
    for index, trait in enumerate(traits, SAMPLES):
        features[..., index] = trait
    features += 128.5
    ring = features.clip(0, 255, out=features).astype(np.uint8)
    return np.concatenate([ring[:, -OVERLAP:], ring, ring[:, :OVERLAP]], 1)[:, None]
