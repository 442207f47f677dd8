"""A model folder: the four networks, the focus limit and any focus curve, checked before use."""

import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import numpy as np

from pitwatch.focusing.curve import CURVE_FILE, FocusCurve
from pitwatch.records import Image, hash_of
from pitwatch.vision.focus import FocusLimit
from pitwatch.vision.network import Network

NETWORKS = ("classifier", "gauge", "finder", "examiner")
_KNOWN_ANSWER_TOLERANCE = 0.5  # a few int8 levels: processors round differently


class ModelError(Exception):
    """The model cannot be trusted; the message says why."""


@dataclass(frozen=True)
class Model:
    classifier: Network
    gauge: Network
    finder: Network
    examiner: Network
    focus_limit: FocusLimit
    version: str
    radii_version: str  # of the parts that place a pit's edge
    curve: FocusCurve | None = None


def shipped_model_folder() -> Path:
    return Path(str(resources.files("pitwatch.models") / "focus.json")).parent


def model_files(folder: Path | None) -> list[Path]:
    """What a copy of the model needs, and teaching it too; not its focus curve."""
    patterns = *(f"{name}.*" for name in NETWORKS), "focus.json", "CARD.md"
    folder = folder or shipped_model_folder()
    return [file for pattern in patterns for file in _source_folder(folder, pattern).glob(pattern)]


def _source_folder(folder: Path, file_name: str) -> Path:
    """Where a model's file is. A folder of release 1 has no gauge or examiner, and its finder was never taught, so it
    gives only its classifier and its focus limit."""
    of_release_1 = not any(folder.glob("gauge.*")) and not any(folder.glob("examiner.*"))
    return shipped_model_folder() if of_release_1 and file_name.startswith(NETWORKS[1:]) else folder


def load_model(folder: Path | None = None) -> Model:
    """Load a model, by default the shipped one, and run its known-answer checks."""
    folder = folder or shipped_model_folder()
    contents: list[bytes] = []

    def load[Part](name: str, parse: Callable[[bytes, Path], Part]) -> Part:
        file = _source_folder(folder, name) / name
        try:
            contents.append(file.read_bytes())
            return parse(contents[-1], file)
        except OSError as error:
            cause = f"{Path(error.filename or name).name}: {error.strerror}"
        except (ValueError, RuntimeError, TypeError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            cause = f"{name} is damaged: {error}"
        raise ModelError(f"The model in {folder} cannot be used: {cause}")

    classifier, gauge, finder, examiner = (load(f"{name}.tflite", _checked) for name in NETWORKS)
    radii_version = hash_of(b"".join(contents[-2:]))[:12]
    focus_limit = load("focus.json", lambda content, _: FocusLimit(**json.loads(content)))
    curve = None
    if (folder / CURVE_FILE).exists():
        curve = load(CURVE_FILE, lambda content, _: FocusCurve.from_json(content))
        if curve.radii_version != radii_version:
            raise ModelError(
                f"The focus curve in {folder} belongs to another finder. Delete {CURVE_FILE}, and learn it again."
            )
    version = hash_of(b"".join(contents))[:12]
    return Model(classifier, gauge, finder, examiner, focus_limit, version, radii_version, curve)


def _checked(tflite: bytes, file: Path) -> Network:
    """The hash shows that the file is whole, and the known answer that this computer runs it rightly."""
    with np.load(file.with_suffix(".known.npz")) as known:
        if hash_of(tflite) != known["hash"]:
            raise ValueError("it differs from the file that training wrote")
        network = Network(tflite)
        if not np.allclose(network(known["question"]), known["answer"], rtol=0, atol=_KNOWN_ANSWER_TOLERANCE):
            raise ValueError("it fails its known-answer check")
    return network


def save_network(file: Path, tflite: bytes, question: Image) -> None:
    """Write a network, and what `load_model` checks it against."""
    file.write_bytes(tflite)
    answer = Network(tflite)(question)
    np.savez_compressed(file.with_suffix(".known.npz"), hash=hash_of(tflite), question=question, answer=answer)
