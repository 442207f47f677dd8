import json

import numpy as np
import pytest
import tifffile

from tests.running import pitwatch
from tests.scenes import encode, save
from tests.stacks import traced

STEPS = [0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14]  # best focus is at 6.7


def save_stack(folder, shape="cone", steps=STEPS):
    for step in steps:
        save(folder / f"z{step}.png", encode(traced(shape, step - 6.7).image))
    return folder


def measured(model, folder, *photos):
    files = [save(folder / f"{number}.png", encode(photo.image)) for number, photo in enumerate(photos)]
    run = pitwatch("measure", "--json", "--model", model, *files)
    assert run.stderr == ""
    return [json.loads(line) for line in run.stdout.splitlines()]


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("focus")
    save(save_stack(folder / "stack") / "notes.txt", b"40x")
    return folder / "model", pitwatch("focus", folder / "stack", "--out", folder / "model", "--turned", "clockwise")


def test_the_command_reports_its_own_error_and_saves_a_plot(learnt):
    model, run = learnt
    assert (run.returncode, run.stderr) == (0, "")
    assert [line.split()[0] for line in run.stdout.splitlines()[1:13]] == [f"z{step}.png" for step in STEPS]
    assert "Best focus is at step 6." in run.stdout
    assert "Leave-one-out error: at most" in run.stdout
    assert (model / "focus-curve.png").read_bytes().startswith(b"\x89PNG")


def test_its_model_corrects_radii_and_says_which_way_to_turn(learnt, tmp_path):
    photos = [traced("cone", -2.5, seed=1), traced("cone", 6, seed=1), traced("dish", 0), traced("cone", 0, pits=0)]
    near, far, unlike, bare = measured(learnt[0], tmp_path, *photos)
    assert (near["verdict"], near["focus_corrected"]) == ("good", True)
    assert near["defocus_steps"] == pytest.approx(-2.5, abs=0.5)
    mouth = np.median(photos[0].pits["radius"][photos[0].whole])
    assert np.median([pit["radius"] for pit in near["pits"]]) == pytest.approx(mouth, rel=0.015)
    assert any(pit["radius"] != pit["radius_as_seen"] for pit in near["pits"])
    assert (far["verdict"], far["defocus_steps"]) == ("blurred", pytest.approx(6, abs=1))  # read roughly, so far out
    assert far["reason"].endswith("steps anticlockwise.")
    assert (unlike["verdict"], unlike["focus_corrected"], unlike["defocus_steps"]) == ("good", False, None)
    assert "Radii are not corrected for focus" in unlike["reason"]
    assert all(pit["radius"] == pit["radius_as_seen"] for pit in unlike["pits"])
    assert (bare["verdict"], bare["defocus_steps"]) == ("empty", None)


def test_a_second_stack_is_added_from_one_file_of_pages(learnt, tmp_path):
    tifffile.imwrite(tmp_path / "z.tif", np.array([traced("bowl", step + 0.3).image for step in range(-6, 7)]))
    run = pitwatch("focus", tmp_path / "z.tif", "--model", learnt[0], "--add", "--out", tmp_path / "both")
    assert run.returncode == 0, run.stderr
    frames = measured(tmp_path / "both", tmp_path, traced("cone", 1, seed=1), traced("bowl", -2, seed=1))
    assert [round(frame["defocus_steps"]) for frame in frames] == [1, -2]


def test_a_refusal_names_the_cause_and_leaves_nothing(learnt, tmp_path):
    run = pitwatch("focus", save_stack(tmp_path / "stack", steps=[2, 3, 4, 5]), "--out", tmp_path / "model")
    assert (run.returncode, (tmp_path / "model").exists()) == (1, False)
    assert "never passes through focus" in run.stderr
    save(tmp_path / "stack/z6.png", b"\x89PNG")
    assert "z6.png cannot be read" in pitwatch("focus", tmp_path / "stack", "--out", tmp_path / "model").stderr
    assert "is not empty" in pitwatch("focus", tmp_path / "stack", "--out", learnt[0]).stderr


@pytest.mark.parametrize(("change", "cause"), [({"radii_version": "0"}, "another finder"), ({"looks": []}, "damaged")])
def test_a_curve_that_is_damaged_or_another_models_is_refused(learnt, tmp_path, change, cause):
    for file in learnt[0].iterdir():
        save(tmp_path / "model" / file.name, file.read_bytes())
    curve = tmp_path / "model/focus-curve.json"
    curve.write_text(json.dumps(json.loads(curve.read_text()) | change))
    run = pitwatch("measure", "--model", curve.parent, save(tmp_path / "1.png", encode(traced("cone", 0).image)))
    assert run.returncode == 2
    assert cause in run.stderr
