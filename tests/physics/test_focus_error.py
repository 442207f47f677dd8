"""The pits here follow a real focus stack: edges of 3.9 px at best, and a radius that moves 3 % a step."""

import math
from dataclasses import replace

import numpy as np

from pitwatch.physics.focus_error import focus_error
from pitwatch.physics.views import ChipViews, View, tally
from tests.made_up_pits import scatter, view_of


def seen(field, steps, per_step=0.03, corrected=False):
    pits = scatter(np.random.default_rng(field), 40)
    pits["edge_width"] = edge = 3.9 * math.hypot(1, steps / 2.5)
    pits["radius"] *= 1 - per_step * steps
    return replace(view_of(pits, edge=edge), focus_corrected=corrected)


def error_of(*readings):
    chip = ChipViews()
    for number, reading in enumerate(readings):
        chip.add(View(number, "1", str(number), reading))
    return focus_error(tally(list(chip.views.values())))


def test_a_lone_frame_is_covered_however_it_was_focused():
    for steps in -2, -1, 0, 1, 2:
        assert 0.03 * abs(steps) < error_of(seen(0, steps)) < 0.1


def test_frames_that_share_an_offset_do_not_average_it_out():
    assert error_of(*(seen(field, -2) for field in range(12))) > 0.06


def test_seeing_both_sides_of_focus_lowers_the_error_and_one_side_does_not():
    alone = error_of(seen(0, 0), seen(1, 0))
    assert error_of(seen(0, 0), seen(1, 0), seen(0, -2), seen(1, 2)) < 0.7 * alone
    assert error_of(seen(0, -1), seen(1, -1), seen(0, -2), seen(1, -2.5)) > 0.03


def test_repeats_show_how_much_the_radius_moves():
    steady, unsteady = (
        error_of(*(seen(field, steps, per_step) for field in range(8) for steps in (-1, -2.5)))
        for per_step in (0, 0.07)
    )
    assert steady < 0.015
    assert unsteady > 0.07


def test_corrected_radii_keep_a_small_error_and_no_pits_have_none():
    assert error_of(seen(0, 3, 0, corrected=True)) == 0.01
    assert error_of() is None
