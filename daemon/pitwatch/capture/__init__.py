"""Which files exist, whether they are finished, and where they belong. Nothing here writes to the capture folder."""

from pitwatch.capture.folder import CaptureFolder, PassedOver, mark_as_output
from pitwatch.capture.places import place_of
from pitwatch.capture.watcher import Hint, Watcher

__all__ = ["CaptureFolder", "Hint", "PassedOver", "Watcher", "mark_as_output", "place_of"]
