"""Captions, crosshairs and a field stop's shadow are no pits, say nothing about focus, and are not area examined."""

import cv2
import numpy as np
import pytest

from pitwatch.geometry import centres_of, look_up
from pitwatch.records import RadiusRange, usable
from pitwatch.simulate import Field, FieldStop, Focus, Microscope, Population, Surface, photograph
from pitwatch.vision import measure_regardless, read_frame
from tests.captions import captioned
from tests.scenes import HEIGHT, WIDTH, scene


def dated(frame, y):
    return cv2.putText(frame.copy(), "2026-08-09 10:06:38", (20, y), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 0, 2)


def is_examined(reading, *places):
    return look_up(reading.sharp_regions, np.array(places), reading.width, reading.height).tolist()


@pytest.mark.parametrize("verdict", ["good", "empty", "blurred"])
@pytest.mark.parametrize("seed", range(8))
def test_a_caption_changes_no_verdict(model, verdict, seed):
    frame = captioned(scene(verdict, 1).image, np.random.default_rng(seed))
    assert read_frame(frame, model, RadiusRange()).verdict == verdict


@pytest.mark.parametrize("read", [read_frame, measure_regardless])
@pytest.mark.parametrize("y", [45, 250])
def test_the_digits_of_a_date_are_not_pits_and_their_area_is_not_counted(model, read, y):
    plain, reading = (read(frame, model, RadiusRange()) for frame in (scene().image, dated(scene().image, y)))
    assert not any(is_examined(reading, *(complex(x, y - 12) for x in range(30, 300, 20))))
    assert reading.sharp_regions.mean() > 0.9
    elsewhere = plain.pits[usable(plain.pits) & look_up(reading.sharp_regions, centres_of(plain.pits), WIDTH, HEIGHT)]
    assert np.sort(reading.pits[usable(reading.pits)]["radius"]) == pytest.approx(np.sort(elsewhere["radius"]), abs=0.4)


def test_the_reason_names_the_caption(model):
    assert "left out for a scale bar or text" in read_frame(dated(scene().image, 45), model, RadiusRange()).reason


@pytest.mark.parametrize(("verdict", "ink"), [("good", 0), ("good", 255), ("blurred", 0)])
def test_a_crosshair(model, verdict, ink):
    frame = scene(verdict, 1).image.copy()
    frame[240:242], frame[:, 320:322] = ink, ink
    reading = read_frame(frame, model, RadiusRange())
    assert reading.verdict == verdict
    assert is_examined(reading, 100 + 241j, 321 + 400j, 100 + 100j) == [False, False, verdict == "good"]


def test_hot_pixels_and_coarse_pixels_cost_no_area(model):
    spotted = scene().image.copy()
    spotted[np.random.default_rng(0).random(spotted.shape) < 1e-4] = 255
    coarse = np.where(scene(kind="black").image > 100, 180, 20).astype(np.uint8)
    for frame in scene().image, spotted, coarse:
        assert read_frame(frame, model, RadiusRange()).sharp_regions.mean() > 0.99


@pytest.mark.parametrize("softness", [0.004, 0.03, 0.08])
@pytest.mark.parametrize(("pits", "steps", "verdict"), [(30, 0, "good"), (3, 0, "empty"), (30, 5, "blurred")])
def test_a_field_stop(model, softness, pits, steps, verdict):
    population = Population(("black",), 16).with_count(pits, 1024 * 768)
    microscope = Microscope(1024, 768, stop=FieldStop(0.48, softness))
    photo = photograph(Field(Surface(population, 5, dirt=0.5)), microscope, Focus(steps), np.random.default_rng(0))
    reading = read_frame(photo.image, model, RadiusRange())
    assert reading.verdict == photo.verdict == verdict
    if verdict != "blurred":
        assert reading.sharp_regions.mean() == pytest.approx(np.pi * 0.48**2 * 0.75, abs=0.08)
