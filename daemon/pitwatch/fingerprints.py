"""Telling from a few hundred bytes whether two pictures are of one exposure."""

import numpy as np
import xxhash

from pitwatch.records import Fingerprint, Image

_BANDS = 16
_BLANK = bytes(4)  # stands for a band of one grey level
_THUMBNAIL_ROWS, _THUMBNAIL_COLUMNS = 12, 16
_SAMPLES_ACROSS = 320
_SAME_GREY_LEVELS, _SAME_CORRELATION = 3, 0.97


def fingerprint_of(frame: Image) -> Fingerprint:
    """A hash of each of 16 horizontal bands, and a thumbnail of 16 by 12 grey levels."""
    bands = b"".join(_hash_of_band(band) for band in np.array_split(np.ascontiguousarray(frame), _BANDS))
    step = max(1, min(frame.shape[0] // _THUMBNAIL_ROWS, frame.shape[1] // _SAMPLES_ACROSS))
    cells = frame[step // 2 :: step, step // 2 :: step].astype(np.float32)
    for axis, count in enumerate((_THUMBNAIL_ROWS, _THUMBNAIL_COLUMNS)):
        edges = np.linspace(0, cells.shape[axis], count + 1).round().astype(int)
        cells = np.add.reduceat(cells, edges[:-1], axis) / np.expand_dims(np.diff(edges), 1 - axis)
    return Fingerprint(bands, cells.round().astype(np.uint8).tobytes())


def _hash_of_band(band: Image) -> bytes:
    if (band[0] == band[-1, -1]).all() and band.min() == band.max():
        return _BLANK
    return xxhash.xxh3_64_digest(band.data)[: len(_BLANK)]


def is_blank(fingerprint: Fingerprint) -> bool:
    """Such a picture could be from any exposure."""
    return not any(fingerprint.bands)


def completes(later: Fingerprint, earlier: Fingerprint) -> bool:
    """Whether `earlier` is `later` half written: reserved at full size, and blank from some row on.

    Noise makes two exposures differ in every band. Here only the band in which the writing stopped may differ.
    """
    new, old = (np.frombuffer(each.bands, np.uint32) for each in (later, earlier))
    return bool(np.count_nonzero((old != new) & (old != 0)) <= 1)


def look_alike(first: Fingerprint, second: Fingerprint) -> bool:
    """Whether they could be one picture at another size, compression or depth. Empty fields all look alike."""
    one, other = (np.frombuffer(each.thumbnail, np.uint8).astype(float) for each in (first, second))
    if np.abs(one - other).max() <= _SAME_GREY_LEVELS:
        return True
    return bool(one.std() and other.std() and np.corrcoef(one, other)[0, 1] >= _SAME_CORRELATION)
