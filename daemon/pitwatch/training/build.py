"""Building a model folder from a seed: simulate, train, convert, score."""

import json
import multiprocessing
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import structlog

from pitwatch.records import Floats, Image
from pitwatch.training import examples, networks
from pitwatch.training.card import write_card
from pitwatch.training.fit import Loss, Vary, classifier_loss, finder_loss, fit
from pitwatch.vision.model import shipped_model_folder
from pitwatch.vision.network import Network, as_input

log = structlog.get_logger()


@dataclass(frozen=True)
class Recipe:
    build: Callable[[], Any]
    example: Callable[[tuple[int, ...]], tuple[Image, Floats]]
    vary: Vary
    loss: Loss
    score: Callable[[Floats, Floats], dict[str, float]]
    frames: int
    steps: int


def _classifier_scores(targets: Floats, outputs: Floats) -> dict[str, float]:
    return {"accuracy": float(np.mean(targets.argmax(1) == outputs.argmax(1)))}


def _finder_scores(targets: Floats, outputs: Floats) -> dict[str, float]:
    wanted, fired = targets[..., 0], outputs[..., 0] > 0
    return {
        "cell_recall": float(fired[wanted == 1].mean()),
        "cell_precision": float((wanted > 0)[fired].sum() / max(fired.sum(), 1)),
    }


RECIPES = {
    "classifier": Recipe(
        networks.build_classifier, examples.classifier_example, examples.vary_classifier_example, classifier_loss,
        _classifier_scores, frames=6_000, steps=5_500,
    ),
    "finder": Recipe(
        networks.build_finder, examples.finder_example, examples.vary_finder_example, finder_loss, _finder_scores,
        frames=6_000, steps=17_000,
    ),
}  # fmt: skip


def build(folder: Path, names: Iterable[str], seed: int, effort: float) -> None:
    """Train the named networks. Whatever else the folder lacks is taken from the shipped model."""
    folder.mkdir(parents=True, exist_ok=True)
    for pattern in ("focus.json", *(f"{name}.*" for name in RECIPES)):
        for file in shipped_model_folder().glob(pattern):
            if not (folder / file.name).exists():
                shutil.copyfile(file, folder / file.name)
    for name in names:
        build_network(str(name), folder, seed, effort)
    write_card(folder)


def load_float(name: str, folder: Path) -> Any:
    """A network as a Keras model."""
    model = RECIPES[name].build()
    with np.load(folder / f"{name}.weights.npz") as weights:
        model.set_weights(list(weights.values()))
    return model


def build_network(name: str, folder: Path, seed: int, effort: float = 1.0) -> None:
    """Write one network's files. `effort` scales both the number of frames and the training steps."""
    recipe = RECIPES[name]
    frames, steps = max(int(recipe.frames * effort), 16), max(int(recipe.steps * effort), 2)
    held_out = max(frames // 12, 4)
    log.info("simulating", network=name, frames=frames + held_out)
    images, targets = _simulate(recipe, [(seed, index) for index in range(frames + held_out)])

    keras.utils.set_random_seed(seed)
    model = recipe.build()
    fit(model, images[:frames], targets[:frames], recipe.loss, recipe.vary, steps, np.random.default_rng(seed))
    np.savez_compressed(folder / f"{name}.weights.npz", *model.get_weights())

    tflite = networks.to_int8(model, images[: min(frames, 200)], output_limit=12)
    network = Network(tflite)
    unseen, truth = images[frames:], targets[frames:]
    record = {
        "seed": seed,
        "training_frames": frames,
        "steps": steps,
        "held_out_frames": held_out,
        "float": recipe.score(truth, model.predict(as_input(unseen), batch_size=8, verbose=0)),
        "int8": recipe.score(truth, np.stack([network(image) for image in unseen])),
    }
    (folder / f"{name}.tflite").write_bytes(tflite)
    (folder / f"{name}.json").write_text(json.dumps(record, indent=2) + "\n")
    np.savez_compressed(folder / f"{name}.known.npz", question=unseen[0], answer=network(unseen[0]))
    log.info("built", network=name, **record)


def _simulate(recipe: Recipe, seeds: list[tuple[int, ...]]) -> tuple[Image, Floats]:
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(mp_context=spawn, initializer=examples.use_one_thread) as pool:
        images, targets = zip(*pool.map(recipe.example, seeds, chunksize=8), strict=True)
    return np.stack(images), np.stack(targets)
