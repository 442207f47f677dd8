"""Pits in; repeated views, histograms and densities out. Pure: no files, clock or database."""

from pitwatch.physics.summary import ChipSummary, counted_rows, summarise
from pitwatch.physics.views import ChipViews, View

__all__ = ["ChipSummary", "ChipViews", "View", "counted_rows", "summarise"]
