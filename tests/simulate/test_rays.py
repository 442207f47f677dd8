"""The ray model, against what Snell's law gives in closed form."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.simulate.rays import PROFILE_STEP_PX, Optics, Relief, picture, radial_profile


@pytest.mark.parametrize(("wall_deg", "lit"), [(20, True), (28, True), (36, False), (60, False)])
def test_a_wall_is_dark_once_it_bends_light_past_the_objective(wall_deg, lit):
    wall, objective = math.radians(wall_deg), 0.4
    bent = math.asin(min(1.5 * math.sin(wall), 1)) - wall
    assert (math.sin(bent) < objective) == lit
    profile = radial_profile(Relief(wall_deg, 0.1), Optics(0.01, objective), 40, 0)
    assert (profile[round(30 / PROFILE_STEP_PX) : round(36 / PROFILE_STEP_PX)].mean() > 0.5) == lit


@given(st.floats(5, 15), st.floats(-20, 20), st.floats(0, 5))
def test_light_is_only_moved_when_the_objective_takes_it_all(wall_deg, defocus_px, lip_deg):
    profile = radial_profile(Relief(wall_deg, 1, lip_deg), Optics(0.2, 0.7), 20, defocus_px)
    rings = 2 * math.pi * (np.arange(len(profile)) + 0.5) * PROFILE_STEP_PX**2
    assert abs((profile - 1) @ rings) < 0.02 * math.pi * 20**2


def test_at_best_focus_a_steep_cone_is_a_dark_disc_of_its_mouths_size():
    assert (1 - picture(Relief(65, 0.05), Optics(), 20, 0, 0.6, 0)).sum() == pytest.approx(math.pi * 20**2, rel=0.02)


@pytest.mark.parametrize("defocus_px", [40, 70])
def test_far_from_focus_a_round_pit_stays_round_and_shows_no_single_rays(defocus_px):
    brightness = picture(Relief(60, 1.3, 3), Optics(), 22, defocus_px, 1, 0)
    assert np.abs(brightness - np.rot90(brightness)).max() < 0.03


def test_one_bowl_is_white_on_one_side_of_focus_and_black_with_a_halo_on_the_other():
    below, above = (radial_profile(Relief(60, 1.3, 3), Optics(), 22, defocus) for defocus in (-21, 21))
    assert below[:20].mean() > 1
    assert above[:20].mean() < 0.6
    assert above[44:].max() > 1.03


def test_a_slow_proton_and_a_fast_one_of_the_same_radius_differ_in_depth_and_in_look():
    slow, fast = (Relief.of_proton(energy) for energy in (0.3, 4))
    assert slow.depth(np.zeros(1)) < 0.8 * fast.depth(np.zeros(1))
    slow_core, fast_core = (radial_profile(relief, Optics(), 20, 0)[12:20].mean() for relief in (slow, fast))
    assert abs(slow_core - fast_core) > 0.1
