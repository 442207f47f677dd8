"""The capture folder as it is now. A file is named by its path below the folder, as bytes, with `/`."""

import math
import os
import re
import stat
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pitwatch.records import FileEntry, Signature, as_text

# Vendors' formats count as frames, so that they are reported as unreadable and not passed over.
_FRAME_SUFFIXES = (b".png", b".tif", b".tiff", b".bmp", b".jpg", b".jpeg", b".czi", b".nd2", b".lif")
# What systems, file servers and viewers keep for themselves.
_HIDDEN_PREFIXES = (b".", b"~$", b"$recycle.bin", b"@eadir", b"@__thumb")
_HIDDEN_NAMES = {
    b"system volume information", b"recycler", b"__macosx", b"lost+found", b"network trash folder", b"temporary items",
    b"#recycle", b"#snapshot", b"@recycle", b"@recently-snapshot", b"@sharebin", b"@tmp", b"@transcode", b"~snapshot",
    b"thumbs", b"thumbnails",
}  # fmt: skip
_THUMBNAIL = re.compile(rb"[ _.-]thumb(nail)?([_-][\da-f-]+)?\.\w+$")
OVERLAY_SUFFIX = ".overlay.png"
_OUTPUT_MARKER = ".pitwatch-output"


def mark_as_output(folder: Path) -> None:
    """Create a folder for Pitwatch's own files, which is never searched for frames."""
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / _OUTPUT_MARKER).touch()


def is_output(folder: Path) -> bool:
    return os.path.lexists(folder / _OUTPUT_MARKER)


@dataclass
class PassedOver:
    """What a walk did not take for frames."""

    ignored: int = 0
    closed_folders: list[str] = field(default_factory=list)  # that could not be listed


class CaptureFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.name = as_text(os.fsencode(Path(os.path.normpath(root)).name)) or "capture"

    def locate(self, path: bytes) -> Path:
        return self.root / os.fsdecode(path)

    def identity(self) -> tuple[int, int]:
        """Changes when the folder is replaced. Raises OSError when it cannot be listed."""
        os.scandir(self.root).close()
        status = self.root.stat()
        return status.st_dev, status.st_ino

    def mount_point(self) -> Path:
        real = self.root.resolve()
        return next(folder for folder in (real, *real.parents) if os.path.ismount(folder) or folder == folder.parent)

    def signature(self, path: bytes) -> Signature | None:
        """None if there is no such file. Raises OSError when that cannot be told."""
        try:
            status = self.locate(path).stat()
        except FileNotFoundError, NotADirectoryError:
            return None
        is_file = stat.S_ISREG(status.st_mode)
        return Signature(status.st_size, status.st_mtime_ns, status.st_ctime_ns) if is_file else None

    def frame_path(self, absolute: str | bytes) -> bytes | None:
        """The name of the frame at an absolute path, or None if a scan would not take it."""
        location = Path(os.fsdecode(absolute))
        if not location.is_relative_to(self.root):
            return None
        relative = location.relative_to(self.root)
        path = os.fsencode(relative.as_posix())
        if not _is_frame(path) or any(map(is_hidden, path.split(b"/"))):
            return None
        ours = any(is_output(self.root / folder) for folder in relative.parents[:-1])
        return None if ours else path

    def walk(self, passed_over: PassedOver, deadline: float = math.inf) -> Iterator[FileEntry]:
        """Every frame, until the monotonic `deadline`. Each folder is visited once, by its real name before a link."""
        visited: set[tuple[int, int]] = set()
        folders = deque([b""])
        while folders and time.monotonic() < deadline:
            prefix = folders.popleft()
            try:
                status = (folder := self.locate(prefix)).stat()
                if (status.st_ino and (status.st_dev, status.st_ino) in visited) or (prefix and is_output(folder)):
                    continue
                visited.add((status.st_dev, status.st_ino))
                with os.scandir(os.fsencode(folder)) as entries:
                    below = yield from _frames_among(entries, prefix, passed_over)
            except FileNotFoundError, NotADirectoryError:
                continue
            except OSError:
                passed_over.closed_folders.append(as_text(prefix))
                continue
            for path, is_link in sorted(below):
                (folders.append if is_link else folders.appendleft)(path)


def _frames_among(
    entries: Iterable[os.DirEntry[bytes]], prefix: bytes, passed_over: PassedOver
) -> Generator[FileEntry, None, list[tuple[bytes, bool]]]:
    """Returns the folders among them, and whether each is a link."""
    folders = []
    for entry in entries:
        name = entry.name
        try:
            if is_hidden(name):
                passed_over.ignored += 1
            elif entry.is_dir():
                folders.append((prefix + name + b"/", entry.is_symlink()))
            # Not `entry.stat`: Windows lists stale sizes for files that are still open.
            elif _is_frame(name) and stat.S_ISREG((status := os.stat(entry.path)).st_mode):  # noqa: PTH116
                yield prefix + name, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            else:
                passed_over.ignored += 1
        except OSError:
            passed_over.ignored += 1
    return folders


def _is_frame(path: bytes) -> bool:
    return path.lower().endswith(_FRAME_SUFFIXES) and not path.endswith(OVERLAY_SUFFIX.encode())


def is_hidden(name: bytes) -> bool:
    """Whether a file or folder of this name is never searched for frames."""
    name = name.lower()
    return name.startswith(_HIDDEN_PREFIXES) or name in _HIDDEN_NAMES or bool(_THUMBNAIL.search(name))
