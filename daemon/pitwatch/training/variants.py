"""Making many classifier examples from a lab's few frames."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Image, Verdict
from pitwatch.simulate.canvas import blur
from pitwatch.simulate.obstacles import darken, engrave, frost
from pitwatch.training.classifier_examples import one_hot
from pitwatch.training.examples import Examples
from pitwatch.vision.classifier import CLASSES, thumbnail
from pitwatch.vision.sampling import quantile

_WIDTH_PX = 1024  # the thumbnail samples no more
_MOST_SHIFT, _MOST_OBSTACLE_SHIFT = 0.04, 0.004  # of the frame; an obstacle at the border must stay in view
_SAFE_LEVELS = (60, 245)  # a dimmer frame may be dark, and a brighter one clips
_SHADOW_LEVEL = 100  # in a thumbnail, whose plastic is at 180
_LEAST_SPOILED = {Verdict.MARK: 0.02, Verdict.DARK: 0.1, Verdict.CROWDED: 0.2}  # of the frame's light


def class_of(verdict: Verdict) -> str:
    return verdict if verdict in CLASSES else "clear"


def variants(frame: Image, verdict: Verdict, count: int, rng: Generator) -> list[tuple[Image, Floats]]:
    """The frame shifted, re-exposed and noisier; and a clear one also with obstacles drawn on to it.

    Without those, a lab that labelled only clear frames would teach that its microscope's look means clear.
    """
    label, shrink = class_of(verdict), min(1, _WIDTH_PX / frame.shape[1])
    small = np.asarray(cv2.resize(frame, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_NEAREST), np.float32)
    pairs = [(thumbnail(frame), one_hot(label))]
    pairs += [(_retaken(small, verdict, rng), one_hot(label)) for _ in range(count - 1)]
    for _ in range(count if label == "clear" else 0):
        obstacle = [Verdict.MARK, Verdict.DARK, Verdict.CROWDED][rng.choice(3, p=[0.55, 0.3, 0.15])]
        spoiled = small * _transmission(obstacle, small.shape, shrink, rng)
        if np.abs(spoiled - small).sum() > _LEAST_SPOILED[obstacle] * small.sum():
            pairs.append((_retaken(spoiled, obstacle, rng), one_hot(obstacle)))
    return pairs


def relit(simulated: Examples, clear_thumbnails: list[Image]) -> Examples:
    """Simulated examples under the lab's lighting, which bring the kinds of chip that its few labels lack."""
    light = np.median([image[..., :1] for image in clear_thumbnails], 0).astype(np.float32)
    light = blur(light, 16 / len(clear_thumbnails))[..., None]  # a median of few frames still shows their pits
    light = np.minimum(light / max(quantile(light, 0.92), 1), 1)
    # An obstacle that falls where there is no light would no longer show.
    shadows = simulated.images[:, ::4, ::4, :1] < _SHADOW_LEVEL
    shown = (shadows * light[::4, ::4]).sum((1, 2, 3)) >= 0.8 * light.mean() * shadows.sum((1, 2, 3))
    kept = simulated[shown | (simulated.targets[:, 0] == 1)]
    return replace(kept, images=np.stack([(image * light + 0.5).astype(np.uint8) for image in kept.images]))


def _transmission(obstacle: Verdict, shape: tuple[int, ...], scale: float, rng: Generator) -> Floats:
    canvas = np.ones(shape, np.float32)
    if obstacle is Verdict.MARK:
        engrave(canvas, rng, 0.015 * shape[1])
    elif obstacle is Verdict.DARK:
        darken(canvas, rng)
    else:
        frost(canvas, rng, scale)
    return blur(canvas, scale * rng.uniform(1, 2 if obstacle is Verdict.CROWDED else 8))


def _retaken(frame: Floats, verdict: Verdict, rng: Generator) -> Image:
    most_shift = _MOST_OBSTACLE_SHIFT if verdict in (Verdict.MARK, Verdict.DARK) else _MOST_SHIFT
    top, bottom, left, right = (rng.random(4) * most_shift * np.repeat(frame.shape, 2)).astype(int)
    frame = frame[top : frame.shape[0] - bottom, left : frame.shape[1] - right]
    level = max(quantile(frame[::8, ::8], 0.92), 1)
    gain = 1.0
    if _SAFE_LEVELS[0] < level < _SAFE_LEVELS[1]:
        gain = float(np.clip(level * rng.uniform(0.75, 1.25), *_SAFE_LEVELS)) / level
    noise = rng.standard_normal(frame.shape, np.float32) * rng.uniform(0, 0.02 * level)
    return thumbnail(np.clip(frame * gain + noise + 0.5, 0, 255).astype(np.uint8))
