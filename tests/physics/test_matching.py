"""Recognising a field again, on made-up pits. Each pit's `score` is its number, so the truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from pitwatch.geometry import Alignment, centres_of, within_reach
from pitwatch.physics import ChipViews, Etch, View, carry_marks, compare_etch, matching, previews, repeats, row_at
from pitwatch.physics.views import tally
from pitwatch.records import AREA_GRID, hash_of, usable
from tests.made_up_pits import HEIGHT, WIDTH, measured_again, resampled, scatter, turned, view_of

seeds = st.integers(0, 10**6)
few = settings(max_examples=25, deadline=None, derandomize=True)


def numbered(rng, count, radius=20, spread=2, frames=(1, 1)):
    pits = scatter(rng, count * frames[0] * frames[1], radius, spread, (frames[0] * WIDTH, frames[1] * HEIGHT))
    pits["score"] = np.arange(len(pits))
    return pits


def unmatched(readings):
    return [View(number, "1", hash_of(each.pits.tobytes()), each) for number, each in enumerate(readings)]


def chip_of(readings, order=None):
    chip, views = ChipViews(), unmatched(readings)
    for number in range(len(views)) if order is None else order:
        chip.add(views[number])
    return chip


def matched(readings, order=None):
    return sorted(chip_of(readings, order).views.values(), key=lambda view: view.id)


def counted(views):
    result = tally(views)
    return result.pits[result.distinct]


def all_seen(readings):
    return sorted({score for each in readings for score in each.pits["score"][usable(each.pits)]})


def outcome(views):
    result = tally(views)
    return result.distinct.tolist(), result.own_share.tolist(), result.sharper_views


@pytest.fixture
def comparisons(monkeypatch):
    made, find_overlap = [], matching.find_overlap
    monkeypatch.setattr(matching, "find_overlap", lambda *pair: made.append(pair) or find_overlap(*pair))
    return made


@given(seeds, st.floats(0, 300))
def test_the_workers_neighbour_search_agrees_with_scipy(seed, reach):
    points, others = np.random.default_rng(seed).uniform(-500, 1500, (2, 60, 2))
    found = within_reach(points @ [1, 1j], others @ [1, 1j], reach)
    expected = KDTree(others).query_ball_point(points, reach)
    assert set(zip(*found, strict=True)) == {(point, other) for point in range(60) for other in expected[point]}


def test_an_alignment_is_fitted_inverted_and_chained():
    points = np.array([0, 100, 30 + 70j])
    alignment = Alignment.fit(points, 2j * points + 5)
    assert (alignment.scale, alignment.turn_deg, alignment.shift) == pytest.approx((2, 90, 5))
    assert alignment.then(Alignment(1, 7)).apply(points) == pytest.approx(2j * points + 12)
    assert alignment.then(alignment.inverse()).departure_px(Alignment(), 100, 100) == pytest.approx(0)


@few
@given(seeds, st.sampled_from([0.1, 1, -1, 90, 180]) | st.floats(-180, 180), st.sampled_from([25, 200, 4000]))
def test_a_turned_chip_counts_each_pit_once(seed, degrees, count):
    rng = np.random.default_rng(seed)
    pits = numbered(rng, count, *((20, 2) if count < 1000 else (3.5, 0.3)), frames=(3, 3))
    again = turned(measured_again(rng, pits), degrees, complex(1.55 * WIDTH, 1.45 * HEIGHT))
    readings = [view_of(pits, WIDTH, HEIGHT), view_of(again, WIDTH, HEIGHT, edge=4)]
    found = counted(matched(readings))["score"]
    assert len(found) == len(set(found)) == pytest.approx(len(all_seen(readings)), abs=1, rel=0.001)


@pytest.mark.parametrize("count", [300, 2000, 5000])
@pytest.mark.parametrize("seed", range(3))
def test_dense_frames_that_share_a_narrow_strip_are_recognised_and_others_hardly_compared(count, seed, comparisons):
    rng = np.random.default_rng(seed)
    surface = numbered(rng, count, 4, 0.5, frames=(2, 1))
    left, right = (view_of(measured_again(rng, surface, missed=0.03), x) for x in (0, 1900))
    views = matched([left, *(view_of(scatter(rng, count, 4, 0.5)) for _ in range(10)), right])
    (repeat,) = repeats(views)
    assert abs(repeat.alignment.shift) == pytest.approx(1900, abs=3)
    assert len(comparisons) <= 3


def test_three_shared_pits_are_enough_in_sparse_frames():
    pits = numbered(np.random.default_rng(0), 3)
    assert len(counted(matched([view_of(pits), view_of(pits, 15, -10, edge=4)]))) == 3


@few
@given(seeds, st.sampled_from([8, 60, 2000]), st.sampled_from([0.5, 0.25, 0.625]), st.booleans())
def test_a_preview_gives_way_to_the_full_size_though_it_looks_sharper(seed, count, scale, preview_first):
    rng = np.random.default_rng(seed)
    pits = numbered(rng, count)
    full = view_of(pits)
    preview = resampled(view_of(measured_again(rng, pits, 0.3, missed=0.3 * (count > 8))), scale)
    views = matched([full, preview, view_of(scatter(rng, count))], [1, 0, 2] if preview_first else None)
    assert previews(views) == {1: 0}
    assert counted(views[:2]).tolist() == full.pits[usable(full.pits)].tolist()
    assert tally(views).own_share.tolist() == [1, 0, 1]


def test_a_cropped_frame_is_recognised_but_is_no_preview():
    pits = numbered(np.random.default_rng(1), 200)
    corner = view_of(pits, 300, 200)
    corner = replace(
        corner, width=1024, height=768, pits=corner.pits[(corner.pits["x"] < 990) & (corner.pits["y"] < 740)]
    )
    views = matched([view_of(pits), corner])
    assert (previews(views), sorted(counted(views)["score"])) == ({}, all_seen([view_of(pits)]))


@few
@given(seeds, st.sampled_from([0, 40]), st.sampled_from([-0.2, 0.08]), st.booleans())
def test_an_accepted_blurred_frame_adds_no_pit_twice(seed, shift, growth, blurred_first):
    rng = np.random.default_rng(seed)
    pits = numbered(rng, 130, frames=(2, 1))
    blurred = view_of(measured_again(rng, pits, 2.0, missed=0.15, growth=growth), shift, edge=13)
    found = counted(matched([view_of(pits, edge=4.5), blurred], [1, 0] if blurred_first else None))["score"]
    assert len(found) == len(set(found))
    assert set(found) >= set(all_seen([view_of(pits)]))


@few
@given(seeds, st.sampled_from([12, 80, 800]))
def test_the_order_of_arrival_changes_nothing(seed, count):
    rng = np.random.default_rng(seed)
    pits, readings = numbered(rng, count, frames=(3, 2)), []
    for degrees in (0, 0, 1.5):
        for x in (100, 1800, 3600):
            again = turned(measured_again(rng, pits, missed=0.05), degrees)
            readings.append(view_of(again, x + rng.normal(0, 25), 300 + rng.normal(0, 25), edge=rng.uniform(3, 5)))
    assert outcome(matched(readings, rng.permutation(9))) == outcome(matched(readings))


def still_stage(rng, frames):
    pits = numbered(rng, 40, frames=(2, 1))
    return [
        view_of(measured_again(rng, pits, missed=0.03), x + rng.normal(0, 1), edge=rng.uniform(3, 5))
        for x in rng.choice([0, 1000], frames)
    ]


def test_many_frames_of_one_field_cost_a_few_comparisons_each_in_any_order(comparisons):
    rng = np.random.default_rng(2)
    readings = still_stage(rng, 200)
    views = matched(readings)
    found = counted(views)["score"]
    assert len(found) == len(set(found)) > 0.9 * len(all_seen(readings))
    assert len(comparisons) < 5 * len(readings)
    assert outcome(matched(readings, rng.permutation(200))) == outcome(views)
    late = counted(views[150:])["score"]  # none of these is in the index
    assert len(late) == len(set(late))


def test_saved_matching_is_restored_without_comparing_and_can_be_added_to(comparisons):
    readings = still_stage(np.random.default_rng(3), 30)
    chip, whole = chip_of(readings[:25]), outcome(matched(readings))
    before, saved = outcome(list(chip.views.values())), chip.saved()
    comparisons.clear()
    assert outcome(list(ChipViews.restored(unmatched(readings[:25]), saved).views.values())) == before
    assert not comparisons
    assert outcome(list(ChipViews.restored(unmatched(readings), saved).views.values())) == whole
    for changed, stored in ((readings[::-1], saved), (readings[:5], saved), (readings, b"")):
        assert outcome(list(ChipViews.restored(unmatched(changed), stored).views.values())) == outcome(matched(changed))


def lattice(rng, pitch, jitter, spread, filled=1.0):
    places = (np.mgrid[pitch / 2 : WIDTH : pitch, pitch / 2 : HEIGHT : pitch]).reshape(2, -1)
    pits = numbered(rng, places.shape[1], 12, spread)
    pits["x"], pits["y"] = places + rng.normal(0, jitter, places.shape)
    return pits[rng.random(len(pits)) < filled]


@pytest.mark.parametrize("pitch", [60, 200, 500])
@pytest.mark.parametrize(
    ("jitter", "spread", "filled"), [(0, 0, 1), (0.3, 1, 1), (1.5, 0.1, 1), (3, 1, 1), (0, 0, 0.7)]
)
def test_different_fields_of_a_lattice_are_never_merged(pitch, jitter, spread, filled):
    rng = np.random.default_rng(pitch)
    fields = [measured_again(rng, lattice(rng, pitch, jitter, spread, filled), 0.05) for _ in range(6)]
    assert not repeats(matched([view_of(pits, x) for pits, x in zip(fields, [0, 0, 0, 0, 11, 23], strict=True)]))


@pytest.mark.parametrize(("jitter", "spread", "shift"), [(0, 2, 0), (3, 0.1, 0), (3, 0.1, 70)])
def test_an_irregular_lattice_is_recognised_again(jitter, spread, shift):
    rng = np.random.default_rng(4)
    pits = lattice(rng, 200, jitter, spread)
    found = counted(matched([view_of(pits), view_of(measured_again(rng, pits), shift)]))["score"]
    assert len(found) == len(set(found))


def dusty(rng, dust, pits, x=0):
    seen = view_of(pits, x)
    return replace(seen, pits=np.concatenate([seen.pits, view_of(measured_again(rng, dust, 0.1)).pits]))


@pytest.mark.parametrize(("specks", "pits"), [(30, 5), (8, 6), (4, 1), (3, 0.5)])
def test_dust_on_the_camera_merges_no_fields_however_few_their_pits(specks, pits):
    rng = np.random.default_rng(5)
    dust = scatter(rng, specks, 6, 0.5)
    dust["score"] = -1
    readings = [dusty(rng, dust, scatter(rng, rng.poisson(pits))) for _ in range(60)]
    result = tally(matched(readings))
    assert result.fields == 60
    assert result.distinct.sum() == sum((usable(each.pits) & (each.pits["score"] == 0)).sum() for each in readings)


def test_dust_on_the_camera_does_not_hide_a_shifted_field():
    rng = np.random.default_rng(6)
    dust, pits = scatter(rng, 12, 6, 0.5), numbered(rng, 12)
    others = [dusty(rng, dust, scatter(rng, 12)) for _ in range(4)]
    (repeat,) = repeats(matched([dusty(rng, dust, pits), dusty(rng, dust, pits, 60), *others]))
    assert abs(repeat.alignment.shift) == pytest.approx(60, abs=0.1)


def test_a_still_stage_is_not_dust_though_specks_come_and_go_or_the_sharp_part_moves():
    rng = np.random.default_rng(7)
    pits = numbered(rng, 30)
    flickering = [view_of(np.concatenate([measured_again(rng, pits), scatter(rng, 2)])) for _ in range(50)]
    tilted = []
    for left in (0, 10, 20, 30):
        sharp = np.zeros(AREA_GRID, bool)
        sharp[:, left : left + 34] = True
        tilted.append(view_of(pits[(pits["x"] // 32 >= left) & (pits["x"] // 32 < left + 34)], sharp=sharp))
    assert [tally(matched(readings)).camera_dust for readings in (flickering, tilted)] == [0, 0]


def apply_marks(views, marks):
    for (view_id, row), doubtful in carry_marks(views, marks).items():
        pits = views[view_id].reading.pits.copy()
        pits["doubtful"][row] = doubtful
        views[view_id].reading = replace(views[view_id].reading, pits=pits)


def test_a_mark_on_one_sighting_holds_for_the_pit_and_the_later_mark_wins():
    rng = np.random.default_rng(8)
    pits = numbered(rng, 60)
    middle = np.argsort(np.abs(centres_of(pits) - complex(WIDTH, HEIGHT) / 2))
    removed, accepted, faint, disputed = middle[:4]
    pits["doubtful"][[accepted, faint]] = True
    readings = [view_of(np.delete(pits, faint)), view_of(turned(pits, 180), edge=4), view_of(pits, 50, edge=5)]
    views = matched(readings)
    before = set(counted(views)["score"])

    def sighting(view, pit):
        return view, int(np.flatnonzero(readings[view].pits["score"] == pit)[0])

    marks = {sighting(2, removed): True, sighting(1, accepted): False, sighting(2, faint): False}
    apply_marks(views, marks | {sighting(0, disputed): True, sighting(1, disputed): False})
    assert sorted(counted(views)["score"]) == sorted(before - {removed} | {accepted, faint})
    assert removed not in counted(views[1:2])["score"]


def test_a_marked_pit_is_found_again_after_another_analysis():
    rng = np.random.default_rng(9)
    pits = numbered(rng, 50)
    again, mark = measured_again(rng, pits, 0.5), (pits["x"][7], pits["y"][7], pits["radius"][7])
    assert again["score"][row_at(again, *mark)] == 7
    assert row_at(again[again["score"] != 7], *mark) is row_at(again[:0], *mark) is None


def at_focus(rng, pits, steps, growth=0.0):
    """A step of focus moves radii by 3 %, and widens edges as on a real microscope."""
    again = measured_again(rng, pits, growth=(1 + growth) * (1 - 0.03 * steps) - 1)
    return view_of(again, *rng.normal(0, 20, 2), edge=float(np.hypot(4.5, 2 * steps)))


@pytest.mark.parametrize(
    ("before", "after", "growth", "finding"),
    [
        ([0], [0], 0.08, Etch.LONGER),
        ([0], [0], 0.6, Etch.LONGER),
        ([0, 1, -1, 0.3], [0.2, 1, 1, -1], 0.08, Etch.LONGER),
        ([0], [0], 0, Etch.SAME),
        ([0.8], [-0.8], 0, Etch.SAME),
        ([-2], [3], 0, Etch.SAME),
        ([4], [-3], 0, Etch.UNCLEAR),
        ([1, 2, 0], [-2, -1, 0], 0, Etch.SAME),
        ([0], [-3], 0, Etch.UNCLEAR),
        ([1], [-2], 0, Etch.UNCLEAR),
    ],
)
def test_a_chip_etched_again_is_told_from_a_change_of_focus(before, after, growth, finding):
    rng = np.random.default_rng(10)
    fields = [scatter(rng, 50) for _ in before]
    earlier = [at_focus(rng, pits, steps) for pits, steps in zip(fields, before, strict=True)]
    later = [at_focus(rng, pits, steps, growth) for pits, steps in zip(fields, after, strict=True)]
    views = matched(earlier + later)
    comparison = compare_etch(views[: len(fields)], views[len(fields) :])
    assert comparison.finding is finding
    if finding is Etch.LONGER:
        assert comparison.growth == pytest.approx(growth, abs=0.015)


def test_etches_cannot_be_compared_without_pits_in_common():
    rng = np.random.default_rng(11)
    first, second = matched([view_of(scatter(rng, 50)), view_of(scatter(rng, 50, 25))])
    assert compare_etch([first], [second]) is None
