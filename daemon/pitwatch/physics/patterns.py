"""Looking up frames by their pattern of pits.

The step from a pit to a neighbour is the same in every view of a field. Frames that share several steps, all at one
shift, are worth comparing in full; the others are never looked at, so a large chip costs little more than a small one.
"""

import numpy as np

from pitwatch.geometry import close_pairs, expand_ranges, within_reach
from pitwatch.records import Indices, Points, Table

_NEIGHBOURS = 6
_MOST_LANDMARKS = 130
_BORDER_SHARE, _MOST_BORDER_STEPS = 0.06, 240
_MANY_HITS = 12
_STEP_TOLERANCE_PX = 1.5
_SHIFT_TOLERANCE_PX = 4.0
_CELL_PX = 2 * _STEP_TOLERANCE_PX
_LEAST_STILL_SHARE = 0.15  # of steps; dust on the camera gives every frame a few votes for no shift at all

_STEP = np.dtype([("cell", "i8"), ("frame", "i8"), ("start", "c8"), ("step", "c8")])


class PatternIndex:
    def __init__(self) -> None:
        # New frames go to a short table that is merged into the long one now and then.
        self._long = self._short = np.zeros(0, _STEP)
        self._long_cells = self._long["cell"]
        self._step_counts: dict[int, int] = {}

    def add(self, frame: int, centres: Points) -> list[tuple[int, complex]]:
        """Index a frame. Returns earlier frames that may show the same pits, each with the shift from this to it."""
        starts, steps = _steps(centres)
        self._step_counts[frame] = len(steps)
        candidates = self._candidates(starts, steps)
        entries = np.zeros(len(steps), _STEP)
        entries["cell"], entries["frame"], entries["start"], entries["step"] = _cell(steps), frame, starts, steps
        self._short = _merge(self._short, entries[np.argsort(entries["cell"])])
        if len(self._short) > 20_000:
            self._long, self._short = _merge(self._long, self._short), self._short[:0]
            self._long_cells = self._long["cell"].copy()
        return candidates

    def _candidates(self, starts: Points, steps: Points) -> list[tuple[int, complex]]:
        # A step may have been indexed from either end, and may have fallen just over a cell's edge.
        own_count = len(steps)
        corners = _STEP_TOLERANCE_PX * np.array([[1 + 1j], [1 - 1j], [-1 + 1j], [-1 - 1j]])
        starts, steps = np.r_[starts, starts + steps], np.r_[steps, -steps]
        cells = _cell(steps + corners).ravel()
        found_frames, found_shifts = [], []
        for table, keys in ((self._long, self._long_cells), (self._short, self._short["cell"].copy())):
            probe, row = expand_ranges(np.searchsorted(keys, cells), np.searchsorted(keys, cells, "right"))
            found, own = table[row], probe % max(len(steps), 1)
            alike = np.abs(found["step"] - steps[own]) < _STEP_TOLERANCE_PX
            found_frames.append(found["frame"][alike])
            found_shifts.append((found["start"] + found["step"] / 2 - starts[own] - steps[own] / 2)[alike])
        frames, shifts = np.concatenate(found_frames), np.concatenate(found_shifts)

        # A true match gives hundreds of votes within a pixel, which are pooled before they are paired.
        places, place_of_hit, hits = np.unique(shifts.round() + frames * 1e5, return_inverse=True, return_counts=True)
        voter, fellow = within_reach(places, places, _SHIFT_TOLERANCE_PX)
        votes = np.bincount(voter, hits[fellow], len(places))[place_of_hit]
        order = np.lexsort((np.abs(shifts), -votes))
        # Among many alike steps, two agree on a shift by chance.
        _, frame_of_hit, hits_by_frame = np.unique(frames, return_inverse=True, return_counts=True)
        order = order[(votes >= 2 + (hits_by_frame[frame_of_hit] > _MANY_HITS))[order]]
        return [
            (int(frames[best]), complex(shifts[best]))
            for best in order[np.unique(frames[order], return_index=True)[1]]
            if abs(shifts[best]) > _SHIFT_TOLERANCE_PX
            or votes[best] >= _LEAST_STILL_SHARE * min(own_count, self._step_counts[int(frames[best])])
        ]


def _steps(centres: Points) -> tuple[Points, Points]:
    """Starts and steps from pits to their neighbours, each pair once."""
    first, second = _dense_pairs(centres) if len(centres) > _MOST_LANDMARKS else _neighbours(centres, _NEIGHBOURS)
    first, second = np.divmod(np.unique(np.minimum(first, second) * 2**32 + np.maximum(first, second)), 2**32)
    return centres[first], centres[second] - centres[first]


def _dense_pairs(centres: Points) -> tuple[Indices, Indices]:
    """The short steps of a dense frame are all alike. Its loneliest pits are far apart, and the same in every view."""
    pit, nearest = _neighbours(centres, 1)
    loneliest = np.argsort(-np.abs(centres[pit] - centres[nearest]), kind="stable")
    pit, nearest = pit[loneliest], nearest[loneliest]
    first, second = _neighbours(centres[pit[:_MOST_LANDMARKS]], _NEIGHBOURS)
    # Too few of those lie in a narrow overlap, so the border gets short steps too.
    across, down = (np.abs((part - part.min()) / max(np.ptp(part), 1) - 0.5) for part in (centres.real, centres.imag))
    outer = np.flatnonzero(np.maximum(across, down)[pit] > 0.5 - _BORDER_SHARE)[:_MOST_BORDER_STEPS]
    return pit[np.r_[first, outer]], np.r_[pit[second], nearest[outer]]


def _neighbours(centres: Points, most: int) -> tuple[Indices, Indices]:
    """Each pit beside each of its nearest."""
    if len(centres) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    spacing = np.sqrt((np.ptp(centres.real) + 1) * (np.ptp(centres.imag) + 1) / len(centres))
    reach = (1 + 0.2 * most) * spacing if len(centres) > 30 else 2 * np.abs(centres).max()
    first, second = close_pairs(centres, reach)
    order = np.lexsort((second, np.abs(centres[first] - centres[second]), first))
    first, second = first[order], second[order]
    nearest = np.arange(len(first)) - np.searchsorted(first, first) < most
    return first[nearest], second[nearest]


def _cell(steps: Points) -> Indices:
    column, row = ((part // _CELL_PX).astype(np.int64) for part in (steps.real, steps.imag))
    return np.asarray(column * 2**20 + row)


def _merge(table: Table, entries: Table) -> Table:
    return np.insert(table, np.searchsorted(table["cell"], entries["cell"]), entries)
