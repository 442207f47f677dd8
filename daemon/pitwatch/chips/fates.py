"""What becomes of each pit of a frame: it is in the chip's histogram, or there is a reason why not."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from pitwatch.chips.selection import Selection
from pitwatch.physics import counted_rows
from pitwatch.physics.radii import passes_cuts
from pitwatch.physics.sightings import tally_sharp
from pitwatch.records import Indices, Mask, Role, Table, Verdict
from pitwatch.settings import HistogramSettings
from pitwatch.store.marks import MarkKind


class Fate(StrEnum):
    """Where several reasons hold, the first of these is given."""

    REMOVED = "removed"  # by a person
    DOUBTFUL = "doubtful"
    CUT = "cut"  # by the border
    OUT_OF_FOCUS = "out_of_focus"
    CAMERA_DUST = "camera_dust"
    OUTSIDE_CUTS = "outside_cuts"
    REPEATED = "repeated"  # a sharper view of it counts instead
    COUNTED = "counted"
    FRAME_LEFT_OUT = "frame_left_out"


_FATES = list(Fate)


@dataclass(frozen=True)
class Share:
    """What one frame gives to its chip's histogram."""

    codes: str  # a digit for each row of the frame's pits: the place of its fate in `Fate`
    sharper: list[int]  # the frames that show some of them more sharply
    why_left_out: str | None  # of the frame as a whole

    @property
    def fates(self) -> list[Fate]:
        return [_FATES[int(code)] for code in self.codes]

    def has(self, *fates: Fate) -> Mask:
        """For each pit, whether its fate is one of these."""
        return np.isin(np.frombuffer(self.codes.encode(), np.uint8) - ord("0"), [_FATES.index(fate) for fate in fates])


def share_outside(pits: Table, marks: dict[int, MarkKind], why: str) -> Share:
    """Of a frame that is left out as a whole. `pits` are as corrected."""
    return Share(_codes(len(pits), _own_fates(pits, marks)), [], why)


def shares_of(selection: Selection, cuts: HistogramSettings, role: Role) -> dict[int, Share]:
    """Of the selected frames, by frame id."""
    counted = counted_rows(selection.views, cuts, role)
    # Repeats are named among the frames that the histogram is made from, or else among all.
    among_all = tally_sharp(selection.views)
    used = [view for view in selection.views if view.id in counted]
    among_used = tally_sharp(used) if len(used) < len(selection.views) else among_all
    shares = {}
    for tally in (among_all, among_used):
        ends = np.searchsorted(tally.view_of_pit[~tally.distinct], np.arange(len(tally.views)), "right")
        repeats = np.split(tally.row_of_pit[~tally.distinct], ends)
        sharper_views = tally.sharper_views
        for view, repeated in zip(tally.views, repeats, strict=False):
            pits = view.reading.pits
            fates = _own_fates(pits, selection.marks.get(view.id, {}))
            fates |= {
                Fate.CAMERA_DUST: tally.dust_rows[view.id],
                Fate.OUTSIDE_CUTS: ~passes_cuts(pits, cuts),
                Fate.REPEATED: repeated,
                Fate.COUNTED: counted.get(view.id, repeated[:0]),
            }
            why = None if view.id in counted else _why_unused(view.reading.verdict, view.reading.polarity)
            sharper = [selection.frames[each].id for each in sharper_views[view.id]]
            shares[selection.frames[view.id].id] = Share(_codes(len(pits), fates), sharper, why)
    return shares


def _own_fates(pits: Table, marks: dict[int, MarkKind]) -> dict[Fate, Mask | Indices]:
    return {
        Fate.REMOVED: np.array([row for row, kind in marks.items() if kind is MarkKind.REMOVED], int),
        Fate.DOUBTFUL: pits["doubtful"],
        Fate.CUT: pits["cut"],
        Fate.OUT_OF_FOCUS: ~pits["in_focus"],
    }


def _codes(count: int, rows_by_fate: dict[Fate, Mask | Indices]) -> str:
    codes = np.full(count, _FATES.index(Fate.FRAME_LEFT_OUT), np.uint8)
    # What the histogram holds is never overruled.
    for fate in sorted(rows_by_fate, key=lambda fate: (fate is Fate.COUNTED, -_FATES.index(fate))):
        codes[rows_by_fate[fate]] = _FATES.index(fate)
    return (codes + ord("0")).tobytes().decode()


def _why_unused(verdict: Verdict, polarity: str | None) -> str:
    if verdict is Verdict.EMPTY and polarity is None:
        return "It has no pits."
    if verdict is Verdict.EMPTY:
        return "It is empty, so it counts toward the density but not toward this histogram."
    return (
        f"Its pits look {polarity or 'unlike the rest'}, and the histogram is made from frames of the other polarity."
    )
