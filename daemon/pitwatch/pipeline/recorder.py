"""Storing what became of a file: new, changed, moved, copied or gone. Each call is one transaction."""

import contextlib
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from pitwatch import fingerprints
from pitwatch.bursts import joining
from pitwatch.capture import CaptureFolder
from pitwatch.pipeline import recognising, regrouping
from pitwatch.pipeline.main_files import MainFiles
from pitwatch.pipeline.recognising import Page
from pitwatch.pipeline.whereabouts import Whereabouts
from pitwatch.records import FileResult, Place, Reading, Signature, Verdict
from pitwatch.settings import Settings
from pitwatch.store import Database, bursts, files, frames, get_meta, measurements, set_meta, transaction
from pitwatch.store.bursts import News
from pitwatch.store.frames import Frame, Standing
from pitwatch.worker.jobs import AnalyseFile


@dataclass(frozen=True)
class Outcome:
    """It is `unread` if the worker passed over content that turns out to be needed."""

    kind: Literal["new", "known", "unchanged", "unread"]
    readings: list[Reading] = field(default_factory=list)  # those that were stored


class _NotReadError(Exception):
    pass


class Recorder:
    def __init__(self, db: Database, folder: CaptureFolder, settings: Settings, analysis: str) -> None:
        self.needs_regrouping = bool(frames.homes_to_regroup(db))  # an earlier run may have stopped short of it
        self._db, self._folder, self._settings, self._analysis = db, folder, settings, analysis
        self._whereabouts = Whereabouts(db, folder, settings.capture.pattern)
        self._main_files = MainFiles(db, self._whereabouts)

    def place_of(self, path: bytes) -> Place:
        return self._whereabouts.place_of(path)

    def known_signature(self, path: bytes) -> Signature | None:
        return files.signature_at(self._db, path)

    def given_up_on(self) -> list[bytes]:
        return files.given_up_on(self._db)

    def job_for(self, path: bytes, signature: Signature) -> AnalyseFile:
        """It spares the worker a file that has only been touched or moved, and the pages that a stack had before."""
        pages = files.at_path(self._db, path)
        likely_hash = files.hash_of_lookalike(self._db, signature) or (pages[0].content_hash if pages else None)
        known_hash = likely_hash if likely_hash and files.page_count(self._db, likely_hash) else None
        known_pages = tuple(None if page.lesser else frames.fingerprint_of(self._db, page.frame_id) for page in pages)
        return AnalyseFile(self._folder.locate(path), known_hash, known_pages)

    def record(self, path: bytes, signature: Signature, result: FileResult, archive: bool, saved_at: float) -> Outcome:
        """`archive` is for a file that was there at the first start."""
        with contextlib.suppress(_NotReadError), transaction(self._db):
            return self._record(path, signature, result, News.ARCHIVE if archive else News.LIVE, saved_at)
        return Outcome("unread")

    def record_gone(self, path: bytes) -> None:
        """Results outlive their files, unless there was nothing to read."""
        with transaction(self._db):
            for file in files.at_path(self._db, path):
                files.note_gone(self._db, file)
                self._main_files.replace_lost(frames.require(self._db, file.frame_id))
        self.needs_regrouping = True

    def regroup(self, in_trouble: Collection[bytes] = ()) -> None:
        """Let chips and bursts follow their moved files. It is put off while the folder has changes yet to be read."""
        self.needs_regrouping = not regrouping.follow_files(self._db, self._whereabouts, in_trouble)

    def follow_pattern(self) -> None:
        """Give stored frames their new chips if `capture.pattern` has changed."""
        pattern = self._settings.capture.pattern or ""
        with transaction(self._db):
            if get_meta(self._db, "pattern") not in (None, pattern):
                regrouping.follow_pattern(self._db, self._whereabouts)
            set_meta(self._db, "pattern", pattern)

    def _record(self, path: bytes, signature: Signature, result: FileResult, news: News, saved_at: float) -> Outcome:
        db = self._db
        before = files.at_path(db, path)
        page_count = result.page_count or files.page_count(db, result.content_hash)
        if before and before[0].content_hash == result.content_hash and not self._reads_better(result):
            for file in before:
                files.set_signature(db, file, signature)
                self.needs_regrouping |= self._main_files.welcome_home(frames.require(db, file.frame_id), file)
            return Outcome("unchanged")
        if not page_count:
            raise _NotReadError
        if self._whereabouts.is_misspelt(path, result.content_hash):
            return Outcome("unchanged")

        # Only a frame's main file makes way for a successor. A copy or a preview that changes is simply lost.
        held = {file.page: frames.require(db, file.frame_id) for file in before}
        predecessors = {page: frame for page, frame in held.items() if frame.on_disk and frame.path == path}
        for file in before:
            files.note_gone(db, file)
        frame_ids: list[int] = []
        stored = []
        for number in range(page_count):
            page = Page.of(path, signature, result, number, page_count)
            frame_id, is_read = self._record_page(page, predecessors.get(number), frame_ids, news, saved_at)
            frame_ids.append(frame_id)
            stored += [page.reading] if is_read and page.reading else []
        for number, frame in held.items():
            if frame.id not in frame_ids:
                self._main_files.replace_lost(frames.require(db, frame.id))
                if number in predecessors:
                    self._note_successor(frame, frame_ids[min(number, page_count - 1)])
        for reading in stored:
            frames.count_as_read(db, reading.verdict)
        self.needs_regrouping = self.needs_regrouping or bool(frames.homes_to_regroup(db))
        return Outcome("new" if stored else "known", stored)

    def _reads_better(self, result: FileResult) -> bool:
        """Whether a content that could not be read to its end before now could, or has more pages than it had."""
        whole = bool(result.readings) and result.readings[-1].verdict is not Verdict.UNREADABLE
        return whole and result.page_count > files.page_count(self._db, result.content_hash)

    def _record_page(
        self, page: Page, predecessor: Frame | None, earlier_pages: list[int], news: News, saved_at: float
    ) -> tuple[int, bool]:
        """The page's frame, and whether its reading was stored."""
        db = self._db
        if known := recognising.known_frame(db, self._whereabouts, page, predecessor):
            frame, lesser = known
            self._add_file(frame.id, page, lesser)
            if not lesser:
                self._main_files.consider(frame, page)
            return frame.id, False
        if page.reading is None:
            raise _NotReadError
        if predecessor and self._is_completed_by(predecessor, page):
            self._read_from(predecessor, page, page.reading)
            if not predecessor.finished or predecessor.machine_verdict is Verdict.UNREADABLE:
                bursts.note_frame(db, predecessor.burst_id, news, saved_at)
            frames.refresh_overwrites(db, predecessor.chip_id)
            return predecessor.id, True
        if companion := recognising.companion(db, page):
            if better := recognising.is_better(page, companion):
                self._read_from(companion, page, page.reading)
            else:
                self._add_file(companion.id, page, lesser=frames.fingerprint_of(db, companion.id) != page.fingerprint)
            return companion.id, better and companion.machine_verdict is not page.reading.verdict
        return self._add_frame(page, page.reading, predecessor, earlier_pages, news, saved_at), True

    def _was_unfinished(self, predecessor: Frame, successor: Frame) -> bool:
        earlier, later = (frames.fingerprint_of(self._db, frame.id) for frame in (predecessor, successor))
        same_page = predecessor.page == successor.page and not files.of_frame(self._db, predecessor.id)
        return bool(same_page and earlier and later and earlier != later and fingerprints.completes(later, earlier))

    def _is_completed_by(self, predecessor: Frame, page: Page) -> bool:
        if predecessor.machine_verdict is Verdict.UNREADABLE:
            return True
        earlier = frames.fingerprint_of(self._db, predecessor.id)
        return bool(earlier and page.fingerprint and fingerprints.completes(page.fingerprint, earlier))

    def _add_frame(
        self,
        page: Page,
        reading: Reading,
        predecessor: Frame | None,
        earlier_pages: list[int],
        news: News,
        saved_at: float,
    ) -> int:
        db = self._db
        if earlier_pages and not (predecessor and predecessor.finished):
            burst_id, fresh = frames.require(db, earlier_pages[-1]).burst_id, False
        else:
            arrival = joining.Arrival(self.place_of(page.path), predecessor, self._settings.optics.um_per_px, saved_at)
            burst_id, fresh = joining.join(db, arrival, self._whereabouts.place_now)
        bursts.note_frame(db, burst_id, news, saved_at)
        frame_id = frames.add(
            db, burst_id, reading, self._analysis, path=page.path, page=page.number, content_hash=page.content_hash,
            now=time.time(), fingerprint=page.fingerprint, fresh=fresh,
        )  # fmt: skip
        measurements.put(db, frame_id, reading)
        self._add_file(frame_id, page)
        return frame_id

    def _read_from(self, frame: Frame, page: Page, reading: Reading) -> None:
        """The page is a fuller or better picture of a known exposure."""
        db = self._db
        files.demote_all(db, frame.id)
        self._add_file(frame.id, page)
        frames.set_main_file(db, frame, page.path, page.number, page.content_hash, Standing.ORIGINAL)
        measurements.drop_all(db, frame.id)
        frames.revise(db, frame.id, reading, self._analysis, page.fingerprint)
        measurements.put(db, frame.id, reading)

    def _add_file(self, frame_id: int, page: Page, lesser: bool = False) -> None:
        files.add(self._db, frame_id, page.path, page.number, page.content_hash, page.signature, lesser)

    def _note_successor(self, predecessor: Frame, successor_id: int) -> None:
        db = self._db
        successor = frames.require(db, successor_id)
        if frames.get(db, predecessor.id) is None:
            return
        if self._was_unfinished(predecessor, successor):  # a copy that was read while it was being made
            frames.remove(db, predecessor.id)
            return
        is_copy = successor.path != predecessor.path
        returned = successor.overwritten_by is not None  # and a person has said which of the two count
        same_burst = successor.burst_id == predecessor.burst_id
        if is_copy or returned or same_burst or not joining.is_overwritten(db, predecessor):
            return
        frames.set_overwritten_by(db, predecessor.id, successor.id)
        if successor.chip_id == predecessor.chip_id:
            frames.refresh_overwrites(db, successor.chip_id)
