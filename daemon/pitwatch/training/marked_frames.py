"""The frames on which a person removed, accepted or added pits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pitwatch.capture import CaptureFolder
from pitwatch.decoding import UnreadableError, decode, read_bytes
from pitwatch.records import Image, as_text, hash_of
from pitwatch.store import Database, frames, marks
from pitwatch.store.marks import Mark, MarkKind


@dataclass(frozen=True)
class MarkedFrame:
    image: Image
    marks: Sequence[Mark]


def is_pit(mark: Mark) -> bool:
    return mark.kind is not MarkKind.REMOVED


def marked_frames(db: Database, folder: CaptureFolder) -> tuple[list[MarkedFrame], list[str]]:
    """Those whose files are still there, and why any of them were left out."""
    by_frame = defaultdict(list)
    for mark in marks.everything(db):
        by_frame[mark.frame_id].append(mark)
    marked, left_out = [], []
    for frame_id, own_marks in by_frame.items():
        frame = frames.get(db, frame_id)
        if frame is None or not frame.on_disk:
            continue
        try:
            content = read_bytes(folder.locate(frame.path))
            if hash_of(content) != frame.content_hash:
                raise UnreadableError("The file has changed since its pits were marked.")
            marked.append(MarkedFrame(next(decode(content, first=frame.page)), own_marks))
        except (OSError, UnreadableError) as error:
            left_out.append(f"{as_text(frame.path)}: {getattr(error, 'strerror', error)}")
    return marked, left_out
