import json
import subprocess
import sys

import numpy as np
import pytest
import tifffile

import pitwatch
from tests.scenes import picture, save, scene


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True).stdout


def test_importing_loads_nothing_slow_and_every_name_exists():
    assert python("-c", "import sys, pitwatch; print({'numpy', 'pydantic'} & set(sys.modules))") == "set()\n"
    assert all(getattr(pitwatch, name).__doc__ for name in pitwatch.__all__)
    assert not hasattr(pitwatch, "nothing")


def test_a_file_gives_what_the_command_prints(tmp_path):
    file = save(tmp_path / "cámara.png", picture())
    printed = json.loads(python("-m", "pitwatch", "measure", "--json", file))
    (frame,) = pitwatch.measure(str(file))
    assert frame.verdict == printed["verdict"] == "good"
    assert frame.pits["radius"] == pytest.approx([pit["radius"] for pit in printed["pits"]], abs=1e-3)
    assert len(frame.left_out) == len(printed["left_out"]) > 0


@pytest.mark.parametrize(
    "convert",
    [
        lambda grey: np.dstack([grey] * 3),
        lambda grey: np.dstack([grey, grey, grey, np.full_like(grey, 255)]) / np.float32(255),
        lambda grey: grey[..., None],
        lambda grey: (grey.astype(np.uint16) * 257).astype(">u2"),
        lambda grey: grey.astype(float),
        lambda grey: np.asfortranarray(grey.astype(int)),
    ],
)
def test_an_array_in_any_usual_form_gives_the_same_radii_and_is_not_changed(convert):
    array = convert(scene().image)
    before = array.copy()
    (plain,), (frame,) = pitwatch.measure(scene().image), pitwatch.measure(array)
    assert len(plain.pits) > 10
    assert np.sort(frame.pits["radius"]) == pytest.approx(np.sort(plain.pits["radius"]), abs=0.05)
    assert np.array_equal(array, before)


def test_a_stack_gives_a_result_for_each_frame(tmp_path):
    stack = np.stack([scene().image, scene("blurred").image])
    tifffile.imwrite(tmp_path / "stack.tif", stack)
    for image in (stack, tmp_path / "stack.tif"):
        assert [(frame.page, frame.verdict) for frame in pitwatch.measure(image)] == [(0, "good"), (1, "blurred")]


def test_the_settings_file_applies(tmp_path):
    config = save(tmp_path / "settings.toml", b"[pits]\nmax_radius_px = 12")
    assert not (pitwatch.measure(scene().image, config=config)[0].pits["radius"] > 13).any()


def test_bad_input_names_its_cause(tmp_path):
    assert pitwatch.measure(save(tmp_path / "cut.png", picture()[:500]))[0].verdict == "unreadable"
    with pytest.raises(FileNotFoundError):
        pitwatch.measure(tmp_path / "missing.png")
    for array in (np.zeros(9), np.zeros((0, 9)), np.full((99, 99), np.nan), np.full((99, 99), -3.0), ["a.png"]):
        with pytest.raises(ValueError, match=r"image|values"):
            pitwatch.measure(array)
