"""A calibration or a spectrum as files."""

from pathlib import Path

from pitwatch.capture import mark_as_output
from pitwatch.physics.calibration import Calibration
from pitwatch.physics.spectrum import Spectrum
from pitwatch.reports import plots, tables


def save_calibration(calibration: Calibration, folder: Path) -> None:
    mark_as_output(folder)
    (folder / "calibration.json").write_text(calibration.model_dump_json(indent=1), encoding="utf-8")
    (folder / "calibration.csv").write_bytes(tables.calibration_csv(calibration))
    plots.save(plots.calibration_figure(calibration), folder / "calibration")


def save_spectrum(spectrum: Spectrum, folder: Path) -> None:
    mark_as_output(folder)
    (folder / "spectrum.json").write_text(spectrum.figures.model_dump_json(indent=1), encoding="utf-8")
    (folder / "spectrum.csv").write_bytes(tables.spectrum_csv(spectrum))
    (folder / "energies.csv").write_bytes(tables.energies_csv(spectrum))
    plots.save(plots.spectrum_figure(spectrum), folder / "spectrum")
