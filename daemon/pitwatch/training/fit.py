"""The training loop that the networks share."""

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

_STEPS_AT_ONCE = 50
_CHECKS = 20
_PATIENCE = 7  # checks
log = structlog.get_logger()


class Method(NamedTuple):
    """How a network is trained. An example that it got wrong is drawn up to `emphasis` times as often."""

    loss: Loss
    vary: Vary  # a batch
    batch: int = 16
    emphasis: float = 3


class Check(NamedTuple):
    step: int
    training_loss: float
    validation_loss: float | None


def one_by_one(vary: Vary) -> Vary:
    """Makes a function that varies one example vary a batch."""

    def vary_batch(images: Image, targets: Floats, rng: Generator) -> tuple[Image, Floats]:
        varied = Examples.of(vary(image, target, rng) for image, target in zip(images, targets, strict=True))
        return varied.images, varied.targets

    return vary_batch


def fit(
    model: Any,
    examples: Examples,
    method: Method,
    steps: int,
    rng: Generator,
    peak_rate: float = 4e-3,
    validation: Examples | None = None,
) -> list[Check]:
    """With `validation`, training stops once its loss no longer falls, and the model is left as it was at its best."""
    rate = keras.optimizers.schedules.CosineDecay(
        peak_rate / 40, steps, 0.005, warmup_target=peak_rate, warmup_steps=steps // 30 + 1
    )
    optimiser = keras.optimizers.AdamW(rate, weight_decay=0.03, global_clipnorm=5)
    optimiser.build(model.trainable_variables)

    def learn(batch: Any, wanted: Any) -> Any:
        with tf.GradientTape() as tape:
            losses = method.loss(wanted, model(batch, training=True))
            total = tf.reduce_mean(losses)
        optimiser.apply(tape.gradient(total, model.trainable_variables))
        return losses

    step = tf.function(learn)
    last_loss = np.full(len(examples), 1e3)
    checks: list[Check] = []
    best_weights = None
    for done in np.array_split(np.arange(steps) + 1, min(_CHECKS, steps // 50 + 1)):
        losses = []
        for some in np.array_split(done, len(done) // _STEPS_AT_ONCE + 1):
            need = np.clip(last_loss / last_loss.mean(), method.emphasis**-0.25, method.emphasis) * examples.weights
            for chosen in rng.choice(len(examples), (len(some), method.batch), p=need / need.sum()):
                batch, wanted = method.vary(examples.images[chosen], examples.targets[chosen], rng)
                last_loss[chosen] = step(as_input(batch), wanted.astype(np.float32)).numpy()
                losses.append(last_loss[chosen].mean())
        checked = _mean_loss(model, validation, method.loss) if validation else None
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
