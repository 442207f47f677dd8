"""A chip's warnings, on made-up frames."""

from contextlib import closing

from pitwatch.records import Reading, Verdict
from tests.lab import Lab, field
from tests.made_up_pits import HEIGHT, WIDTH, view_of


def test_the_gravest_come_first_and_unexplained_frames_give_their_reason(tmp_path):
    unexplained = Reading(Verdict.UNEXPLAINED, 0.9, "The light is dark-field. Use bright-field.", WIDTH, HEIGHT)
    crowded = Reading(Verdict.CROWDED, 0.9, "They merge.", WIDTH, HEIGHT)
    with closing(Lab(tmp_path)) as lab:
        lab.burst("chip/burst1", readings=[crowded, view_of(field(1, 20, 59)), unexplained])
        warnings = lab.report("chip").warnings
    assert [warning.kind for warning in warnings][:3] == ["unexplained", "upper_limit", "crowded"]
    assert warnings[0].message.endswith("Use bright-field.")
