"""A model folder that cannot be trusted is refused, with the cause."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from pitwatch.records import RadiusRange
from pitwatch.vision import ModelError, load_model, read_frame
from pitwatch.vision.model import shipped_model_folder
from tests.scenes import scene


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(shipped_model_folder(), tmp_path / "model")


@pytest.mark.parametrize("name", ["classifier.tflite", "gauge.tflite", "finder.tflite", "examiner.tflite"])
def test_one_changed_bit(folder, name):
    content = bytearray((folder / name).read_bytes())
    content[30_000] ^= 1
    (folder / name).write_bytes(content)
    with pytest.raises(ModelError, match=f"{name} is damaged: it differs from the file that training wrote"):
        load_model(folder)


def test_a_wrong_known_answer(folder):
    with np.load(folder / "classifier.known.npz") as file:
        known = dict(file)
    np.savez(folder / "classifier.known.npz", **known | {"answer": known["answer"] + 2})
    with pytest.raises(ModelError, match="fails its known-answer check"):
        load_model(folder)


@pytest.mark.parametrize("name", ["classifier.tflite", "finder.known.npz", "examiner.tflite", "focus.json"])
def test_a_missing_file(folder, name):
    (folder / name).unlink()
    with pytest.raises(ModelError, match=f"{name}: "):
        load_model(folder)


@pytest.mark.parametrize("width", ["NaN", "-7", '"wide"', "7,5", "null"])
def test_a_senseless_focus_limit(folder, width):
    (folder / "focus.json").write_text(f'{{"width_px": {width}, "at_radius_px": 21, "least_px": 5, "most_px": 9}}')
    with pytest.raises(ModelError, match=r"focus\.json is damaged"):
        load_model(folder)


def test_a_folder_taught_under_release_1_keeps_its_classifier_and_focus_limit(tmp_path, model):
    folder = shutil.copytree(Path(__file__).with_name("release1_model"), tmp_path / "old")
    (folder / "finder.tflite").write_bytes(b"of release 1, and no longer read")
    (folder / "focus.json").write_text('{"width_px": 13, "at_radius_px": 21, "least_px": 10.8, "most_px": 15.8}')
    old, soft = load_model(folder), cv2.GaussianBlur(scene(kind="black").image, (0, 0), 3.6)
    assert [read_frame(soft, each, RadiusRange()).verdict for each in (old, model)] == ["good", "blurred"]
    reading = read_frame(scene("mark").image, old, RadiusRange())
    assert (reading.verdict, list(reading.scores)) == ("mark", ["clear", "mark", "dark", "crowded"])
