"""Files that have no result yet, and when each is next worth reading."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

from pitwatch.records import Place, Signature


@dataclass
class WaitingFile:
    path: bytes
    place: Place
    signature: Signature
    still_since: float
    found_at_start: bool
    due: float = 0
    being_read: bool = False
    disturbed: bool = False  # written to while being read
    in_full: bool = False  # whether to read it as if nothing were known about it
    failures: int = 0
    trouble: str | None = None  # why the last try gave no result


class Waiting:
    """The file that became due last is read first, so that a new frame overtakes any backlog."""

    def __init__(self) -> None:
        self._files: dict[bytes, WaitingFile] = {}
        self._timers: list[tuple[float, int, bytes]] = []
        self._due: dict[bytes, WaitingFile] = {}
        self._tickets = 0

    def __len__(self) -> int:
        return len(self._files)

    def __iter__(self) -> Iterator[WaitingFile]:
        return iter(list(self._files.values()))

    def get(self, path: bytes) -> WaitingFile | None:
        return self._files.get(path)

    def schedule(self, file: WaitingFile, due: float) -> None:
        self._files[file.path] = file
        self._due.pop(file.path, None)
        file.due = due
        self._tickets += 1
        heapq.heappush(self._timers, (due, self._tickets, file.path))

    def remove(self, path: bytes) -> None:
        self._files.pop(path, None)
        self._due.pop(path, None)

    def next_due(self, now: float) -> WaitingFile | None:
        while self._timers and self._timers[0][0] <= now:
            due, _, path = heapq.heappop(self._timers)
            if (file := self._files.get(path)) and file.due == due and not file.being_read:
                self._due[path] = file
        return self._due.popitem()[1] if self._due else None
