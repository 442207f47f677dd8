"""Physics on made-up pits, with no images."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from pitwatch.geometry import centres_of, close_pairs
from pitwatch.physics import ChipViews, View, summarise
from pitwatch.records import AREA_GRID
from pitwatch.settings import HistogramSettings, PitSettings
from tests.made_up_pits import HEIGHT, WIDTH, scatter, view_of

seeds = st.integers(0, 10**6)


def whole(reading):
    return reading.pits[~reading.pits["cut"]]


def summary_of(readings, bursts=None, **cuts):
    views, counts = ChipViews(), {}
    for number, reading in enumerate(readings):
        burst = bursts[number] if bursts else "1"
        counts.setdefault(burst, Counter())[reading.verdict] += 1
        views.add(View(number, burst, str(reading.pits["x"].sum()), reading))
    return summarise(list(views.views.values()), counts, HistogramSettings(**cuts), PitSettings())


def kinds(summary):
    return [warning.kind for warning in summary.warnings]


@given(seeds, st.floats(0, 300))
def test_close_pairs_agrees_with_comparing_everything(seed, reach):
    points = centres_of(scatter(np.random.default_rng(seed), 60))
    expected = np.argwhere((np.abs(points[:, None] - points) <= reach) & ~np.eye(60, dtype=bool))
    assert set(zip(*close_pairs(points, reach), strict=True)) == set(map(tuple, expected))


@given(seeds, st.permutations(range(3)), st.sampled_from([7, 12, 60, 1500]))
def test_only_the_sharpest_view_counts_whatever_the_order(seed, order, count):
    pits = scatter(np.random.default_rng(seed), count)
    assume(len(whole(view_of(pits))) >= 5)
    views = [view_of(pits), view_of(pits, edge=4, grow=1), view_of(pits, edge=5, grow=-1)]
    summary = summary_of([views[index] for index in order])
    assert (summary.pits, summary.fields) == (len(whole(views[0])), 1)
    assert summary.mean_radius_px == pytest.approx(whole(views[0])["radius"].mean())


@given(seeds, st.integers(-1300, 1300), st.integers(-700, 700))
def test_shifted_views_share_their_common_pits(seed, x, y):
    pits = scatter(np.random.default_rng(seed), 700, area=(3 * WIDTH, 3 * HEIGHT))
    pits["score"] = np.arange(len(pits))
    views = [view_of(pits, WIDTH, HEIGHT), view_of(pits, WIDTH + x, HEIGHT + y, edge=4)]
    assert summary_of(views).pits == len({*whole(views[0])["score"], *whole(views[1])["score"]})


@pytest.mark.parametrize(("frames", "count"), [(300, 12), (200, 80), (20, 2000)])
def test_different_fields_are_never_merged(frames, count):
    rng = np.random.default_rng(0)
    views = [view_of(scatter(rng, count, spread=0.3)) for _ in range(frames)]
    assert summary_of(views).pits == sum(len(whole(view)) for view in views if view.verdict == "good")


@pytest.mark.parametrize("count", [6, 40])
def test_dust_on_the_camera_neither_merges_fields_nor_counts(count):
    rng = np.random.default_rng(1)
    dust = whole(view_of(scatter(rng, 8, radius=9, spread=0.5)))
    fields = [scatter(rng, count) for _ in range(8)]
    summary = summary_of([view_of(np.concatenate([dust, pits])) for pits in fields])
    assert (summary.fields, summary.pits) == (8, sum(len(whole(view_of(pits))) for pits in fields))
    assert kinds(summary) == ["camera_dust"]


def test_a_softer_view_supplies_what_the_sharper_has_out_of_focus():
    pits = scatter(np.random.default_rng(2), 80)
    tilted, left = pits.copy(), np.zeros(AREA_GRID, bool)
    tilted["in_focus"], left[:, :32] = pits["x"] < WIDTH / 2, True
    assert summary_of([view_of(tilted, sharp=left), view_of(pits, edge=4)]).pits == len(whole(view_of(pits)))


def test_the_error_is_unknown_below_five_fields_however_often_they_are_seen():
    rng = np.random.default_rng(4)
    fields = [scatter(rng, 50) for _ in range(5)]
    assert summary_of([view_of(pits, edge=edge) for pits in fields[:4] for edge in (3, 4)]).sem_radius_px is None
    assert summary_of([view_of(pits) for pits in fields]).sem_radius_px > 0


def test_the_interval_covers_the_truth_two_times_in_three():
    rng = np.random.default_rng(5)
    chips = [summary_of([view_of(scatter(rng, 30), grow=rng.normal(0, 0.6)) for _ in range(6)]) for _ in range(250)]
    assert 0.6 < np.mean([abs(chip.mean_radius_px - 20) < chip.sem_radius_px for chip in chips]) < 0.76


def test_the_figures_describe_the_histogram():
    pits = np.concatenate([scatter(np.random.default_rng(6), 900), scatter(np.random.default_rng(7), 200, radius=40)])
    radii, summary = whole(view_of(pits))["radius"], summary_of([view_of(pits)])
    assert summary.histogram.counts == np.histogram(radii, summary.histogram.edges_px)[0].tolist()
    assert (summary.sd_radius_px, summary.median_radius_px) == pytest.approx((radii.std(ddof=1), np.median(radii)))
    assert summary.peak_radius_px == pytest.approx(20, abs=0.6)


def test_cuts_apply_to_stored_pits():
    pits = whole(view_of(scatter(np.random.default_rng(8), 60, spread=0.1)))
    pits["semi_minor"][:5], pits["contrast"][5:12], pits["radius"][12:15] = 10, 0.1, 12
    for cut, lost in ({"min_roundness": 0.9}, 5), ({"min_contrast": 0.3}, 7), ({"min_radius_px": 15}, 3):
        assert summary_of([view_of(pits)], **cut).pits == len(pits) - lost
    assert summary_of([view_of(pits)], max_radius_px=15).pits == 3


@pytest.mark.parametrize(("radius", "expected"), [(3.6, ["lower_limit"]), (25, []), (58, ["upper_limit"])])
def test_radii_piling_up_at_a_limit_are_warned_of(radius, expected):
    assert kinds(summary_of([view_of(scatter(np.random.default_rng(9), 80, radius, 0.4))])) == expected
