"""Whether a page of a file shows an exposure that is already on record."""

import math
import re
from dataclasses import dataclass

from pitwatch import fingerprints
from pitwatch.pipeline.whereabouts import Whereabouts
from pitwatch.records import FileResult, Fingerprint, Reading, Signature, Verdict
from pitwatch.store import Database, files, frames
from pitwatch.store.files import File
from pitwatch.store.frames import Frame

_LOSSY_SUFFIXES = (b".jpg", b".jpeg")


@dataclass(frozen=True)
class Page:
    path: bytes
    number: int
    in_stack: bool
    signature: Signature
    content_hash: str
    fingerprint: Fingerprint | None  # None if it was not decoded
    reading: Reading | None  # None if the worker was told that it is known

    @classmethod
    def of(cls, path: bytes, signature: Signature, result: FileResult, number: int, page_count: int) -> Page:
        fingerprint = result.fingerprints[number] if number < len(result.fingerprints) else None
        reading = (
            result.readings[number - result.first_page] if result.first_page <= number < result.page_count else None
        )
        return cls(path, number, page_count > 1, signature, result.content_hash, fingerprint, reading)


def known_frame(
    db: Database, whereabouts: Whereabouts, page: Page, predecessor: Frame | None
) -> tuple[Frame, bool] | None:
    """The frame with the same bytes or the same pixels, and whether this is only a preview or second format of it."""
    if page.fingerprint and predecessor and frames.fingerprint_of(db, predecessor.id) == page.fingerprint:
        return predecessor, False
    if twin := _same_bytes(db, whereabouts, page):
        return frames.require(db, twin.frame_id), twin.lesser
    if page.fingerprint and not fingerprints.is_blank(page.fingerprint):
        alike = frames.with_pixels(db, page.fingerprint)
        if len(alike) == 1:
            converted = not (alike[0].on_disk and whereabouts.is_in_place(alike[0].path))
            if converted or (page.in_stack and _name(alike[0].path) == _name(page.path)):
                return alike[0], False
    return None


def _same_bytes(db: Database, whereabouts: Whereabouts, page: Page) -> File | None:
    """The same bytes are the same exposure, except from a camera that is stuck or sees nothing at all."""
    if not page.content_hash or not page.signature.size:
        return None
    twins = files.with_content(db, page.content_hash, page.number)
    readable = page.reading is None or page.reading.verdict is not Verdict.UNREADABLE
    if not twins or readable != (frames.require(db, twins[0].frame_id).machine_verdict is not Verdict.UNREADABLE):
        return None
    if readable and len({twin.frame_id for twin in twins}) == 1:
        repeated = any(
            _is_next_in_sequence(page.path, twin.path) and whereabouts.is_as_recorded(twin) for twin in twins
        )
        return None if repeated else twins[0]

    def signs(twin: File) -> int:
        shared = (_name(twin.path) == _name(page.path)) + (twin.modified_ns == page.signature.modified_ns)
        return shared and shared + (not whereabouts.is_in_place(frames.require(db, twin.frame_id).path))

    likeliest = max(twins, key=signs)
    return likeliest if signs(likeliest) >= 2 else None


def companion(db: Database, page: Page) -> Frame | None:
    """The frame of which this is a preview or a second format, or the other way about: alike in name and in look."""
    if page.fingerprint is None or page.reading is None:
        return None
    for file in files.of_same_exposure_name(db, page.path, page.number):
        frame, fingerprint = frames.require(db, file.frame_id), frames.fingerprint_of(db, file.frame_id)
        if fingerprint and fingerprints.look_alike(fingerprint, page.fingerprint):
            shapes = frame.width / frame.height, page.reading.width / page.reading.height
            if math.isclose(*shapes, rel_tol=0.02) and (
                frame.width != page.reading.width or _differ_in_kind(file, page)
            ):
                return frame
    return None


def is_better(page: Page, frame: Frame) -> bool:
    """More pixels are better, and then a lossless format."""
    assert page.reading
    return (page.reading.width, _is_lossless(page.path)) > (frame.width, _is_lossless(frame.path))


def _differ_in_kind(file: File, page: Page) -> bool:
    return file.path.rpartition(b".")[2].lower() != page.path.rpartition(b".")[2].lower()


def _is_lossless(path: bytes) -> bool:
    return not path.lower().endswith(_LOSSY_SUFFIXES)


def _name(path: bytes) -> bytes:
    return path.rpartition(b"/")[2]


def _is_next_in_sequence(path: bytes, other: bytes) -> bool:
    """In one folder, with names that differ only in their numbers."""
    (folder, _, name), (other_folder, _, other_name) = path.rpartition(b"/"), other.rpartition(b"/")
    return folder == other_folder and name != other_name and re.split(rb"\d+", name) == re.split(rb"\d+", other_name)
