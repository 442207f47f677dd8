"""Making, keeping and applying calibrations."""

from pydantic import ValidationError

from pitwatch.chips.summaries import Summaries
from pitwatch.physics.calibration import Calibration, Direction, calibrate
from pitwatch.physics.specimen import PhysicsError
from pitwatch.physics.spectrum import Spectrum, spectrum_of
from pitwatch.records import Polarity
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


def draft(db: Database, summaries: Summaries, series: str, polarity: Polarity | None = None) -> Calibration:
    members = chips_named(db, series, series=True, chip=False)
    specimens = [summaries.specimen(db, chip, with_views=False) for chip in members]
    return calibrate(members[0].series, specimens, summaries.settings.histogram, polarity)


def freeze(db: Database, calibration: Calibration, name: str) -> Calibration:
    """A name always means the same calibration."""
    if calibration.refusal or not calibration.branches:
        left_out = "".join(f"\n  {chip} is left out: {why}." for chip, why in calibration.left_out_chips.items())
        raise PhysicsError(f"{calibration.refusal or 'The calibration has no curve.'}{left_out}")
    if not name.strip():
        raise PhysicsError("A calibration needs a name.")
    named = calibration.model_copy(update={"name": name.strip()})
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


def from_file(content: bytes) -> Calibration:
    try:
        calibration = Calibration.model_validate_json(content)
    except ValidationError as error:
        mistake = error.errors()[0]
        where = ".".join(map(str, mistake["loc"]))
        raise PhysicsError(f"This is not a calibration file that can be read ({where}: {mistake['msg']}).") from error
    if not calibration.branches or not calibration.points:
        raise PhysicsError("The calibration has no curve.")
    return calibration


def apply(
    db: Database, summaries: Summaries, chip: str, calibration: Calibration, branch: Direction | None, blank: str | None
) -> Spectrum:
    specimen, *background = (
        summaries.specimen(db, chips_named(db, name, series=False, chip=True)[0], with_views=True)
        for name in filter(None, (chip, blank))
    )
    if background and background[0].id == specimen.id:
        raise PhysicsError("A chip cannot be its own blank.")
    return spectrum_of(specimen, calibration, summaries.settings.pits, branch, next(iter(background), None))
