"""Fitting the focus limit to the frames that a lab calls sharp and blurred."""

from collections.abc import Sequence

import numpy as np

from pitwatch.records import Verdict
from pitwatch.training.study import Sample
from pitwatch.vision.focus import FocusLimit

_STEP = 1.025
_STEPS = np.arange(-28, 57)  # from half the limit to four times it
_MARGIN_STEPS = 4  # kept clear of the nearest labelled frame, where there is room


def fit_focus(samples: Sequence[Sample], start: FocusLimit) -> FocusLimit:
    """The limit nearest to `start` at which the daemon's own judgement makes the fewest mistakes.

    Each limit is rated with its neighbours, so that it sits clear of the labelled frames, and one stray label in a
    gap does not pull it aside.
    """
    limits = [start.scaled(_STEP**step) for step in _STEPS.tolist()]
    mistakes = np.zeros(len(limits))
    for sample in samples:
        # An empty frame may show nothing but ghosts, which are blurred at any focus.
        if sample.evidence and sample.label.verdict is not Verdict.EMPTY:
            verdicts = np.array([sample.evidence.judged(limit).verdict for limit in limits])
            mistakes += (verdicts == Verdict.BLURRED) != (sample.label.verdict is Verdict.BLURRED)
    nearby = _MARGIN_STEPS + 1 - np.abs(np.arange(-_MARGIN_STEPS, _MARGIN_STEPS + 1))
    rating = np.convolve(np.pad(mistakes, _MARGIN_STEPS, "edge"), nearby, "valid")
    return limits[int(np.lexsort((np.abs(_STEPS), rating))[0])]
