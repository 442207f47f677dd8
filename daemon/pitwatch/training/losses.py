"""What each network is trained to make small: from a batch's targets and outputs, a loss for each example."""

from typing import Any

import keras
import tensorflow as tf

from pitwatch.training import examiner_examples as wanted
from pitwatch.training.finder_examples import SCORE_WEIGHT, SHAPE_WEIGHT
from pitwatch.vision import examiner, finder, gauge
from pitwatch.vision.rays import RAYS

_cross_entropy = tf.nn.sigmoid_cross_entropy_with_logits


def classifier_loss(target: Any, logits: Any) -> Any:
    return keras.losses.categorical_crossentropy(target, logits, from_logits=True, label_smoothing=0.005)


def finder_loss(target: Any, output: Any) -> Any:
    score = _focused(target[..., finder.SCORE], output[..., finder.SCORE]) * target[..., SCORE_WEIGHT]
    hidden = _focused(target[..., finder.HIDDEN], output[..., finder.HIDDEN])
    squares = tf.square(target[..., finder.SHAPE] - output[..., finder.SHAPE])
    # Most pits are round, so an absolute error would pin the stretch at zero. It gets a squared one.
    misses = tf.concat([tf.sqrt(squares[..., :3] + 0.04), 3 * (tf.sqrt(squares[..., 3:] + 9) - 3)], -1)
    shape = tf.reduce_sum(misses, -1) * target[..., SHAPE_WEIGHT]
    pit_cells = tf.reduce_sum(target[..., SHAPE_WEIGHT], [1, 2])
    return tf.reduce_sum(4 * score + 0.25 * shape + 0.6 * hidden, [1, 2]) / tf.sqrt(pit_cells + 25)


def _focused(truth: Any, logit: Any) -> Any:
    """Cells that are right already count for little, so that rare mistakes are not drowned by empty background."""
    return _cross_entropy(truth, logit) * (0.05 + tf.abs(truth - tf.sigmoid(logit)))


def gauge_loss(target: Any, output: Any) -> Any:
    width, doubt, moving = tf.unstack(output[:, 0, 0], axis=1)
    miss = (width - target[:, 0]) / gauge.LOG_GAIN
    return _laplace(miss, doubt, gauge.TYPICAL_DOUBT) + _cross_entropy(target[:, 1], moving)


def examiner_loss(target: Any, output: Any) -> Any:
    rays, means = output[:, 0], tf.reduce_mean(output[:, 0], 1)
    offsets = tf.sinh(tf.clip_by_value(rays[..., examiner.OFFSET] / examiner.OFFSET_GAIN, -4, 4))
    misses = offsets - target[:, :RAYS]
    edge = tf.reduce_mean(_laplace(misses, rays[..., examiner.DOUBT], examiner.TYPICAL_DOUBT_PITCHES), 1)
    width_miss = (means[:, examiner.WIDTH] - target[:, wanted.WIDTH]) / gauge.LOG_GAIN
    width = _laplace(width_miss, means[:, examiner.WIDTH_DOUBT], gauge.TYPICAL_DOUBT)
    score = _cross_entropy(0.001 + 0.998 * target[:, wanted.IS_PIT], means[:, examiner.SCORE])
    return (
        3 * score * target[:, wanted.PIT_WEIGHT]
        + 1.5 * edge * target[:, wanted.EDGE_WEIGHT]
        + 0.3 * width * target[:, wanted.WIDTH_WEIGHT]
    )


def _laplace(miss: Any, doubt_output: Any, typical: float) -> Any:
    """Negative log likelihood, so that a network learns both a value and how far off it may be."""
    log_doubt = tf.clip_by_value(doubt_output / gauge.LOG_GAIN, -2.4, 2.4)
    beyond_range = tf.abs(doubt_output / gauge.LOG_GAIN - log_doubt)
    return tf.sqrt(tf.square(miss / typical) + 0.003) * tf.exp(-log_doubt) + log_doubt + beyond_range + 2
