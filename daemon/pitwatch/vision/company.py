"""The finder sees only a pit's surroundings. What the rest of the frame holds settles the doubtful ones.

Pits come in populations, and debris comes singly. So a candidate is weighed by its score and by its company: the
number of sure pits like it in size, contrast and polarity. The weights are a logistic fit to simulated frames.
"""

import numpy as np

from pitwatch.records import Floats, Mask, Table

_ALIKE_LOG_RADIUS, _ALIKE_LOG_CONTRAST, _ALIKE_POLARITY = 0.25, 0.35, 0.5
_SURENESS_POWER = 4  # a score of 0.84 counts as half a pit
_SCORE_WEIGHT, _COMPANY_WEIGHT, _LEAST_COMPANY = 1.79, 0.88, 0.1
# A faint spot that is dim all through is a shallow pit. One that is light inside is a bubble.
_FAINT_CONTRAST, _CORES, _FAINT_EVIDENCE = 0.4, (0.93, 1.03), (1.55, -1.29)
_RADII_PX, _SIZE_EVIDENCE = (12, 18), (0, 0.82)  # round debris is mostly small
_LEAST_EVIDENCE = 1.1  # the fit gives 1.8, but real pits score lower than drawn ones
_MOST_WITNESSES = 300  # more change nothing


def likely_debris(pits: Table, cores: Floats) -> Mask:
    """`cores` is the brightness inside each, over that of its surroundings."""
    score = pits["score"].clip(0.01, 0.995)
    evidence = _SCORE_WEIGHT * np.log(score / (1 - score)) - _LEAST_EVIDENCE
    evidence += (pits["contrast"] < _FAINT_CONTRAST) * np.interp(cores, _CORES, _FAINT_EVIDENCE)
    evidence += np.interp(pits["radius"], _RADII_PX, _SIZE_EVIDENCE)
    doubtful = np.flatnonzero(evidence + _COMPANY_WEIGHT * np.log(_LEAST_COMPANY) < 0)
    witnesses = np.arange(0, len(pits), stride := len(pits) // _MOST_WITNESSES + 1)
    traits = (
        np.log(pits["radius"]) / _ALIKE_LOG_RADIUS,
        np.log(pits["contrast"]) / _ALIKE_LOG_CONTRAST,
        pits["white"].astype(np.float32) / _ALIKE_POLARITY,
    )
    unlikeness = sum((trait[doubtful, None] - trait[witnesses]) ** 2 for trait in traits)
    likeness = np.exp(-0.5 * unlikeness) * (doubtful[:, None] != witnesses)
    company = stride * likeness @ score[witnesses] ** _SURENESS_POWER
    debris = np.zeros(len(pits), bool)
    debris[doubtful] = evidence[doubtful] + _COMPANY_WEIGHT * np.log(company + _LEAST_COMPANY) < 0
    return debris
