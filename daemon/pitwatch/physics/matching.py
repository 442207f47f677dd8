"""The sharp frames of one chip, and which of them overlap.

A frame is looked up as it arrives, which gives its likely neighbours. Two are compared in full only when a result needs
it, always the softer with the sharper, so the order in which they arrive changes nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

from pitwatch.geometry import Alignment
from pitwatch.physics.overlap import Overlap, find_overlap
from pitwatch.physics.patterns import Pattern
from pitwatch.physics.positions import Position, positions_as_bytes, positions_from_bytes
from pitwatch.physics.triangle_index import Candidate, TriangleIndex
from pitwatch.records import Reading

# Once a field is in the index this often, further views of it share the neighbours of one that is.
_INDEXED_VIEWS_A_FIELD = 8
_SAME_FIELD_WIDTHS = 0.02
_SAME_FIELD_SHARE = 0.7  # of a view's pits


@dataclass(eq=False)
class View:
    """One frame's look at a field. Once it is matched, `reading` may be replaced only by one with the same pits."""

    id: int
    burst: str
    content_hash: str
    reading: Reading
    position: Position | None = field(default=None, repr=False)  # set by ChipViews

    @property
    def softness(self) -> tuple[int, float, str, int]:
        """Sorts the best view first: the one with the most pixels, and then with the narrowest edges."""
        frame = self.reading
        return -frame.width * frame.height, frame.edge_width_px or 0, self.content_hash, self.id


class ChipViews:
    """A chip's views, by id, each with its likely neighbours."""

    def __init__(self) -> None:
        self.views: dict[int, View] = {}
        self._positions: dict[int, Position] = {}
        self._index = TriangleIndex()
        self._unindexed: list[Position] = []

    def saved(self) -> bytes:
        """All that has been worked out about the views so far."""
        return positions_as_bytes(self._positions)

    @classmethod
    def restored(cls, views: Iterable[View], saved: bytes) -> Self:
        """The views, as they were measured, matched again only as far as `saved` does not hold for them."""
        chip, views = cls(), list(views)
        chip._positions = positions_from_bytes(saved, {view.id: view.reading for view in views})
        chip._unindexed = [position for view_id, position in chip._positions.items() if position.reference == view_id]
        for view in views:
            if view.id in chip._positions:
                view.position, chip.views[view.id] = chip._positions[view.id], view
            else:
                chip.add(view)
        return chip

    def add(self, view: View) -> None:
        """Take in a view as it was measured. The time that it takes hardly grows with the number of views."""
        while self._unindexed:
            restored = self._unindexed.pop()
            self._index.add(restored.reference, restored.pattern, restored.pattern.triangles())
        pattern = Pattern(view.reading)
        triangles = pattern.triangles()
        candidates = self._index.candidates(pattern, triangles) if len(triangles) else []
        position = self._beside_indexed_view(pattern, candidates)
        if position is None:
            position = Position(pattern, view.id, Alignment(), {view.id: [Alignment()]})
            for other, alignment, _ in candidates:
                position.neighbours.setdefault(other, []).append(alignment)
                self._positions[other].neighbours.setdefault(view.id, []).append(alignment.inverse())
            self._index.add(view.id, pattern, triangles)
        view.position = self._positions[view.id] = position
        self.views[view.id] = view

    def _beside_indexed_view(self, pattern: Pattern, candidates: list[Candidate]) -> Position | None:
        """The position of a view whose field has been indexed often enough, as when the stage stands still."""
        reach_px = _SAME_FIELD_WIDTHS * pattern.frame.width
        alike = [
            each
            for each in candidates
            if self._positions[each.frame].pattern.size == pattern.size
            and each.alignment.departure_px(Alignment(), *pattern.size) < reach_px
        ]
        if len({each.frame for each in alike}) < _INDEXED_VIEWS_A_FIELD:
            return None
        indexed = self._positions[alike[0].frame]
        overlap = find_overlap(pattern, indexed.pattern, alike[0].alignment)
        if overlap is None or len(overlap.softer_rows) < _SAME_FIELD_SHARE * pattern.landmarks.sum():
            return None
        return Position(pattern, indexed.reference, overlap.alignment, indexed.neighbours)


class Mosaic:
    """Some of a chip's views, laid out so that those under any other are found at once."""

    def __init__(self, views: Iterable[View] = ()) -> None:
        self._near: defaultdict[int, list[View]] = defaultdict(list)
        for view in views:
            self.add(view)

    def add(self, view: View) -> None:
        for reference in view.position.neighbours if view.position else ():
            self._near[reference].append(view)

    def overlapping(self, view: View) -> Iterator[tuple[View, Overlap]]:
        """The views that share pits with this one, in the order of adding. Each is compared as it is reached."""
        for other in self._near.get(view.position.reference, ()) if view.position else ():
            if other is not view and (overlap := _overlap(*softer_first(view, other))):
                yield other, overlap


def softer_first(view: View, other: View) -> tuple[View, View]:
    """The two in the order in which an Overlap speaks of them."""
    return (view, other) if view.softness > other.softness else (other, view)


def _overlap(softer: View, sharper: View) -> Overlap | None:
    here, there = softer.position, sharper.position
    assert here and there
    if sharper.id not in here.overlaps:
        between_references = here.neighbours[there.reference]
        roughs = (here.to_reference.then(each).then(there.to_reference.inverse()) for each in between_references)
        found = filter(None, (find_overlap(here.pattern, there.pattern, rough) for rough in roughs))
        here.overlaps[sharper.id] = max(found, key=lambda overlap: len(overlap.softer_rows), default=None)
    return here.overlaps[sharper.id]
