"""Which of a chip's measured frames go into its figures, with people's marks on their pits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pitwatch.physics import ChipViews, Etch, View, carry_marks, compare_etch, previews, row_at
from pitwatch.records import MIN_PITS, Reading, Table, Verdict, usable
from pitwatch.store.frames import Frame
from pitwatch.store.marks import Mark, MarkKind

_LEAST_SHARE_OF_LARGER_FRAMES = 0.5


@dataclass(frozen=True)
class Doubt:
    """Why a burst, or some of its frames, may not belong with the rest of its chip."""

    burst_id: int
    kind: str  # mixed_sizes, mixed_scales, mixed_correction, etched_again or etch_unclear
    message: str

    @property
    def keeps_apart(self) -> bool:
        return self.kind != "etch_unclear"


@dataclass(frozen=True)
class Selection:
    """Views have the ids of their measurements, by which the other fields know them too."""

    views: list[View]
    frames: dict[int, Frame]  # all that are measured, whether selected or not
    left_out: dict[int, str]  # why, in a sentence
    doubts: list[Doubt]
    marks: dict[int, dict[int, MarkKind]]  # by row


EtchFinder = Callable[[Mapping[int, list[View]]], list[Doubt]]


def select(
    matched: ChipViews, measured: Sequence[Frame], marks: Sequence[tuple[int, Mark]], etch: EtchFinder
) -> Selection:
    """`matched` holds the frames as they were measured. Each mark comes with the id of its frame's view."""
    frames = {frame.measurement_id or 0: frame for frame in measured}
    left_out: dict[int, str] = {}
    doubts: dict[tuple[int, str], Doubt] = {}

    def remaining() -> dict[int, Frame]:
        return {view_id: frame for view_id, frame in frames.items() if view_id not in left_out}

    left_out |= _duplicates(frames)
    left_out |= _previews(matched, remaining())
    for kind, find in (("mixed_sizes", _other_sizes), ("mixed_scales", _other_scales)):
        for view_id, reason in find(remaining()).items():
            left_out[view_id] = reason
            doubts[frames[view_id].burst_id, kind] = Doubt(frames[view_id].burst_id, kind, reason)
    for view_id, reason in _other_correction([matched.views[view_id] for view_id in remaining()]).items():
        left_out[view_id] = reason
        doubts[frames[view_id].burst_id, "mixed_correction"] = Doubt(
            frames[view_id].burst_id, "mixed_correction", reason
        )

    by_burst = defaultdict(list)
    for view_id, frame in remaining().items():
        if frame.verdict is frame.machine_verdict is Verdict.GOOD:  # a blurred frame's radii say nothing of the etch
            by_burst[frame.burst_id].append(matched.views[view_id])
    for doubt in etch(by_burst) if len(by_burst) > 1 else ():
        doubts[doubt.burst_id, doubt.kind] = doubt
        if doubt.keeps_apart:
            left_out |= {view_id: doubt.message for view_id, f in remaining().items() if f.burst_id == doubt.burst_id}

    carried = _carried_marks(matched, marks)
    views = [
        replace(view, burst=frame.burst, reading=as_corrected(view.reading, frame.verdict, carried.get(view.id, {})))
        for view, frame in ((matched.views[view_id], frame) for view_id, frame in remaining().items())
    ]
    return Selection(views, frames, left_out, list(doubts.values()), carried)


def as_corrected(reading: Reading, verdict: Verdict, marks: Mapping[int, MarkKind]) -> Reading:
    """Pits that a person has ruled out become doubtful: singly, or by calling a frame that is full of them empty."""
    pits = reading.pits
    called_empty = verdict is Verdict.EMPTY and np.count_nonzero(usable(pits)) >= MIN_PITS
    if marks or called_empty:
        pits = pits.copy()
        pits["doubtful"] |= called_empty
        pits["doubtful"][list(marks)] = [kind is MarkKind.REMOVED for kind in marks.values()]
    return replace(reading, verdict=verdict, pits=pits)


def row_of(pits: Table, mark: Mark) -> int | None:
    return row_at(pits, mark.x, mark.y, mark.radius)


def etch_doubts(by_burst: Mapping[int, list[View]], vouched_for: set[int]) -> list[Doubt]:
    """`by_burst` is in the order of taking. After a second etch, a burst counts only if it shows the first one."""
    doubts: list[Doubt] = []
    first_etch: list[View] = []
    for burst_id, views in by_burst.items():
        compared = compare_etch(first_etch, views) if first_etch and burst_id not in vouched_for else None
        etched_before = any(doubt.keeps_apart for doubt in doubts) and burst_id not in vouched_for
        if compared and compared.finding is Etch.LONGER:
            doubts.append(Doubt(burst_id, "etched_again", compared.message))
        elif etched_before and not (compared and compared.finding is Etch.SAME):
            doubts.append(
                Doubt(burst_id, "etched_again", "It was taken after the chip seems to have been etched again.")
            )
        else:
            first_etch += views
            if compared and compared.finding is Etch.UNCLEAR:
                doubts.append(Doubt(burst_id, "etch_unclear", compared.message))
    return doubts


def _duplicates(frames: Mapping[int, Frame]) -> dict[int, str]:
    """A frame with too few pits to be recognised by them would count twice."""
    first: dict[tuple[str, int], int] = {}
    for view_id, frame in frames.items():
        first.setdefault((frame.content_hash, frame.page), view_id)
    return dict.fromkeys(frames.keys() - first.values(), "Another frame of this chip is the very same picture.")


def _previews(matched: ChipViews, frames: Mapping[int, Frame]) -> dict[int, str]:
    """Where some of a burst's small frames are previews, so are those that are too sparse to tell."""
    found = previews([matched.views[view_id] for view_id in frames])
    kinds = {(frames[view_id].burst_id, frames[view_id].width) for view_id in found}
    reason = "It is a smaller copy of another frame, which counts instead."
    return {view_id: reason for view_id, frame in frames.items() if (frame.burst_id, frame.width) in kinds}


def _other_sizes(frames: Mapping[int, Frame]) -> dict[int, str]:
    """The largest size counts, unless far more frames have another."""
    sizes = Counter((frame.width, frame.height) for frame in frames.values())
    if len(sizes) < 2:
        return {}
    enough = _LEAST_SHARE_OF_LARGER_FRAMES * max(sizes.values())
    width, height = max((size for size, count in sizes.items() if count >= enough), key=lambda size: size[0] * size[1])
    return {
        view_id: f"Frames of {frame.width}×{frame.height} px are kept apart from those of {width}×{height} px."
        for view_id, frame in frames.items()
        if (frame.width, frame.height) != (width, height)
    }


def _other_scales(frames: Mapping[int, Frame]) -> dict[int, str]:
    """The scale of most frames counts. One that is not known is taken to be the same."""
    scales = Counter(frame.um_per_px for frame in frames.values() if frame.um_per_px)
    usual = max(scales, key=lambda scale: scales[scale], default=None)
    return {
        view_id: f"Frames taken at {frame.um_per_px:g} µm/px are kept apart from those at {usual:g} µm/px."
        for view_id, frame in frames.items()
        if frame.um_per_px not in (None, usual)
    }


def _other_correction(views: Sequence[View]) -> dict[int, str]:
    """Radii corrected for focus count if most frames with pits have them."""
    with_pits = [view for view in views if len(view.reading.pits)]
    corrected = 2 * sum(view.reading.focus_corrected for view in with_pits) >= len(with_pits)
    own, others = ("are not", "are") if corrected else ("are", "are not")
    reason = f"Frames whose radii {own} corrected for focus are kept apart from those whose radii {others}."
    return {view.id: reason for view in with_pits if view.reading.focus_corrected != corrected}


def _carried_marks(matched: ChipViews, marks: Sequence[tuple[int, Mark]]) -> dict[int, dict[int, MarkKind]]:
    own: dict[tuple[int, int], MarkKind] = {}
    for view_id, mark in marks:
        if (row := row_of(matched.views[view_id].reading.pits, mark)) is not None:
            own.pop((view_id, row), None)  # the later mark holds, so it must come last
            own[view_id, row] = mark.kind
    carried: dict[int, dict[int, MarkKind]] = defaultdict(dict)
    for (view_id, row), kind in carry_marks(list(matched.views.values()), own).items():
        carried[view_id][row] = kind
    return dict(carried)
