"""The training loop that both networks share, and their losses."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import structlog
import tensorflow as tf
from numpy.random import Generator

from pitwatch.records import Floats, Image
from pitwatch.vision.network import as_input

Loss = Callable[[Any, Any], Any]  # targets and outputs of a batch, to a loss for each example
Vary = Callable[[Image, Floats, Generator], tuple[Image, Floats]]

_BATCH = 16
log = structlog.get_logger()


def classifier_loss(target: Any, logits: Any) -> Any:
    return keras.losses.categorical_crossentropy(target, logits, from_logits=True, label_smoothing=0.005)


def finder_loss(target: Any, output: Any) -> Any:
    wanted, logit = target[..., 0], output[..., 0]
    # Cells it already gets right count for little, so that rare false pits are not drowned by empty background.
    emphasis = 0.05 + tf.abs(wanted - tf.sigmoid(logit))
    score = tf.nn.sigmoid_cross_entropy_with_logits(wanted, logit) * emphasis * target[..., -2]
    squares = tf.square(target[..., 1:-2] - output[..., 1:])
    # Most pits are round, so an absolute error would pin the stretch at zero. It gets a squared one.
    misses = tf.concat([tf.sqrt(squares[..., :3] + 0.04), 3 * (tf.sqrt(squares[..., 3:] + 9) - 3)], -1)
    shape = tf.reduce_sum(misses, -1) * target[..., -1]
    pit_cells = tf.reduce_sum(target[..., -1], [1, 2])
    return tf.reduce_sum(4 * score + 0.25 * shape, [1, 2]) / tf.sqrt(pit_cells + 25)


def fit(model: Any, images: Image, targets: Floats, loss: Loss, vary: Vary, steps: int, rng: Generator) -> None:
    """Examples that the network got wrong when it last saw them are drawn up to four times as often."""
    rate = keras.optimizers.schedules.CosineDecay(1e-4, steps, 0.005, warmup_target=4e-3, warmup_steps=steps // 30 + 1)
    optimiser = keras.optimizers.AdamW(rate, weight_decay=0.03, global_clipnorm=5)
    optimiser.build(model.trainable_variables)

    def learn(batch: Any, wanted: Any) -> Any:
        with tf.GradientTape() as tape:
            losses = loss(wanted, model(batch, training=True))
            total = tf.reduce_mean(losses)
        optimiser.apply(tape.gradient(total, model.trainable_variables))
        return losses

    step = tf.function(learn)
    last_loss = np.full(len(images), 1e3)
    for number in range(steps):
        need = np.clip(last_loss / last_loss.mean(), 0.75, 3)
        chosen = rng.choice(len(images), _BATCH, p=need / need.sum())
        batch, wanted = zip(*(vary(images[index], targets[index], rng) for index in chosen), strict=True)
        last_loss[chosen] = step(as_input(np.stack(batch)), np.stack(wanted, dtype=np.float32)).numpy()
        if number % 500 == 499:
            log.info("training", step=number + 1, of=steps, median_loss=round(float(np.median(last_loss)), 4))
