"""Building a model folder from a seed: simulate, train, convert, score."""

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import structlog

from pitwatch.records import Floats, Image
from pitwatch.training import examples, networks
from pitwatch.training.card import write_card
from pitwatch.training.examples import Examples
from pitwatch.training.fit import Loss, Vary, classifier_loss, finder_loss, fit, predict
from pitwatch.vision.model import save_network, shipped_model_folder
from pitwatch.vision.network import Network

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
        _classifier_scores, frames=15_000, steps=14_000,
    ),
    "finder": Recipe(
        networks.build_finder, examples.finder_example, examples.vary_finder_example, finder_loss, _finder_scores,
        frames=6_000, steps=17_000,
    ),
}  # fmt: skip


def build(folder: Path, names: Iterable[str], seed: int, effort: float) -> None:
    """Train the named networks. Whatever else the folder lacks is taken from the shipped model."""
    fill_from_shipped(folder)
    for name in names:
        _build_network(str(name), folder, seed, effort)
    write_card(folder)


def fill_from_shipped(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for pattern in ("focus.json", *(f"{name}.*" for name in RECIPES)):
        for file in shipped_model_folder().glob(pattern):
            if not (folder / file.name).exists():
                shutil.copyfile(file, folder / file.name)


def load_float(name: str, folder: Path) -> Any:
    """A network as a Keras model."""
    shape = json.loads((folder / f"{name}.json").read_text()).get("shape")
    model = networks.build_classifier(networks.Shape(**shape)) if shape else RECIPES[name].build()
    with np.load(folder / f"{name}.weights.npz") as weights:
        model.set_weights(list(weights.values()))
    return model


def _build_network(name: str, folder: Path, seed: int, effort: float) -> None:
    """`effort` scales both the number of frames and the training steps."""
    recipe = RECIPES[name]
    frames, steps = max(int(recipe.frames * effort), 16), max(int(recipe.steps * effort), 2)
    total = frames + max(frames // 12, 4)
    log.info("simulating", network=name, frames=total)
    drawn = examples.simulate(recipe.example, seed, total)
    keras.utils.set_random_seed(seed)
    model = recipe.build()
    fit(model, drawn[:frames], recipe.loss, recipe.vary, steps, np.random.default_rng(seed))
    record = {"seed": seed, "training_frames": frames, "steps": steps}
    save(name, folder, model, drawn.images[: min(frames, 200)], drawn[frames:], record)


def save(name: str, folder: Path, model: Any, calibration: Image, unseen: Examples, record: dict[str, Any]) -> None:
    """Convert a trained network, score it on simulated frames that it has not seen, and write its files."""
    tflite = networks.to_int8(model, calibration)
    record = record | {
        "held_out_frames": len(unseen),
        "float": RECIPES[name].score(unseen.targets, predict(model, unseen.images)),
        "int8": score_int8(name, Network(tflite), unseen),
    }
    save_network(folder / f"{name}.tflite", tflite, unseen.images[0])
    np.savez_compressed(folder / f"{name}.weights.npz", *model.get_weights())
    (folder / f"{name}.json").write_text(json.dumps(record, indent=2) + "\n")
    log.info("built", network=name, **record)


def score_int8(name: str, network: Network, unseen: Examples) -> dict[str, float]:
    return RECIPES[name].score(unseen.targets, np.stack([network(image) for image in unseen.images]))
