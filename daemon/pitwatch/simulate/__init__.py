"""A simulated microscope that knows the exact truth about what it draws."""

from pitwatch.simulate.canvas import log_uniform, one_of
from pitwatch.simulate.chip import Chip, Mix, Shot
from pitwatch.simulate.field import Field, Photo, Surface, photograph
from pitwatch.simulate.files import TRUTH_FILE, random_chip, save_frame, truth_of, write_chip
from pitwatch.simulate.microscope import FieldStop, Focus, Microscope
from pitwatch.simulate.overlays import draw_on
from pitwatch.simulate.pits import KINDS, Population
from pitwatch.simulate.rays import Optics, Relief
from pitwatch.simulate.setups import microscope_for

__all__ = [
    "KINDS",
    "TRUTH_FILE",
    "Chip",
    "Field",
    "FieldStop",
    "Focus",
    "Microscope",
    "Mix",
    "Optics",
    "Photo",
    "Population",
    "Relief",
    "Shot",
    "Surface",
    "draw_on",
    "log_uniform",
    "microscope_for",
    "one_of",
    "photograph",
    "random_chip",
    "save_frame",
    "truth_of",
    "write_chip",
]
