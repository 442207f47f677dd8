"""Other microscopes' looks, rare small pits, and frames outside the range."""

import numpy as np
import pytest

from pitwatch.geometry import centres_of
from pitwatch.records import RadiusRange, usable
from pitwatch.simulate import Field, Focus, Microscope, Optics, Population, Relief, Surface, photograph
from pitwatch.vision import read_frame
from tests import drawn
from tests.stacks import traced

LOOKS = {
    "cone": ({"reliefs": (Relief(60, 0.35, 10),)}, {}),
    "bowl": ({"reliefs": (Relief(60, 1.3, 3),)}, {}),
    "dish": ({"reliefs": (Relief(60, 1.8),)}, {"optics": Optics(0.2, 0.3)}),
    "side-lit": ({"reliefs": (Relief(30, 3),)}, {"optics": Optics(0.15, 0.3, 0.25j)}),
    "small and side-lit": ({"reliefs": (Relief(30, 3),), "radius_px": 4.5}, {"optics": Optics(0.15, 0.3, -0.25)}),
    "small and black": ({"kinds": ("black",), "radius_px": 3.5}, {}),
    "oblique": ({"reliefs": (Relief(65, 0.2, 3),), "oblique_share": 1, "lean": 1.5}, {"optics": Optics(0.3, 0.55)}),
    "dark bowl with a bright rim": ({"kinds": ("bowl",), "halo": 0.1, "halo_width_px": 9, "rim": 0.15}, {}),
    "soft optics": ({"kinds": ("black",), "radius_px": 45}, {"blur_px": 3}),
}


def counted(reading):
    return reading.pits[usable(reading.pits)]


def found_share(places, pits, reach_px):
    return np.mean(np.abs(np.array(places)[:, None] - centres_of(pits)).min(1) < reach_px)


@pytest.mark.parametrize("look", LOOKS)
def test_every_look_is_good_and_its_pits_are_found(model, look):
    pits, optics = LOOKS[look]
    population = Population(**pits, lattice_pitch_px=3.5 * pits.get("radius_px", 22) + 40)
    photo = photograph(Field(Surface(population, 1)), Microscope(700, 700, **optics), Focus(), np.random.default_rng(0))
    reading, truth = read_frame(photo.image, model, RadiusRange()), photo.pits[photo.whole]
    assert reading.verdict == "good"
    pits, promised = counted(reading), truth[truth["roundness"] > 0.6]  # the most oblique may pass for scratches
    nearest = pits[np.abs(centres_of(promised)[:, None] - centres_of(pits)).argmin(1)]
    assert len(pits) <= len(truth)
    assert found_share(centres_of(promised), pits, 3) >= 0.95
    assert np.median(nearest["radius"] - promised["radius"]) == pytest.approx(0, abs=0.5)


@pytest.mark.parametrize("core", [None, 190])
def test_a_few_small_pale_pits_among_many_large_ones_are_found(model, core):
    shares = []
    for seed in range(7):
        rng = np.random.default_rng(seed)
        places = drawn.spaced_places(rng, 33, 70)
        small = [(*place, rng.uniform(6, 8), 180 * rng.uniform(0.5, 0.7), core) for place in places[:3]]
        frame = drawn.shapes(drawn.disc, small + [(*place, 25, 25, core) for place in places[3:]], noise=2)
        pits = counted(read_frame(frame, model, RadiusRange()))
        shares.append(found_share([complex(*place) for place in places[:3]], pits, 2))
    assert np.mean(shares) >= 0.9


def test_doubtful_spots_are_on_record_with_their_score_but_do_not_count(model):
    field = Field(Surface(Population(("black",), 25), seed=2, dirt=3))
    photo = photograph(field, Microscope(), Focus(), np.random.default_rng(0))
    reading = read_frame(photo.image, model, RadiusRange())
    doubtful = reading.pits[reading.pits["doubtful"]]
    assert len(doubtful)
    assert 0 < np.median(doubtful["score"]) < counted(reading)["score"].min()
    assert f"Doubtful spots, which do not count: {len(doubtful)}." in reading.reason


@pytest.mark.parametrize(
    ("draw", "traits", "plastic", "search", "words"),
    [
        (drawn.disc, [1.6], 180, RadiusRange(), "higher magnification"),
        (drawn.disc, [6], 180, RadiusRange(10, 60), "Lower pits.min_radius_px"),
        (drawn.disc, [25], 180, RadiusRange(3, 15), "Raise pits.max_radius_px"),
        (drawn.disc, [12, 220, 20], 15, RadiusRange(), "bright-field"),
        (drawn.disc, [9, 230], 110, RadiusRange(), "bright-field"),
        (drawn.needle, [25], 180, RadiusRange(), "do not look like pits"),
    ],
)
def test_a_frame_full_of_something_else_says_so_and_adds_no_area(model, draw, traits, plastic, search, words):
    places = [(*place, *traits) for place in drawn.spaced_places(np.random.default_rng(0), 45, 70)]
    reading = read_frame(drawn.shapes(draw, places, plastic=plastic, noise=2), model, search)
    assert reading.verdict == "unexplained"
    assert words in reading.reason
    assert "focus" not in reading.reason
    assert not len(reading.pits)
    assert not reading.sharp_regions.any()


@pytest.mark.parametrize("seed", range(6))
def test_dirt_is_not_taken_for_something_unexplained(model, seed):
    field = Field(Surface(Population(cover=0), seed, dirt=2, roughness=0.01))
    photo = photograph(field, Microscope(1280, 960), Focus(), np.random.default_rng(0))
    assert read_frame(photo.image, model, RadiusRange()).verdict == "empty"


@pytest.mark.parametrize(
    ("shape", "steps"), [("bowl", 7), ("dish", 3.5), ("dish", 4), ("dish", 6), ("dish", 6.5), ("dish", 7)]
)
def test_the_rings_and_faint_discs_that_small_pits_leave_far_from_focus_are_not_measured(model, shape, steps):
    assert read_frame(traced(shape, steps, 10, seed=10).image, model, RadiusRange()).verdict == "blurred"


@pytest.mark.parametrize("seed", range(4))
def test_pits_with_thin_rims_and_very_bright_cores_are_not_taken_for_dark_field_light(model, seed):
    surface = Surface(Population(("white",), 17, spread=0.3, core=1.8, rim=0.1, floor=0.45, cover=0.08), seed)
    photo = photograph(Field(surface), Microscope(level=130), Focus(), np.random.default_rng(seed))
    assert read_frame(photo.image, model, RadiusRange()).verdict == "good"
