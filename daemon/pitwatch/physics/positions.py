"""What matching has found out about each view, and that as bytes, which spares matching a chip after each restart."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from pitwatch.geometry import Alignment
from pitwatch.physics.overlap import Overlap
from pitwatch.physics.patterns import Pattern
from pitwatch.records import AREA_GRID, Reading, hash_of

_METHOD = b"matching 2\n"  # raise it when matching, or this layout, changes


@dataclass(frozen=True)
class Position:
    """Where a view lies among its chip's others. Its reference is itself, or an indexed view of the same field."""

    pattern: Pattern
    reference: int
    to_reference: Alignment
    neighbours: dict[int, list[Alignment]]  # likely alignments from its reference to others, and to itself
    overlaps: dict[int, Overlap | None] = field(default_factory=dict)  # with the sharper views compared so far


def positions_as_bytes(positions: Mapping[int, Position]) -> bytes:
    """A line that names the method, a line of JSON, and then the arrays of each overlap in turn."""
    records, arrays = [], io.BytesIO()
    for view_id, position in positions.items():
        neighbours = position.neighbours if position.reference == view_id else {}
        overlaps = []
        for sharper, overlap in position.overlaps.items():
            overlaps.append((sharper, overlap and (overlap.alignment, len(overlap.softer_rows), overlap.is_preview)))
            if overlap:
                arrays.write(np.array([overlap.softer_rows, overlap.sharper_rows], "<i4").tobytes())
                arrays.write(np.packbits(np.append(overlap.covered_area, overlap.covered_pits)).tobytes())
        fingerprint = _fingerprint(position.pattern.frame)
        records.append(
            (view_id, fingerprint, position.reference, position.to_reference, [*neighbours.items()], overlaps)
        )
    return _METHOD + json.dumps(records, default=lambda z: (z.real, z.imag)).encode() + b"\n" + arrays.getvalue()


def positions_from_bytes(saved: bytes, frames: Mapping[int, Reading]) -> dict[int, Position]:
    """By view id. There are none if the method has changed since, or if a frame is gone or was measured again."""
    arrays = io.BytesIO(saved)
    if arrays.readline() != _METHOD:
        return {}
    positions: dict[int, Position] = {}
    for view_id, fingerprint, reference, to_reference, links, overlaps in json.loads(arrays.readline()):
        if view_id not in frames or _fingerprint(frame := frames[view_id]) != fingerprint:
            return {}
        if reference == view_id:
            neighbours = {other: [_alignment(each) for each in alignments] for other, alignments in links}
        else:
            neighbours = positions[reference].neighbours
        position = positions[view_id] = Position(Pattern(frame), reference, _alignment(to_reference), neighbours)
        for sharper, overlap in overlaps:
            position.overlaps[sharper] = overlap and _read_overlap(arrays, len(frame.pits), *overlap)
    return positions


def _read_overlap(arrays: io.BytesIO, pits: int, alignment: list[list[float]], pairs: int, is_preview: bool) -> Overlap:
    softer_rows, sharper_rows = np.frombuffer(arrays.read(2 * 4 * pairs), "<i4").reshape(2, pairs)
    cells = AREA_GRID[0] * AREA_GRID[1]
    covered = np.unpackbits(np.frombuffer(arrays.read((cells + pits + 7) // 8), np.uint8)).astype(bool)
    covered_area, covered_pits = covered[:cells].reshape(AREA_GRID), covered[cells : cells + pits]
    return Overlap(_alignment(alignment), softer_rows, sharper_rows, covered_pits, covered_area, is_preview)


def _alignment(parts: list[list[float]]) -> Alignment:
    return Alignment(*(complex(*part) for part in parts))


def _fingerprint(frame: Reading) -> str:
    return hash_of(frame.pits.tobytes() + frame.sharp_regions.tobytes())
