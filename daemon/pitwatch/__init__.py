"""Pitwatch reads CR-39 proton detectors while they are being photographed.

From Python, `measure` reads an image, `open_results` reads what the daemon has stored, and `plot` draws it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

# Every command and worker imports this package, so each name is loaded only when it is first used.
_MODULES = {
    "measure": "scripting.frames",
    "open_results": "scripting.results",
    "plot": "scripting.plotting",
    "Frame": "scripting.frames",
    "Results": "scripting.results",
    "Chip": "scripting.results",
    "Calibration": "physics.calibration",
    "Spectrum": "physics.spectrum",
    "PhysicsError": "physics.specimen",
    "SettingsError": "settings",
    "StateError": "store",
    "UnknownNameError": "chips.calibrations",
}

if TYPE_CHECKING:
    from pitwatch.chips.calibrations import UnknownNameError as UnknownNameError
    from pitwatch.physics.calibration import Calibration as Calibration
    from pitwatch.physics.specimen import PhysicsError as PhysicsError
    from pitwatch.physics.spectrum import Spectrum as Spectrum
    from pitwatch.scripting.frames import Frame as Frame
    from pitwatch.scripting.frames import measure as measure
    from pitwatch.scripting.plotting import plot as plot
    from pitwatch.scripting.results import Chip as Chip
    from pitwatch.scripting.results import Results as Results
    from pitwatch.scripting.results import open_results as open_results
    from pitwatch.settings import SettingsError as SettingsError
    from pitwatch.store import StateError as StateError
else:
    __all__ = list(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'pitwatch' has no attribute {name!r}")
        return getattr(import_module(f"pitwatch.{_MODULES[name]}"), name)

    def __dir__():
        return __all__
