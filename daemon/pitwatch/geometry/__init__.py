"""Points in a frame: their neighbours, their region, and their distance from the border."""

from pitwatch.geometry.neighbours import close_pairs, expand_ranges, within_reach
from pitwatch.geometry.regions import centres_of, clearance, look_up, region_centres, region_of

__all__ = [
    "centres_of",
    "clearance",
    "close_pairs",
    "expand_ranges",
    "look_up",
    "region_centres",
    "region_of",
    "within_reach",
]
