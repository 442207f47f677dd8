"""Keeping the matching of each chip's frames, which is the slow part of summing it up."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version

from pydantic import TypeAdapter

from pitwatch.chips.selection import Doubt, Selection, etch_doubts, select
from pitwatch.physics import ChipViews, View
from pitwatch.records import hash_of
from pitwatch.store import Database, bursts, caches, decisions, frames, marks, measurements, transaction
from pitwatch.store.bursts import News
from pitwatch.store.decisions import Subject
from pitwatch.store.frames import Frame

_CHIPS_IN_MEMORY = 4
_DOUBTS = TypeAdapter(list[Doubt])
_VERSION = version("pitwatch")


@dataclass
class _Matched:
    views: ChipViews | None = None
    unsaved: bool = False
    etch: tuple[str, list[Doubt]] = ("", [])  # with the key of the views that were compared
    lock: threading.RLock = field(default_factory=threading.RLock)


class Matches:
    """The last few chips are in memory, and all are in the store. Safe to share between threads."""

    def __init__(self) -> None:
        self._recent: OrderedDict[int, _Matched] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def selection(self, db: Database, chip_id: int) -> Iterator[Selection]:
        """One moment's frames. Its views are shared, and must not be used after the block."""
        with self._lock:
            matched = self._recent[chip_id] = self._recent.pop(chip_id, _Matched())
            if len(self._recent) > _CHIPS_IN_MEMORY:
                self._recent.popitem(last=False)
        with matched.lock:
            with transaction(db, reading=True):
                yield _select(db, chip_id, matched)
            self.save(db, chip_id, matched)

    def private_selection(self, db: Database, chip_id: int) -> Selection:
        """One whose views the caller may keep."""
        with transaction(db, reading=True):
            return _select(db, chip_id, _Matched())

    def save(self, db: Database, chip_id: int, matched: _Matched | None = None) -> None:
        """Store what is new, unless frames are still arriving."""
        if (matched := matched or self._recent.get(chip_id)) is None:
            return
        with matched.lock:
            arriving = any(burst.news is News.LIVE for burst in bursts.of_chip(db, chip_id))
            if matched.views and matched.unsaved and not arriving and not db.in_transaction:
                caches.put(db, chip_id, _VERSION, {"matches": matched.views.saved()})
                caches.put(db, chip_id, _key_of(matched.views), {"matched": b""})
                caches.put(db, chip_id, matched.etch[0], {"etch": _DOUBTS.dump_json(matched.etch[1])})
                matched.unsaved = False


def _select(db: Database, chip_id: int, matched: _Matched) -> Selection:
    measured = frames.measured_of_chip(db, chip_id)
    # A mark holds for other views of its pit even if its own frame no longer counts.
    marked = [(frames.require(db, mark.frame_id), mark) for mark in marks.of_chip(db, chip_id)]
    marked = [(frame, mark) for frame, mark in marked if frame.measurement_id]
    views = _load(db, chip_id, matched, [*measured, *(frame for frame, _ in marked)])

    def find_etches(by_burst: Mapping[int, list[View]]) -> list[Doubt]:
        in_order = {each: by_burst[each] for each in bursts.in_order_of_taking(db, by_burst)}
        vouched_for = {each for each in in_order if decisions.about(db, Subject.BURST, each).get("same_etch")}
        compared = [(each, each in vouched_for, [view.id for view in group]) for each, group in in_order.items()]
        key = hash_of(f"{_VERSION} {compared}".encode())
        if matched.etch[0] != key:
            stored = caches.get(db, chip_id, "etch", key)
            matched.etch = key, _DOUBTS.validate_json(stored) if stored else etch_doubts(in_order, vouched_for)
            matched.unsaved |= not stored
        return matched.etch[1]

    return select(views, measured, [(frame.measurement_id or 0, mark) for frame, mark in marked], find_etches)


def _load(db: Database, chip_id: int, matched: _Matched, wanted: list[Frame]) -> ChipViews:
    """Only frames that are new since the last call are loaded and matched."""
    known = matched.views.views if matched.views else {}
    new = [
        View(view_id, "", frame.content_hash, measurements.reading_of(db, frame))
        for view_id, frame in {frame.measurement_id or 0: frame for frame in wanted}.items()
        if view_id not in known
    ]
    if matched.views is None:
        matched.views = ChipViews.restored(new, caches.get(db, chip_id, "matches", _VERSION) or b"")
        matched.unsaved = caches.get(db, chip_id, "matched", _key_of(matched.views)) is None
    else:
        for view in new:
            matched.views.add(view)
            matched.unsaved = True
    return matched.views


def _key_of(matched: ChipViews) -> str:
    return hash_of(f"{_VERSION} {sorted(matched.views)}".encode())
