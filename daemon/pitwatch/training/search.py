"""An evolutionary search for a classifier's shape."""

import time
import timeit
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import optuna
import structlog

from pitwatch.records import Image
from pitwatch.training.networks import ACTIVATIONS, DEFAULT_SHAPE, DEPTHS, Shape, build_classifier, to_int8
from pitwatch.vision.network import Network

_POPULATION = 6
log = structlog.get_logger()


@dataclass(frozen=True)
class Search:
    challenger: Shape | None  # the best shape other than the default that was quick enough
    tried: int
    too_slow: int


def search_shapes(
    trial_loss: Callable[[Shape], float], example: Image, minutes: float, limit_ms: float, seed: int
) -> Search:
    """`trial_loss` trains a shape briefly. The default is in the first generation, for others to descend from."""
    losses: dict[Shape, float | None] = {}

    def objective(trial: Any) -> float:
        shape = Shape(
            trial.suggest_int("depth", *DEPTHS),
            trial.suggest_float("width", 0.5, 1.5, step=0.25),
            trial.suggest_categorical("activation", ACTIVATIONS),
        )
        if shape not in losses:
            milliseconds = inference_ms(to_int8(build_classifier(shape), example[None]), example)
            losses[shape] = trial_loss(shape) if milliseconds <= limit_ms else None
            log.info("tried", shape=str(shape), milliseconds=round(milliseconds, 2), validation_loss=losses[shape])
        if (loss := losses[shape]) is None:
            raise optuna.TrialPruned
        return loss

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.NSGAIISampler(population_size=_POPULATION, seed=seed))
    study.enqueue_trial(asdict(DEFAULT_SHAPE))
    deadline = time.monotonic() + 60 * minutes
    while len(losses) < 2 or time.monotonic() < deadline:
        study.optimize(objective, n_trials=1)
    rivals = {shape: loss for shape, loss in losses.items() if loss is not None and shape != DEFAULT_SHAPE}
    too_slow = sum(loss is None for loss in losses.values())
    return Search(min(rivals, key=rivals.__getitem__, default=None), len(losses), too_slow)


def inference_ms(tflite: bytes, example: Image) -> float:
    network = Network(tflite)
    return 1000 * min(timeit.repeat(lambda: network(example), number=1, repeat=30))
