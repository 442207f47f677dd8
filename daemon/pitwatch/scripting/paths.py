"""Paths as a script gives them."""

import os
from pathlib import Path

AnyPath = str | os.PathLike[str]


def as_path(path: AnyPath | None) -> Path | None:
    """No shell has expanded its `~`."""
    return None if path is None else Path(path).expanduser()
