"""Dust on the camera: spots that stay on their pixels while the pits change."""

from collections.abc import Sequence

import numpy as np

from pitwatch.geometry import centres_of, close_pairs, look_up, within_reach
from pitwatch.records import AREA_GRID, PIT, Indices, Mask, Points, Reading, Table, usable

_FRAMES_SEARCHED, _FIELDS_COMPARED = 200, 12
_LEAST_NEW_SHARE = 0.1  # of a frame's pits, for it to be another field
_CELL_PX = 3
_DUST_REACH_PX = 1.0
_LEAST_SHARE_OF_FIELDS = 0.6


def find_dust(frames: Sequence[Reading]) -> Points:
    """The spots that sit on the same pixel in most of three or more different fields."""
    frames = [frame for frame in frames if len(frame.pits)][:_FRAMES_SEARCHED]
    if len(frames) < 3:
        return np.zeros(0, complex)
    census = _Census(max(frame.width for frame in frames), max(frame.height for frame in frames))
    for frame in frames:
        if len(census.fields) < _FIELDS_COMPARED and census.is_another_field(frame):
            census.add(frame)
    needed = max(3, _LEAST_SHARE_OF_FIELDS * len(census.fields))
    sightings = [census.fields_with_pit_at(frame.pits) for frame in census.fields]
    suspects = [frame.pits[count >= needed] for frame, count in zip(census.fields, sightings, strict=True)]
    dust = _fixed_spots(np.concatenate(suspects, dtype=PIT), needed)

    # A stage that stands still also gives fixed spots, while a few faint ones come and go.
    seen_once = [np.count_nonzero(count == 1) for count in sightings]
    moved = sum(seen_once) > len(dust) and np.count_nonzero(seen_once) > len(seen_once) / 2
    return dust if moved else dust[:0]


def on_dust(centres: Points, dust: Points) -> Mask:
    """Which of the centres are sightings of that dust."""
    found = np.zeros(len(centres), bool)
    found[within_reach(centres, dust, 2 * _DUST_REACH_PX)[0]] = True
    return found


def _fixed_spots(pits: Table, sightings_needed: float) -> Points:
    """One sighting of each spot that is seen that often in one place and of one size."""
    centres = centres_of(pits)
    spot, other = close_pairs(centres, _DUST_REACH_PX)
    alike = np.abs(pits["radius"][spot] - pits["radius"][other]) < _DUST_REACH_PX
    spot, other = spot[alike], other[alike]
    fixed = np.bincount(spot, minlength=len(pits)) + 1 >= sightings_needed
    fixed[np.maximum(spot, other)[fixed[spot] & fixed[other]]] = False
    return np.asarray(centres[fixed])


class _Census:
    """For each small cell of the camera, how many different fields have a pit in or beside it.

    Matching cannot say which frames are different fields, as dust alone can make sparse frames match.
    """

    def __init__(self, width: int, height: int) -> None:
        self.fields: list[Reading] = []
        self._size = width, height
        self._counts = np.zeros((height // _CELL_PX + 3, width // _CELL_PX + 3), np.uint8)  # with a margin
        self._examined = np.zeros(AREA_GRID, bool)

    def add(self, frame: Reading) -> None:
        self.fields.append(frame)
        self._examined |= frame.sharp_regions
        around = (np.array([[-1], [0], [1]]) * self._counts.shape[1] + [-1, 0, 1]).ravel()
        self._counts.ravel()[self._cells(frame.pits)[:, None] + around] += 1

    def fields_with_pit_at(self, pits: Table) -> Indices:
        return np.asarray(self._counts.ravel()[self._cells(pits)])

    def is_another_field(self, frame: Reading) -> bool:
        """Whether it has pits where the fields so far showed clean plastic."""
        new = usable(frame.pits) & (self.fields_with_pit_at(frame.pits) == 0)
        if not self._examined.all():
            new &= look_up(self._examined, centres_of(frame.pits), *self._size)
        return not self.fields or float(new.mean()) >= _LEAST_NEW_SHARE

    def _cells(self, pits: Table) -> Indices:
        rows = np.clip(pits["y"], 0, self._size[1]).astype(int) // _CELL_PX + 1
        columns = np.clip(pits["x"], 0, self._size[0]).astype(int) // _CELL_PX + 1
        return np.asarray(rows * self._counts.shape[1] + columns)
