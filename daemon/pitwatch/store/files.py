"""The files that hold frames. One frame may have several: its original, copies, a preview and other formats."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pitwatch.records import FileEntry, Signature, as_text
from pitwatch.store.database import Database
from pitwatch.store.rows import fetch, insert, update

_PREVIEW = r"previews?|prev|thumbs?|thumbnails?|tn|small|half|mini|miniaturas?|lowres|web|\d+x\d+"
_PREVIEW_WORD = re.compile(rf"(?<![a-z])(?:{_PREVIEW})(?![a-z])")
_FORMAT_FOLDER = re.compile(rf"[_.]?(?:{_PREVIEW}|png|jpe?g|tiff?|bmp)")


@dataclass(frozen=True)
class File:
    """One page of a file, as it was when last seen."""

    id: int
    path: bytes
    page: int
    frame_id: int
    content_hash: str
    size: int
    modified_ns: int
    changed_ns: int
    present: bool
    lesser: bool  # a preview or a second format


def exposure_name(path: bytes) -> str:
    """What the paths of a frame, its preview and its other formats have in common."""
    *folders, name = as_text(path).casefold().split("/")
    stem = _PREVIEW_WORD.sub("", name.rpartition(".")[0]).strip(" _.-")
    return "/".join([*(folder for folder in folders if not _FORMAT_FOLDER.fullmatch(folder)), stem])


def _select(db: Database, condition: str, *values: Any) -> list[File]:
    return fetch(db, File, f"SELECT * FROM files WHERE {condition}", *values)


def at_path(db: Database, path: bytes) -> list[File]:
    """The pages of what is there now."""
    return _select(db, "path = ? AND +present ORDER BY page", path)


def of_frame(db: Database, frame_id: int) -> list[File]:
    """Those that are present."""
    return _select(db, "frame_id = ? AND +present ORDER BY id", frame_id)


def in_chip_folder(db: Database, chip_id: int) -> list[File]:
    """All present files of the frames whose bursts have this chip as their home."""
    frames = "SELECT frames.id FROM frames JOIN bursts ON bursts.id = burst_id WHERE home_id = ?"
    return _select(db, f"+present AND frame_id IN ({frames})", chip_id)


def one_copy_a_burst(db: Database) -> list[tuple[bytes, bytes]]:
    """The paths of a main file and of a copy of it, as a sample of where each burst's copies are."""
    query = """SELECT frames.path, files.path FROM files JOIN frames ON frames.id = frame_id
               WHERE +present AND NOT lesser AND files.path != frames.path AND standing = 'original'
               GROUP BY burst_id, length(files.path) - length(frames.path)"""
    return [(row[0], row[1]) for row in db.execute(query)]


def with_content(db: Database, content_hash: str, page: int) -> list[File]:
    """Those that are gone come first."""
    return _select(db, "content_hash = ? AND page = ? ORDER BY present, id LIMIT 500", content_hash, page)


def page_count(db: Database, content_hash: str) -> int:
    """Of a content whose every page was readable; otherwise 0."""
    last = db.execute(
        """SELECT files.page, machine_verdict FROM files JOIN frames ON frames.id = frame_id
           WHERE files.content_hash = ? ORDER BY files.page DESC LIMIT 1""",
        [content_hash],
    ).fetchall()
    return last[0][0] + 1 if last and last[0][1] != "unreadable" else 0


def of_same_exposure_name(db: Database, path: bytes, page: int) -> list[File]:
    return _select(db, "exposure_name = ? AND present AND +page = ? AND path != ?", exposure_name(path), page, path)


def hash_of_lookalike(db: Database, signature: Signature) -> str | None:
    """The content of a file of this size and time, which moving a file leaves as they are."""
    alike = _select(db, "size = ? AND modified_ns = ? LIMIT 1", signature.size, signature.modified_ns)
    return alike[0].content_hash if alike else None


def add(
    db: Database, frame_id: int, path: bytes, page: int, content_hash: str, signature: Signature, lesser: bool = False
) -> None:
    """Rows that the new one makes needless are dropped."""
    for gone in _select(db, "frame_id = ? AND NOT present", frame_id):
        same_name = gone.path.rpartition(b"/")[2] == path.rpartition(b"/")[2]
        if gone.path == path or (same_name and gone.content_hash == content_hash):
            db.execute("DELETE FROM files WHERE id = ?", [gone.id])
    file = {"frame_id": frame_id, "path": path, "page": page, "content_hash": content_hash, "lesser": lesser}
    insert(db, "files", file | signature._asdict() | {"exposure_name": exposure_name(path)})


def set_signature(db: Database, file: File, signature: Signature) -> None:
    update(db, "files", file.id, signature._asdict())


def note_gone(db: Database, file: File) -> None:
    update(db, "files", file.id, {"present": False})


def demote_all(db: Database, frame_id: int) -> None:
    """A better file of the frame has turned up."""
    db.execute("UPDATE files SET lesser = 1 WHERE frame_id = ?", [frame_id])


def entries(db: Database) -> Iterator[FileEntry]:
    """Every file that is present, for comparing with a scan."""
    rows = db.execute("SELECT path, size, modified_ns, changed_ns FROM files WHERE +present AND +page = 0")
    rows.row_factory = None
    return rows


def signature_at(db: Database, path: bytes) -> Signature | None:
    pages = _select(db, "path = ? AND +present LIMIT 1", path)
    return Signature(pages[0].size, pages[0].modified_ns, pages[0].changed_ns) if pages else None


def given_up_on(db: Database) -> list[bytes]:
    """The paths of files that were never read to the end, because their worker died or the file was refused."""
    return [file.path for file in _select(db, "content_hash = '' AND +present")]
