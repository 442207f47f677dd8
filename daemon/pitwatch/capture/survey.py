"""Looking at folders before one is watched: what lies in each, and how its files would be grouped."""

import os
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import psutil

from pitwatch.capture.folder import CaptureFolder, PassedOver, is_hidden, is_output
from pitwatch.capture.places import place_of
from pitwatch.records import Place, as_text


@dataclass(frozen=True)
class Survey:
    """A capture folder's image files, each with its place."""

    places: dict[str, Place]  # by path, in order
    whole: bool  # False if the folder was too large to look through in time

    def files_by_chip(self) -> Counter[str]:
        return Counter(place.chip for place in self.places.values())


def survey(folder: CaptureFolder, pattern: str | None, seconds: float) -> Survey:
    """Look for at most about `seconds`, since someone may have chosen a whole disk."""
    deadline = time.monotonic() + seconds
    paths = sorted(as_text(path) for path, *_ in folder.walk(PassedOver(), deadline))
    whole = time.monotonic() < deadline
    return Survey({path: place_of(path, folder.name, pattern) for path in paths}, whole)


def folders_in(parent: Path) -> list[Path]:
    """Those that could hold frames, by name. Raises OSError if `parent` cannot be listed."""
    with os.scandir(parent) as entries:
        named = [entry for entry in entries if entry.name.isprintable() and not is_hidden(os.fsencode(entry.name))]
        folders = [Path(entry) for entry in named if os.path.isdir(entry)]  # noqa: PTH112
    return sorted((folder for folder in folders if not is_output(folder)), key=lambda folder: folder.name.casefold())


def starting_points() -> list[Path]:
    """The home folder and the disks, with mapped network drives on Windows."""
    if os.name == "nt":
        disks = [Path(disk.mountpoint) for disk in psutil.disk_partitions(all=True)]
    else:
        disks = [disk for disk in map(Path, ("/", "/media", "/mnt", "/Volumes")) if disk.is_dir()]
    return [Path.home(), *disks]
