from collections import Counter

import numpy as np
import pytest

from pitwatch.alerts import BurstFacts, burst_alerts
from pitwatch.records import Role, Verdict
from pitwatch.settings import BurstSettings


def alerts(frames, ended=True, **facts):
    counts = Counter({Verdict(verdict): count for verdict, count in frames.items()})
    return burst_alerts(BurstFacts("s/c", "2", counts, ended, **facts), BurstSettings())


def test_low_yield_names_chip_burst_count_cause_and_remedy():
    assert alerts({"good": 2, "blurred": 96, "mark": 15, "dark": 27}) == {
        "low_yield": "Chip s/c, burst 2: 2 good of 140; 96 out of focus: refocus and repeat."
    }


@pytest.mark.parametrize("frames", [{"good": 3, "blurred": 137}, {"blurred": 19}])
def test_enough_good_frames_or_a_few_snapshots_raise_nothing(frames):
    assert alerts(frames) == {}


def test_the_usual_engraving_is_not_blamed():
    assert "8 dark" in alerts({"mark": 15, "dark": 8})["low_yield"]
    assert "90 on the engraved mark" in alerts({"mark": 90, "dark": 8})["low_yield"]


def test_unexplained_frames_give_their_own_remedy_though_most_are_blurred():
    message = alerts({"blurred": 133, "unexplained": 7}, unexplained_reason="Use a stronger objective.")["low_yield"]
    assert message == "Chip s/c, burst 2: 0 good of 140; 7 unexplained. Use a stronger objective."


def test_a_later_burst_that_succeeds_makes_up_for_a_low_one():
    assert alerts({"blurred": 140}, made_up_for=True) == {}


def test_repeating_is_no_remedy_for_crowding():
    assert "repeating will not help" in alerts({"crowded": 100})["low_yield"]


@pytest.mark.parametrize("role", [Role.BLANK, Role.SHOT])
def test_empty_frames_are_usable_on_a_blank_or_shot_chip(role):
    assert alerts({"empty": 100}, role=role) == {}
    assert "low_yield" in alerts({"empty": 100})


def test_the_early_warning_waits_until_bad_luck_is_ruled_out():
    assert alerts({"mark": 15, "blurred": 70}, ended=False) == {}
    assert list(alerts({"mark": 15, "blurred": 80}, ended=False)) == ["heading_low"]
    assert alerts({"mark": 15, "blurred": 80, "good": 1}, ended=False) == {}


def test_a_scan_that_stops_far_short_is_said():
    assert list(alerts({"good": 5, "blurred": 35}, usual_length=140)) == ["short_burst"]
    assert alerts({"good": 5, "blurred": 115}, usual_length=140) == {}


@pytest.mark.parametrize(("radius", "expected"), [(21.2, []), (26, ["radii_disagree"])])
def test_radii_disagree_only_beyond_what_focus_explains(radius, expected):
    own, rest = np.random.default_rng(0).normal([[radius], [20]], 1.5, (2, 200))
    assert list(alerts({"good": 5}, radii_px=own, rest_of_chip_radii_px=rest)) == expected
