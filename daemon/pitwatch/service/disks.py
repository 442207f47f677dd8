"""The disks under the capture and state folders."""

import shutil
from pathlib import Path

import psutil

from pitwatch.settings import Settings

_NETWORK_SYSTEMS = ("nfs", "cifs", "smb", "afp", "fuse.sshfs", "fuse.gvfsd")


def nearest_existing(folder: Path) -> Path:
    return next((each for each in (folder, *folder.parents) if each.exists()), folder)


def space_warning(settings: Settings, margin: float = 1) -> str | None:
    for name, folder in (("capture", settings.capture.dir), ("state", nearest_existing(settings.state.dir))):
        try:
            usage = shutil.disk_usage(folder) if folder else None
        except OSError:
            continue
        if usage and usage.total and usage.free / 1e9 < margin * settings.alerts.min_free_disk_gb:
            return f"The disk of the {name} folder has only {usage.free / 1e9:.1f} GB free. Make room."
    return None


def share_warning(state: Path) -> str | None:
    """SQLite's locks and write-ahead log cannot be relied on over a network."""
    real = state.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if real.is_relative_to(mount.mountpoint)]
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    if str(real).startswith("\\\\") or (
        mount and (mount.fstype.startswith(_NETWORK_SYSTEMS) or "remote" in mount.opts)
    ):
        return f"The state folder {state} is on a network share, where the database can be damaged. Use a local disk."
    return None
