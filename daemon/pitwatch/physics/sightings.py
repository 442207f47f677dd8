"""How much each sharp frame counts, when some of them show the same patch of the chip."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from pitwatch.geometry import centres_of
from pitwatch.physics.views import Tally, View, tally
from pitwatch.records import MIN_PITS, Floats

_SAME_STEP_PX = 2.0
_SAME_RADIUS = 0.2


def tally_sharp(views: Sequence[View]) -> Tally:
    """A tally in which a sparse frame also gives way to a sharper view of it in another burst.

    Two to four pits are too few for a pattern, but the step between the two farthest apart, with their radii, is
    rarely repeated by chance.
    """
    counted = tally(views)
    counts = np.bincount(counted.view_of_pit, minlength=len(views))
    sparse = np.flatnonzero((counts >= 2) & (counts < MIN_PITS))
    if len(sparse) < 2:
        return counted
    starts = np.cumsum(counts) - counts
    marks = []
    for index in sparse:
        pits = counted.pits[starts[index] : starts[index] + counts[index]]
        steps = centres_of(pits)[:, None] - centres_of(pits)
        ends = np.unravel_index(np.argmax(np.abs(steps) + 1e-3 * np.sign(steps.real)), steps.shape)
        sizes = np.log(pits["radius"][list(ends)]) / _SAME_RADIUS
        marks.append([steps[ends].real / _SAME_STEP_PX, steps[ends].imag / _SAME_STEP_PX, *sizes])
    own_share = counted.own_share.copy()
    repeated = np.zeros(len(views), bool)
    for pair in sparse[KDTree(marks).query_pairs(1, p=np.inf, output_type="ndarray")]:
        sharper, softer = sorted(pair, key=lambda index: views[index].softness)
        if views[sharper].burst != views[softer].burst and counted.own_share[pair].min() == 1:
            own_share[softer], repeated[softer] = 0, True
    return replace(counted, own_share=own_share, distinct=counted.distinct & ~repeated[counted.view_of_pit])


def credits_of(counted: Tally, blurred_by_burst: Mapping[str, int]) -> Floats:
    """For each frame, the chance that it is sharp and is no unrecognised repeat.

    A frame of under two pits cannot be recognised. It is taken to be a repeat as often as the sparse frames of its
    burst that can be, or where those are few, as its fuller frames.
    """
    counts = np.bincount(counted.view_of_pit, minlength=len(counted.views))
    by_burst = defaultdict(list)
    for index, view in enumerate(counted.views):
        by_burst[view.burst].append(index)
    credit = np.ones(len(counts))
    for burst, indices in by_burst.items():
        members = np.array(indices)
        known = members[counts[members] >= 2]
        sparse = known[counts[known] < MIN_PITS]
        if len(known):
            new = float(counted.own_share[sparse].sum() + counted.own_share[known].mean()) / (len(sparse) + 1)
        else:  # with nothing to go by on the whole chip, every burst is taken to repeat the others
            new = 1 if (counts >= 2).any() else 1 / len(by_burst)
        credit[members[counts[members] < 2]] = new
        views = [counted.views[index] for index in members.tolist()]
        featureless = members[[view.reading.edge_width_px is None for view in views]]
        credit[featureless] *= _sharp_share_of_featureless(views, blurred_by_burst.get(burst, 0))
    return credit


def _sharp_share_of_featureless(views: Sequence[View], blurred: int) -> float:
    """The share of a burst's frames with nothing at all in view that are taken to be sharp.

    Focus does not depend on content, so frames without pits are sharp as often as those with pits, whose focus shows.
    """
    with_pits = sum(len(view.reading.pits) > 0 for view in views)
    featureless = sum(view.reading.edge_width_px is None for view in views)
    if not featureless or not blurred:
        return 1
    without_pits = len(views) - with_pits
    sharp_without_pits = without_pits * with_pits / (with_pits + blurred)
    return max(0, sharp_without_pits - (without_pits - featureless)) / featureless
