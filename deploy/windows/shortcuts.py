"""Making a Windows shortcut through the shell's own interface, since labs often switch script hosts off."""

import ctypes
import uuid
from ctypes import POINTER, byref, c_void_p
from pathlib import Path

DESKTOP, START_MENU, STARTUP = 0x10, 0x02, 0x07  # CSIDL numbers

_SHELL_LINK = uuid.UUID("00021401-0000-0000-c000-000000000046").bytes_le
_I_SHELL_LINK_W = uuid.UUID("000214f9-0000-0000-c000-000000000046").bytes_le
_I_PERSIST_FILE = uuid.UUID("0000010b-0000-0000-c000-000000000046").bytes_le
_IN_PROCESS, _CREATE_FOLDER = 1, 0x8000
# Each method's position in its interface's table.
_QUERY_INTERFACE, _SET_WORKING_DIRECTORY, _SET_ARGUMENTS, _SET_PATH, _SAVE = 0, 9, 11, 20, 6


def make_shortcut(place: int, name: str, program: Path, arguments: str) -> None:
    """Raises OSError if Windows refuses."""
    folder = ctypes.create_unicode_buffer(260)
    ctypes.oledll.shell32.SHGetFolderPathW(None, place | _CREATE_FOLDER, None, 0, folder)
    link, file = c_void_p(), c_void_p()
    ctypes.oledll.ole32.CoInitialize(None)
    ctypes.oledll.ole32.CoCreateInstance(_SHELL_LINK, None, _IN_PROCESS, _I_SHELL_LINK_W, byref(link))
    _call(link, _SET_PATH, str(program))
    _call(link, _SET_ARGUMENTS, arguments)
    _call(link, _SET_WORKING_DIRECTORY, str(program.parent))
    _call(link, _QUERY_INTERFACE, _I_PERSIST_FILE, byref(file))
    _call(file, _SAVE, str(Path(folder.value, f"{name}.lnk")), 1)


def _call(instance: c_void_p, position: int, *arguments: object) -> None:
    methods = ctypes.cast(instance, POINTER(POINTER(c_void_p))).contents
    types = [ctypes.c_wchar_p if isinstance(argument, str) else c_void_p for argument in arguments]
    ctypes.WINFUNCTYPE(ctypes.HRESULT, c_void_p, *types)(methods[position])(instance, *arguments)
