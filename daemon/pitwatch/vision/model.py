"""A model folder: the two networks and the focus limit, checked before use."""

import json
import zipfile
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import numpy as np

from pitwatch.records import hash_of
from pitwatch.vision.focus import FocusLimit
from pitwatch.vision.network import Network

_KNOWN_ANSWER_TOLERANCE = 0.5  # a few int8 levels: processors round differently


class ModelError(Exception):
    """The model cannot be trusted; the message says why."""


@dataclass(frozen=True)
class Model:
    classifier: Network
    finder: Network
    focus_limit: FocusLimit
    version: str


def shipped_model_folder() -> Path:
    return Path(str(resources.files("pitwatch.models") / "focus.json")).parent


def load_model(folder: Path | None = None) -> Model:
    """Load a model, by default the shipped one, and run its known-answer checks."""
    folder = folder or shipped_model_folder()
    try:
        classifier, finder, focus = (
            (folder / name).read_bytes() for name in ("classifier.tflite", "finder.tflite", "focus.json")
        )
        return Model(
            _checked(classifier, folder / "classifier.known.npz"),
            _checked(finder, folder / "finder.known.npz"),
            FocusLimit(**{key: float(value) for key, value in json.loads(focus).items()}),
            hash_of(classifier + finder + focus)[:12],
        )
    except (OSError, ValueError, RuntimeError, TypeError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(f"The model in {folder} cannot be used: {error}") from error


def _checked(tflite: bytes, known_file: Path) -> Network:
    network = Network(tflite)
    with np.load(known_file) as known:
        if not np.allclose(network(known["question"]), known["answer"], rtol=0, atol=_KNOWN_ANSWER_TOLERANCE):
            raise ValueError(f"it fails the known-answer check in {known_file.name}")
    return network
