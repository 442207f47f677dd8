"""Pixels in; verdict and pits out. Knows no capture paths, clock or database."""

from pitwatch.vision.model import Model, ModelError, load_model
from pitwatch.vision.reader import measure_regardless, read_frame

__all__ = ["Model", "ModelError", "load_model", "measure_regardless", "read_frame"]
