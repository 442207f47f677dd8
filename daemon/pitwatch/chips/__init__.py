"""What both the page and the command line know about chips, and can do to them."""

from pitwatch.chips.summaries import Summaries

__all__ = ["Summaries"]
