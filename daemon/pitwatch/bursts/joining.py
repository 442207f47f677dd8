"""Which burst a new frame joins, and whether it has overwritten anything."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pitwatch.records import Place
from pitwatch.store import Database, bursts, chips, frames
from pitwatch.store.bursts import Burst
from pitwatch.store.frames import Frame


@dataclass(frozen=True)
class Arrival:
    place: Place
    predecessor: Frame | None  # the frame whose file had this name until now
    um_per_px: float | None
    at: float


def is_overwritten(db: Database, predecessor: Frame) -> bool:
    """Whether a frame's name being used again needs an explanation.

    Within a burst it does not, and both frames count. Nor does it where every frame is saved under one name.
    """
    if not predecessor.finished:
        return False
    if sole := frames.sole_path(db, predecessor.burst_id):
        path, contents = sole
        return contents == 1 and bool(re.search(rb"\d", path.rpartition(b"/")[2]))
    return True


def join(db: Database, arrival: Arrival, place_now: Callable[[bytes], Place | None]) -> tuple[int, bool]:
    """The new frame's burst, which may be new; and whether its chip's folder held none of its earlier files.

    `place_now` gives the place of a recorded file, or None if the file is no longer there.
    """
    place, predecessor = arrival.place, arrival.predecessor
    home_id = chips.at_folder(db, place.chip, place.series)
    earlier = bursts.in_folder_of(db, home_id)

    def places_of(burst: Burst) -> Iterator[Place]:
        return filter(None, map(place_now, frames.paths_on_disk(db, burst.id)))

    def has_files(burst: Burst) -> bool:
        return place in places_of(burst)

    fresh = not any(each.chip == place.chip for burst in reversed(earlier) for each in places_of(burst))
    last = next((burst for burst in reversed(earlier) if burst.folder == place.burst), None)
    overwrites = predecessor is not None and is_overwritten(db, predecessor)
    if last is None:
        continues = False
    elif bursts.is_corrected(db, last):  # what was decided about it holds only for the rest of the same scan
        continues = not last.ended and (overwrites or not predecessor) and has_files(last)
    elif overwrites:
        continues = not last.ended or bool(last.folder and last.overwritten)
    else:
        continues = not last.ended or bool(last.folder and has_files(last))  # late frames
    if last and continues and not (overwrites and predecessor and predecessor.burst_id == last.id):
        return last.id, fresh

    burst_id = bursts.start(db, home_id, place.burst, arrival.um_per_px, arrival.at)
    if last and continues:  # what passed for late frames of the overwritten burst began this one
        bursts.hand_over_unfinished(db, last.id, burst_id)
    return burst_id, fresh
