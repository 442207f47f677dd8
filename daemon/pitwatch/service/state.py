"""Claiming a state folder: one daemon, and one capture folder."""

import contextlib
import json
import os
import socket
from collections.abc import Iterator
from pathlib import Path

import filelock

from pitwatch.capture import CaptureFolder, mark_as_output
from pitwatch.records import hash_of
from pitwatch.store import Database, StateError, connect, frames, prepare, rescue, set_meta
from pitwatch.store.database import bound_folder


@contextlib.contextmanager
def locked_state(state: Path) -> Iterator[None]:
    """Make the state folder if need be, and keep other daemons out of it."""
    with contextlib.ExitStack() as stack:
        try:
            mark_as_output(state)
            stack.enter_context(filelock.FileLock(state / "lock", timeout=0.3))
            (state / "owner.txt").write_text(f"process {os.getpid()} on {socket.gethostname()}", encoding="utf-8")
        except filelock.Timeout as error:
            raise StateError(f"Another Pitwatch ({owner_of(state)}) is using the state in {state}.") from error
        except OSError as error:
            raise StateError(f"The state folder {state} cannot be written: {error.strerror}.") from error
        yield


@contextlib.contextmanager
def claim_state(state: Path, folder: CaptureFolder) -> Iterator[Database]:
    check_layout(state, folder)
    with locked_state(state), contextlib.ExitStack() as stack:
        rescue.install_copy(state)
        prepare(state)
        db = stack.enter_context(contextlib.closing(connect(state)))
        check_binding(db, state, folder)
        if bound_folder(db) != folder.root.resolve():
            set_meta(db, "capture_folder", json.dumps(str(folder.root.resolve())))
            set_meta(db, "mount_point", "")
        yield db


def owner_of(state: Path) -> str | None:
    """The daemon that holds the state now, if any."""
    if not (state / "owner.txt").exists():
        return None
    try:
        with filelock.FileLock(state / "lock", blocking=False):
            return None
    except filelock.Timeout:
        return (state / "owner.txt").read_text(encoding="utf-8")
    except OSError:
        return None


def check_layout(state: Path, folder: CaptureFolder) -> None:
    if state.resolve() == folder.root.resolve():
        raise StateError("The state folder must not be the capture folder itself. Choose another with --state.")
    if state.is_relative_to(folder.root) and not folder.root.is_dir():
        raise StateError(f"The state folder lies in the capture folder {folder.root}, which is missing.")


def check_binding(db: Database, state: Path, folder: CaptureFolder) -> None:
    """Chips of the same name from two capture folders must not blend. A folder that has moved is welcome."""
    earlier = bound_folder(db)
    if earlier in (None, folder.root.resolve()) or not frames.counts(db):
        return
    from pitwatch.decoding import UnreadableError, read_bytes  # slow to load

    for frame in frames.latest(db, 50):
        with contextlib.suppress(OSError, UnreadableError):
            if hash_of(read_bytes(folder.locate(frame.path))) == frame.content_hash:
                return
    raise StateError(
        f"The state in {state} belongs to the capture folder {earlier}. Give this one its own with --state DIR."
    )
