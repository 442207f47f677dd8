"""Reading a frame's file without getting in the camera software's way."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

from pitwatch.decoding.limits import MOST_BYTES, UnreadableError

_VENDOR_SUFFIXES = {".czi": "Zeiss CZI", ".nd2": "Nikon ND2", ".lif": "Leica LIF"}


def read_bytes(file: Path) -> bytes:
    """The whole file. Raises UnreadableError if its suffix or size rules it out."""
    if vendor := _VENDOR_SUFFIXES.get(file.suffix.lower()):
        raise UnreadableError(f"{vendor} files are not supported: have the microscope save PNG or TIFF.")
    if file.stat().st_size > MOST_BYTES:
        raise UnreadableError("The file is larger than the limit of 1 GB.")
    with open_shared(file) as stream:
        return stream.read()


def open_shared(file: Path) -> BinaryIO:
    """Open a file for reading, while other programs remain free to write, rename or delete it."""
    return open(file, "rb", buffering=0, opener=_opener)


if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _GENERIC_READ, _SHARE_READ_WRITE_DELETE, _OPEN_EXISTING = 0x80000000, 7, 3
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = wintypes.HANDLE
    _create_file.argtypes = [
        wintypes.LPCWSTR, wintypes.DWORD, wintypes.DWORD, wintypes.LPVOID, wintypes.DWORD, wintypes.DWORD,
        wintypes.HANDLE,
    ]  # fmt: skip

    def _opener(path: str, flags: int) -> int:
        """Python's own `open` leaves out FILE_SHARE_DELETE, which renaming needs too."""
        handle = _create_file(os.fspath(path), _GENERIC_READ, _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, flags)

else:
    _opener = os.open
