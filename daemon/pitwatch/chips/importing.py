"""Entering the lab's table of chips, before or after they are photographed."""

from dataclasses import dataclass
from typing import Literal

from pydantic_core import to_jsonable_python

from pitwatch.chips.details import ConflictError, Difference, current_value, decisions_for
from pitwatch.chips.table import Entry, TableError, read_table
from pitwatch.store import Database, bursts, chips, decisions, history, transaction
from pitwatch.store.chips import Chip
from pitwatch.store.decisions import Subject
from pitwatch.store.history import Edit, EditKind

# replace: the table wins. keep: it fills in only what has not been entered. wait: it is for chips yet to come.
Choice = Literal["replace", "keep", "wait"]

_MOST_LISTED = 12


@dataclass(frozen=True)
class Imported:
    report: str  # what was done, in words
    edit: Edit | None  # None if nothing changed


def import_table(db: Database, content: bytes, choice: Choice | None = None, browser: str | None = None) -> Imported:
    """All rows or none. Without a choice, it asks before it changes a correction or what may be another series."""
    entries, ignored = read_table(content)
    with transaction(db):
        rows = _rows_by_chip(entries, chips.awaited(db) + ([] if choice == "wait" else _named_chips(db)))
        decided, in_doubt, guessed = [], [], False
        for name, (entry, known) in rows.items():
            chip = known or chips.with_id(db, chips.expect(db, name))
            values = to_jsonable_python(entry.details)
            if differences := _needing_consent(db, chip, entry, values):
                in_doubt += differences
                guessed |= not chips.same(chip.name, entry.chip)
            if choice == "keep":
                values = {field: value for field, value in values.items() if all(d.field != field for d in differences)}
            decided += decisions_for(db, chip, values)
        if in_doubt and choice in (None, "wait"):
            raise _question(in_doubt, guessed)
        done = f"Imported the details of {len(rows)} chips"
        edit = history.record(db, done, decided, browser, EditKind.IMPORT) if decided else None
    report = f"{done}." if edit else f"The {len(rows)} chips have these details already."
    if not edit and any(chip and not chips.same(chip.name, entry.chip) for entry, chip in rows.values()):
        report += " If the table is for the next series, give it a column `series`."
    if awaited := [name for name, (_, chip) in rows.items() if chip is None or chip.awaited]:
        report += f" Not photographed yet: {', '.join(awaited)}."
    return Imported(report + (f" Columns passed over: {', '.join(ignored)}." if ignored else ""), edit)


def _named_chips(db: Database) -> list[Chip]:
    """Those with frames, and those whose only bursts were moved away, which may yet get others."""
    return [chip for chip in chips.everything(db) if not chip.awaited and chip.counts_for == chip.id]


def _rows_by_chip(entries: list[Entry], known: list[Chip]) -> dict[str, tuple[Entry, Chip | None]]:
    by_last_name: dict[str, list[Chip]] = {}
    for each in known:
        by_last_name.setdefault(chips.as_typed(each.name.rpartition("/")[2]), []).append(each)
    rows: dict[str, tuple[Entry, Chip | None]] = {}
    spellings: dict[str, str] = {}
    for entry in entries:
        chip = _resolve(entry, by_last_name.get(chips.as_typed(entry.chip.rpartition("/")[2]), []))
        name = chip.name if chip else spellings.setdefault(chips.as_typed(entry.chip), entry.chip)
        earlier, _ = rows.setdefault(name, (entry, chip))
        if earlier.details != entry.details:
            raise TableError(f"Rows {earlier.row} and {entry.row} give different details for {name}.")
    return rows


def _resolve(entry: Entry, known: list[Chip]) -> Chip | None:
    """A name may be in any case, and may leave out the series if that leaves no doubt."""
    matches = (
        [chip for chip in known if chip.name == entry.chip][:1]
        or [chip for chip in known if chips.same(chip.name, entry.chip)]
        or [chip for chip in known if chips.ends_with(chip.name, entry.chip)]
    )
    if len(matches) > 1:
        names = " or ".join(chip.name for chip in matches[:_MOST_LISTED])
        message = f"Row {entry.row}: {entry.chip} could be {names}."
        raise ConflictError(f"{message} Write its series, or let the table wait for new chips.", [], ["wait"])
    return matches[0] if matches else None


def _needing_consent(db: Database, chip: Chip, entry: Entry, values: dict[str, object]) -> list[Difference]:
    """Changes to what was entered by hand; or any change to a described chip that the row does not name in full."""
    guarded = decisions.entered_by_hand(db, Subject.CHIP, chip.id)
    if chip.details and not chips.same(chip.name, entry.chip):
        guarded = set(values)
    current = {field: current_value(chip, field) for field in values}
    if "um_per_px" in values and not chip.awaited:
        for burst in bursts.of_chip(db, chip.id):
            current["um_per_px"] = burst.um_per_px
            if "um_per_px" in decisions.entered_by_hand(db, Subject.BURST, burst.id):
                guarded.add("um_per_px")
                break
    changing = [field for field in values if field in guarded and current[field] != values[field]]
    return [Difference.of(chip.name, field, current[field], to_jsonable_python(values[field])) for field in changing]


def _question(differences: list[Difference], guessed: bool) -> ConflictError:
    if guessed:
        opening = "The table names no series, and chips of its names have other details. It may be for the next series."
    else:
        opening = "The table would change details that were corrected by hand."
    listed = [str(each) for each in differences[:_MOST_LISTED]]
    if len(differences) > _MOST_LISTED:
        listed.append(f"and {len(differences) - _MOST_LISTED} more")
    return ConflictError(f"{opening} {'; '.join(listed)}.", differences, ["replace", "keep", *["wait"] * guessed])
