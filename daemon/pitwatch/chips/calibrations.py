"""Making, keeping and applying calibrations."""

from collections.abc import Collection
from pathlib import Path

from pydantic import ValidationError

from pitwatch.chips.summaries import Summaries
from pitwatch.physics.calibration import Calibration, calibrate
from pitwatch.physics.choices import Choices
from pitwatch.physics.proton_radius import Polarities
from pitwatch.physics.specimen import PhysicsError
from pitwatch.physics.spectrum import Spectrum, spectrum_of
from pitwatch.store import Database, calibrations, chips, history, transaction
from pitwatch.store.chips import Chip


class UnknownNameError(Exception):
    """No such chip, series or calibration; the message lists what there is."""


def _unknown(kind: str, name: str, known: list[str]) -> UnknownNameError:
    listed = ", ".join(known[:12]) + (", …" if len(known) > 12 else "")
    return UnknownNameError(f"There is no {kind} {name!r}. There are: {listed or 'none'}.")


def chips_named(db: Database, name: str, *, series: bool, chip: bool) -> list[Chip]:
    """A series of "." is the chips that have none."""
    wanted, everything = name.replace("\\", "/").strip("/"), sorted(chips.newest_first(db), key=lambda row: row.name)
    found = [
        row
        for row in everything
        if (chip and row.name == wanted) or (series and (row.series or ".") == (wanted or "."))
    ]
    if not found:
        known = {row.name if chip else row.series or "." for row in everything}
        raise _unknown("chip" if chip else "series", name, sorted(known))
    return found


def draft(
    db: Database, summaries: Summaries, series: str, polarity: Polarities = "all", confirmed: Collection[str] = ()
) -> Calibration:
    """The calibration that a series would give now. A `confirmed` chip may be named without its series."""
    members = chips_named(db, series, series=True, chip=False)
    specimens = [summaries.specimen(db, chip, with_views=False) for chip in members]
    ids = {name: each.id for each in specimens for name in (each.id.rpartition("/")[2], each.id)}
    if strangers := [name for name in confirmed if name not in ids]:
        raise _unknown("chip in this series called", strangers[0], [each.id for each in specimens])
    kept = [ids[name] for name in confirmed]
    return calibrate(members[0].series, specimens, summaries.settings.histogram, polarity, kept)


def with_name(calibration: Calibration, name: str) -> Calibration:
    """A draft made ready for use, unless it carries a refusal."""
    if calibration.refusal or not calibration.response:
        left_out = "".join(f"\n  {chip} is left out: {why}." for chip, why in calibration.left_out_chips.items())
        raise PhysicsError(f"{calibration.refusal or 'The calibration has no curve.'}{left_out}")
    if not name.strip():
        raise PhysicsError("A calibration needs a name.")
    return calibration.model_copy(update={"name": name.strip()})


def freeze(db: Database, calibration: Calibration, name: str) -> Calibration:
    """A name always means the same calibration."""
    named = with_name(calibration, name)
    with transaction(db):
        if (existing := calibrations.get(db, named.name)) is None:
            calibrations.add(db, named.name, named.model_dump_json())
            history.note(db, f"Froze the calibration {named.name}")
        elif Calibration.model_validate_json(existing) != named:
            raise PhysicsError(f"A different calibration is frozen as {named.name!r}. Choose another name.")
    return named


def stored(db: Database, name: str) -> Calibration:
    if (text := calibrations.get(db, name)) is None:
        raise _unknown("calibration", name, calibrations.names(db))
    return Calibration.model_validate_json(text)


def stored_or_in_file(db: Database, name: str) -> Calibration:
    """The one in a .json file of that name if there is one, and otherwise the frozen one."""
    if name.endswith(".json") and Path(name).is_file():
        return from_file(Path(name).read_bytes())
    return stored(db, name)


def from_file(content: bytes) -> Calibration:
    try:
        calibration = Calibration.model_validate_json(content)
    except ValidationError as error:
        mistake = error.errors()[0]
        where = ".".join(map(str, mistake["loc"]))
        raise PhysicsError(f"This is not a calibration file that can be read ({where}: {mistake['msg']}).") from error
    if calibration.refusal or not calibration.response or not calibration.branches:
        raise PhysicsError(f"The calibration has no curve that can be used. {calibration.refusal or ''}".strip())
    return calibration


def apply(
    db: Database, summaries: Summaries, chip: str, calibration: Calibration, choices: Choices, blank: str | None
) -> Spectrum:
    """The spectrum of a chip, less that of a blank."""
    specimen, *background = (
        summaries.specimen(db, chips_named(db, name, series=False, chip=True)[0], with_views=True)
        for name in filter(None, (chip, blank))
    )
    if background and background[0].id == specimen.id:
        raise PhysicsError("A chip cannot be its own blank.")
    return spectrum_of(
        specimen, calibration, summaries.settings.pits, summaries.efficiency, choices, next(iter(background), None)
    )
