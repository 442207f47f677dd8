"""Which of a frame's files is its main one: the one that it is read from, and whose path says where it belongs."""

from pitwatch.pipeline.recognising import Page
from pitwatch.pipeline.whereabouts import Whereabouts, looks_like_backup
from pitwatch.records import Verdict, as_text
from pitwatch.store import Database, bursts, files, frames
from pitwatch.store.decisions import Answer
from pitwatch.store.files import File
from pitwatch.store.frames import Frame, Standing


class MainFiles:
    def __init__(self, db: Database, whereabouts: Whereabouts) -> None:
        self._db, self._whereabouts = db, whereabouts

    def consider(self, frame: Frame, newcomer: Page) -> None:
        """Another file of the frame has turned up. It is a copy, unless the frame has moved or this is the original."""
        own = {file.path: file for file in files.of_frame(self._db, frame.id)}
        main, file = own.get(frame.path) if frame.on_disk else None, own[newcomer.path]
        if frame.on_disk and file.path == frame.path:
            self._make_main(frame, file, frame.standing)
        elif main is None or not self._whereabouts.is_as_recorded(main) or self._outranks(file, main, frame):
            self._make_main(frame, file, Standing.STRAY if frame.standing is Standing.STRAY else Standing.ORIGINAL)
            self._lift_overwriting(frame, file)
        elif not self.welcome_home(frame, file):
            frames.note_copy(self._db, frame.id)

    def welcome_home(self, frame: Frame, file: File) -> bool:
        """A file in its chip's own folder comes before one elsewhere. True if that changed anything."""
        if file.lesser or file.path == frame.path:
            return False
        home = bursts.require(self._db, frame.burst_id).home
        here, there = (self._whereabouts.place_of(path).chip for path in (file.path, frame.path))
        if here != home or there == home or looks_like_backup(here) > looks_like_backup(there):
            return False
        self._make_main(frame, file, Standing.ORIGINAL)
        self._lift_overwriting(frame, file)
        return True

    def replace_lost(self, frame: Frame) -> None:
        """One of the frame's files has gone. If it was the main one, a copy takes over."""
        left = [file for file in files.of_frame(self._db, frame.id) if not file.lesser]
        if not frame.on_disk or any(file.path == frame.path for file in left):
            return
        if left:
            standing = Standing.STRAY if frame.standing is Standing.STRAY else Standing.COPY
            self._make_main(frame, min(left, key=_originality), standing)
        elif frame.machine_verdict is Verdict.UNREADABLE:
            frames.remove(self._db, frame.id)
        else:
            frames.note_no_file(self._db, frame.id)

    def _outranks(self, newcomer: File, main: File, frame: Frame) -> bool:
        """Files are not read in the order of their making, so a copy may have been found first."""
        made_since = newcomer.changed_ns / 1e9 > frame.recorded_at and frame.standing is Standing.ORIGINAL
        return not made_since and _originality(newcomer) < _originality(main)

    def _make_main(self, frame: Frame, file: File, standing: Standing) -> None:
        frames.set_main_file(self._db, frame, file.path, file.page, file.content_hash, standing)

    def _lift_overwriting(self, frame: Frame, file: File) -> None:
        """A frame that seemed overwritten had only moved, or has been put back. A person's answer about it stands."""
        if frame.overwritten_by is None or looks_like_backup(as_text(file.path)) > looks_like_backup(frame.chip):
            return
        overwriter = bursts.require(self._db, frames.require(self._db, frame.overwritten_by).burst_id)
        if overwriter.answer not in (Answer.SAME_CHIP, Answer.MISTAKE):
            frames.set_overwritten_by(self._db, frame.id, None)


def _originality(file: File) -> tuple[bool, int]:
    """Sorts the likeliest original first."""
    return looks_like_backup(as_text(file.path)), file.changed_ns
