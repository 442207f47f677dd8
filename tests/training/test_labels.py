"""What training makes of a lab's labels. None of this needs TensorFlow."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.chips.trust import retraining_advice
from pitwatch.records import RadiusRange, Reading, Verdict
from pitwatch.store import bursts, chips, connect, frames, prepare
from pitwatch.training.comparison import Comparison
from pitwatch.training.focus_fit import fit_focus
from pitwatch.training.labels import TEACHABLE, Label, LabelError, from_folders
from pitwatch.training.split import set_aside
from pitwatch.training.study import Sample, study
from pitwatch.training.variants import class_of, variants
from pitwatch.vision import read_frame
from pitwatch.vision.classifier import CLASSES
from tests.scenes import encode, picture, save, scene


def studied(folder):
    return study(from_folders(folder, None), RadiusRange(), seed=0, effort=0.001)


def test_folders_give_verdicts_and_chips(tmp_path):
    for path in "Good/s/c7/burst2/1.PNG", "mark/c8_001.png", "dark/dark_3.png", "dark/4.png", "unreadable/5.png":
        save(tmp_path / path, b"")
    save(tmp_path / "notes.txt", b"")
    found = [(label.verdict, label.chip) for label in from_folders(tmp_path, None)]
    assert found == [("good", "s/c7"), ("dark", None), ("dark", None), ("mark", "c8")]


@pytest.mark.parametrize("path", ["blurry/1.png", "1.png"])
def test_a_frame_outside_a_verdicts_folder_is_named(tmp_path, path):
    save(tmp_path / path, b"")
    with pytest.raises(LabelError, match=f"{path} is not in a folder named by its verdict"):
        from_folders(tmp_path, None)


def test_copies_count_once_and_damaged_files_are_named(tmp_path):
    for name, content in ("a.png", picture()), ("b.bmp", picture(suffix=".bmp")), ("c.png", picture()[:999]):
        save(tmp_path / "good" / name, content)
    samples, (left_out,) = studied(tmp_path)
    assert len(samples) == 1
    assert left_out.startswith("good/c.png: The image is cut short")


def test_one_picture_with_two_verdicts_is_refused(tmp_path):
    for verdict in "good", "blurred":
        save(tmp_path / verdict / "a.png", picture())
    with pytest.raises(LabelError, match=r"blurred/a.png \(blurred\) and good/a.png \(good\)"):
        studied(tmp_path)


@given(st.integers(0, 2**32), st.integers(2, 12))
def test_no_chip_lies_on_both_sides(seed, chips):
    rng = np.random.default_rng(seed)
    labels = [Label("", Path(f"{n}.png"), TEACHABLE[rng.integers(6)], f"chip{n % chips}") for n in range(120)]
    kept, aside, by_chip = set_aside([Sample(label, 0, "", [], None) for label in labels], 0.2, 2, rng)
    assert by_chip
    assert not {sample.label.chip for sample in kept} & {sample.label.chip for sample in aside}
    assert len(kept) + len(aside) == 120
    assert abs(len(aside) - 24) <= 120 / chips


def test_views_of_one_field_stay_together_when_chips_are_unknown(tmp_path):
    for field in range(5):
        for view, shift in enumerate((0, 40)):
            save(tmp_path / f"good/{field}{view}.png", picture("good", field, x=shift))
    samples, _ = studied(tmp_path)
    for seed in range(5):
        _, aside, by_chip = set_aside(samples, 0.2, 2, np.random.default_rng(seed))
        first, second = (sample.label.file.name for sample in aside)
        assert first[0] == second[0]
        assert not by_chip


@pytest.mark.parametrize("verdict", ["good", "blurred", "mark", "dark", "crowded"])
def test_variants_keep_their_verdict(model, verdict):
    pairs = variants(scene(verdict).image, Verdict(verdict), 10, np.random.default_rng(0))
    for image, target in pairs[:10]:
        assert CLASSES[model.classifier(image).argmax()] == CLASSES[target.argmax()] == class_of(verdict)
    assert (len(pairs) > 10) == (class_of(verdict) == "clear")
    assert all(CLASSES[target.argmax()] != "clear" for _, target in pairs[10:])


@pytest.mark.parametrize(
    ("sharp_blur", "blurred_blur", "factors"), [(0.1, 6, (1, 1)), (4, 8, (1.3, 2.4)), (0.1, 2, (0.5, 0.95))]
)
def test_the_focus_limit_moves_only_as_far_as_the_labels_need(tmp_path, model, sharp_blur, blurred_blur, factors):
    def softened(seed, sigma):
        return cv2.GaussianBlur(scene("good", seed, kind="black").image, (0, 0), sigma)

    blurs = {"good": sharp_blur, "blurred": blurred_blur}
    for verdict, sigma in blurs.items():
        for seed in range(2):
            save(tmp_path / verdict / f"{seed}.png", encode(softened(seed, sigma)))
    fitted = fit_focus(studied(tmp_path)[0], model.focus_limit)
    assert factors[0] <= fitted.width_px / model.focus_limit.width_px <= factors[1]
    for verdict, sigma in blurs.items():
        assert read_frame(softened(5, sigma), replace(model, focus_limit=fitted), RadiusRange()).verdict == verdict


@pytest.mark.parametrize(
    ("frames", "mended", "spoiled", "words"),
    [
        (20, 6, 0, "is better."),
        (20, 2, 0, "looks better, but there is too little data"),
        (20, 0, 0, "is no better. Keep"),
        (20, 1, 2, "is no better. Keep"),
        (4, 0, 0, "no better on these, but there is too little data"),
        (20, 0, 7, "is worse"),
    ],
)
def test_the_conclusion_is_plain(frames, mended, spoiled, words):
    truth = ["good"] * frames
    in_use, new = ["dark"] * mended + truth[mended:], truth[spoiled:] + ["dark"] * spoiled
    assert words in Comparison(truth, in_use, new).conclusion(gain_on_learnt=0)


def test_a_test_without_the_known_mistakes_does_not_condemn_the_new_model():
    truth = ["good"] * 20
    assert "too little data to tell" in Comparison(truth, truth, truth).conclusion(gain_on_learnt=7)


def test_frequent_doubt_is_reported_for_the_model_in_use_only(tmp_path):
    prepare(tmp_path)
    db = connect(tmp_path)
    file = {"path": b"a", "page": 0, "content_hash": "", "now": 0}
    burst = bursts.start(db, chips.at_folder(db, "c", ""), None, None, 0)
    for confidence in [0.99] * 100 + [0.6] * 25:
        if confidence < 0.7 and frames.counts(db).total() < 110:
            assert retraining_advice(db, "old") is None
        frames.add(db, burst, Reading(Verdict.DARK, confidence, ""), "old", **file)
    assert "often uncertain on this microscope: 25 of the last 125" in retraining_advice(db, "old")
    assert retraining_advice(db, "new") is None
    db.close()
