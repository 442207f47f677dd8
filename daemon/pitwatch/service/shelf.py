"""When another capture folder is chosen on the page, the first one's results are put aside until it is chosen again.

Each set that is put aside is a state folder of its own, below `put-aside` in the state folder.
"""

import contextlib
import os
from pathlib import Path

from pitwatch.capture import CaptureFolder
from pitwatch.records import hash_of
from pitwatch.service.state import check_binding
from pitwatch.store import StateError, connect, prepare
from pitwatch.store.database import FILE_NAME, bound_folder


def other_folder_in(state: Path, folder: CaptureFolder) -> Path | None:
    """The capture folder whose results the state holds, if they must not blend with this folder's."""
    if not (state / FILE_NAME).exists():
        return None
    with contextlib.closing(connect(state)) as db:
        try:
            check_binding(db, state, folder)
        except StateError:
            return bound_folder(db)
    return None


def make_way_for(state: Path, folder: CaptureFolder) -> None:
    """Leave this folder's results in the state, or none. The state must be locked, and its database closed."""
    if not folder.root.is_dir():  # it may only be away
        return
    own = _shelf(state, folder.root.resolve())
    if (state / FILE_NAME).exists():
        prepare(state)
        with contextlib.closing(connect(state)) as db:
            bound = bound_folder(db)
        returning = (own / FILE_NAME).exists() and bound != folder.root.resolve()
        if not returning and not other_folder_in(state, folder):
            return
        _move_results(state, _shelf(state, bound or state))
    if (own / FILE_NAME).exists():
        _move_results(own, state)


def _shelf(state: Path, capture: Path) -> Path:
    return state / "put-aside" / f"{capture.name}-{hash_of(os.fsencode(capture))[:8]}"


def _move_results(source: Path, target: Path) -> None:
    if (source / f"{FILE_NAME}-wal").exists():  # SQLite removes it when the last connection closes
        raise StateError(f"The results in {source} are in use, perhaps by an export. Try again when that has finished.")
    if (target / FILE_NAME).exists():
        raise StateError(f"The results in {source} cannot be put aside, because {target} holds others.")
    target.mkdir(parents=True, exist_ok=True)
    (source / FILE_NAME).rename(target / FILE_NAME)
