"""A microscope's focus curve: how the edge of a pit looks at each defocus. Also its file.

Defocus is in steps of the stack: 0 at best focus, and positive toward its later frames.
"""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from pitwatch.focusing.ways import Way
from pitwatch.records import Floats

CURVE_FILE = "focus-curve.json"
CURVE_STEPS = 81
EXTRAPOLATED = 1.5  # a look runs on to so many times its stack's reach, only to catch the frames that lie beyond
SMALL_PITS = 0.2  # the quantile that stands for a frame's smaller pits; a few specks cannot pull it down
_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Look:
    """Pits of about one radius and depth, through focus."""

    radius_px: float
    inside: float  # the brightness between core and rim near best focus, which tells the depth
    steps: Floats  # CURVE_STEPS of them, evenly spaced
    offsets_px: Floats  # outward from where the model puts the edge at best focus; evenly spaced
    profiles: Floats  # brightness over that of clear plastic; a row for each step, and a column for each offset
    trim: Floats  # for each step, the factor by which fitted radii came out too large on the stack itself
    usable_steps: tuple[float, float]  # between these, its stack's pits were found and their radii came out right
    small_radius_px: float  # of that stack's smaller pits

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        arrays = {name: np.array(fields[name], np.float32) for name in ("steps", "offsets_px", "profiles", "trim")}
        low, high = fields["usable_steps"]
        fields |= arrays | {"usable_steps": (low, high)}
        look = cls(**fields)
        shapes = look.steps.shape, look.trim.shape, look.profiles.shape
        whole = shapes == ((CURVE_STEPS,), (CURVE_STEPS,), (CURVE_STEPS, len(look.offsets_px)))
        finite = all(np.isfinite(array).all() for array in arrays.values())
        if not (whole and finite and low < 0 < high and min(look.radius_px, look.small_radius_px) > 0):
            raise ValueError("its figures do not fit together")
        return look


@dataclass(frozen=True, eq=False)
class FocusCurve:
    """The looks of one or more stacks from one microscope."""

    looks: tuple[Look, ...]
    blur_px: float  # the standard deviation of the blur at best focus
    depth_steps: float  # the depth of focus: the defocus that blurs as much again
    sharp_edge_px: float  # the edge width that the model reports at best focus
    left_out_error: float | None = None  # the worst share by which a usable frame was off when left out of the fit
    misfit: float = 0.0  # the usual one, of the edges in those frames
    radii_version: str = ""  # names the networks whose radii these are
    turned: Way = Way.FORWARD  # which way the focus went through the stack

    @property
    def usable_steps(self) -> tuple[float, float]:
        """The widest range of any look."""
        return min(look.usable_steps[0] for look in self.looks), max(look.usable_steps[1] for look in self.looks)

    def edge_width_px(self, steps: float) -> float:
        """About what the model reports at that defocus."""
        return self.sharp_edge_px * math.hypot(1, steps / self.depth_steps)

    def to_json(self) -> str:
        """The content of `CURVE_FILE`."""
        return json.dumps({"format": _FORMAT} | asdict(self), default=lambda part: part.astype(float).round(4).tolist())

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        """Raises ValueError, TypeError or KeyError for a damaged file."""
        fields = dict(json.loads(content))
        if fields.pop("format") != _FORMAT:
            raise ValueError("it was written by another version of Pitwatch")
        looks = tuple(map(Look._from_fields, fields["looks"]))
        fields |= {"looks": looks, "turned": Way(fields["turned"])}
        curve = cls(**fields)
        if not (looks and min(curve.blur_px, curve.depth_steps, curve.sharp_edge_px) > 0):
            raise ValueError("its figures do not fit together")
        return curve
