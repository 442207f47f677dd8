"""Small cycles of training, converting and loading."""

import importlib.util
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from pitwatch.vision import load_model
from pitwatch.vision.classifier import thumbnail
from pitwatch.vision.model import shipped_model_folder
from tests.running import pitwatch
from tests.scenes import encode, picture, save, save_burst, scene

needs_extra = pytest.mark.skipif(not importlib.util.find_spec("tensorflow"), reason="the train extra is not installed")


@needs_extra
def test_a_model_is_built_from_a_seed(tmp_path, model):
    run = pitwatch("build-model", "--out", tmp_path, "--effort", 0.001, "--seed", 5)
    assert run.returncode == 0, run.stderr
    assert load_model(tmp_path).version != model.version
    assert (tmp_path / "CARD.md").read_text(encoding="utf-8").count(" kB | 5 | ") == 4


def half_lit(verdict, seed):
    """As through a lamp that leaves one side dim, and a soft objective."""
    image = cv2.GaussianBlur(scene(verdict, seed, kind="black").image, (0, 0), 3.6)
    return encode(cv2.convertScaleAbs(image * np.interp(np.arange(640), [100, 260], [0.2, 1])))


@needs_extra
def test_labelled_folders_teach_a_new_look_without_forgetting(tmp_path):
    for seed in range(30):
        save(tmp_path / f"labelled/good/chip{seed % 5}/{seed}.png", half_lit("good", seed))
    unseen = [save(tmp_path / "good.png", half_lit("good", 50)), save(tmp_path / "mark.png", picture("mark"))]

    def verdicts(*options):
        return [
            json.loads(line)["verdict"] for line in pitwatch("measure", "--json", *unseen, *options).stdout.splitlines()
        ]

    run = pitwatch("train", tmp_path / "labelled", "--out", tmp_path / "model", "--effort", 0.06)
    assert run.returncode == 0, run.stderr
    assert "Of the 6 held-out frames, the new model gets 6 right; the model in use gets 0." in run.stdout
    assert "The new model is better." in (tmp_path / "model/CARD.md").read_text(encoding="utf-8")
    for figure in "learning-curves", "confusion", "mistakes":
        assert cv2.imread(str(tmp_path / f"model/{figure}.png")).std() > 0
    assert verdicts("--model", tmp_path / "model") == ["good", "mark"]
    assert verdicts() == ["dark", "mark"]


@needs_extra
def test_reviews_from_the_page_are_learnt_from_with_a_search(service, tmp_path):
    save_burst(service.capture / "c", good=4, blurred=4)
    service.start().expect(good=4, blurred=4)
    for frame in service.frames("c")[:7]:
        service.post(f"/api/frames/{frame['id']}/review", verdict=frame["verdict"])
    options = "--effort", 0.002, "--search", 0.001, "--limit-ms", 1000
    run = pitwatch("train", "--out", tmp_path / "model", "--state", service.state, *options)
    assert run.returncode == 0, run.stderr
    assert "4 good, 0 mark, 0 dark, 0 crowded, 0 empty, 3 blurred" in run.stdout
    assert "The search tried 2 networks" in run.stdout
    assert "too little data to tell" in run.stdout
    assert (
        service.restart(model__dir=str(tmp_path / "model")).get("/api/status")["model"]
        == load_model(tmp_path / "model").version
    )


@needs_extra
def test_a_deeper_and_wider_network_starts_from_what_the_shipped_one_knows():
    from pitwatch.training.build import load_float
    from pitwatch.training.fit import predict
    from pitwatch.training.networks import Shape, inherit

    child = inherit(load_float("classifier", shipped_model_folder()), Shape(depth=9, width=1.25))
    images = np.stack([thumbnail(scene(verdict).image) for verdict in ("good", "mark", "dark", "crowded")])
    assert predict(child, images).argmax(1).tolist() == [0, 1, 2, 3]


@needs_extra
def test_too_few_frames_a_folder_in_use_and_a_missing_model_are_refused(tmp_path):
    save(tmp_path / "labelled/good/1.png", picture())
    run = pitwatch("train", tmp_path / "labelled", "--out", tmp_path / "model")
    assert (run.returncode, "too little data" in run.stderr, (tmp_path / "model").exists()) == (2, True, False)
    run = pitwatch("train", tmp_path / "labelled", "--out", tmp_path / "labelled")
    assert (run.returncode, "is not empty" in run.stderr) == (2, True)
    run = pitwatch("train", tmp_path / "labelled", "--out", tmp_path / "model", "--model", tmp_path / "gone")
    assert (run.returncode, "gone cannot be used" in run.stderr) == (2, True)


def test_without_the_extra_the_install_command_is_given(tmp_path):
    without = "import sys; sys.modules['tensorflow'] = None; from pitwatch.cli import main; main()"
    run = subprocess.run([sys.executable, "-c", without, "train", "--out", tmp_path], capture_output=True, text=True)
    assert run.returncode == 2
    assert 'pip install -c constraints.txt ".[train]"' in run.stderr


@needs_extra
def test_pits_marked_on_the_page_teach_the_finder_and_leave_the_classifier(service, tmp_path):
    photos = [scene("good", seed, kind="black") for seed in range(4)]
    for seed, photo in enumerate(photos):
        save(service.capture / f"c/{seed}.png", encode(photo.image))
    service.start().expect(good=4)
    for frame, photo in zip(service.frames("c"), photos, strict=True):
        for x, y, radius in photo.pits[photo.whole][["x", "y", "radius"]].tolist()[:3]:
            service.post(f"/api/frames/{frame['id']}/pits", kind="added", x=x, y=y, radius=radius)
    run = pitwatch("train", "--out", tmp_path / "model", "--state", service.state, "--effort", 0.003)
    assert run.returncode == 0, run.stderr
    assert "Marked spots: 12 pits and 0 that are not, on 4 frames." in run.stdout
    assert "The new finder is no better" in run.stdout
    for name, taught in ("finder", True), ("examiner", True), ("classifier", False), ("gauge", False):
        new, shipped = (folder / f"{name}.tflite" for folder in (tmp_path / "model", shipped_model_folder()))
        assert (new.read_bytes() != shipped.read_bytes()) == taught
