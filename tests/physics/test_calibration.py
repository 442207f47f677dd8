"""Calibrations on made-up pits, with no images."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pitwatch.chips.calibrations import from_file
from pitwatch.physics.absorber import after_aluminium, before_aluminium
from pitwatch.physics.calibration import calibrate
from pitwatch.physics.proton_radius import proton_radii
from pitwatch.physics.specimen import PhysicsError
from pitwatch.settings import HistogramSettings
from tests.made_up_shots import ENERGIES, Detector, lahmann, random_curve

FORMAT_1 = Path(__file__).parent / "calibration-format-1.json"  # as release 1 wrote it for its tutorial
DETECTOR = Detector()
SERIES = DETECTOR.series(np.random.default_rng(0))


def beam(energy, name="odd", **options):
    return DETECTOR.beam(np.random.default_rng(1), energy, name, **options)


def fitted(*extra, series=SERIES, **options):
    return calibrate("s", [*series, *extra], HistogramSettings(), **options)


def point_of(calibration, chip="odd"):
    return next(point for point in calibration.points if point.chip == chip)


def reread(chip, **changes):
    views = [replace(view, reading=replace(view.reading, **changes)) for view in chip.views]
    return replace(chip, views=views, radii=proton_radii(views, HistogramSettings()))


def test_the_absorber_slows_and_stops_as_the_range_table_says():
    assert after_aluminium([1.0, 0.7], 10) == pytest.approx([0.43, 0], abs=0.005)
    assert before_aluminium(after_aluminium([1.96, 3.3], 40), 40) == pytest.approx([1.96, 3.3])
    assert before_aluminium(0, 10.42) == pytest.approx(0.8)


def test_the_curve_and_its_turnover_are_found():
    calibration, fine = fitted(), np.geomspace(0.2, 5.5, 500)
    rising, falling = calibration.branches
    assert rising.max_mev == falling.min_mev == pytest.approx(fine[lahmann(fine).argmax()], rel=0.05)
    assert calibration.response.radius_at(fine) == pytest.approx(lahmann(fine), rel=0.008)
    assert calibration.response.at(calibration.response.spread, fine) == pytest.approx(0.0255, rel=0.12)
    assert (calibration.refusal, calibration.notes) == (None, [])


def test_a_series_on_one_branch_shows_only_that_one():
    assert [branch.direction for branch in fitted(series=SERIES[5:]).branches] == ["falling"]
    assert [branch.direction for branch in fitted(series=SERIES[:4]).branches] == ["rising"]


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_chips_that_scatter_give_a_smooth_curve_whose_error_covers_the_truth(seed):
    rng = np.random.default_rng(seed)
    detector = Detector(random_curve(rng), chip_scatter=0.03)
    calibration = detector.calibration(rng)
    response, between = calibration.response, np.geomspace(0.2, 5.5, 30)
    errors = response.at(np.linalg.norm(response.modes, axis=0), between)
    assert np.sqrt(np.mean((np.log(response.radius_at(between) / detector.radius(between)) / errors) ** 2)) < 3
    assert np.std([point.residual_px / point.radius_px for point in calibration.points]) > 0.001


@pytest.mark.parametrize("scatter", [0, 0.03])
@pytest.mark.parametrize(("true_mev", "typed_mev"), [(1.6, 2.6), (2.2, 1.2), (3, 0.3), (0.9, 9), (4, 3)])
def test_a_mistyped_energy_is_named_and_must_be_confirmed_or_left_out(true_mev, typed_mev, scatter):
    detector, rng = Detector(chip_scatter=scatter), np.random.default_rng(2)
    series = detector.series(rng, [energy for energy in ENERGIES if energy != true_mev])
    odd = detector.beam(rng, true_mev, "odd", energy_mev=typed_mev)
    draft = fitted(odd, series=series)
    assert (list(draft.suspects), "odd does not belong" in draft.refusal) == (["odd"], True)
    assert draft.response == fitted(series=series).response


def test_a_confirmed_chip_is_kept_and_widens_the_errors():
    kept = fitted(beam(1.9, offset=0.08), confirmed=["odd"])
    assert (kept.refusal, kept.suspects, kept.confirmed) == (None, {}, ["odd"])
    assert kept.response.chip_scatter > 0.015
    assert "odd" in fitted(beam(1.9, offset=0.08)).suspects


def test_a_few_strays_do_not_move_a_point():
    def add_strays(rng, pits):
        pits["radius"][:3] = 50
        return pits

    point = point_of(fitted(beam(2.5, alter=add_strays)))
    assert point.radius_px == pytest.approx(lahmann(2.5), abs=0.1)
    assert abs(point.left_out_error_mev) < 0.02


def test_energy_is_that_at_the_chip_with_the_absorbers_tolerance():
    point = point_of(fitted(beam(0.43, energy_mev=1.0, absorber_al_um=10, absorber_tolerance_um=1)))
    energies = point.energy_low_mev, point.energy_mev, point.energy_high_mev
    assert energies == pytest.approx((0.348, 0.426, 0.497), abs=0.003)


@pytest.mark.parametrize(
    ("odd", "named"),
    [
        (beam(0.7, absorber_al_um=10), "stops a beam of 0.7"),
        (beam(0.7, etch_hours=4), "etch time"),
        (replace(beam(0.7), scales={0.4}), "scale"),
        (reread(beam(0.7), width=4096), "size of the frames"),
        (reread(beam(0.7), focus_corrected=True), "corrected for focus (odd)"),
    ],
)
def test_a_calibration_is_refused_with_the_cause_until_the_chip_is_excluded(odd, named):
    assert named in fitted(odd).refusal
    assert fitted(replace(odd, details=odd.details.model_copy(update={"excluded_because": "dropped"}))).refusal is None


def test_an_etch_that_is_a_minute_longer_is_the_same_etch():
    assert fitted(beam(2.5, etch_hours=5.02)).conditions["etch_hours"] == 5


def test_it_records_whether_its_radii_were_corrected_for_focus():
    corrected = fitted(series=[reread(chip, focus_corrected=True) for chip in SERIES])
    assert (corrected.imaging.focus_corrected, fitted().imaging.focus_corrected) == ([True], [False])


def test_too_few_chips_still_show_their_points():
    calibration = fitted(series=SERIES[6:8])
    assert ("Too few chips" in calibration.refusal, len(calibration.points)) == (True, 2)
    assert "does not change" in fitted(series=[beam(2, f"c{mev}", energy_mev=mev) for mev in (1, 2, 3)]).refusal


def test_both_polarities_are_used_unless_one_is_chosen():
    black = Detector(black_share=1).beam(np.random.default_rng(3), 2, "black")
    assert point_of(fitted(black), "black").white_share == 0
    assert "round white pits" in fitted(black, polarity="white").left_out_chips["black"]


def test_a_file_of_either_format_is_read_with_its_curve():
    assert from_file(fitted().model_dump_json().encode()) == fitted()
    old, read = json.loads(FORMAT_1.read_bytes()), from_file(FORMAT_1.read_bytes())
    assert (read.name, read.conditions, read.polarity) == (old["name"], old["conditions"], old["polarity"])
    for branch in old["branches"]:
        assert read.response.radius_at(branch["energies_mev"]) == pytest.approx(branch["radii_px"], rel=0.02)
    assert from_file(read.model_dump_json().encode()) == read


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file["response"]["radii_px"].pop(),
        lambda file: file["response"]["radii_px"].__setitem__(5, 90),
        lambda file: file.update(response=None),
        lambda file: file.update(format=3),
        lambda file: file.update(format=1, points=[]),
        lambda file: file.update(format=1, points=[{"chip": "a"}]),
    ],
)
def test_a_damaged_file_is_refused(damage):
    file = fitted().model_dump(mode="json")
    damage(file)
    with pytest.raises(PhysicsError, match="calibration"):
        from_file(json.dumps(file).encode())
