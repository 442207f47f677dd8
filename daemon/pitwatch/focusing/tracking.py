"""Following one field's pits through a stack."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pitwatch.geometry import centres_of, within_reach
from pitwatch.records import Floats, Image, Indices, Table

_OVERVIEW_PX = 320


@dataclass(frozen=True)
class Tracks:
    """A row for each frame, and a column for each pit of the reference frame."""

    reference: int
    pits: Table  # as found in that frame, or else as in the reference frame, moved with the field
    rows: Indices  # in that frame's own table; -1 where it was not found
    likeness: Floats  # for each frame, its correlation with its neighbour toward the reference


def track(frames: Sequence[Image], found: Sequence[Table], reference: int) -> Tracks:
    """Frames are aligned from neighbour to neighbour, since pits may turn from white to black on the way."""
    own = found[reference]
    pits, own_rows = np.tile(own, (len(frames), 1)), np.full((len(frames), len(own)), -1)
    own_rows[reference] = np.arange(len(own))
    likeness, shifts = np.ones(len(frames)), np.zeros(len(frames), complex)
    shrink = max(1, frames[0].shape[1] // _OVERVIEW_PX)
    overviews = [_overview(frame, shrink) for frame in frames]
    for index in [*range(reference + 1, len(frames)), *range(reference - 1, -1, -1)]:
        neighbour = index - 1 if index > reference else index + 1
        shift, likeness[index] = _alignment(overviews[neighbour], overviews[index])
        shifts[index] = shifts[neighbour] + shrink * shift
        rows, others = _pairs(own, shifts[index], found[index])
        if len(rows) >= 3:
            moved = centres_of(found[index][others]) - centres_of(own[rows])
            shifts[index] = complex(np.median(moved.real), np.median(moved.imag))
            rows, others = _pairs(own, shifts[index], found[index])
        pits["x"][index] += shifts[index].real
        pits["y"][index] += shifts[index].imag
        pits[index, rows], own_rows[index, rows] = found[index][others], others
    return Tracks(reference, pits, own_rows, likeness)


def _overview(frame: Image, shrink: int) -> Floats:
    """Small, and bright wherever something differs from the background."""
    small = cv2.resize(frame, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    features = cv2.GaussianBlur(cv2.absdiff(small, cv2.medianBlur(small, 51)).astype(np.float32), (0, 0), 2)
    return np.asarray(features)


def _alignment(first: Floats, second: Floats) -> tuple[complex, float]:
    """The shift from first to second, up to a tenth of the frame, and their correlation at it."""
    down, across = (max(1, size // 10) for size in first.shape)
    scores = cv2.matchTemplate(second, first[down:-down, across:-across], cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    return complex(x - across, y - down), best


def _pairs(own: Table, shift: complex, others: Table) -> tuple[Indices, Indices]:
    rows, partners = within_reach(centres_of(own) + shift, centres_of(others), 2 + 0.3 * own["radius"])
    alike = np.abs(np.log(others["radius"][partners] / own["radius"][rows])) < 0.3
    return rows[alike], partners[alike]
