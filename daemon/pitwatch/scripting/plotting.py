"""The commands' plots, as matplotlib figures."""

from matplotlib.figure import Figure

from pitwatch.physics.calibration import Calibration
from pitwatch.physics.spectrum import Spectrum
from pitwatch.reports import plots
from pitwatch.scripting.results import Chip


def plot(result: Chip | Calibration | Spectrum) -> Figure:
    """A chip's histogram, a calibration's curve or a spectrum, as the commands save them, for restyling and saving."""
    match result:
        case Chip():
            return plots.histogram_figure(result.summary.model_dump(mode="json"))
        case Calibration():
            return plots.calibration_figure(result)
        case Spectrum():
            return plots.spectrum_figure(result)
    raise TypeError(f"Only a chip, a calibration or a spectrum can be plotted, not {type(result).__name__}.")
