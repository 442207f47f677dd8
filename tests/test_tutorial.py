"""The tutorial, run as written; then its series put to the test, from images to energies."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pitwatch.simulate import series, write_chip
from tests.running import environment, pitwatch, program

TUTORIAL = Path(__file__).parent.parent / "docs" / "tutorial.md"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    script = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL))
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([program("sh"), "-ec", script], cwd=folder, env=environment(workers__count=2) | path, check=True)
    return folder


def run(folder, *arguments):
    done = pitwatch(*arguments, "--state", folder / "results", optics__um_per_px=series.UM_PER_PX, workers__count=2)
    assert done.returncode == 0, done.stderr
    return done.stdout


def photograph(folder, chips):
    for name, chip in chips.items():
        list(write_chip(folder / "frames", name, chip, bursts=1))
    run(folder, "run", folder / "frames", "--once")


def spectrum(folder, chip, branch, calibration="january"):
    return json.loads(run(folder, "spectrum", chip, "--calibration", calibration, "--branch", branch, "--json"))


def test_it_leaves_the_plots_and_a_whole_export(folder):
    assert {"calibration.png", "calibration.pdf", "spectrum.png", "energies.csv"} <= {*os.listdir(folder / "plots")}  # noqa: PTH208
    chip = folder / "export/series1/chip08"
    summary, record = (json.loads((chip / name).read_text()) for name in ("summary.json", "record.json"))
    with (chip / "pits.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == summary["pits"] > 50
    assert [len(list((chip / name).glob("burst*"))) for name in ("selected", "overlays", "tables")] == [6, 6, 6]
    assert len(record["xxh128"]) == 6
    assert "data:image/png;base64" in (chip / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("energy", "branch"), [(0.3, "rising"), (1.9, "falling"), (3.5, "falling")])
def test_an_unseen_chips_energy_is_recovered_within_2_percent(folder, energy, branch):
    photograph(folder, {f"unseen/{energy}": series.beam_chip(energy, int(1000 * energy), 10)})
    mean = spectrum(folder, f"unseen/{energy}", branch)["mean_mev"]
    print(f"{energy} MeV came back {mean / energy - 1:+.2%}")
    assert mean == pytest.approx(energy, rel=0.02)


def test_the_shot_comes_back_with_no_branch_given_and_no_protons_above_its_cutoff(folder):
    figures = json.loads((folder / "plots/spectrum.json").read_text(encoding="utf-8"))
    frame_cm2 = series.WIDTH * series.HEIGHT * series.UM_PER_PX**2 / 1e8
    assert figures["fluence"]["value"] == pytest.approx(series.SHOT_PITS / frame_cm2, rel=0.1)
    assert figures["fit"]["temperature_mev"] == pytest.approx(series.SHOT_TEMPERATURE_MEV, rel=0.12)
    assert figures["fit"]["cutoff_mev"] == pytest.approx(series.SHOT_CUTOFF_MEV, rel=0.1)
    above = np.array(figures["edges_mev"][:-1]) > series.SHOT_CUTOFF_MEV
    assert set(np.array(figures["dn_de_low"])[above]) == {0}
    with (folder / "plots/spectrum.csv").open(encoding="utf-8-sig") as file:
        assert {(row["calibration"], row["blank"]) for row in csv.DictReader(file)} == {("january", "shots/blank1")}


def test_a_series_drawn_from_lahmanns_curve_gives_its_quoted_diameters(folder):
    energies = [0.9, 1.3, 1.8, 2.5, 3.4, 4.4, 5.4]
    drawn = (series.beam_chip(mev, int(500 * mev), 6, series.lahmann_radius_px) for mev in energies)
    photograph(folder, {f"lahmann/{mev}": chip for mev, chip in zip(energies, drawn, strict=True)})
    (folder / "lahmann.csv").write_text("chip,energy_mev\n" + "".join(f"lahmann/{mev},{mev}\n" for mev in energies))
    run(folder, "chips", "import", folder / "lahmann.csv")
    (branch,) = json.loads(run(folder, "calibrate", "lahmann", "--name", "lahmann", "--json"))["branches"]
    diameters_um = 2 * series.UM_PER_PX * np.interp([1, 2, 5], branch["energies_mev"], branch["radii_px"])
    print(f"diameters: {diameters_um.round(2)} µm")
    assert diameters_um == pytest.approx([15.1, 8.5, 2.8], abs=0.1)


def test_a_calibration_is_frozen_and_travels_as_a_file(folder):
    by_name = spectrum(folder, "shots/shot1", "falling")
    run(folder, "chips", "exclude", "series1/chip09", "scratched")
    again = pitwatch("calibrate", "series1", "--name", "january", "--state", folder / "results")
    assert (again.returncode, "Choose another name" in again.stderr) == (1, True)
    assert "chip09 is left out: excluded: scratched" in run(folder, "calibrate", "series1", "--name", "february")
    assert spectrum(folder, "shots/shot1", "falling", folder / "plots/calibration.json") == by_name


def test_an_export_never_writes_among_the_frames(folder):
    refused = pitwatch("export", "--out", folder / "frames", "series1/chip01", "--state", folder / "results")
    assert (refused.returncode, (folder / "frames/series1/chip01/pits.csv").exists()) == (2, False)


def test_the_python_example_saves_a_figure_of_the_commands_spectrum(folder):
    page = TUTORIAL.with_name("python.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)) + "print(spectrum.figures.model_dump_json())"
    as_the_command = environment() | {"OPENBLAS_NUM_THREADS": "1"}  # threads change the last digit of a sum
    output = subprocess.check_output([sys.executable, "-X", "utf8", "-c", script], cwd=folder, env=as_the_command)
    printed = run(folder, "spectrum", "shots/shot1", "--calibration", "january", "--blank", "shots/blank1", "--json")
    assert json.loads(output.splitlines()[-1]) == json.loads(printed)
    assert (folder / "shot1.pdf").read_bytes().startswith(b"%PDF")
