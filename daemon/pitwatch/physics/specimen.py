"""A chip as calibrations and spectra need it: what was entered about it, and what was measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from pitwatch.physics.frozen import Frozen
from pitwatch.physics.proton_radius import ProtonRadius
from pitwatch.physics.views import View
from pitwatch.records import Polarity, Role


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


CONDITIONS = {
    "etch_hours": "etch time (h)",
    "etch_celsius": "etch temperature (°C)",
    "etch_molarity": "etch molarity",
    "um_per_px": "scale (µm/px)",
}


@dataclass(frozen=True)
class Specimen:
    id: str
    details: ChipDetails
    radii: Mapping[Polarity, ProtonRadius]
    scales: set[float] = field(default_factory=set)  # those recorded with its bursts
    blurred_by_burst: Mapping[str, int] = field(default_factory=dict)
    crowded_frames: int = 0
    analyses: frozenset[str] = frozenset()
    warnings: Sequence[str] = ()
    views: Sequence[View] = ()  # only a spectrum needs them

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
    for key, label in CONDITIONS.items():
        known = {conditions.get(key): name for name, conditions in by_name.items() if conditions.get(key) is not None}
        if len(known) > 1:
            values = ", ".join(f"{value:g} for {name}" for value, name in known.items())
            raise PhysicsError(f"The {label} differs: {values}. A calibration holds for one etch and one scale.")
        common[key] = next(iter(known), None)
        if unknown := [name for name, conditions in by_name.items() if conditions.get(key) is None]:
            whom = "" if len(unknown) == len(by_name) else f" for {', '.join(unknown)}"
            notes.append(f"The {label} is unknown{whom}, and is assumed to be the same.")
    return common, notes
