import cv2
import numpy as np
import pytest

from pitwatch.geometry import centres_of, look_up
from pitwatch.records import RadiusRange
from pitwatch.vision import measure_regardless, read_frame
from pitwatch.vision.captions import captioned_regions
from tests.captions import captioned
from tests.scenes import HEIGHT, WIDTH, scene


def dated(frame):
    return cv2.putText(frame.copy(), "2026-08-09 10:06:38", (20, 45), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 0, 2)


@pytest.mark.parametrize("verdict", ["good", "empty", "blurred"])
@pytest.mark.parametrize("seed", range(8))
def test_a_caption_changes_no_verdict(model, verdict, seed):
    frame = captioned(scene(verdict, 1).image, np.random.default_rng(seed))
    assert captioned_regions(frame).any()
    assert read_frame(frame, model, RadiusRange()).verdict == verdict


@pytest.mark.parametrize("read", [read_frame, measure_regardless])
def test_the_digits_of_a_date_are_not_pits_and_their_area_is_not_counted(model, read):
    plain, reading = (read(frame, model, RadiusRange()) for frame in (scene().image, dated(scene().image)))
    assert reading.sharp_regions[8:].all()
    assert reading.sharp_regions[0].tolist() == [False] * 40 + [True] * 24
    elsewhere = plain.pits[look_up(reading.sharp_regions, centres_of(plain.pits), WIDTH, HEIGHT)]
    assert np.sort(reading.pits["radius"]) == pytest.approx(np.sort(elsewhere["radius"]), abs=0.1)


def test_the_reason_names_the_caption(model):
    assert "left out for a scale bar or text" in read_frame(dated(scene().image), model, RadiusRange()).reason


def test_hot_pixels_padding_and_coarse_pixels_are_no_captions():
    spotted = scene().image.copy()
    spotted[10:70:7, ::9], spotted[:2], spotted[-1] = 255, 0, 0
    coarse = np.where(scene(kind="black").image > 100, 180, 20).astype(np.uint8)
    assert not any(captioned_regions(frame).any() for frame in (scene().image, spotted, coarse))
