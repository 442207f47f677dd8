"""Deciding whether two frames show the same pits, and which part of one the other shows."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pitwatch.geometry import Alignment, region_centres
from pitwatch.physics.patterns import Pattern
from pitwatch.physics.triangle_index import resampling
from pitwatch.records import AREA_GRID, Indices, Mask, Points, usable

LEAST_SHARED = 3
_SAME_PIT_PX = 4.0
_SAME_PIT_EDGE_WIDTHS = 0.6  # blur moves the centre of a pit that has neighbours
_WELL_PLACED_PX = 1.0  # a pit that the border cuts is often placed worse, and is then no evidence
_MOST_REFITS = 5
_LEAST_AGREEMENT = 0.6  # of the pits that the poorer view has in the common area
_LEAST_AGREEMENT_UNMOVED = 0.8  # dust on the camera agrees too when nothing has moved
_LEAST_AGREEMENT_OF_RICHER = 0.25  # blur, fewer pixels or a shorter etch can hide most pits from one view
_MOST_REGULARITY = 0.7  # of the agreement
_MOST_CHANCE = 1e-7  # that unrelated frames agree as well


@dataclass(frozen=True)
class Overlap:
    """What two views of one field have in common."""

    alignment: Alignment  # from the softer view to the sharper
    softer_rows: Indices  # the pits that both found, pair by pair
    sharper_rows: Indices
    covered_pits: Mask  # of the softer view's pits, those that the sharper view decides
    covered_area: Mask  # of its cells on AREA_GRID, those that the sharper view shows sharply
    is_preview: bool  # the softer view is the sharper one's whole picture in fewer pixels


def find_overlap(softer: Pattern, sharper: Pattern, rough: Alignment) -> Overlap | None:
    """Refine a rough alignment by iterative closest points. None unless the two then show one field beyond doubt."""
    scale = resampling(softer.size, sharper.size)
    if abs(rough.scale - 1) < abs(rough.scale - scale):
        scale = 1
    edge_px = max(scale * (softer.frame.edge_width_px or 0), sharper.frame.edge_width_px or 0)
    reach_px = max(_SAME_PIT_PX, _SAME_PIT_EDGE_WIDTHS * edge_px)
    here, there = softer.centres, sharper.centres

    alignment, fitted = rough, np.zeros(0, int)
    for _ in range(_MOST_REFITS):
        mine, theirs = _pair_up(softer, sharper, alignment, reach_px)
        whole = ~softer.frame.pits["cut"][mine] & ~sharper.frame.pits["cut"][theirs]
        placed = whole | (np.abs(alignment.apply(here[mine]) - there[theirs]) < _WELL_PLACED_PX)
        if placed.sum() < LEAST_SHARED:
            return None
        if np.array_equal(theirs, fitted):
            break
        alignment, fitted = Alignment.fit(here[mine[placed]], there[theirs[placed]]), theirs

    at_rest = Alignment(scale, (scale - 1) * (0.5 + 0.5j))
    unmoved = bool(np.median(np.abs(there[theirs] - at_rest.apply(here[mine]))) < reach_px)
    seen_there = sharper.shows(alignment.apply(here), scale * softer.frame.pits["radius"])
    seen_here = softer.shows(alignment.inverse().apply(there), sharper.frame.pits["radius"] / scale)
    unpaired = [_unpaired(softer, seen_there, mine), _unpaired(sharper, seen_here, theirs)]
    if not unmoved:  # dust on the camera stays behind
        dust_here, dust_there = sharper.nearest(at_rest.apply(here[unpaired[0]]), 1)
        unpaired = [np.delete(unpaired[0], dust_here), np.setdiff1d(unpaired[1], dust_there)]
    shared = int(placed.sum())
    fewer, more = sorted(shared + len(rows) for rows in unpaired)
    if shared < (_LEAST_AGREEMENT_UNMOVED if unmoved else _LEAST_AGREEMENT) * fewer:
        return None
    if shared < _LEAST_AGREEMENT_OF_RICHER * more:
        return None
    if _could_be_chance(softer, sharper, alignment, scale, mine[placed], theirs[placed], fewer):
        return None

    if unmoved and scale > 1:
        return Overlap(alignment, mine, theirs, np.ones(len(here), bool), np.ones(AREA_GRID, bool), is_preview=True)
    partners = sharper.frame.pits[theirs]
    # Without a move, a pit that only defocus has shrunk clear of the border must not come back.
    seen_there[mine] = partners["in_focus"] & (unmoved | ~partners["cut"])
    covered_area = sharper.shows(alignment.apply(_cell_centres(*softer.size)))
    return Overlap(alignment, mine, theirs, seen_there, covered_area, is_preview=False)


@lru_cache(8)
def _cell_centres(width: int, height: int) -> Points:
    return region_centres(width, height, AREA_GRID)


def _pair_up(softer: Pattern, sharper: Pattern, alignment: Alignment, reach_px: float) -> tuple[Indices, Indices]:
    """Pits in the same place, one to one, whose radii have changed as the others' have with focus or etching."""
    places = alignment.apply(softer.centres)
    mine, theirs = sharper.nearest(places, reach_px)
    if len(mine) < LEAST_SHARED:
        return mine, theirs
    radii, others = alignment.scale * softer.frame.pits["radius"][mine], sharper.frame.pits["radius"][theirs]
    alike = np.abs(others - radii - np.median(others - radii)) < 0.6 * reach_px + 0.06 * (radii + others)
    mine, theirs = mine[alike], theirs[alike]
    nearest_first = np.argsort(np.abs(places[mine] - sharper.centres[theirs]), kind="stable")
    kept = nearest_first[np.unique(theirs[nearest_first], return_index=True)[1]]
    return mine[kept], theirs[kept]


def _unpaired(pattern: Pattern, seen_by_other: Mask, paired: Indices) -> Indices:
    """The pits that the other view ought to have found, and did not."""
    missing = usable(pattern.frame.pits) & seen_by_other
    missing[paired] = False
    return np.flatnonzero(missing)


def _could_be_chance(
    softer: Pattern, sharper: Pattern, alignment: Alignment, scale: float, mine: Indices, theirs: Indices, expected: int
) -> bool:
    """Whether unrelated frames might pair as many of the expected pits as closely, at some alignment.

    Any first pair sets the shift. A second sets the turn and scale, and is the easier to find the more those depart
    from none. Each further pit must then land on another by luck, which is no luck at all on a lattice.
    """
    shared, here, there = len(mine), softer.centres[mine], sharper.centres[theirs]
    miss_px = math.sqrt(np.sum(np.abs(there - alignment.apply(here)) ** 2) / (shared - 2))
    growth_px = sharper.frame.pits["radius"][theirs] - alignment.scale * softer.frame.pits["radius"][mine]
    regularity = sharper.regularity(1.6 * math.hypot(miss_px, growth_px.std()) + 0.01)
    if regularity > _MOST_REGULARITY * shared / expected:
        return True

    def luck(reach_px: float) -> float:
        return max(regularity, len(sharper.frame.pits) * math.pi * reach_px**2 / math.prod(sharper.size))

    reach_px = max(0.4, 1.6 * miss_px)
    swing_px = abs(alignment.factor - scale) * float(np.abs(here - here[0]).max())
    first_pairs = len(softer.frame.pits) * len(sharper.frame.pits)
    second_pairs = min(luck(max(reach_px, swing_px)), len(sharper.frame.pits))
    ways = math.lgamma(expected) - math.lgamma(shared) - math.lgamma(expected - shared + 1)
    return math.log(first_pairs * second_pairs) + ways + (shared - 2) * math.log(luck(reach_px)) > math.log(
        _MOST_CHANCE
    )
