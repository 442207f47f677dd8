"""Spectra on made-up pits, with no images."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from pitwatch.chips.calibrations import from_file
from pitwatch.physics import exponential as model
from pitwatch.physics import spectrum
from pitwatch.physics.analysis import Analysis
from pitwatch.physics.choices import Choices
from pitwatch.physics.efficiency import PERFECT
from pitwatch.physics.fates import FATES
from pitwatch.physics.specimen import PhysicsError
from tests.made_up_shots import FRAME_CM2, SEARCH, Detector, exponential, figures_of, lahmann, line, true_rates
from tests.physics.test_calibration import FORMAT_1, reread

PLAIN, TELLING = Detector(), Detector(look=0.35)  # only the second's slow and fast protons look different
PER_FRAME = 60
COLD, HOT = exponential(0.5, 0.1, 2), exponential(1.2, 0, 4)


@cache
def calibration(detector):
    return detector.calibration(np.random.default_rng(0))


def shot(detector, draw, pits=3000, seed=1, **options):
    return detector.shot(np.random.default_rng(seed), draw, pits, pits // PER_FRAME, **options)


def within(truth, low, high, errors=1):
    """Whether it lies in the interval, stretched to so many times its width. A lone bound has an error of 3 %."""
    more = (errors - 1) * (0.03 * truth if None in (low, high) else (high - low) / 2)
    return (low or 0) - more <= truth <= (np.inf if high is None else high + more)


def assert_honest(figures, draw, fluence=PER_FRAME / FRAME_CM2):
    """The fluence is right, no bin claims protons that it lacks, and most intervals hold the truth."""
    bins = list(zip(true_rates(draw, figures.edges_mev, PER_FRAME), figures.dn_de_low, figures.dn_de_high, strict=True))
    assert figures.fluence.value == pytest.approx(fluence, rel=0.07)
    assert all(low == 0 for rate, low, _ in bins if not rate)
    assert np.mean([within(*each) for each in bins]) >= 0.6
    assert all(within(*each, errors=3) for each in bins)


def assert_fit_holds(fit, temperature, cutoff):
    assert within(temperature, fit.temperature_low_mev, fit.temperature_high_mev, errors=2.5)
    assert within(cutoff, fit.cutoff_low_mev, fit.cutoff_high_mev, errors=2.5)


def test_slow_protons_are_not_read_as_fast_ones_when_only_the_radius_is_known():
    figures = figures_of(shot(PLAIN, COLD), calibration(PLAIN))
    assert_honest(figures, COLD)
    assert_fit_holds(figures.fit, 0.5, 2)
    assert (figures.mean_mev, figures.median_mev) == (None, None)
    assert figures.dn_de.count(None) > 5
    assert figures.ambiguous > figures.pits / 2


def test_two_solutions_are_both_given_until_the_user_rules_one_out():
    chip = shot(PLAIN, COLD, 300, seed=4)
    fit = figures_of(chip, calibration(PLAIN)).fit
    assert (fit.status, len(fit.solutions) > 1, fit.temperature_mev, fit.cutoff_mev) == ("rival", True, None, None)
    assert_fit_holds(fit, 0.5, 2)
    assert figures_of(chip, calibration(PLAIN), max_mev=2.2).fit.cutoff_high_mev <= 2.2 + 1e-9


@pytest.mark.parametrize(
    ("detector", "spectrum", "known"),
    [(TELLING, (0.5, 0.1, 2), {}), (TELLING, (1.2, 0, 4), {}), (PLAIN, (1.2, 1, 4.5), {"min_mev": 1})],
)
def test_where_look_or_a_limit_decides_the_branch_the_fit_is_precise(detector, spectrum, known):
    draw = exponential(*spectrum)
    figures = figures_of(shot(detector, draw), calibration(detector), **known)
    assert_honest(figures, draw)
    assert (figures.fit.status, figures.fit.p_value > 0.01) == ("decided", True)
    assert figures.fit.temperature_mev == pytest.approx(spectrum[0], rel=0.05)
    assert figures.fit.cutoff_mev == pytest.approx(spectrum[2], rel=0.05)
    assert sum(figures.radii.fitted) == pytest.approx(sum(figures.radii.measured), rel=0.01)


def test_behind_an_absorber_the_fit_and_a_second_spectrum_are_of_the_protons_before_it():
    draw = exponential(0.7, 0.78, 3.2, foil_um=10)
    figures = figures_of(shot(TELLING, draw, absorber_al_um=10), calibration(TELLING), distance_mm=500, shots=20)
    assert_honest(figures, draw)
    assert_fit_holds(figures.fit, 0.7, 3.2)
    before = figures.incident
    truth = true_rates(exponential(0.7, 0.78, 3.2), before.edges_mev, PER_FRAME)
    assert before.dn_de[:4] == pytest.approx(truth[:4], rel=0.2)
    assert before.dn_de[0] > 1.3 * figures.dn_de[0]
    assert figures.per_sr.dn_de[1] == pytest.approx(before.dn_de[1] * 50**2 / 20)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_slowest_protons_do_not_move_the_cutoff_when_they_look_fast_and_are_often_missed(seed):
    def hard_to_see(rng, pits):
        small = pits["radius"] < rng.normal(9, 1, len(pits))
        pits[small] = TELLING.pits(rng, np.full(small.sum(), 4.5))
        pits["radius"][small] = pits["semi_major"][small] = pits["semi_minor"][small] = rng.triangular(
            4, 9, 9.5, small.sum()
        )
        return pits[~small | (rng.random(len(pits)) < 0.6)]

    draw = exponential(1, 0, 3.4)
    figures = figures_of(shot(TELLING, draw, 6000, seed, alter=hard_to_see), calibration(TELLING))
    assert_fit_holds(figures.fit, 1, 3.4)
    assert max(figures.curves[0].energies_mev) < 3.7
    assert all(low == 0 for edge, low in zip(figures.edges_mev, figures.dn_de_low, strict=False) if edge > 3.6)


def test_a_cutoff_beyond_the_last_pit_is_only_a_bound():
    fit = figures_of(shot(PLAIN, exponential(0.5, 1, 30), 600), calibration(PLAIN), branch="falling").fit
    assert (fit.cutoff_mev, fit.cutoff_high_mev, fit.cutoff_low_mev > 3) == (None, None, True)
    assert within(0.5, fit.temperature_low_mev, fit.temperature_high_mev, errors=2.5)


@pytest.mark.parametrize("seed", [12, 13, 35])  # shots whose tails happen to end early
def test_running_out_of_pits_is_not_a_cutoff(seed):
    fit = figures_of(shot(TELLING, exponential(0.45, 0, 12), 600, seed), calibration(TELLING)).fit
    assert (fit.cutoff_mev, fit.cutoff_high_mev) == (None, None)
    assert within(0.45, fit.temperature_low_mev, fit.temperature_high_mev, errors=2.5)


def test_a_spectrum_of_another_shape_gets_its_bins_but_no_temperature():
    def two_humps(rng, count):
        return rng.normal(rng.choice([1.5, 3.2], count), 0.15)

    figures = figures_of(shot(PLAIN, two_humps), calibration(PLAIN), branch="falling")
    assert (figures.fit.status, figures.fit.temperature_mev, figures.curves) == ("poor_fit", None, [])
    assert figures.mean_mev == pytest.approx(2.35, rel=0.02)
    assert figures.dn_de_low[np.searchsorted(figures.edges_mev, 2.35) - 1] == 0


@pytest.mark.parametrize(("energy", "branch"), [(0.3, "rising"), (1.4, "falling"), (1.9, "falling"), (3.5, "falling")])
def test_a_single_energy_comes_back_within_1_percent_if_the_branch_is_known(energy, branch):
    chip = shot(PLAIN, line(energy), 1200)
    figures = figures_of(chip, calibration(PLAIN), branch=branch)
    assert (figures.mean_mev, figures.fit.status) == (pytest.approx(energy, rel=0.01), "one_energy")
    unknown = figures_of(chip, calibration(PLAIN))
    assert (unknown.mean_mev, max(unknown.dn_de_low)) == (None, 0)


def test_a_beam_at_the_turnover_keeps_all_its_pits():
    figures = figures_of(shot(PLAIN, line(0.66), 1200, offset=0.02), calibration(PLAIN))
    assert_honest(figures, line(0.66))
    assert figures.out_of_range < 0.01 * figures.pits
    assert figures.window_fluence.value == pytest.approx(figures.fluence.value, rel=0.02)


@pytest.mark.parametrize("is_black", [lambda pits: pits["x"] % 2 < 1, lambda pits: pits["radius"] < 18])
def test_black_pits_count_although_the_calibration_has_none(is_black):
    def blacken(rng, pits):
        black = is_black(pits)
        pits["white"][black], pits["core"][black], pits["contrast"][black] = False, 0.2, 0.8
        return pits

    figures = figures_of(shot(TELLING, HOT, alter=blacken), calibration(TELLING))
    assert_honest(figures, HOT)
    assert_fit_holds(figures.fit, 1.2, 4)


@pytest.mark.parametrize("change", [("contrast", -0.15), ("core", 0.4), ("core", -0.4)])
def test_look_is_not_trusted_under_other_lighting(change):
    def relight(rng, pits):
        pits[change[0]] += change[1]
        return pits

    figures = figures_of(shot(TELLING, COLD, alter=relight), calibration(TELLING))
    assert_honest(figures, COLD)
    assert_fit_holds(figures.fit, 0.5, 2)


def test_heavier_ions_are_not_counted():
    def add_ions(rng, pits):
        ions = TELLING.pits(rng, rng.uniform(1, 3, rng.poisson(0.43 * PER_FRAME)))
        ions["contrast"] = rng.normal(0.95, 0.015, len(ions))
        return np.concatenate([pits, ions])

    figures = figures_of(shot(TELLING, HOT, alter=add_ions), calibration(TELLING))
    assert_honest(figures, HOT)
    assert figures.heavier_ion == pytest.approx(0.3 * figures.pits, rel=0.08)
    assert "heavier ions" in figures.notes[0]


def test_every_figure_is_of_what_the_blank_leaves():
    def add_background(rng, pits):
        return np.concatenate([pits, PLAIN.pits(rng, rng.normal(3.3, 0.2, rng.poisson(40)))])

    draw = exponential(0.4, 1, 2.2)
    blank = PLAIN.chip(np.random.default_rng(2), "blank", draw, [0] * 50, alter=add_background, role="blank")
    figures = figures_of(shot(PLAIN, draw, alter=add_background), calibration(PLAIN), blank, branch="falling")
    assert_honest(figures, draw)
    assert_fit_holds(figures.fit, 0.4, 2.2)
    assert figures.mean_mev == pytest.approx(draw(np.random.default_rng(0), 10**5).mean(), rel=0.06)
    assert figures.detection_limit == pytest.approx((2.71 + 4.65 * 2000**0.5) / 50 / FRAME_CM2, rel=0.05)
    nothing = figures_of(replace(blank, id="again"), calibration(PLAIN), blank, branch="falling")
    assert (max(nothing.dn_de_low), nothing.fluence.low, nothing.fit.status) == (0, 0, "too_few_pits")


def test_pits_that_the_finder_misses_are_made_up_and_the_window_ends_at_a_half():
    finder = PERFECT.model_copy(update={"radii_px": [5, 20], "contrasts": [[1], [1]], "found": [[0], [1]]})

    def miss(rng, pits):
        return pits[rng.random(len(pits)) < np.log(pits["radius"] / 5) / np.log(4)]

    draw = exponential(1.5, 1, 5.5)
    figures = figures_of(shot(PLAIN, draw, alter=miss), calibration(PLAIN), efficiency=finder, min_mev=1)
    assert lahmann(figures.window_mev[1]) == pytest.approx(10, rel=0.02)
    assert within(1.5, figures.fit.temperature_low_mev, figures.fit.temperature_high_mev, errors=2)
    assert (figures.fit.cutoff_mev, figures.efficiency[-1] < 0.6) == (None, True)


def test_crowded_frames_leave_only_lower_bounds():
    figures = figures_of(replace(shot(TELLING, HOT, 600), crowded_frames=10), calibration(TELLING))
    assert (figures.fluence.value, figures.fluence.high, set(figures.dn_de_high)) == (None, None, {None})
    assert "50% of the sharp frames" in figures.notes[0]


def test_the_errors_are_shown_apart_and_focus_is_one_of_them():
    chip, sharp = shot(PLAIN, exponential(1.2, 1, 4.5)), calibration(PLAIN).model_copy(update={"focus_error": 0.002})
    rough, fine = figures_of(chip, sharp, min_mev=1), figures_of(replace(chip, focus_error=0.002), sharp, min_mev=1)
    assert set(rough.errors["cutoff"]) == {"counting", "frames", "calibration", "focus", "absorber"}
    assert rough.errors["cutoff"]["focus"] > 3 * fine.errors["cutoff"]["focus"]
    whole = np.log(rough.fit.cutoff_high_mev / rough.fit.cutoff_low_mev) / 2
    assert np.linalg.norm(list(rough.errors["cutoff"].values())) == pytest.approx(whole)


def test_every_pit_is_accounted_for_and_cuts_narrow_the_window():
    def mix(rng, pits):
        pits["radius"][:5], pits["semi_minor"][5:10] = 55, 3
        return pits

    choices = Choices(branch="falling", min_radius_px=12)
    result = spectrum.spectrum_of(
        shot(PLAIN, exponential(1.2, 1, 5), 1200, alter=mix), calibration(PLAIN), SEARCH, PERFECT, choices
    )
    figures = result.figures
    assert sum(getattr(figures, fate) for fate in FATES) == figures.pits
    assert sum(figures.counts) == figures.measured == np.isfinite(result.energies["energy_mev"]).sum()
    assert min(figures.out_of_range, figures.oblique, figures.removed_by_cuts) > 60
    assert lahmann(figures.window_mev[1]) == pytest.approx(12, rel=0.02)
    assert figures.fit.cutoff_mev is None


def test_a_calibration_file_of_format_1_gives_a_spectrum():
    draw = exponential(1.2, 1, 4.5)
    figures = figures_of(shot(PLAIN, draw), from_file(FORMAT_1.read_bytes()), branch="falling")
    assert figures.fit.temperature_mev == pytest.approx(1.2, rel=0.08)


@pytest.mark.parametrize(
    ("change", "choices", "named"),
    [
        (lambda chip: reread(chip, focus_corrected=True), {}, "corrected for focus"),
        (lambda chip: reread(chip, width=1024), {}, "size of the frames"),
        (lambda chip: replace(chip, scales={0.4}), {}, "scale"),
        (lambda chip: replace(chip, scales=set()), {"distance_mm": 100, "shots": 1}, "need the scale"),
        (lambda chip: replace(chip, views=[]), {}, "no sharp frames"),
        (lambda chip: chip, {"min_mev": 7}, "nothing of the calibrated range"),
        (lambda chip: chip, {"min_mev": 1, "branch": "rising"}, "nothing of the calibrated range"),
        (lambda chip: chip, {"min_radius_px": 45}, "No calibrated energy"),
    ],
)
def test_what_cannot_be_right_is_refused_with_the_cause(change, choices, named):
    with pytest.raises(PhysicsError, match=named):
        figures_of(change(shot(PLAIN, HOT, 120)), calibration(PLAIN), **choices)


def maybe(low, high):
    return st.none() | st.floats(low, high)


@settings(max_examples=25)
@given(
    st.sampled_from([0, 0.05, 1, 20]),
    st.sampled_from([slice(None), slice(5, None), slice(4), slice(7, 10)]),
    st.fixed_dictionaries(
        {
            "branch": st.sampled_from([None, "rising", "falling"]),
            "min_mev": maybe(0, 2),
            "max_mev": maybe(2.01, 30),
            "min_radius_px": maybe(0, 20),
            "max_radius_px": maybe(20.1, 70),
            "max_contrast": maybe(0.5, 1),
        }
    ),
)
def test_any_chip_and_choices_give_ordered_figures_or_a_refusal(per_frame, chips, choices):
    rng = np.random.default_rng(0)
    partial = TELLING.calibration(rng, [point.energy_mev for point in calibration(TELLING).points][chips])
    try:
        figures = figures_of(TELLING.chip(rng, "shot", HOT, [per_frame] * 20, role="shot"), partial, **choices)
    except PhysicsError:
        return
    assert (np.diff(figures.edges_mev) > 0).all()
    assert (choices["min_mev"] or 0) <= figures.edges_mev[0] * (1 + 1e-9)
    for value, low, high in zip(figures.dn_de, figures.dn_de_low, figures.dn_de_high, strict=True):
        assert value is None or 0 <= low <= value <= high


def test_the_fits_derivatives_agree_with_differences():
    chip = shot(TELLING, HOT, 600, absorber_al_um=10, absorber_tolerance_um=1)
    exponential_model = Analysis(chip, None, calibration(TELLING), Choices(), SEARCH, PERFECT).exponential
    values = np.full(len(exponential_model.lower), 0.3)
    values[[model.PITS, model.CUTOFF, model.START]] = 6, 1.2, 0.03
    numeric = approx_fprime(values, lambda each: exponential_model.signal(each)[0], 1e-6)
    assert exponential_model.signal(values)[1] == pytest.approx(numeric, rel=0.02, abs=0.02)
