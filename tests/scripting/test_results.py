import io
import sqlite3
from contextlib import closing

import matplotlib
import numpy as np
import pytest

import pitwatch
from pitwatch.chips.importing import import_table
from pitwatch.simulate.series import radius_px
from pitwatch.store import prepare
from pitwatch.store.migrations import released_steps
from tests.lab import BLURRED, PITS, field
from tests.made_up_pits import view_of
from tests.scenes import save


def everything_in(state):
    with closing(sqlite3.connect(state / "pitwatch.sqlite")) as db:
        return list(db.iterdump()), db.execute("PRAGMA user_version").fetchone()


def test_a_chip_has_each_counted_pit_once_with_its_frame_and_nothing_is_written(lab):
    lab.burst("s/cámara/burst1", readings=[view_of(field(1), edge=4), BLURRED, view_of(field(2)), view_of(field(1))])
    lab.describe("s/cámara", energy_mev=2)
    before = everything_in(lab.state)
    chip = pitwatch.open_results(str(lab.state)).chip("s/cámara")
    assert everything_in(lab.state) == before
    assert chip.summary == lab.report("s/cámara")
    assert chip.pits["radius"].tolist() == [*field(2)["radius"], *field(1)["radius"]]
    assert chip.pits["frame"].tolist() == ["s/cámara/burst1/2.png"] * PITS + ["s/cámara/burst1/3.png"] * PITS
    assert chip.frames[["verdict", "counted_pits"]].tolist() == [("good", 0), ("blurred", 0), *[("good", PITS)] * 2]
    assert np.isnan(chip.frames["defocus_steps"]).all()


def test_each_call_sees_what_has_arrived_even_while_the_daemon_writes(lab):
    results = pitwatch.open_results(lab.state)
    assert results.chip_names() == []
    lab.burst("s/b/burst1", readings=[BLURRED])
    lab.burst("t/a/burst1")
    assert (results.chip_names(), results.chip_names("t")) == (["s/b", "t/a"], ["t/a"])
    assert len(results.chip("s/b").pits) == 0
    lab.burst("s/b/burst2")
    lab.db.execute("BEGIN IMMEDIATE")
    assert len(results.chip("s/b").pits) == 2 * PITS
    lab.db.rollback()


def test_the_settings_files_cuts_apply(lab, tmp_path):
    lab.burst("s/a/burst1", readings=[view_of(field(1)), view_of(field(2, radius=30))])
    config = save(tmp_path / "settings.toml", b"[histogram]\nmin_radius_px = 25")
    assert [len(pitwatch.open_results(lab.state, config=each).chip("s/a").pits) for each in (config, None)] == [6, 12]


def test_an_older_folder_is_read_without_upgrading_it(tmp_path):
    prepare(tmp_path, released_steps()[:1])
    before = everything_in(tmp_path)
    assert pitwatch.open_results(tmp_path).chip_names() == []
    assert (everything_in(tmp_path), [file.name for file in tmp_path.iterdir()]) == (before, ["pitwatch.sqlite"])


def test_mistakes_name_their_cause(lab, tmp_path):
    lab.burst("s/a/burst1")
    results = pitwatch.open_results(lab.state)
    with pytest.raises(pitwatch.UnknownNameError, match="There are: s/a"):
        results.chip("s/b")
    with pytest.raises(pitwatch.PhysicsError, match="s/a is left out"):
        results.calibrate("s")
    with pytest.raises(ValueError, match="minimum_mev"):
        results.spectrum("s/a", "january", minimum_mev=1)
    with pytest.raises(pitwatch.StateError, match="no results"):
        pitwatch.open_results(tmp_path / "nowhere")
    with pytest.raises(pitwatch.StateError, match="cannot be opened"):
        pitwatch.open_results(save(tmp_path / "damaged/pitwatch.sqlite", b"x" * 5000).parent)
    assert not (tmp_path / "nowhere").exists()


def test_a_series_gives_a_calibration_a_spectrum_and_figures_in_a_style_of_their_own(lab, tmp_path):
    energies = {f"s/{energy}": energy for energy in (1.2, 1.5, 1.8, 2.2, 2.6, 3, 3.5)}
    for number, (name, energy) in enumerate((energies | {"shots/a": 2}).items()):
        radius = float(radius_px(np.array(energy)))
        lab.burst(f"{name}/burst1", readings=[view_of(field(10 * number + each, 40, radius)) for each in range(6)])
    import_table(
        lab.db, "".join(f"{name},{value}\n" for name, value in [("chip", "energy_mev"), *energies.items()]).encode()
    )
    results, style = pitwatch.open_results(lab.state), dict(matplotlib.rcParams)
    calibration = results.calibrate("s")
    spectrum = results.spectrum("shots/a", calibration, branch="falling")
    assert spectrum.figures.mean_mev == pytest.approx(2, rel=0.03)
    assert results.calibration_names() == []
    file = save(tmp_path / "curve.json", calibration.model_dump_json().encode())
    assert results.spectrum("shots/a", file, branch="falling").figures == spectrum.figures
    for result in (results.chip("s/3"), calibration, spectrum):
        figure = pitwatch.plot(result)
        figure.savefig(io.BytesIO())
        assert not figure.axes[0].spines["top"].get_visible()
    assert matplotlib.rcParams["text.parse_math"] and dict(matplotlib.rcParams) == style
