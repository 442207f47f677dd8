"""The order of a stack's files, and how far apart their names say that they are."""

import math
import re
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?)")
_LARGEST_COUNT = 9999  # a larger number is a time or a serial number
_COARSE_GAP = 5  # numbers that go up by so much are not a count of steps


def stack_order(names: Sequence[str]) -> list[tuple[int, float]]:
    """The index of each name with its step, in numeric order.

    If one number varies among the names, it says where the focus was: a gap in the count is a gap in the stack. Numbers
    such as 10, 20, 40 count in tens. Times, and any other names, are taken as evenly spaced.
    """
    if not names:
        return []
    parts = [_NUMBER.split(PurePath(name).stem) for name in names]
    if len({len(each) for each in parts}) > 1:
        keys = [[abs(float(part)) if index % 2 else part for index, part in enumerate(each)] for each in parts]
        return _evenly(sorted(range(len(names)), key=keys.__getitem__))
    numbers = np.array([each[1::2] for each in parts], float).reshape(len(names), -1)
    numbers = np.where(np.signbit(numbers).all(0), -numbers, numbers)  # a dash before every number is no minus sign
    order = sorted(range(len(names)), key=lambda index: (numbers[index].tolist(), names[index]))
    varying = numbers[order][:, (numbers != numbers[:1]).any(0)]
    if varying.shape[1] != 1 or np.abs(varying).max() > _LARGEST_COUNT:
        return _evenly(order)
    places = varying[:, 0]
    gaps = np.diff(places)
    if not gaps.all():
        return _evenly(order)
    if np.median(gaps) >= _COARSE_GAP or (places % 1).any():
        unit = math.gcd(*np.round(1000 * gaps).astype(int).tolist()) / 1000
        places = (places - places[0]) / (unit if unit >= np.median(gaps) / 4 else np.median(gaps))
    return list(zip(order, places.tolist(), strict=True))


def _evenly(order: list[int]) -> list[tuple[int, float]]:
    return [(index, float(step)) for step, index in enumerate(order)]
