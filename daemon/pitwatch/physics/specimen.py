"""A chip as calibrations and spectra need it: what was entered about it, and what was measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple

from pydantic import Field

from pitwatch.physics.frozen import Frozen
from pitwatch.physics.proton_radius import Imaging, Polarities, ProtonRadius
from pitwatch.physics.radii import FOCUS_STEP
from pitwatch.physics.views import View
from pitwatch.records import Role


class PhysicsError(Exception):
    """No trustworthy result can be given; the message says why."""


class ChipDetails(Frozen):
    role: Role = Role.CALIBRATION
    energy_mev: float | None = Field(default=None, gt=0, le=100)  # of the beam, before any absorber
    absorber_al_um: float | None = Field(default=None, ge=0)
    absorber_tolerance_um: float | None = Field(default=None, ge=0)
    etch_hours: float | None = Field(default=None, gt=0)
    etch_celsius: float | None = Field(default=None, gt=0, le=150)
    etch_molarity: float | None = Field(default=None, gt=0)
    note: str | None = Field(default=None, max_length=2000)
    excluded_because: str | None = Field(default=None, max_length=2000)  # from calibrations


class Condition(NamedTuple):
    label: str
    tolerance: float  # relative; chosen so that it moves a radius by about 1 % at most


CONDITIONS = {
    "etch_hours": Condition("etch time (h)", 0.01),
    "etch_celsius": Condition("etch temperature (°C)", 0.002),
    "etch_molarity": Condition("etch molarity", 0.01),
    "um_per_px": Condition("scale (µm/px)", 0.005),
}


@dataclass(frozen=True)
class Specimen:
    id: str
    details: ChipDetails
    radii: Mapping[Polarities, ProtonRadius]
    scales: set[float] = field(default_factory=set)  # those recorded with its bursts
    blurred_by_burst: Mapping[str, int] = field(default_factory=dict)
    crowded_frames: int = 0
    analyses: frozenset[str] = frozenset()
    warnings: Sequence[str] = ()
    views: Sequence[View] = ()  # only a spectrum needs them
    focus_error: float = FOCUS_STEP  # how far focus may have moved all its radii, as a share of them (one SD)

    @property
    def conditions(self) -> dict[str, float | None]:
        """What must be the same for a calibration to hold."""
        if len(self.scales) > 1:
            raise PhysicsError(f"The bursts of {self.id} were taken at different scales. Move or exclude some.")
        etch = {name: getattr(self.details, name) for name in CONDITIONS if name != "um_per_px"}
        return etch | {"um_per_px": next(iter(self.scales), None)}


def common_conditions(by_name: Mapping[str, Mapping[str, float | None]]) -> tuple[dict[str, float | None], list[str]]:
    """The conditions that all share, and a note for each that cannot be checked. A difference is refused."""
    common, notes = {}, []
    for key, (label, tolerance) in CONDITIONS.items():
        known = {name: value for name, conditions in by_name.items() if (value := conditions.get(key)) is not None}
        if known and max(known.values()) > min(known.values()) * (1 + tolerance):
            example = {value: name for name, value in known.items()}
            values = ", ".join(f"{value:g} for {name}" for value, name in example.items())
            raise PhysicsError(f"The {label} differs: {values}. A calibration holds for one etch and one scale.")
        common[key] = median_low(known.values()) if known else None
        if unknown := [name for name in by_name if name not in known]:
            whom = f" for {', '.join(unknown)}" if known else ""
            notes.append(f"The {label} is unknown{whom}, and is assumed to be the same.")
    return common, notes


def common_imaging(by_name: Mapping[str, Imaging]) -> Imaging:
    """How all these radii were measured. Radii from unlike frames, or corrected and uncorrected ones, are refused."""
    sizes = {size: name for name, imaging in by_name.items() for size in imaging.frame_sizes}
    if len(sizes) > 1:
        listed = ", ".join(f"{width}×{height} for {name}" for (width, height), name in sizes.items())
        raise PhysicsError(f"The size of the frames differs: {listed}. A calibration holds for one camera setting.")
    states = {state: name for name, imaging in by_name.items() for state in imaging.focus_corrected}
    if len(states) > 1:
        raise PhysicsError(
            f"Radii that are corrected for focus ({states[True]}) cannot be mixed with uncorrected ones "
            f"({states[False]}). Read all the frames with one model, using `pitwatch reanalyse`, and calibrate again."
        )
    return Imaging(frame_sizes=list(sizes), focus_corrected=list(states))
