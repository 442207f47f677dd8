"""Setting labelled frames aside, so that no chip or field lies on both sides."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.random import Generator

from pitwatch.physics.matching import ChipViews, Mosaic, View
from pitwatch.records import Indices
from pitwatch.training.labels import TEACHABLE, LabelError
from pitwatch.training.study import Sample

_TRIES = 300


def set_aside(
    samples: Sequence[Sample], share: float, least_chips: int, rng: Generator
) -> tuple[list[Sample], list[Sample], bool]:
    """Those kept, those set aside, and whether it was by chip. Of many tries, the fairest to each verdict is taken."""
    by_chip = len({sample.label.chip for sample in samples} - {None}) >= least_chips
    groups = _groups(samples, by_chip)
    if groups.max() == 0:
        raise LabelError("The labelled frames show too few different fields to set any aside for a test. Label more.")
    verdicts = np.array([sample.label.verdict for sample in samples])
    counts = np.stack([np.bincount(groups, verdicts == verdict) for verdict in TEACHABLE], 1)
    totals = counts.sum(0)

    def attempt() -> tuple[float, Indices]:
        order = rng.permutation(len(counts))
        taken = counts[order].cumsum(0)[:-1]
        unlearnt = ((taken == totals) & (totals > 0)).sum(1)
        unfairness = np.abs(taken - share * totals).sum(1) + np.abs(taken.sum(1) - share * totals.sum())
        unfairness += unlearnt * len(samples)
        return unfairness.min(), order[: unfairness.argmin() + 1]

    aside = np.isin(groups, min((attempt() for _ in range(_TRIES)), key=lambda tried: tried[0])[1])
    return list(compress(samples, ~aside)), list(compress(samples, aside)), by_chip


def _groups(samples: Sequence[Sample], by_chip: bool) -> Indices:
    """A number for each frame, shared by those that may show the same field."""
    groups = np.arange(len(samples))
    views, first_of = ChipViews(), dict[object, int]()
    for index, sample in enumerate(samples):
        label, fellows = sample.label, []
        if label.chip:  # every burst visits a chip's fields in the same order
            fellows.append(first_of.setdefault(label.chip if by_chip else (label.chip, label.file.name), index))
        if sample.evidence:
            views.add(View(index, "", "", sample.evidence.as_sharp()))
        groups[np.isin(groups, groups[fellows])] = index
    mosaic = Mosaic(views.views.values())
    for view in views.views.values():
        fellows = [view.id, *(other.id for other, _ in mosaic.overlapping(view))]
        groups[np.isin(groups, groups[fellows])] = groups[view.id]
    return np.unique(groups, return_inverse=True)[1]
