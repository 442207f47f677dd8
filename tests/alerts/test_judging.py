"""Which alerts stored bursts get, on made-up readings."""

from pitwatch.chips import corrections
from pitwatch.records import Reading, Verdict
from pitwatch.store import alerts
from tests.lab import BLURRED


def active(lab):
    return {alert.burst: alert.message for alert in alerts.newest_first(lab.db, -1) if alert.active}


def test_an_unexplained_burst_gives_its_frames_reason_and_never_says_refocus(lab):
    small = Reading(Verdict.UNEXPLAINED, 0.9, "They are too small: use a stronger objective.", 640, 480)
    lab.burst("c/burst1", readings=[BLURRED] * 5 + [small] * 2)
    assert active(lab) == {
        "burst1": "Chip c, burst1: 0 good of 7; 2 unexplained. They are too small: use a stronger objective."
    }


def test_only_a_later_burst_of_the_same_chip_makes_up_for_a_low_one(lab):
    lab.burst("c/burst1", 4)
    lab.burst("c/burst2", readings=[BLURRED] * 4)
    lab.burst("d/burst3", 4)
    lab.burst("c/burst3", 2)
    assert list(active(lab)) == ["burst2"]
    lab.burst("c/burst10", 4)
    assert active(lab) == {}
    corrections.exclude_burst(lab.db, lab.bursts("c")[0], True)
    lab.end_bursts()
    assert active(lab) == {}
