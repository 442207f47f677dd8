"""The efficiency table, against frames that it was not measured on."""

from collections import Counter

import numpy as np
import pytest

from pitwatch.chips.efficiencies import efficiency_of, measure_if_new, shipped_efficiency
from pitwatch.physics import View, summarise
from pitwatch.records import RadiusRange
from pitwatch.settings import HistogramSettings, PitSettings
from pitwatch.simulate import Field, Focus, Microscope, Population, Surface, photograph
from pitwatch.vision import read_frame


def test_the_shipped_table_is_that_of_the_shipped_model(model):
    remedy = "Run: python -m pitwatch.simulate.efficiency_trial models/efficiency.json"
    assert shipped_efficiency().model == model.version, remedy


def test_another_model_is_tried_once_and_forgotten_when_the_shipped_one_returns(tmp_path):
    measure_if_new(tmp_path, None, "another")
    measured, shipped = efficiency_of(tmp_path), shipped_efficiency()
    assert (tmp_path / "efficiency.json").exists()
    assert np.array(measured.found) == pytest.approx(np.array(shipped.found), abs=0.2)
    measure_if_new(tmp_path, None, shipped.model)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("kind", "spread"), [("white", 0.1), ("black", 0.45)])
def test_the_density_of_dense_painted_frames_is_made_up(model, kind, spread):
    views, laid = [], 0
    for seed in range(3):
        surface = Surface(Population((kind,), 16, spread=spread, cover=0.25), seed)
        photo = photograph(Field(surface), Microscope(1024, 768), Focus(0), np.random.default_rng(seed))
        laid += ((photo.pits["x"] // 1024 == 0) & (photo.pits["y"] // 768 == 0)).sum()
        views.append(View(seed, "1", str(seed), read_frame(photo.image, model, RadiusRange())))
    bursts = {"1": Counter(view.reading.verdict for view in views)}
    density = summarise(views, bursts, HistogramSettings(), PitSettings(), efficiency=shipped_efficiency()).density
    assert density.efficiency < 0.97
    assert density.per_megapixel == pytest.approx(laid / 3 / (1.024 * 0.768), rel=0.07)
