from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.geometry import centres_of
from pitwatch.records import RadiusRange, usable
from pitwatch.simulate import Field, Focus, Microscope, Population, Surface, photograph
from pitwatch.vision import measure_regardless, read_frame
from pitwatch.vision.sampling import quantile
from tests import drawn
from tests.scenes import scene


def shoot(population, focus=None, size=(1024, 768), dirt=0):
    field = Field(Surface(population, seed=3, dirt=dirt))
    return photograph(field, Microscope(*size), focus or Focus(), np.random.default_rng(0))


def spaced(kind, radius, **options):
    return Population((kind,), radius, spread=0.02, largest_px=150, lattice_pitch_px=3 * radius + 40, **options)


def measured(model, image, **search):
    pits = read_frame(image, model, RadiusRange(**search)).pits
    return pits[usable(pits)]


def nearest(truth, found):
    return found[np.abs(centres_of(truth)[:, None] - centres_of(found)).argmin(1)]


def discs(circles, size=(600, 800)):
    """Drawn by OpenCV, so that the simulator is not the only witness."""
    return drawn.shapes(drawn.disc, circles, size)


@pytest.mark.parametrize("verdict", ["good", "empty", "blurred", "mark", "dark", "crowded"])
@pytest.mark.parametrize(("gain", "scale"), [(1, 1), (0.4, 1), (1.4, 1), (1, 0.8), (1, 1.5)])
def test_the_verdict_holds_at_any_exposure_and_size(model, verdict, gain, scale):
    image = cv2.resize(cv2.convertScaleAbs(scene(verdict, 1).image, alpha=gain), None, fx=scale, fy=scale)
    reading = read_frame(image, model, RadiusRange())
    assert reading.verdict == verdict
    assert 0.25 <= reading.confidence <= 1
    assert reading.reason.endswith(".")


@pytest.mark.parametrize("kind", ["white", "black", "haloed", "spotted"])
@pytest.mark.parametrize("radius", [10, 25, 50])
def test_radius_and_centre_are_right_to_a_fraction_of_a_pixel(model, kind, radius):
    photo = shoot(spaced(kind, radius))
    truth, found = photo.pits[photo.whole], measured(model, photo.image)
    assert len(found) == len(truth)
    found = nearest(truth, found)
    errors = found["radius"] - truth["radius"]
    assert abs(errors.mean()) < 0.1
    assert np.sqrt(np.mean(errors**2)) < 0.15
    assert np.abs(centres_of(found) - centres_of(truth)).max() < 0.3
    assert (found["white"] == (kind == "white")).all()


@pytest.mark.parametrize(("radius", "limit"), [(5.6, 60), (56, 60), (75, 150), (135, 150)])
def test_the_whole_search_range_is_found(model, radius, limit):
    photo = shoot(spaced("white", radius), size=(2048, 1536))
    truth, found = photo.pits[photo.whole], measured(model, photo.image, max_radius_px=limit)
    assert len(found) == pytest.approx(len(truth), rel=0.02)
    assert found["radius"].mean() == pytest.approx(truth["radius"].mean(), abs=0.3)


def test_no_window_cuts_a_broad_spectrum(model):
    circles = [(120 + 115 * (7 * i % 16), 130 + 85 * (3 * i % 16), r) for i, r in enumerate(range(8, 56, 3))]
    assert sorted(measured(model, discs(circles, (1536, 2048)))["radius"]) == pytest.approx(
        list(range(8, 56, 3)), abs=0.25
    )


def test_overlapping_pits_are_split_and_flagged(model):
    found = np.sort(measured(model, discs([(200, 200, 24), (232, 208, 20), (500, 300, 22)])), order="x")
    assert found["radius"] == pytest.approx([24, 20, 22], abs=0.4)
    assert found["overlaps"].tolist() == [True, True, False]


def test_an_oblique_pit_gives_its_axes_and_angle(model):
    image = np.full((480, 640), 180, np.uint8)
    cv2.ellipse(image, ((300, 200), (60, 38), 30), 20, -1)
    (pit,) = measured(model, cv2.GaussianBlur(image, (0, 0), 1))
    assert (pit["semi_major"], pit["semi_minor"]) == pytest.approx((30.4, 19.4), abs=0.5)
    assert pit["angle_deg"] == pytest.approx(30, abs=2)
    assert pit["contrast"] == pytest.approx(1 - 20 / 180, abs=0.02)


def test_a_pit_cut_by_the_border_is_kept_apart(model):
    pits = np.sort(read_frame(discs([(15, 300, 25), (400, 300, 25)]), model, RadiusRange()).pits, order="x")
    assert pits["cut"].tolist() == [True, False]


def test_pits_beyond_the_range_are_reported(model):
    reading = read_frame(shoot(spaced("white", 40)).image, model, RadiusRange(max_radius_px=30))
    assert not len(reading.pits)
    assert reading.oversize_pits > 20
    assert "pits.max_radius_px" in reading.reason


@pytest.mark.parametrize("grain_px", [8, 12, 16])
def test_orange_peel_is_not_pits(model, grain_px):
    surface = Surface(spaced("black", 22), seed=3, roughness=0.2, grain_px=grain_px)
    for population in surface.population, Population(cover=0):
        field = Field(replace(surface, population=population))
        photo = photograph(field, Microscope(1024, 768), Focus(), np.random.default_rng(0))
        pits = measure_regardless(photo.image, model, RadiusRange()).pits
        assert usable(pits).sum() == pytest.approx(photo.whole.sum(), abs=1)


def test_a_dirty_chip_without_pits_is_empty(model):
    assert read_frame(shoot(Population(cover=0), dirt=2).image, model, RadiusRange()).verdict == "empty"


@pytest.mark.parametrize("kind", ["white", "black"])
@pytest.mark.parametrize("smear_px", [16, 35, 80])
def test_a_moving_stage_is_blurred(model, kind, smear_px):
    photo = shoot(Population((kind,)), Focus(smear_px=smear_px, direction=0.3))
    assert read_frame(photo.image, model, RadiusRange()).verdict == "blurred"


@pytest.mark.parametrize("radius", [10, 22, 45])
def test_thin_rims_out_of_focus_do_not_pass_as_sharp(model, radius):
    photo = shoot(replace(spaced("white", radius), rim=0.15), Focus(3.5))
    assert read_frame(photo.image, model, RadiusRange()).verdict == "blurred"


def test_a_sharp_rim_around_a_gradual_bright_core_is_not_blurred(model):
    photo = shoot(spaced("white", 33, floor=0.5, core=1.8, power=3))
    assert read_frame(photo.image, model, RadiusRange()).verdict == "good"


def test_a_scratch_is_not_a_smear(model):
    image = scene("good", 2).image.copy()
    for y in (100, 250, 400):
        cv2.line(image, (0, y), (640, y + 20), 20, 3)
    assert read_frame(cv2.GaussianBlur(image, (0, 0), 0.7), model, RadiusRange()).verdict == "good"


def test_the_blurred_side_of_a_tilted_chip_is_left_out(model):
    photo = shoot(spaced("black", 20), Focus(3, tilt_steps=6))
    found = measured(model, photo.image)
    assert found["x"].max() < 0.55 * 1024
    assert (found["x"] < 256).sum() == (photo.pits[photo.whole]["x"] < 256).sum()


@pytest.mark.parametrize(("level", "verdict"), [(0, "dark"), (12, "dark"), (128, "empty"), (255, "empty")])
def test_a_featureless_frame(model, level, verdict):
    assert read_frame(np.full((33, 700), level, np.uint8), model, RadiusRange()).verdict == verdict


@pytest.mark.parametrize("steps", [-6, 5])
def test_overexposure_does_not_make_blurred_rims_pass_as_sharp(model, steps):
    population = Population(("white",), 32, core=1.7, rim=0.15).with_count(12, 1024 * 768)
    photo = photograph(
        Field(Surface(population, 3)), Microscope(1024, 768, level=262), Focus(steps), np.random.default_rng(0)
    )
    assert read_frame(photo.image, model, RadiusRange()).verdict == "blurred"


@pytest.mark.parametrize(("cover", "verdict"), [(0.33, "good"), (1.2, "crowded")])
def test_when_the_classifier_doubts_a_dense_frame_its_pits_decide(model, cover, verdict):
    doubting = replace(model, classifier=lambda _: np.log([0.2, 0.01, 0.01, 0.78]))
    assert read_frame(shoot(Population(("black",), 18, cover=cover)).image, doubting, RadiusRange()).verdict == verdict


def test_doubt_between_crowded_and_dark_field_does_not_let_a_frame_pass(model):
    torn = replace(model, classifier=lambda _: np.log([0.01, 0.005, 0.005, 0.58, 0.4]))
    assert read_frame(shoot(Population(("black",), 18, cover=0.33)).image, torn, RadiusRange()).verdict == "crowded"


def test_a_blurred_frame_that_only_might_be_crowded_is_blurred(model):
    doubting = replace(model, classifier=lambda _: np.log([0.2, 0.01, 0.01, 0.78]))
    assert read_frame(shoot(Population(cover=0.25), Focus(6)).image, doubting, RadiusRange()).verdict == "blurred"


@given(st.integers(0, 2**32), st.integers(1, 64), st.floats(0, 1))
def test_the_quick_quantile_agrees_with_numpy(seed, samples, share):
    values = np.random.default_rng(seed).normal(size=(samples, 7))
    assert quantile(values, share) == pytest.approx(np.quantile(values, share), abs=1e-4)


@pytest.mark.parametrize("kind", ["white", "black", "haloed"])
@pytest.mark.parametrize("radius", [22, 40])
def test_a_short_smear_is_seen_on_a_chip_with_no_dirt_to_show_it(model, kind, radius):
    photo = shoot(Population((kind,), radius).with_count(40, 1024 * 768), Focus(smear_px=18, direction=2.2))
    assert "the stage was moving" in read_frame(photo.image, model, RadiusRange()).reason


def test_white_pits_that_overlap_keep_their_contrast(model):
    population = Population(("white",), 30, floor=0.3, rim=0.3, clumped_share=0.6).with_count(30, 1024 * 768)
    pits = read_frame(shoot(population).image, model, RadiusRange()).pits
    overlapping = pits[usable(pits) & pits["overlaps"]]
    assert len(overlapping) >= 10
    assert overlapping["contrast"] == pytest.approx(0.7, abs=0.08)
