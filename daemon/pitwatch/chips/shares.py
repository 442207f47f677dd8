"""What each frame gives to its chip's histogram. Stored with the summary, it spares matching the frames again."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.physics import View, counted_rows
from pitwatch.physics.views import tally
from pitwatch.records import Indices
from pitwatch.settings import HistogramSettings


@dataclass(frozen=True)
class Share:
    counted_bits: str  # in hexadecimal, one for each row of the frame's pits
    sharper: list[int]  # the measurements that show some of them more sharply

    @property
    def counted_rows(self) -> Indices:
        return np.flatnonzero(np.unpackbits(np.frombuffer(bytes.fromhex(self.counted_bits), np.uint8)))


def shares_as_json(views: Sequence[View], cuts: HistogramSettings) -> str:
    counted = counted_rows(views, cuts)
    bits = {view_id: np.packbits(np.bincount(rows)).tobytes().hex() for view_id, rows in counted.items()}
    sharper = tally(views).sharper_views
    return json.dumps({view.id: [bits.get(view.id, ""), sharper[view.id]] for view in views})


def shares_from_json(text: str) -> dict[int, Share]:
    """By measurement id."""
    return {int(view_id): Share(*share) for view_id, share in json.loads(text).items()}
