"""Pitwatch reads CR-39 proton detectors while they are being photographed.

From Python, `measure` judges and measures an image, and `open_results` reads what the daemon has stored.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pitwatch.scripting.frames import Frame, measure

__all__ = ["Frame", "measure"]

# Every command and worker imports this package, so each name is loaded only when it is first used.
_MODULES = {"Frame": "scripting.frames", "measure": "scripting.frames"}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'pitwatch' has no attribute {name!r}")
        return getattr(import_module(f"pitwatch.{_MODULES[name]}"), name)

    def __dir__():
        return __all__
