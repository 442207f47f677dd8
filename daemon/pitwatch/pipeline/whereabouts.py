"""What the capture folder says, at this moment, about files that are on record."""

import os
import re

from pitwatch.capture import CaptureFolder, place_of
from pitwatch.records import Place, as_text
from pitwatch.store import Database, files
from pitwatch.store.files import File

_BACKUP_WORD = re.compile(r"(?<![a-z])(back-?ups?|bak|copy|copies|copias?|respaldos?)(?![a-z])", re.IGNORECASE)


def looks_like_backup(path: str) -> bool:
    return bool(_BACKUP_WORD.search(path))


class Whereabouts:
    def __init__(self, db: Database, folder: CaptureFolder, pattern: str | None) -> None:
        self._db, self._folder, self._pattern = db, folder, pattern

    def place_of(self, path: bytes) -> Place:
        return place_of(as_text(path), self._folder.name, self._pattern)

    def place_now(self, path: bytes) -> Place | None:
        return self.place_of(path) if self.is_in_place(path) else None

    def is_in_place(self, path: bytes) -> bool:
        """Whether the file on record at this path is still there."""
        return any(map(self.is_as_recorded, files.at_path(self._db, path)[:1]))

    def is_as_recorded(self, file: File) -> bool:
        """In doubt, it is."""
        try:
            signature = self._folder.signature(file.path) if file.present else None
        except OSError:
            return True
        return signature is not None and (signature.size, signature.modified_ns) == (file.size, file.modified_ns)

    def is_misspelt(self, path: bytes, content_hash: str) -> bool:
        """Whether the path is another spelling of a recorded file's, and not the one that the disk has now.

        Windows finds a file under its old letter case too. The spelling that is out of date is dropped from the record.
        """
        for twin in files.with_content(self._db, content_hash, 0):
            if twin.present and twin.path != path and as_text(twin.path).casefold() == as_text(path).casefold():
                if not self._is_spelt_so(path):
                    return True
                if not self._is_spelt_so(twin.path):
                    for page in files.at_path(self._db, twin.path):
                        files.note_gone(self._db, page)
        return False

    def _is_spelt_so(self, path: bytes) -> bool:
        parts = path.split(b"/")
        try:
            return all(
                os.fsdecode(name) in os.listdir(self._folder.locate(b"/".join(parts[:depth])))  # noqa: PTH208
                for depth, name in enumerate(parts)
            )
        except FileNotFoundError:
            return False
