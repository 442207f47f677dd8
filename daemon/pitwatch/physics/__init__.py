"""Pits in; repeated views, histograms and densities out. Pure: no files, clock or database."""

from pitwatch.physics.neighbours import close_pairs
from pitwatch.physics.regions import centres_of, clearance, look_up, region_centres
from pitwatch.physics.summary import ChipSummary, counted_pits, summarise
from pitwatch.physics.views import ChipViews, View

__all__ = [
    "ChipSummary",
    "ChipViews",
    "View",
    "centres_of",
    "clearance",
    "close_pairs",
    "counted_pits",
    "look_up",
    "region_centres",
    "summarise",
]
