"""Running from a shortcut, where there is a screen but no terminal."""

import contextlib
import os
import sys
import webbrowser
from pathlib import Path
from typing import TextIO

_LONGEST_LOG_BYTES = 20_000_000
WINDOWLESS = sys.stderr is None  # as under Windows' pythonw


def open_page(url: str) -> None:
    """On Linux without a screen, `webbrowser` would start a text browser on top of the log."""
    if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        webbrowser.open(url)


def log_file_in(state: Path) -> TextIO:
    """Send all output to `log.txt` in the state folder. A long log is first renamed, replacing the last."""
    from pitwatch.capture import mark_as_output

    mark_as_output(state)
    file = state / "log.txt"
    with contextlib.suppress(OSError):
        if file.stat().st_size > _LONGEST_LOG_BYTES:
            file.replace(state / "log.old.txt")
    sys.stdout = sys.stderr = file.open("a", buffering=1, encoding="utf-8")
    return sys.stderr


def show_failure(message: str) -> None:
    """In a message box, since nobody would see it otherwise."""
    if sys.platform == "win32":
        import ctypes

        error_icon = 0x10
        ctypes.windll.user32.MessageBoxW(None, message, "Pitwatch", error_icon)
