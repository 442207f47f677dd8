"""Deciding whether two frames show the same pits, and what the sharper takes over from the softer."""

import math
from dataclasses import dataclass

import numpy as np

from pitwatch.geometry import centres_of, clearance, look_up, region_centres, within_reach
from pitwatch.records import Floats, Indices, Mask, Points, Reading, usable

AREA_GRID = (30, 40)  # the points by which shares of a frame's area are counted
_SAME_PIT_PX = 4.0
_LEAST_SHARED = 3
_LEAST_AGREEMENT = 0.6  # of the pits in the common area
_LEAST_AGREEMENT_UNMOVED = 0.8  # dust on the camera agrees too when there is no shift
_MOST_CHANCE = 1e-7  # that unrelated frames agree as well


@dataclass(frozen=True)
class Takeover:
    """The pits, and the points of area, of a frame that a sharper view also shows."""

    pits: Mask
    area: Mask


def take_over(softer: Reading, sharper: Reading, rough_shift: complex) -> Takeover | None:
    """None unless they are views of one field, with softer + shift = sharper."""
    here, there = centres_of(softer.pits), centres_of(sharper.pits)
    mine, theirs = _pair_up(softer, sharper, rough_shift)
    if len(mine) < _LEAST_SHARED:
        return None
    moves = there[theirs] - here[mine]
    shift = complex(np.median(moves.real), np.median(moves.imag))
    mine, theirs = _pair_up(softer, sharper, shift)
    if not _convincing(softer, sharper, shift, mine, theirs):
        return None

    pits = _sharply_seen(sharper, here + shift, softer.pits["radius"])
    # Without a shift, a pit that only defocus has shrunk clear of the border must not come back.
    pits[mine] = (usable(sharper.pits) if abs(shift) > _SAME_PIT_PX else sharper.pits["in_focus"])[theirs]
    return Takeover(pits, _sharply_seen(sharper, area_points(softer) + shift, 0))


def area_points(frame: Reading) -> Points:
    return region_centres(frame.width, frame.height, AREA_GRID).ravel()


def _sharply_seen(frame: Reading, points: Points, margin: Floats | float) -> Mask:
    size = frame.width, frame.height
    return (clearance(points, *size) >= margin) & look_up(frame.sharp_regions, points, *size)


def _pair_up(first: Reading, second: Reading, shift: complex) -> tuple[Indices, Indices]:
    """Pits in the same place and of about the same size: focus changes a radius, but not by much."""
    here, there = centres_of(first.pits) + shift, centres_of(second.pits)
    mine, theirs = within_reach(here, there, _SAME_PIT_PX)
    radius, other = first.pits["radius"][mine], second.pits["radius"][theirs]
    pairs = np.argsort(np.abs(here[mine] - there[theirs]), kind="stable")
    pairs = pairs[(np.abs(radius - other) < 2.5 + 0.06 * (radius + other))[pairs]]
    for side in (mine, theirs):  # each pit keeps only its nearest partner
        pairs = pairs[np.sort(np.unique(side[pairs], return_index=True)[1])]
    return mine[pairs], theirs[pairs]


def _convincing(softer: Reading, sharper: Reading, shift: complex, mine: Indices, theirs: Indices) -> bool:
    shared = len(mine)
    if shared < _LEAST_SHARED:
        return False
    fewer, more = sorted([_expected(softer, sharper, shift, mine), _expected(sharper, softer, -shift, theirs)])
    needed = _LEAST_AGREEMENT if abs(shift) > _SAME_PIT_PX else _LEAST_AGREEMENT_UNMOVED
    if shared < needed * fewer or shared < 0.4 * more:
        return False
    misses = np.abs(centres_of(sharper.pits)[theirs] - centres_of(softer.pits)[mine] - shift)
    reach = max(0.4, 1.6 * float(np.sqrt(np.mean(misses**2))))
    lucky_pit = len(sharper.pits) * math.pi * reach**2 / (sharper.width * sharper.height)
    tries = len(softer.pits) * len(sharper.pits) * math.comb(fewer - 1, shared - 1)
    return math.log(tries) + (shared - 1) * math.log(lucky_pit) < math.log(_MOST_CHANCE)


def _expected(frame: Reading, other: Reading, shift: complex, paired: Indices) -> int:
    """How many of a frame's pits the other ought to show."""
    expected = usable(frame.pits) & _sharply_seen(other, centres_of(frame.pits) + shift, frame.pits["radius"])
    expected[paired] = True
    return int(expected.sum())
