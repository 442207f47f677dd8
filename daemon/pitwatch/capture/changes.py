"""Comparing the files on disk with those in the store, holding no more than a number for each."""

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from pitwatch.records import FileEntry

_BATCH = 1000


def changed_paths(on_disk: Iterator[FileEntry], stored: Callable[[], Iterable[FileEntry]]) -> list[bytes]:
    """Files that are new or different, last name first; then those that have gone."""
    # The largest number keeps every search within the array.
    known = np.unique(np.fromiter(itertools.chain(map(hash, stored()), [np.iinfo(np.int64).max]), np.int64))
    unseen = np.arange(len(known)) < len(known) - 1
    differing: list[bytes] = []
    while batch := list(itertools.islice(on_disk, _BATCH)):
        hashes = np.fromiter(map(hash, batch), np.int64)
        slots = np.searchsorted(known, hashes)
        same = known[slots] == hashes
        unseen[slots[same]] = False
        differing += [batch[index][0] for index in np.flatnonzero(~same)]
    missing = set(known[unseen].tolist())
    gone = [entry[0] for entry in stored() if hash(entry) in missing] if missing else []
    return list(dict.fromkeys(sorted(differing, reverse=True) + gone))
