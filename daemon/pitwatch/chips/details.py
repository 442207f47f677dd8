"""Entering chip details, by hand or from a table, before or after the chip is photographed."""

from collections.abc import Mapping
from typing import Any

from pitwatch.chips.table import Entry, TableError, read_table
from pitwatch.physics.specimen import ChipDetails
from pitwatch.store import Database, bursts, chips, edits, transaction
from pitwatch.store.database import Row


def details_of(chip: Row) -> ChipDetails:
    return ChipDetails(**{name: chip[name] for name in ChipDetails.model_fields})


def set_details(db: Database, chip: Row, values: Mapping[str, Any], now: float) -> None:
    edits.apply(db, f"Changed the details of {chip['id']}", _changes(db, chip["id"], values), now)


def _changes(db: Database, chip: str, values: Mapping[str, Any]) -> list[edits.Change]:
    """`um_per_px` corrects the scale recorded with all the chip's bursts."""
    details = {name: value for name, value in values.items() if name != "um_per_px"}
    changes: list[edits.Change] = [("chips", chip, details)] if details else []
    if "um_per_px" in values:
        changes += [("bursts", each["id"], {"um_per_px": values["um_per_px"]}) for each in bursts.of_chip(db, chip)]
    return changes


def import_table(db: Database, content: bytes, now: float) -> str:
    """All rows or none. Returns what was done, in words."""
    entries, ignored = read_table(content)
    with transaction(db):
        known = chips.entered_or_seen(db)
        by_chip: dict[str, Entry] = {}
        for entry in entries:
            chip = _resolve(entry, known)
            earlier = by_chip.setdefault(next((name for name in by_chip if chips.same(name, chip)), chip), entry)
            if earlier.details != entry.details:
                raise TableError(f"Rows {earlier.row} and {entry.row} give different details for {chip}.")
        for chip in by_chip:
            chips.expect(db, chip)
        changes = [change for chip, entry in by_chip.items() for change in _changes(db, chip, entry.details)]
        edits.apply(db, f"Imported the details of {len(by_chip)} chips", changes, now)
        awaited = [chip for chip in by_chip if chips.get(db, chip) is None]
    report = f"Imported the details of {len(by_chip)} chips."
    if awaited:
        report += f" Not photographed yet: {', '.join(awaited)}."
    return report + (f" Columns passed over: {', '.join(ignored)}." if ignored else "")


def _resolve(entry: Entry, known: list[Row]) -> str:
    """A name may be in any case, and may leave out the series if that leaves no doubt."""
    if any(chip["id"] == entry.chip for chip in known):
        return entry.chip
    matches = [chip for chip in known if chips.same(chip["id"], entry.chip)]
    if not matches:
        matches = [chip for chip in known if chips.ends_with(chip["id"], entry.chip)]
        if len(matches) == 1 and matches[0]["energy_mev"] not in (None, entry.details.get("energy_mev")):
            raise TableError(
                f"Row {entry.row}: {matches[0]['id']} already has another energy. Write the series before "
                f"{entry.chip}, to change that chip or to describe a new one."
            )
    if len(matches) > 1:
        raise TableError(f"Row {entry.row}: {entry.chip} could be {' or '.join(chip['id'] for chip in matches)}.")
    return str(matches[0]["id"]) if matches else entry.chip
