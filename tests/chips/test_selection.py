"""Which frames and pits go into a chip's figures, and the reasons given for the rest."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from pitwatch.chips import Summaries, corrections
from pitwatch.physics import ChipViews
from pitwatch.pipeline.reanalysis import store_reading
from pitwatch.records import Verdict
from pitwatch.store import frames, marks
from pitwatch.store.marks import Mark, MarkKind
from tests.lab import BLURRED, field
from tests.made_up_pits import measured_again, resampled, turned, view_of


def fields(first=0, count=2, **options):
    return [view_of(field(number, 30), **options) for number in range(first, first + count)]


def fates(lab, frame):
    return Counter(map(str, lab.summaries.share_of(lab.db, frame)[1].fates))


def mark(lab, frame, kind, pit):
    return corrections.mark_pit(lab.db, Mark(frame.id, kind, *map(float, pit[["x", "y", "radius"]].item())), frame)


@pytest.mark.parametrize("change", ["size", "scale"])
def test_frames_of_another_size_or_scale_are_kept_apart_with_an_alert(lab, change):
    lab.restart(optics={"um_per_px": 0.3})
    lab.burst("c/burst1", readings=fields())
    before = lab.report("c")
    if change == "scale":
        lab.restart(optics={"um_per_px": 0.6})
    lab.burst("c/burst2", readings=[resampled(each, 0.5 if change == "size" else 1) for each in fields(2)])
    after = lab.report("c")
    assert (after.histogram, after.density, after.um_per_px) == (before.histogram, before.density, 0.3)
    assert (after.warnings[0].kind, lab.alerts()) == (f"mixed_{change}s", [("kept_apart", "c")])
    assert "kept apart" in lab.summaries.share_of(lab.db, lab.frames("c")[-1])[1].why_left_out


def test_a_change_of_resolution_between_chips_with_the_scale_left_as_it_was_raises_an_alert(lab):
    lab.burst("calibration/c", readings=fields())
    lab.burst("shots/s", readings=[resampled(each, 0.5) for each in fields(2)])
    assert lab.alerts() == [("size_changed", "shots/s")]
    lab.describe("shots/s", um_per_px=0.6)
    lab.end_bursts()
    assert lab.alerts() == []


def test_previews_that_only_their_pits_give_away_count_for_nothing_and_raise_no_alert(lab):
    full = [*fields(), view_of(field(9, 1))]
    lab.burst("a/burst1", readings=full)
    lab.burst("b/burst1", readings=full + [resampled(each, 0.5) for each in full])
    alone, beside = lab.report("a"), lab.report("b")
    assert (beside.histogram, beside.density.per_megapixel) == (alone.histogram, alone.density.per_megapixel)
    assert (beside.warnings, lab.alerts()) == ([], [])


@pytest.mark.parametrize("degrees", [1, 180])
def test_a_turned_chip_counts_once(lab, degrees):
    lab.burst("c/burst1", readings=fields(count=1))
    lab.burst("c/burst2", readings=[view_of(turned(field(0, 30), degrees), edge=3.2)])
    assert (lab.report("c").pits, lab.alerts()) == (30, [])


def test_a_chip_etched_again_is_kept_apart_until_a_person_says_otherwise(lab):
    rng = np.random.default_rng(0)
    lab.burst("c/burst1", readings=fields())
    before = lab.report("c").histogram
    again = [view_of(measured_again(rng, field(number, 30), growth=0.08), edge=2.9) for number in range(3)]
    lab.burst("c/burst2", readings=again)
    lab.burst("c/burst3", readings=fields(5, grow=1.6))
    assert (lab.report("c").histogram, lab.alerts()) == (before, [("kept_apart", "c")] * 2)
    assert "etched again" in lab.report("c").warnings[0].message
    corrections.vouch_for_etch(lab.db, lab.bursts("c")[1])
    lab.end_bursts()
    assert (lab.report("c").pits, lab.alerts()) == (150, [])


@pytest.mark.parametrize("marked_view", [0, 1])
def test_a_removed_pit_leaves_every_view_and_stays_out_after_reanalysis(lab, marked_view):
    views = [view_of(field(0, 30)), view_of(field(0, 30), 40, edge=4)]
    lab.burst("c", readings=views)
    before = lab.figures()
    edit = mark(lab, lab.frames("c")[marked_view], MarkKind.REMOVED, views[marked_view].pits[3])
    assert (lab.report("c").pits, lab.report("c").density.pits) == (29, 29)
    assert [fates(lab, frame) for frame in lab.frames("c")] == [
        {"counted": 29, "removed": 1},
        {"repeated": 29, "removed": 1},
    ]
    corrections.undo(lab.db, edit.id)
    assert lab.figures() == before

    mark(lab, lab.frames("c")[marked_view], MarkKind.REMOVED, views[marked_view].pits[3])
    for frame, view in zip(lab.frames("c"), views, strict=True):
        lab.reanalyse(frame, view)
    corrections.review(lab.db, lab.frames("c")[0], Verdict.MARK)
    ((_, counted),) = lab.summaries.pits_by_frame(lab.db, lab.chip("c"))
    assert sorted(counted["radius"]) == sorted(np.delete(field(0, 30)["radius"], 3))


def test_an_accepted_pit_counts_once_and_all_marks_are_listed_for_training(lab):
    pits = field(0, 30).copy()
    pits["doubtful"][:2] = True
    lab.burst("c", readings=[view_of(pits), view_of(pits, edge=4)])
    sharper, softer = lab.frames("c")
    mark(lab, softer, MarkKind.ACCEPTED, pits[0])
    corrections.mark_pit(lab.db, Mark(sharper.id, MarkKind.ADDED, 5, 5, 20), sharper)
    assert (lab.report("c").pits, fates(lab, sharper)) == (29, {"counted": 29, "doubtful": 1})
    assert [(each.frame_id, each.kind) for each in marks.everything(lab.db)] == [
        (softer.id, "accepted"),
        (sharper.id, "added"),
    ]


def test_each_pit_outside_the_histogram_has_its_reason(lab):
    pits = field(0, 30).copy()
    pits["x"][0], pits["in_focus"][1], pits["contrast"][2:5] = 3, False, 0.1
    lab.restart(histogram={"min_contrast": 0.5})
    lab.burst("c", readings=[view_of(pits)])
    assert fates(lab, lab.frames("c")[0]) == {"counted": 25, "cut": 1, "out_of_focus": 1, "outside_cuts": 3}


@pytest.mark.parametrize("role", ["calibration", "shot"])
def test_a_frame_with_pits_that_is_called_empty_leaves_histogram_and_density_alike(lab, role):
    lab.burst("c", readings=fields())
    lab.describe("c", role=role)
    area = lab.report("c").density.area_megapixels
    corrections.review(lab.db, lab.frames("c")[0], Verdict.EMPTY)
    chip = lab.report("c")
    assert (chip.pits, chip.density.pits, chip.density.area_megapixels) == (30, 30, area)


def test_undoing_an_accept_leaves_no_trace_even_after_reanalysis(lab):
    lab.burst("c", readings=[*fields(count=1), BLURRED])
    figures, soft = lab.figures(), lab.frames("c")[1]
    measured = view_of(field(1, 30), edge=6)
    accepted = corrections.review(lab.db, soft, Verdict.GOOD, measured)
    rejected = corrections.review(lab.db, soft, Verdict.DARK)
    store_reading(lab.db, soft, BLURRED, "made up", accepted=measured)
    corrections.undo(lab.db, rejected.id)
    assert (lab.report("c").pits, frames.get(lab.db, soft.id).edge_width_px) == (60, 6)
    corrections.undo(lab.db, accepted.id)
    assert (lab.figures(), frames.get(lab.db, soft.id)) == (figures, soft)


def test_frames_set_aside_count_for_no_chip(lab):
    lab.burst("c", readings=fields(count=3))
    lab.burst("stack", readings=fields(5))
    edit = corrections.set_aside(lab.db, [lab.frames("c")[0], *lab.frames("stack")], "a focus stack")
    assert (lab.good(), lab.report("c").pits) == ({"c": 2}, 60)
    corrections.undo(lab.db, edit.id)
    assert lab.good() == {"c": 3, "stack": 2}


def test_corrected_and_uncorrected_radii_are_not_mixed(lab):
    lab.burst("c", readings=[*(replace(each, focus_corrected=True) for each in fields()), *fields(2, 1)])
    assert (lab.report("c").pits, lab.report("c").warnings[0].kind) == (60, "mixed_correction")


def test_a_change_of_cuts_matches_no_frame_again(lab, monkeypatch):
    lab.burst("c/burst1", readings=fields())
    lab.burst("c/burst2", readings=fields(edge=4))
    lab.summaries.prepare(lab.db, lab.chip("c"))
    lab.restart(histogram={"min_radius_px": 20})
    monkeypatch.setattr(ChipViews, "add", None)
    assert Summaries(lab.settings).of(lab.db, lab.chip("c")).pits == sum(
        (each.pits["radius"] >= 20).sum() for each in fields()
    )
