"""Storing what became of a file: new, changed, moved or gone. Each call is one transaction."""

import contextlib
from pathlib import PurePosixPath
from typing import Literal

from pitwatch.capture import CaptureFolder, place_of
from pitwatch.records import FileResult, Place, Signature, Verdict, as_text
from pitwatch.settings import Settings
from pitwatch.store import Database, bursts, chips, frames, get_meta, set_meta, transaction
from pitwatch.store.database import Row, update


class Recorder:
    def __init__(self, db: Database, folder: CaptureFolder, settings: Settings, analysis: str) -> None:
        self._db, self._folder, self._settings, self._analysis = db, folder, settings, analysis

    def place_of(self, path: bytes) -> Place:
        return place_of(as_text(path), self._folder.name, self._settings.capture.pattern)

    def known_signature(self, path: bytes) -> Signature | None:
        return frames.signature_at(self._db, path)

    def known_hash(self, path: bytes) -> str | None:
        return next((frame["content_hash"] for frame in frames.at_path(self._db, path) if frame["on_disk"]), None)

    def record(
        self, path: bytes, signature: Signature, result: FileResult, archive: bool, now: float
    ) -> Literal["new", "moved", "unchanged", "unread"]:
        """It is `unread` if the worker passed over content that has meanwhile been given to another path."""
        with transaction(self._db):
            history = frames.at_path(self._db, path)
            same = [frame for frame in history if frame["content_hash"] == result.content_hash]
            if result.readings and any(frame["machine_verdict"] == Verdict.UNREADABLE for frame in same):
                same = []
            if same:
                self._welcome_back(history, same, signature)
                return "unchanged"
            if moved := self._moved_here(path, result.content_hash):
                self._retire(history)
                self._move(moved, path, signature)
                return "moved"
            if not result.readings:
                return "unread"
            self._add(path, signature, result, history, archive, now)
            return "new"

    def record_gone(self, path: bytes) -> None:
        """Results outlive their files, unless there was nothing to read or the file lives on as a copy."""
        with transaction(self._db):
            for frame in filter(lambda frame: frame["on_disk"], frames.at_path(self._db, path)):
                if frame["machine_verdict"] == Verdict.UNREADABLE:
                    frames.remove(self._db, [frame])
                elif copy := self._later_copy(frame):
                    frames.remove(self._db, [copy])
                    signature = Signature(*(copy[column] for column in Signature._fields))
                    self._move([frame], copy["path"], signature, copy["burst_id"])
                else:
                    update(self._db, "frames", frame["id"], {"on_disk": False})

    def follow_pattern(self) -> None:
        """Give stored frames their new chips if `capture.pattern` has changed."""
        pattern = self._settings.capture.pattern or ""
        with transaction(self._db):
            if get_meta(self._db, "pattern") not in (None, pattern):
                for frame in frames.everything(self._db):
                    self._rehome(frame, self.place_of(frame["path"]))
            set_meta(self._db, "pattern", pattern)

    def _add(
        self, path: bytes, signature: Signature, result: FileResult, history: list[Row], archive: bool, now: float
    ) -> None:
        counted = [frame for frame in history if not frame["replaced"]]
        overwritten = [frame for frame in counted if frame["finished"] and frame["verdict"] != Verdict.UNREADABLE]
        if counted and not overwritten:  # the same exposure, now written in full
            burst_id = counted[0]["burst_id"]
        else:
            burst_id = bursts.find_or_start(
                self._db, self.place_of(path), now, um_per_px=self._settings.optics.um_per_px
            )
        self._retire(history)
        burst = bursts.require(self._db, burst_id)
        quiet = "archive" if archive else None
        bursts.reopen(self._db, burst_id, quiet, last_frame_at=now, overwritten=burst["overwritten"] + len(overwritten))
        file = {"path": path, "content_hash": result.content_hash, **signature._asdict()}
        for page, reading in enumerate(result.readings):
            frames.add(
                self._db, reading, burst_id=burst_id, page=page, recorded_at=now, analysis=self._analysis, **file
            )

    def _welcome_back(self, history: list[Row], same: list[Row], signature: Signature) -> None:
        """Content that this path has, or once had."""
        if not same[0]["on_disk"]:
            self._retire([frame for frame in history if frame not in same])
        for frame in same:
            returned = {} if frame["on_disk"] else {"on_disk": True, "replaced": False}
            update(self._db, "frames", frame["id"], signature._asdict() | returned)

    def _retire(self, history: list[Row]) -> None:
        for frame in history:
            if frame["machine_verdict"] == Verdict.UNREADABLE:
                frames.remove(self._db, [frame])
            else:
                update(self._db, "frames", frame["id"], {"on_disk": False, "replaced": True})

    def _is_in_place(self, frame: Row) -> bool:
        """Whether the frame's file is still where it was. In doubt, it is."""
        with contextlib.suppress(OSError):
            signature = self._folder.signature(frame["path"]) if frame["on_disk"] else None
            return signature is not None and signature[:2] == (frame["size"], frame["modified_ns"])
        return True

    def _moved_here(self, path: bytes, content_hash: str) -> list[Row]:
        """The pages of a file with this content that is no longer where it was. One of the same name is likeliest."""
        twins = frames.with_content(self._db, content_hash)
        name = PurePosixPath(as_text(path)).name
        for twin in sorted(twins, key=lambda twin: PurePosixPath(as_text(twin["path"])).name != name):
            if twin["machine_verdict"] != Verdict.UNREADABLE and not self._is_in_place(twin):
                return [each for each in frames.at_path(self._db, twin["path"]) if each["content_hash"] == content_hash]
        return []

    def _later_copy(self, frame: Row) -> Row | None:
        """A move between disks, or by hand, is a copy and then a deletion."""
        for twin in frames.with_content(self._db, frame["content_hash"], frame["page"]):
            if twin["id"] > frame["id"] and not twin["reviewed"] and self._is_in_place(twin):
                return twin
        return None

    def _move(self, pages: list[Row], path: bytes, signature: Signature, burst_id: int | None = None) -> None:
        for frame in pages:
            file = {"path": path, "on_disk": True, "replaced": False, **signature._asdict()}
            update(self._db, "frames", frame["id"], file)
            self._rehome(frame, self.place_of(path), burst_id)

    def _rehome(self, frame: Row, place: Place, burst_id: int | None = None) -> None:
        """What was decided about the old burst and chip follows the frame into new ones."""
        old = bursts.require(self._db, frame["burst_id"])
        burst_id = burst_id or bursts.successor(self._db, old, place)
        if burst_id != old["id"]:
            update(self._db, "frames", frame["id"], {"burst_id": burst_id})
            chips.hand_down(self._db, old["chip"], bursts.require(self._db, burst_id)["chip"])
            # Both are judged again once the move is over. Nobody needs to hear about an old burst twice.
            for each in (old["id"], burst_id):
                bursts.reopen(self._db, each, "moved" if old["ended"] else old["quiet"])
