from types import SimpleNamespace

import numpy as np
import pytest

from pitwatch.focusing.advice import BurstFocus, advise
from pitwatch.focusing.ways import Way

CURVE = SimpleNamespace(usable_steps=(-4, 3), depth_steps=1.5, turned=Way.CLOCKWISE)


def burst(heights, knob, reach=8):
    steps = knob - np.asarray(heights, float)
    sharp = (steps >= -4) & (steps <= 3)
    return BurstFocus(np.where(np.abs(steps) <= reach, steps, np.nan), sharp, ~sharp)


@pytest.mark.parametrize(("knob", "way"), [(6, "anticlockwise"), (-6, "clockwise")])
def test_a_level_chip_is_brought_to_best_focus(knob, way):
    advice = advise([burst(np.zeros(30), knob)], CURVE)
    assert advice.change_steps == pytest.approx(-knob, abs=0.05)
    assert advice.sentence == f"turn the focus 6.0 steps {way} and repeat, which should bring in 30 new frames"


def test_there_is_no_advice_when_nothing_is_left_or_nothing_is_known():
    assert advise([burst(np.zeros(30), 0)], CURVE) is None
    assert advise([burst(np.zeros(30), 20)], CURVE) is None


def test_fields_that_an_earlier_burst_had_sharp_are_not_sought_again():
    heights = np.r_[np.zeros(20), np.full(10, 6), np.full(5, 12)]
    assert advise([burst(heights, 6)], CURVE).change_steps < 0
    assert advise([burst(heights, 0), burst(heights, 6)], CURVE).change_steps == pytest.approx(6, abs=0.05)


def test_a_burst_over_other_fields_hides_none():
    heights = np.r_[np.zeros(20), np.full(10, 6), np.full(5, 12)]
    elsewhere = burst(np.random.default_rng(0).uniform(-4, 4, len(heights)), 0)
    assert advise([elsewhere, burst(heights, 6)], CURVE) == advise([burst(heights, 6)], CURVE)


@pytest.mark.parametrize("seed", range(5))
def test_following_the_advice_covers_a_steep_chip_with_little_overlap(seed):
    heights, knob, bursts = np.random.default_rng(seed).uniform(-50, 50, 400), 0, []
    for _ in range(4):
        bursts.append(burst(heights, knob))
        knob += advise(bursts, CURVE).change_steps
    sharp = np.array([each.sharp for each in bursts])
    assert sharp.any(0).sum() > 0.85 * sharp.sum()
