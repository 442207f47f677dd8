"""Pits in; repeated views, histograms and densities out. Pure: no files, clock or database."""

from pitwatch.physics.etching import Etch, EtchComparison, compare_etch
from pitwatch.physics.matching import ChipViews, View
from pitwatch.physics.repeated_pits import Repeat, carry_marks, previews, repeats, row_at
from pitwatch.physics.summary import ChipSummary, counted_rows, summarise

__all__ = [
    "ChipSummary",
    "ChipViews",
    "Etch",
    "EtchComparison",
    "Repeat",
    "View",
    "carry_marks",
    "compare_etch",
    "counted_rows",
    "previews",
    "repeats",
    "row_at",
    "summarise",
]
