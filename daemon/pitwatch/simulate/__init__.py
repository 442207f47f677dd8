"""A simulated microscope that knows the exact truth about what it draws."""

from pitwatch.simulate.canvas import log_uniform
from pitwatch.simulate.chip import Chip, Mix, Shot
from pitwatch.simulate.field import Field, Photo, Surface, photograph
from pitwatch.simulate.files import TRUTH_FILE, random_chip, save_frame, truth_of, write_chip
from pitwatch.simulate.microscope import Focus, Microscope
from pitwatch.simulate.pits import KINDS, Population

__all__ = [
    "KINDS",
    "TRUTH_FILE",
    "Chip",
    "Field",
    "Focus",
    "Microscope",
    "Mix",
    "Photo",
    "Population",
    "Shot",
    "Surface",
    "log_uniform",
    "photograph",
    "random_chip",
    "save_frame",
    "truth_of",
    "write_chip",
]
