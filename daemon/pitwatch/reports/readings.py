"""One frame's reading as JSON."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from pitwatch.records import PIT, Reading, Table, usable


def pit_rows(pits: Table, names: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    """The named columns as plain values, rounded for showing."""
    columns = (pits[name] if pits[name].dtype == bool else np.round(pits[name].astype(float), 3) for name in names)
    return zip(*(column.tolist() for column in columns), strict=True)


def pit_records(pits: Table) -> list[dict[str, Any]]:
    """What was not measured is None."""
    names = PIT.names or ()
    return [
        {name: None if math.isnan(value) else value for name, value in zip(names, row, strict=True)}
        for row in pit_rows(pits, names)
    ]


def reading_record(reading: Reading) -> dict[str, Any]:
    """`pits` holds only those whose radius can be trusted."""
    trusted = usable(reading.pits)
    return {
        "verdict": reading.verdict,
        "confidence": round(reading.confidence, 3),
        "reason": reading.reason,
        "polarity": reading.polarity,
        "width": reading.width,
        "height": reading.height,
        "edge_width_px": reading.edge_width_px and round(reading.edge_width_px, 2),
        "defocus_steps": reading.defocus_steps and round(reading.defocus_steps, 2),
        "focus_corrected": reading.focus_corrected,
        "pits": pit_records(reading.pits[trusted]),
        "left_out": pit_records(reading.pits[~trusted]),
    }
