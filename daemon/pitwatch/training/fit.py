"""The training loop that both networks share, and their losses."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
import structlog
import tensorflow as tf
from numpy.random import Generator

from pitwatch.records import Floats, Image
from pitwatch.training.examples import Examples
from pitwatch.vision.network import as_input

Loss = Callable[[Any, Any], Any]  # targets and outputs of a batch, to a loss for each example
Vary = Callable[[Image, Floats, Generator], tuple[Image, Floats]]

_BATCH = 16
_CHECKS = 20
_PATIENCE = 7  # checks
log = structlog.get_logger()


class Check(NamedTuple):
    step: int
    training_loss: float
    validation_loss: float | None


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


def fit(
    model: Any,
    examples: Examples,
    loss: Loss,
    vary: Vary,
    steps: int,
    rng: Generator,
    peak_rate: float = 4e-3,
    validation: Examples | None = None,
) -> list[Check]:
    """Examples that the network got wrong when it last saw them are drawn up to four times as often.

    With `validation`, training stops once its loss no longer falls, and the model is left as it was at its best.
    """
    rate = keras.optimizers.schedules.CosineDecay(
        peak_rate / 40, steps, 0.005, warmup_target=peak_rate, warmup_steps=steps // 30 + 1
    )
    optimiser = keras.optimizers.AdamW(rate, weight_decay=0.03, global_clipnorm=5)
    optimiser.build(model.trainable_variables)

    def learn(batch: Any, wanted: Any) -> Any:
        with tf.GradientTape() as tape:
            losses = loss(wanted, model(batch, training=True))
            total = tf.reduce_mean(losses)
        optimiser.apply(tape.gradient(total, model.trainable_variables))
        return losses

    step = tf.function(learn)
    last_loss = np.full(len(examples), 1e3)
    checks: list[Check] = []
    best_weights = None
    for done in np.array_split(np.arange(steps) + 1, min(_CHECKS, steps // 50 + 1)):
        losses = []
        for _ in done:
            need = np.clip(last_loss / last_loss.mean(), 0.75, 3) * examples.weights
            chosen = rng.choice(len(examples), _BATCH, p=need / need.sum())
            batch, wanted = zip(*(vary(examples.images[i], examples.targets[i], rng) for i in chosen), strict=True)
            last_loss[chosen] = step(as_input(np.stack(batch)), np.stack(wanted, dtype=np.float32)).numpy()
            losses.append(last_loss[chosen].mean())
        checked = _mean_loss(model, validation, loss) if validation else None
        checks.append(Check(int(done[-1]), round(float(np.mean(losses)), 5), checked))
        log.info("training", **checks[-1]._asdict(), of=steps)
        if validation:
            since_best = len(checks) - 1 - checks.index(best_of(checks))
            if since_best == 0:
                best_weights = model.get_weights()
            elif since_best == _PATIENCE:
                break
    if best_weights:
        model.set_weights(best_weights)
    return checks


def best_of(checks: list[Check]) -> Check:
    return min(checks, key=lambda check: check.validation_loss or 0)


def predict(model: Any, images: Image) -> Floats:
    return np.concatenate([model.predict_on_batch(as_input(images[i : i + 32])) for i in range(0, len(images), 32)])


def _mean_loss(model: Any, examples: Examples, loss: Loss) -> float:
    losses = loss(examples.targets, predict(model, examples.images))
    return round(float(np.average(losses, weights=examples.weights)), 5)
