"""Building a model folder from a seed: simulate, train, convert, score."""

import json
import shutil
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import structlog

from pitwatch.simulate.efficiency_trial import measure_efficiency
from pitwatch.training import networks
from pitwatch.training.card import write_card
from pitwatch.training.classifier_examples import classifier_example, small_frame_example
from pitwatch.training.examiner_examples import PIT_WEIGHT, examiner_examples
from pitwatch.training.examples import Examples, simulate
from pitwatch.training.finder_examples import finder_example
from pitwatch.training.fit import fit, predict
from pitwatch.training.gauge_examples import gauge_examples, moving_stage_examples
from pitwatch.training.recipes import RECIPES
from pitwatch.training.scenes import (
    Scene,
    draw_clumped_scene,
    draw_haloed_scene,
    draw_mixed_scene,
    draw_plain_scene,
    draw_scene,
)
from pitwatch.vision.model import load_model, model_files, save_network
from pitwatch.vision.network import Network

UNSHIPPED_SEEDS = 2**31 + 1  # added to a seed, it goes beyond any that a shipped model was built from
_CALIBRATION_BYTES = 6_000_000  # of examples, from which the int8 ranges are set
_LEAST_SHARE_OF_FRAMES = 0.002
_EXACT_EDGE_WEIGHT = 3
_FIRST_ROUND = 0.3  # of the examiner's steps
log = structlog.get_logger()


@dataclass(frozen=True)
class Order:
    folder: Path
    seed: int
    effort: float  # scales both the number of frames and the training steps
    without: str | None = None  # a look of pit that the finder, examiner and gauge never see

    def frames(self, name: str) -> int:
        return int(RECIPES[name].frames * max(self.effort, _LEAST_SHARE_OF_FRAMES))

    def frames_in_all(self, name: str) -> int:
        """With those held out."""
        return self.frames(name) + max(self.frames(name) // 16, 4)

    def steps(self, name: str) -> int:
        return max(int(RECIPES[name].steps * self.effort), 4)


def build(order: Order, names: Collection[str]) -> None:
    """Train the named networks. Whatever else the folder lacks is taken from the shipped model."""
    fill_from(order.folder)
    if "classifier" in names:
        drawn = simulate(classifier_example, order.seed, order.frames_in_all("classifier"))
        usual, unseen = map(Examples.of, _split(order, "classifier", drawn))
        _train(order, "classifier", usual, unseen)
        small = simulate(small_frame_example, order.seed, order.frames("classifier") // 3)
        _refine(order, "classifier", usual, Examples.of(small), len(small), unseen)
    if "gauge" in names:
        drawn = simulate(partial(gauge_examples, without=order.without), order.seed, order.frames_in_all("gauge"))
        usual, unseen = map(Examples.of_batches, _split(order, "gauge", drawn))
        _train(order, "gauge", usual, unseen)
        moving = simulate(partial(moving_stage_examples, without=order.without), order.seed, order.frames("gauge") // 3)
        _refine(order, "gauge", usual, Examples.of_batches(moving), len(moving), unseen)
    if "finder" in names or "examiner" in names:
        scenes = simulate(partial(draw_scene, without=order.without), order.seed, order.frames_in_all("finder"))
        further = order.frames("examiner") - order.frames("finder")
        plain = simulate(partial(draw_plain_scene, without=order.without), order.seed, further // 3)
        clumped = simulate(partial(draw_clumped_scene, without=order.without), order.seed, further // 2)
        mixed = simulate(partial(draw_mixed_scene, without=order.without), order.seed, further - len(plain + clumped))
        if "finder" in names:
            _train_finder(order, scenes, clumped)
        _train_examiner(order, plain + clumped + mixed + scenes)  # it learns the mistakes of one finder
        _refine_examiner(order, plain, clumped + mixed, scenes)
    write_card(order.folder)
    log.info("measuring efficiency")
    efficiency = measure_efficiency(load_model(order.folder))
    (order.folder / "efficiency.json").write_text(efficiency.model_dump_json() + "\n", encoding="utf-8")


def _split(order: Order, name: str, drawn: list[Any]) -> tuple[list[Any], list[Any]]:
    return drawn[: order.frames(name)], drawn[order.frames(name) :]


def _train(order: Order, name: str, training: Examples, unseen: Examples) -> None:
    keras.utils.set_random_seed(order.seed)
    model = RECIPES[name].build()
    fit(model, training, RECIPES[name].method, order.steps(name), np.random.default_rng(order.seed))
    save(name, order.folder, model, training, unseen, _record(order, name))


def _refine(order: Order, name: str, usual: Examples, hard: Examples, hard_frames: int, unseen: Examples) -> None:
    """A second, gentler round, in which the hard examples come up often."""
    model, training = load_float(name, order.folder), usual.joined(hard, 0.35)
    steps = max(order.steps(name) * 2 // 5, 2)
    fit(model, training, RECIPES[name].method, steps, np.random.default_rng(order.seed), peak_rate=1.5e-3)
    record = {
        "seed": order.seed,
        "training_frames": order.frames(name) + hard_frames,
        "steps": order.steps(name) + steps,
    }
    save(name, order.folder, model, training, unseen, record)


def _train_finder(order: Order, scenes: list[Scene], clumped: list[Scene]) -> None:
    usual, unseen, hard = (
        Examples.of(map(finder_example, part)) for part in (*_split(order, "finder", scenes), clumped)
    )
    _train(order, "finder", usual, unseen)
    _refine(order, "finder", usual, hard, len(clumped), unseen)


def _train_examiner(order: Order, scenes: list[Scene]) -> None:
    """In two rounds, since in use it sees each candidate again where its own first look has put it."""
    keras.utils.set_random_seed(order.seed)
    recipe, rng = RECIPES["examiner"], np.random.default_rng(order.seed)
    finder, model, earlier = Network((order.folder / "finder.tflite").read_bytes()), recipe.build(), None
    for share in (_FIRST_ROUND, 1 - _FIRST_ROUND):
        training, unseen = (
            Examples.of_batches(examiner_examples(scene, finder, earlier, rng) for scene in part)
            for part in _split(order, "examiner", scenes)
        )
        fit(model, training, recipe.method, max(int(share * order.steps("examiner")), 2), rng, peak_rate=3e-3)
        earlier = Network(_to_int8("examiner", model, training))
    save("examiner", order.folder, model, training, unseen, _record(order, "examiner"))


def _refine_examiner(order: Order, plain: list[Scene], hard: list[Scene], scenes: list[Scene]) -> None:
    """A last, gentle round, in which the edges of plain and haloed pits count most."""
    count, rng = max(len(plain) // 2, 4), np.random.default_rng(order.seed)
    haloed = simulate(draw_haloed_scene, order.seed, count) if order.without not in ("haloed", "bowl") else []
    exact = [replace(scene, edge_weight=_EXACT_EDGE_WEIGHT) for scene in plain + haloed]
    usual, held_out = _split(order, "finder", scenes)
    finder, earlier = (Network((order.folder / f"{name}.tflite").read_bytes()) for name in ("finder", "examiner"))
    of_edges, of_all, unseen = (
        Examples.of_batches(examiner_examples(scene, finder, earlier, rng) for scene in part)
        for part in (exact, usual[: len(usual) // 2] + hard[::2], held_out)
    )
    of_edges.targets[:, PIT_WEIGHT] = 0  # so many plain pits would teach it to believe in anything round
    training = of_all.joined(of_edges, 0.25)
    model, steps = load_float("examiner", order.folder), max(order.steps("examiner") // 4, 2)
    networks.fix_first_layer(model)
    fit(model, training, RECIPES["examiner"].method, steps, rng, peak_rate=5e-4)
    record = _record(order, "examiner")
    save("examiner", order.folder, model, training, unseen, record | {"steps": record["steps"] + steps})


def _record(order: Order, name: str) -> dict[str, Any]:
    return {"seed": order.seed, "training_frames": order.frames(name), "steps": order.steps(name)}


def _to_int8(name: str, model: Any, training: Examples) -> bytes:
    """Calibrated on some examples, as the network meets them in training."""
    rng = np.random.default_rng(0)
    count = min(max(_CALIBRATION_BYTES // training.images[0].size, 200), 2000)
    some = training[rng.permutation(len(training))[:count]]
    return networks.to_int8(model, RECIPES[name].method.vary(some.images, some.targets, rng)[0], RECIPES[name].at_once)


def fill_from(folder: Path, source: Path | None = None) -> None:
    """Copy in whatever files of a model the folder lacks; by default the shipped model's."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in model_files(source):
        if not (folder / file.name).exists():
            shutil.copyfile(file, folder / file.name)


def load_float(name: str, folder: Path) -> Any:
    """A network as a Keras model."""
    shape = json.loads((folder / f"{name}.json").read_text()).get("shape")
    model = networks.build_classifier(networks.Shape(**shape)) if shape else RECIPES[name].build()
    with np.load(folder / f"{name}.weights.npz") as weights:
        model.set_weights(list(weights.values()))
    return model


def save(name: str, folder: Path, model: Any, training: Examples, unseen: Examples, record: dict[str, Any]) -> None:
    """Convert a trained network, score it on simulated frames that it has not seen, and write its files."""
    tflite = _to_int8(name, model, training)
    unseen = RECIPES[name].ready(unseen)
    record = record | {
        "held_out_examples": len(unseen),
        "float": RECIPES[name].score(unseen.targets, predict(model, unseen.images)),
        "int8": score_int8(name, Network(tflite), unseen),
    }
    save_network(folder / f"{name}.tflite", tflite, unseen.images[0])
    np.savez_compressed(folder / f"{name}.weights.npz", *model.get_weights())
    (folder / f"{name}.json").write_text(json.dumps(record, indent=2) + "\n")
    log.info("built", network=name, **record)


def score_int8(name: str, network: Network, unseen: Examples) -> dict[str, float]:
    return RECIPES[name].score(unseen.targets, network.run_on_each(unseen.images))
