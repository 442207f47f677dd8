"""How each network is made, trained and scored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pitwatch.records import Floats
from pitwatch.training import losses, networks
from pitwatch.training.classifier_examples import vary_classifier_example
from pitwatch.training.examiner_examples import IS_PIT, PIT_WEIGHT, vary_examiner_examples
from pitwatch.training.examples import Examples
from pitwatch.training.finder_examples import SCORE_WEIGHT, vary_finder_example
from pitwatch.training.fit import Method, one_by_one
from pitwatch.training.gauge_examples import vary_gauge_examples
from pitwatch.vision import examiner, finder, gauge


@dataclass(frozen=True)
class Recipe:
    build: Callable[[], Any]
    method: Method
    score: Callable[[Floats, Floats], dict[str, float]]  # shares, from targets and outputs
    frames: int
    steps: int
    at_once: int = 1  # how many inputs the converted network takes
    ready: Callable[[Examples], Examples] = lambda examples: examples  # as the network's input, without varying them


def _share(hits: Any) -> float:
    return round(float(np.sum(hits) / max(np.size(hits), 1)), 4)


def _classifier_scores(targets: Floats, outputs: Floats) -> dict[str, float]:
    return {"accuracy": _share(targets.argmax(1) == outputs.argmax(1))}


def _gauge_scores(targets: Floats, outputs: Floats) -> dict[str, float]:
    width, doubt, _ = outputs.reshape(-1, 3).T
    close = np.abs(width - targets[:, 0]) < gauge.LOG_GAIN * np.log(1.25)
    return {"patches_used": _share(doubt < 0), "of_those_within_a_quarter": _share(close[doubt < 0])}


def _finder_scores(targets: Floats, outputs: Floats) -> dict[str, float]:
    wanted, fired = targets[..., finder.SCORE], outputs[..., finder.SCORE] > 0
    judged = targets[..., SCORE_WEIGHT] > 0.1
    return {"cell_recall": _share(fired[wanted == 1]), "cell_precision": _share(wanted[fired & judged] > 0)}


def _examiner_scores(targets: Floats, outputs: Floats) -> dict[str, float]:
    judged = targets[:, PIT_WEIGHT] > 0
    is_pit, accepted = targets[judged, IS_PIT] > 0, outputs[judged, 0, :, examiner.SCORE].mean(1) > 0
    return {"recall": _share(accepted[is_pit]), "precision": _share(is_pit[accepted])}


_FINDER_FRAMES = 10_000
RECIPES = {
    "classifier": Recipe(
        networks.build_classifier,
        Method(losses.classifier_loss, one_by_one(vary_classifier_example)),
        _classifier_scores,
        frames=16_000,
        steps=15_000,
    ),
    "gauge": Recipe(
        networks.build_gauge,
        Method(losses.gauge_loss, vary_gauge_examples, batch=96, emphasis=1),
        _gauge_scores,
        frames=20_000,
        steps=26_000,
        at_once=24,
    ),
    "finder": Recipe(
        networks.build_finder,
        Method(losses.finder_loss, one_by_one(vary_finder_example)),
        _finder_scores,
        frames=_FINDER_FRAMES,
        steps=30_000,
        ready=lambda examples: replace(examples, images=np.stack([finder.expanded(each) for each in examples.images])),
    ),
    "examiner": Recipe(
        networks.build_examiner,
        Method(losses.examiner_loss, vary_examiner_examples, batch=160, emphasis=1),
        _examiner_scores,
        frames=_FINDER_FRAMES + 6_000,  # the rest are plain, clumped and mixed scenes
        steps=130_000,
        at_once=32,
    ),
}
