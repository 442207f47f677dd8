"""What a person can change about frames, pits, bursts and chips. None of it touches a file, and all can be undone.

Call each inside a transaction, with records that were read in it. `browser` names the one that the change came from.
"""

from collections.abc import Sequence
from dataclasses import replace

from pitwatch.chips import details
from pitwatch.chips.details import Keep
from pitwatch.chips.selection import row_of
from pitwatch.records import MEASURED_VERDICTS, Reading, Verdict, as_text
from pitwatch.store import Database, bursts, chips, history, marks, measurements
from pitwatch.store.bursts import Burst
from pitwatch.store.chips import Chip
from pitwatch.store.decisions import Decision, Subject
from pitwatch.store.frames import Frame
from pitwatch.store.history import Edit
from pitwatch.store.marks import Mark, MarkKind


class CorrectionError(Exception):
    """The change makes no sense; the message says why."""


def needs_measuring(db: Database, frame: Frame, verdict: Verdict | None) -> bool:
    readable = frame.machine_verdict is not Verdict.UNREADABLE
    return readable and verdict in MEASURED_VERDICTS and not measurements.exists(db, frame.id)


def review(
    db: Database,
    frame: Frame,
    verdict: Verdict | None,
    measured: Reading | None = None,
    browser: str | None = None,
    *,
    sampled: bool = False,
) -> Edit:
    """Give a frame a person's verdict; None hands it back to the machine. `sampled`: it was drawn at random."""
    if Verdict.UNREADABLE in (frame.machine_verdict, verdict):
        raise CorrectionError("Whether a file is readable is not a matter for review.")
    if measured:
        measurements.put(db, frame.id, measured, on_request=True)
    description = f"Marked {as_text(frame.path)} as {verdict or 'not reviewed'}"
    decided = [Decision(Subject.FRAME, frame.id, "verdict", verdict)]
    if sampled:
        decided.append(Decision(Subject.FRAME, frame.id, "sampled", True))
    return history.record(db, description, decided, browser)


def set_aside(db: Database, chosen: Sequence[Frame], why: str | None, browser: str | None = None) -> Edit:
    """Let frames count for no chip, as in `why="a focus stack"`. None lets them count again."""
    description = f"Set {len(chosen)} frames aside as {why}" if why else f"Let {len(chosen)} frames count again"
    decided = [Decision(Subject.FRAME, frame.id, "set_aside", bool(why)) for frame in chosen]
    return history.record(db, description, decided, browser)


def mark_pit(db: Database, mark: Mark, frame: Frame, browser: str | None = None) -> Edit:
    """Remove or accept the pit at a place on a frame, or note one that the finder missed."""
    if not (0 <= mark.x < frame.width and 0 <= mark.y < frame.height):
        raise CorrectionError("That place is outside the frame.")
    pits = measurements.reading_of(db, frame).pits
    if (row := row_of(pits, mark)) is not None:
        kind = MarkKind.ACCEPTED if mark.kind is MarkKind.ADDED else mark.kind
        mark = Mark(frame.id, kind, *(round(float(pits[name][row]), 2) for name in ("x", "y", "radius")))
    decision = mark.as_decision()
    if row is None and mark.kind is not MarkKind.ADDED:
        if mark.kind is MarkKind.ACCEPTED or replace(mark, kind=MarkKind.ADDED) not in marks.of_frame(db, frame.id):
            raise CorrectionError("No pit was measured there.")
        decision = replace(decision, value=None)  # it takes back one that was added
    description = f"{mark.kind.capitalize()} the pit at ({mark.x:.0f}, {mark.y:.0f}) in {as_text(frame.path)}"
    return history.record(db, description, [decision], browser)


def exclude_burst(db: Database, burst: Burst, excluded: bool, browser: str | None = None) -> Edit:
    description = f"{'Excluded' if excluded else 'Included'} {burst.spoken} of {burst.chip}"
    return history.record(db, description, [Decision(Subject.BURST, burst.id, "excluded", excluded)], browser)


def vouch_for_etch(db: Database, burst: Burst, browser: str | None = None) -> Edit:
    """Count a burst with the rest of its chip, although its pits seem to have grown."""
    description = f"Confirmed that {burst.chip} was not etched again before {burst.spoken}"
    return history.record(db, description, [Decision(Subject.BURST, burst.id, "same_etch", True)], browser)


def chip_to_move_to(db: Database, name: str, *, new: bool) -> Chip:
    """It is made if need be; but a name that may be a slip for an existing chip's only if `new` says so."""
    name = name.replace("\\", "/").strip("/ ")
    if not name:
        raise CorrectionError("Name another chip to move the burst to.")
    if holder := chips.holder_of(db, name):
        return holder
    alike = [chip.name for chip in chips.newest_first(db) if chips.ends_with(chip.name, name)]
    if alike and (not new or any(chips.same(name, other) for other in alike)):
        raise CorrectionError(f"There is no chip {name}. Do you mean {' or '.join(alike[:5])}?")
    return chips.with_id(db, chips.at_folder(db, name, name.rpartition("/")[0]))


def move_burst(db: Database, burst: Burst, target: Chip, keep: Keep | None = None, browser: str | None = None) -> Edit:
    """If it is its chip's last, the chip's details go with it."""
    move = Decision(Subject.BURST, burst.id, "chip", target.id)
    if target.id == burst.chip_id:
        if repeated := history.latest_decided(db, move):
            return repeated
        raise CorrectionError("Name another chip to move the burst to.")
    decided = [move, *reviving(db, target, {burst.id})]
    is_last = not any(bursts.has_frames(db, each.id) for each in bursts.of_chip(db, burst.chip_id) if each != burst)
    if is_last and target.id != burst.home_id:
        decided += details.combined(db, chips.with_id(db, burst.chip_id), target, keep)
    return history.record(db, f"Moved {burst.spoken} from {burst.chip} to {target.name}", decided, browser)


def reviving(db: Database, target: Chip, moving: set[int]) -> list[Decision]:
    """Moving a burst to a chip that was merged away ends the merge. The chip's other bursts stay where they are."""
    if target.counts_for == target.id:
        return []
    if target.host_id is not None:
        raise CorrectionError(f"The files of {target.name} are in the folder of {target.folder}. Choose that chip.")
    staying = [each for each in bursts.in_folder_of(db, target.id) if each.id not in moving]
    return [
        Decision(Subject.CHIP, target.id, "merged_into", None),
        *(
            Decision(Subject.BURST, each.id, "chip", each.chip_id)
            for each in staying
            if each.chip_id == target.counts_for
        ),
    ]


def merge_chips(db: Database, source: Chip, target: Chip, keep: Keep | None = None, browser: str | None = None) -> Edit:
    """Later bursts in the source's folder go to the target too, which gets the details of both."""
    merge = Decision(Subject.CHIP, source.id, "merged_into", target.id)
    if source.id == target.id:
        raise CorrectionError("A chip cannot be merged into itself.")
    if source.counts_for != source.id:
        if repeated := history.latest_decided(db, merge):
            return repeated
        raise CorrectionError(f"{source.name} is merged already.")
    decided = [merge, *details.combined(db, source, target, keep)]
    return history.record(db, f"Merged {source.name} into {target.name}", decided, browser)


def retire_calibration(db: Database, name: str, retired: bool = True, browser: str | None = None) -> Edit:
    """A retired calibration is no longer listed, but keeps its name and can still be used."""
    description = f"{'Retired' if retired else 'Brought back'} the calibration {name}"
    return history.record(db, description, [Decision(Subject.CALIBRATION, name, "retired", retired)], browser)


def undo(db: Database, edit_id: int, browser: str | None = None, *, out_of_turn: bool = False) -> None:
    """Unless asked to go `out_of_turn`, only the last change: the browser's own, or without one anybody's."""
    edit, last = history.get(db, edit_id), history.latest(db, browser)
    if edit and edit.undone_at is None and edit != last and not out_of_turn:
        raise CorrectionError("Only the latest change can be undone here. The history has the earlier ones.")
    history.undo(db, edit_id)
