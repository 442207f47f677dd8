"""Which frames go into a chip's density and histogram, on made-up pits."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.physics import ChipViews, View, summarise
from pitwatch.physics.efficiency import PERFECT
from pitwatch.records import Polarity, Role, Verdict, usable
from pitwatch.settings import HistogramSettings, PitSettings
from tests.made_up_pits import HEIGHT, WIDTH, scatter, view_of

MEGAPIXELS = WIDTH * HEIGHT / 1e6


def summary_of(bursts, role=Role.CALIBRATION, efficiency=PERFECT, others=(), **cuts):
    """`bursts` are lists of readings; `others` are the verdicts of the first burst's unmeasured frames."""
    views, counts = ChipViews(), {}
    for name, readings in enumerate(bursts):
        counts[str(name)] = Counter(reading.verdict for reading in readings)
        for reading in readings:
            views.add(View(len(views.views), str(name), str(reading.pits["x"].sum()), reading))
    counts["0"].update(others)
    return summarise(list(views.views.values()), counts, HistogramSettings(**cuts), PitSettings(), role, efficiency)


def fields_of(rng, means):
    return [scatter(rng, rng.poisson(mean)) for mean in means]


def photographed(fields, **options):
    return [view_of(pits, **options) for pits in fields]


def true_density(fields):
    return sum(map(len, fields)) / len(fields) / MEGAPIXELS


def whole_pits(readings):
    return sum(usable(reading.pits).sum() for reading in readings)


def test_border_weighting_recovers_the_density_of_large_pits():
    rng = np.random.default_rng(10)
    density = summary_of([[view_of(scatter(rng, 100, radius=50)) for _ in range(40)]]).density
    assert density.per_megapixel == pytest.approx(100 / MEGAPIXELS, rel=0.015)


@given(st.permutations(range(3)), st.integers(0, 3))
def test_bursts_sharp_on_different_zones_of_a_gradient_all_count_in_any_order(order, seed):
    fields = fields_of(np.random.default_rng(seed), np.geomspace(40, 2, 60))
    density = summary_of([photographed(fields[20 * zone : 20 * zone + 20]) for zone in order]).density
    assert density.per_megapixel == pytest.approx(true_density(fields), rel=0.02)
    assert density.error_per_megapixel > 2 * density.counting_error_per_megapixel


@pytest.mark.parametrize(("dense_bursts", "sparse_bursts"), [(1, 1), (3, 1), (1, 3)])
def test_a_zone_counts_once_however_many_bursts_show_it(dense_bursts, sparse_bursts):
    rng = np.random.default_rng(1)
    dense, sparse = fields_of(rng, [30] * 40), fields_of(rng, [1] * 60)
    zones = [dense] * dense_bursts + [sparse] * sparse_bursts
    bursts = [photographed(zone, x=3 * number, edge=3 + number / 10) for number, zone in enumerate(zones)]
    assert summary_of(bursts).density.per_megapixel == pytest.approx(true_density(dense + sparse), rel=0.05)


@pytest.mark.parametrize("mean", [0.01, 1])
def test_photographing_a_sparse_chip_again_does_not_shrink_its_error(mean):
    fields = fields_of(np.random.default_rng(11), [mean] * 300)
    once, often = (summary_of([photographed(fields)] * bursts).density for bursts in (1, 4))
    assert often.area_megapixels == pytest.approx(300 * MEGAPIXELS)
    assert often.per_megapixel == pytest.approx(once.per_megapixel)
    assert often.counting_error_per_megapixel == pytest.approx(once.counting_error_per_megapixel)


def test_crowded_frames_make_the_density_a_bound_and_their_share_is_said():
    readings = photographed(fields_of(np.random.default_rng(2), [30] * 6))
    assert not summary_of([readings]).density.is_lower_bound
    summary = summary_of([readings], others=[Verdict.CROWDED] * 2)
    assert (summary.density.is_lower_bound, summary.density.crowded_share) == (True, 0.25)
    assert [warning.kind for warning in summary.warnings] == ["crowded"]
    assert "25% of the sharp frames" in summary.warnings[0].message


def test_pits_lost_to_their_neighbours_are_made_up_frame_by_frame():
    rng = np.random.default_rng(3)
    fields, seen = fields_of(rng, [20, 700] * 5), []
    for pits in fields:
        gaps = np.hypot(pits["x"] - pits["x"][:, None], pits["y"] - pits["y"][:, None])
        touching = (gaps < pits["radius"] + pits["radius"][:, None]).sum(1) - 1
        seen.append(pits[rng.random(len(pits)) < 0.75**touching])
    finder = PERFECT.model_copy(update={"lost_to_neighbour": [[0.25] * 5, [0] * 5]})
    density = summary_of([photographed(seen)], efficiency=finder).density
    assert density.efficiency < 0.8
    assert density.per_megapixel == pytest.approx(true_density(fields), rel=0.03)


def white_and_black(white_pits, white_frames, white_radius):
    rng = np.random.default_rng(3)
    white = [view_of(scatter(rng, white_pits, white_radius, 0.5)) for _ in range(white_frames)]
    for reading in white:
        reading.pits["white"] = True
    black = [view_of(scatter(rng, 90, spread=0.5), polarity=Polarity.BLACK) for _ in range(6)]
    return [replace(reading, verdict=Verdict.GOOD) for reading in white], black


@pytest.mark.parametrize("white_pits", [(2, 1, 26), (40, 6, 20)])
def test_white_frames_do_not_displace_black_ones_unless_they_disagree(white_pits):
    white, black = white_and_black(*white_pits)
    summary = summary_of([white + black])
    assert (summary.polarity, summary.pits, summary.warnings) == ("all", whole_pits(white + black), [])
    assert sum(summary.histogram.white_counts) == whole_pits(white)
    assert summary_of([white + black], polarity="published").pits == whole_pits(white)
    assert summary_of([white + black], polarity="black").pits == whole_pits(black)
    assert summary_of([black], polarity="published").polarity == "black"


def test_only_a_calibration_chip_prefers_white_frames_that_disagree():
    white, black = white_and_black(40, 6, 22)
    summary = summary_of([white + black])
    assert (summary.polarity, summary.pits, summary.warnings[0].kind) == ("white", whole_pits(white), "polarity")
    assert summary_of([white + black], Role.SHOT).pits == whole_pits(white + black)


@pytest.mark.parametrize("role", [Role.SHOT, Role.BLANK])
def test_a_sparse_shot_or_blank_shows_the_pits_of_its_empty_frames(role):
    rng = np.random.default_rng(4)
    readings = [view_of(scatter(rng, 2, area=(1900, 1400)), x=-50, y=-50) for _ in range(20)]
    assert summary_of([readings], role).pits == summary_of([readings] * 2, role).pits == whole_pits(readings)
