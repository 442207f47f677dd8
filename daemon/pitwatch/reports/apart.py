"""Drawing a plot in a process of its own, so that the daemon never loads Matplotlib."""

import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor

from pitwatch.physics.calibration import Calibration
from pitwatch.physics.spectrum import Spectrum

_ONE_AT_A_TIME = threading.Lock()


def plot_apart(result: Calibration | Spectrum, kind: str) -> bytes:
    """Its figure, as a `png` or `pdf` file."""
    with _ONE_AT_A_TIME, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_plot, result, kind).result()


def _plot(result: Calibration | Spectrum, kind: str) -> bytes:
    from pitwatch.reports import plots

    figure = plots.spectrum_figure(result) if isinstance(result, Spectrum) else plots.calibration_figure(result)
    return plots.file_of(figure, kind)
