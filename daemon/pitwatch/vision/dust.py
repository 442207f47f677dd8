"""Telling the tiniest pits from round dust, which looks the same, by what the rest of the frame holds."""

import math

import numpy as np

from pitwatch.records import Floats
from pitwatch.vision.finder import tininess
from pitwatch.vision.network import probability

_TRAINING_ODDS = 0.55  # of a tiny candidate being a pit, as the networks' scores take them to be
_PRIOR_PITS, _PRIOR_DUST = 0.7, 3  # spots imagined beforehand, so that a frame with only a few stays near those odds
_ROUNDS = 8


def weighed_against_dust(logits: Floats, radii_px: Floats) -> Floats:
    """The candidates' logits, given how common pits are among this frame's tiny spots. Larger ones are unchanged.

    That share is estimated by expectation maximisation: the scores give the share, which gives new scores.
    """
    tiny, weighed = tininess(radii_px), logits
    for _ in range(_ROUNDS):
        as_pits = float(tiny @ probability(weighed))
        odds = (as_pits + _PRIOR_PITS) / (tiny.sum() - as_pits + _PRIOR_DUST)
        weighed = logits + tiny * math.log(odds / _TRAINING_ODDS)
    return np.asarray(weighed, np.float32)
