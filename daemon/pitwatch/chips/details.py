"""What people enter about a chip, and what becomes of it when two chips turn out to be one."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from pitwatch.physics.specimen import ChipDetails
from pitwatch.records import Role
from pitwatch.store import Database, bursts, chips, history
from pitwatch.store.chips import Chip
from pitwatch.store.decisions import Decision, Subject
from pitwatch.store.history import Edit

Keep = Literal["source", "target"]

_WORDS = {
    "energy_mev": "energy (MeV)",
    "absorber_al_um": "absorber (µm)",
    "absorber_tolerance_um": "absorber tolerance (µm)",
    "etch_hours": "etch time (h)",
    "etch_celsius": "etch temperature (°C)",
    "etch_molarity": "etch molarity",
    "excluded_because": "reason for leaving it out",
    "um_per_px": "scale (µm/px)",
}
_LONGEST_NOTE, _LONGEST_SHOWN = 2000, 160


def _label(field: str) -> str:
    return _WORDS.get(field, field.replace("_", " "))


@dataclass(frozen=True)
class Difference:
    """A detail that a change would replace."""

    chip: str
    field: str
    label: str  # the field in words
    current: JsonValue
    proposed: JsonValue

    @classmethod
    def of(cls, chip: str, field: str, current: JsonValue, proposed: JsonValue) -> Difference:
        return cls(chip, field, _label(field), current, proposed)

    def __str__(self) -> str:
        current, proposed = ("empty" if value is None else value for value in (self.current, self.proposed))
        return f"{self.chip}, {self.label}: {current} would become {proposed}"


class ConflictError(Exception):
    """Nothing was changed. The same request succeeds with one of the `choices`."""

    def __init__(self, message: str, differences: list[Difference], choices: list[str]) -> None:
        super().__init__(message)
        self.differences, self.choices = differences, choices


def details_of(chip: Chip) -> ChipDetails:
    """With defaults for what nobody has entered."""
    return ChipDetails(**{field: value for field, value in chip.details.items() if field in ChipDetails.model_fields})


def set_details(db: Database, chip: Chip, values: Mapping[str, Any], browser: str | None = None) -> Edit | None:
    """None clears a detail. `um_per_px` corrects the scale recorded with all the chip's bursts.

    If the chip has these details already, no edit is made, and the last one is returned if it made them so.
    """
    shown = (
        f"{_label(field)} to {'none' if value is None else value}"
        for field, value in to_jsonable_python(values).items()
    )
    description = f"Changed the details of {chip.name}: {textwrap.shorten(', '.join(shown), _LONGEST_SHOWN)}"
    if decided := decisions_for(db, chip, values):
        return history.record(db, description, decided, browser)
    last = history.latest(db)
    return last if last and last.description == description else None


def decisions_for(db: Database, chip: Chip, values: Mapping[str, Any]) -> list[Decision]:
    """Those that give a chip these details. A value that it has already needs none."""
    decided = []
    for field, value in to_jsonable_python(values).items():
        if field == "um_per_px" and not chip.awaited:
            changing = [burst for burst in bursts.of_chip(db, chip.id) if burst.um_per_px != value]
            decided += [Decision(Subject.BURST, burst.id, field, value or 0) for burst in changing]
        elif value != current_value(chip, field):
            holders = [chip, *(guest for guest in chips.guests_of(db, chip.id) if field in guest.details)]
            decided += [Decision(Subject.CHIP, holder.id, field, value) for holder in holders]
    return decided


def current_value(chip: Chip, field: str) -> Any:
    return chip.details.get(field, Role.CALIBRATION.value if field == "role" else None)


def conflicts_between(source: Chip, target: Chip) -> list[Difference]:
    """The details that both have, with different values. Notes do not conflict, as both can be kept."""
    ours, theirs = _stated(source), _stated(target)
    differing = [field for field in ours if field != "note" and theirs.get(field, ours[field]) != ours[field]]
    return [Difference.of(target.name, field, theirs[field], ours[field]) for field in differing]


def combined(db: Database, source: Chip, target: Chip, keep: Keep | None) -> list[Decision]:
    """What gives the target the details of both. `keep` says whose hold where they conflict."""
    if (conflicts := conflicts_between(source, target)) and keep is None:
        listed = "; ".join(f"{each.label} {each.proposed} against {each.current}" for each in conflicts)
        message = f"{source.name} and {target.name} have different details: {listed}. Say whose to keep."
        raise ConflictError(message, conflicts, ["source", "target"])
    ours, theirs = _stated(source), _stated(target)
    values = ours if keep == "source" else {field: value for field, value in ours.items() if field not in theirs}
    if notes := dict.fromkeys(filter(None, (theirs.get("note"), ours.get("note")))):
        values["note"] = "; ".join(notes)[:_LONGEST_NOTE]
    return decisions_for(db, target, values)


def _stated(chip: Chip) -> dict[str, Any]:
    """A beam energy marks a calibration chip, even if nobody chose its role. The scale belongs to its bursts."""
    implied = {"role": Role.CALIBRATION.value} if "energy_mev" in chip.details else {}
    return implied | {field: value for field, value in chip.details.items() if field != "um_per_px"}
