"""Points in a frame: their neighbours, their region, their distance from the border, and their place in another."""

from pitwatch.geometry.alignment import Alignment
from pitwatch.geometry.neighbours import close_pairs, within_reach
from pitwatch.geometry.regions import centres_of, clearance, look_up, region_centres, region_of

__all__ = [
    "Alignment",
    "centres_of",
    "clearance",
    "close_pairs",
    "look_up",
    "region_centres",
    "region_of",
    "within_reach",
]
