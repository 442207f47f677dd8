"""Calibrations and spectra on made-up pits, with no images."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.physics import View
from pitwatch.physics.absorber import after_aluminium
from pitwatch.physics.calibration import calibrate
from pitwatch.physics.curves import fit_branches
from pitwatch.physics.proton_radius import proton_radii
from pitwatch.physics.specimen import ChipDetails, PhysicsError, Specimen
from pitwatch.physics.spectrum import FATES, spectrum_of
from pitwatch.settings import HistogramSettings, PitSettings
from pitwatch.simulate.series import radius_px
from tests.made_up_pits import HEIGHT, WIDTH, scatter, view_of

ENERGIES = [0.2, 0.3, 0.42, 0.55, 0.7, 0.9, 1.2, 1.6, 2.2, 3, 4, 5]


def chip(name, energy, count=60, alter=lambda pits: None, scale=0.2, **details):
    rng, views = np.random.default_rng(list(name.encode())), []
    for number in range(5):
        pits = scatter(rng, count, float(radius_px(np.array(energy))), 0.3)
        pits["white"] = True
        alter(pits)
        views.append(View(number, "1", f"{name}{number}", view_of(pits)))
    details = ChipDetails(**{"energy_mev": energy, "etch_hours": 5} | details)
    return Specimen(name, details, proton_radii(views, HistogramSettings()), {scale}, views=views)


def fitted(*extra, energies=ENERGIES):
    return calibrate("s", [*(chip(f"c{energy}", energy) for energy in energies), *extra], HistogramSettings())


def spectrum(specimen, branch=None, blank=None):
    return spectrum_of(specimen, fitted(), PitSettings(), branch, blank)


def test_the_absorber_slows_and_stops_as_the_range_table_says():
    assert after_aluminium([1.0, 0.7], 10) == pytest.approx([0.43, 0], abs=0.005)
    assert after_aluminium(after_aluminium(3.3, 40), -40) == pytest.approx(3.3)


@given(st.lists(st.tuples(st.integers(1, 30), st.floats(1, 50)), min_size=2, max_size=14))
def test_every_branch_is_monotone_and_within_the_data(points):
    x, y = np.array(sorted(points), float).T
    for direction, (at, curve) in fit_branches(x, y, np.full(len(x), 0.2)).items():
        assert (np.diff(curve) * (1 if direction == "rising" else -1) > -1e-9).all()
        assert x[0] - 1e-9 <= at[0] < at[-1] <= x[-1] + 1e-9


def test_the_turnover_is_found_and_noise_does_not_invent_one():
    fine = np.linspace(0.2, 2, 999)
    rising, falling = fitted().branches
    assert rising.max_mev == falling.min_mev == pytest.approx(fine[radius_px(fine).argmax()], rel=0.05)
    assert list(fit_branches(np.arange(5.0), np.array([9.9, 10, 8, 6, 4]), np.full(5, 0.2))) == ["falling"]


def test_a_few_strays_do_not_move_a_point():
    def add_strays(pits):
        pits["radius"][:4] = 50

    point = next(point for point in fitted(chip("dirty", 2.5, alter=add_strays)).points if point.chip == "dirty")
    assert point.radius_px == pytest.approx(radius_px(np.array(2.5)), abs=0.06)
    assert abs(point.left_out_error_mev) < 0.02


def test_energy_is_that_at_the_chip_with_the_absorbers_tolerance():
    foiled = chip("foiled", 0.43, energy_mev=1.0, absorber_al_um=10, absorber_tolerance_um=1)
    point = next(point for point in fitted(foiled).points if point.chip == "foiled")
    assert (point.energy_low_mev, point.energy_mev, point.energy_high_mev) == pytest.approx(
        (0.348, 0.426, 0.497), abs=0.003
    )


@pytest.mark.parametrize(
    ("options", "named"),
    [({"absorber_al_um": 10}, "stops a beam of 0.7"), ({"etch_hours": 4}, "etch time"), ({"scale": 0.4}, "scale")],
)
def test_a_calibration_is_refused_with_the_cause_until_the_chip_is_excluded(options, named):
    assert named in fitted(chip("odd", 0.7, **options)).refusal
    assert fitted(chip("odd", 0.7, excluded_because="dropped", **options)).refusal is None


def test_too_few_chips_still_show_their_points():
    calibration = fitted(energies=[1, 2])
    assert ("Too few chips" in calibration.refusal, len(calibration.points)) == (True, 2)


def test_black_pits_are_calibrated_apart():
    black = chip("black", 2, alter=lambda pits: pits["white"].fill(False))
    assert "round white pits" in fitted(black).left_out_chips["black"]


def test_a_radius_on_both_branches_is_ambiguous_until_one_is_chosen():
    specimen = chip("shot", 1.4)
    assert spectrum(specimen).figures["ambiguous"] == spectrum(specimen).figures["pits"]
    assert spectrum(specimen, "falling").figures["mean_mev"] == pytest.approx(1.4, rel=0.01)
    assert spectrum(specimen, "rising").figures["mean_mev"] < 0.5
    assert spectrum(chip("fast", 3.5)).figures["mean_mev"] == pytest.approx(3.5, rel=0.01)


def test_every_pit_is_accounted_for():
    def mix(pits):
        pits["radius"][:10], pits["semi_minor"][10:20], pits["white"][20:30] = 55, 3, False

    result = spectrum(chip("shot", 3.5, alter=mix))
    assert sum(result.figures[fate] for fate in FATES) == result.figures["pits"]
    assert sum(result.figures["counts"]) == result.figures["measured"] == np.isfinite(result.energies_mev).sum()
    assert all(40 <= result.figures[fate] <= 50 for fate in ("out_of_range", "oblique", "uncalibrated_appearance"))
    assert np.nanmean(result.errors_mev) == pytest.approx(np.nanstd(result.energies_mev), rel=0.25)


def test_flux_is_per_square_centimetre_and_a_blank_is_subtracted():
    def total(figures):
        return np.dot(figures["dn_de"], np.diff(figures["edges_mev"])) * WIDTH * HEIGHT * 0.2**2 / 1e8

    shot = chip("shot", 3.5, 200)
    assert total(spectrum(shot).figures) == pytest.approx(200, rel=0.02)
    assert total(spectrum(shot, blank=chip("blank", 3.5, 50)).figures) == pytest.approx(150, rel=0.02)


def test_incident_energy_caveats_and_conditions():
    figures = spectrum(replace(chip("shot", 3.5, absorber_al_um=50, etch_hours=None), crowded_frames=2)).figures
    assert figures["mean_incident_mev"] == pytest.approx(float(after_aluminium(3.5, -50)), rel=0.01)
    assert all(words in " ".join(figures["notes"]) for words in ("proton", "lower bound", "(h) is unknown for shot"))
    with pytest.raises(PhysicsError, match="etch time"):
        spectrum(chip("shot", 3.5, etch_hours=2))
