"""Curves from ray-traced stacks, tried on other fields. The truth is each pit's mouth."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pitwatch.focusing.correcting import Corrected, Uncorrected, correct, glance
from pitwatch.focusing.curve import FocusCurve
from pitwatch.focusing.joining import joined
from pitwatch.focusing.stack import StackError
from pitwatch.geometry import centres_of
from pitwatch.records import usable
from pitwatch.simulate import Field, Focus, Microscope, Population, Surface, photograph
from pitwatch.vision import load_model, measure_regardless
from tests.stacks import SEARCH, lesson_from, radius_error, traced

model = cache(load_model)


def stack_of(shape, steps=range(-7, 8), way=1, **scene):
    return {step: traced(shape, way * step + 0.3, **scene).image for step in steps}


@cache
def curve_of(shape, radius=22, way=1):
    """Through its file, as it is used."""
    curve = lesson_from(model(), stack_of(shape, way=way, radius=radius)).curve
    return FocusCurve.from_json(curve.to_json().encode())


def corrected(photo, curve):
    return correct(photo.image, measure_regardless(photo.image, model(), SEARCH).pits, curve)


@pytest.mark.parametrize("shape", ["cone", "bowl"])
@pytest.mark.parametrize(("radius", "steps"), [(14, -2), (14, 1.5), (22, -3), (22, 0), (22, 3), (34, -1), (34, 3)])
def test_radii_come_out_as_at_best_focus(shape, radius, steps):
    photo = traced(shape, steps, radius, seed=1)
    result = corrected(photo, curve_of(shape))
    assert result.defocus_steps == pytest.approx(steps, abs=0.5)
    assert result.sharp_regions.all()
    assert abs(radius_error(result.pits, photo.pits)) < 0.01
    assert np.allclose(result.pits["radius"] ** 2, result.pits["semi_major"] * result.pits["semi_minor"], rtol=1e-4)


def test_the_sign_follows_the_order_of_the_stack():
    assert corrected(traced("cone", 2, seed=1), curve_of("cone", way=-1)).defocus_steps == pytest.approx(-2, abs=0.5)


def test_a_dimmer_and_noisier_camera_changes_nothing():
    photo = traced("cone", -2, seed=1, level=90, noise=4)
    assert abs(radius_error(corrected(photo, curve_of("cone")).pits, photo.pits)) < 0.01


def test_each_part_of_a_tilted_frame_is_corrected_by_its_own_defocus():
    photo = traced("cone", -2, seed=2, tilt=9, pits=70)  # from -6.5 steps on the left to +2.5 on the right
    result = corrected(photo, curve_of("cone"))
    assert result.defocus_steps == pytest.approx(-2, abs=0.5)
    assert not result.sharp_regions[:, :4].any()
    assert result.sharp_regions[:, 26:].all()
    pits = result.pits[usable(result.pits)]
    for part in pits["x"] < 700, pits["x"] >= 700:
        assert abs(radius_error(pits[part], photo.pits)) < 0.01


def test_a_tilted_stack_gives_a_sound_curve():
    curve, photo = lesson_from(model(), stack_of("cone", tilt=3)).curve, traced("cone", -1, seed=1)
    result = corrected(photo, curve)
    assert result.defocus_steps == pytest.approx(-1, abs=0.5)
    assert abs(radius_error(result.pits, photo.pits)) < 0.01


def test_a_field_that_drifts_through_the_stack_is_followed():
    drifting = {step: traced("cone", step + 0.3, x=9 * step).image for step in range(-5, 6)}
    assert lesson_from(model(), drifting).best_step == pytest.approx(-0.3, abs=0.3)


def test_small_pits_have_a_narrower_range():
    large, small = (corrected(traced("cone", -2.8, radius, seed=1), curve_of("cone")) for radius in (22, 11))
    assert large.sharp_regions.all()
    assert not small.sharp_regions.any()


@pytest.mark.parametrize("steps", [-2, 0, 2])
def test_pits_of_another_depth_are_left_alone_until_their_stack_is_added(steps):
    photo = traced("dish", steps, seed=1)
    assert isinstance(corrected(photo, curve_of("cone")), Uncorrected)
    both = joined(curve_of("cone"), curve_of("bowl"))
    for shape in "cone", "bowl":
        photo = traced(shape, steps, seed=1)
        assert abs(radius_error(corrected(photo, both).pits, photo.pits)) < 0.01


def test_a_stack_that_went_the_other_way_is_not_added():
    with pytest.raises(StackError, match="the other way"):
        joined(curve_of("bowl"), curve_of("cone", way=-1))
    with pytest.raises(StackError, match="another size"):
        joined(curve_of("cone"), replace(curve_of("cone"), depth_steps=5))


@pytest.mark.parametrize("shape", ["cone", "bowl"])
def test_a_frame_far_from_focus_is_given_its_true_side_or_none(shape):
    found = {steps: glance(traced(shape, steps, seed=1).image, curve_of(shape)) for steps in range(-14, 15, 2)}
    assert [found[steps].beyond_use for steps in (-6, 0, 6)] == [True, False, True]
    for steps, rough in found.items():
        assert rough is None or rough.defocus_steps == pytest.approx(steps, abs=1)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (480, 640)])
def test_frames_without_pits_give_nothing(shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for frame in noise, np.zeros(shape, np.uint8):
        assert glance(frame, curve_of("cone")) is None


def test_one_pit_is_enough():
    photo = traced("cone", 2, seed=1)
    pits = measure_regardless(photo.image, model(), SEARCH).pits
    gaps = np.sort(np.abs(centres_of(pits)[:, None] - centres_of(pits)))[:, 1]
    result = correct(photo.image, pits[[np.where(pits["cut"], 0, gaps).argmax()]], curve_of("cone"))
    assert isinstance(result, Corrected)
    assert result.defocus_steps == pytest.approx(2, abs=0.5)


def painted(steps):
    """These look the same on both sides of focus, yet their radii differ."""
    field = Field(Surface(Population(("black",)).with_count(40, 1024 * 768), seed=1))
    return photograph(field, Microscope(1024, 768), Focus(steps + 0.3), np.random.default_rng(1)).image


@pytest.mark.parametrize(
    ("stack", "cause"),
    [
        (lambda: stack_of("cone", range(2)), "at least 3 frames"),
        (lambda: stack_of("cone", range(1, 6)), "never passes through focus"),
        (lambda: stack_of("bowl", range(-5, 1)), "never passes through focus"),
        (lambda: dict.fromkeys(range(5), traced("cone", 0).image), "never passes through focus"),
        (lambda: stack_of("cone", range(-3, 2)) | stack_of("cone", range(2, 5), seed=1), "one field: 2.png"),
        (lambda: stack_of("cone", range(-3, 2)) | stack_of("cone", [2], size=(640, 480)), "differ in size"),
        (lambda: stack_of("cone", range(-3, 4), pits=3), "too few pits"),
        (lambda: dict.fromkeys(range(5), np.full((200, 200), 128, np.uint8)), "too few pits"),
        (lambda: {step: painted(step) for step in range(-5, 6)}, "same on both sides"),
    ],
)
def test_a_stack_that_will_not_do_is_refused_with_the_cause(stack, cause):
    with pytest.raises(StackError, match=cause):
        lesson_from(model(), stack())
