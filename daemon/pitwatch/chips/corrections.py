"""What a person can change. None of it touches a file, and all of it can be undone."""

from pitwatch.records import MEASURED_VERDICTS, Reading, Verdict, as_text
from pitwatch.store import Database, bursts, chips, edits, frames
from pitwatch.store.database import Row


class CorrectionError(Exception):
    """The change makes no sense; the message says why."""


def needs_measuring(frame: Row, verdict: Verdict | None) -> bool:
    readable = frame["machine_verdict"] != Verdict.UNREADABLE
    return readable and verdict in MEASURED_VERDICTS and frame["measurement_id"] is None


def review(db: Database, frame: Row, verdict: Verdict | None, measured: Reading | None, now: float) -> None:
    """Give a frame a person's verdict; None hands it back to the machine."""
    if Verdict.UNREADABLE in (frame["machine_verdict"], verdict):
        raise CorrectionError("Whether a file is readable is not a matter for review.")
    if measured:
        frames.set_measurement(db, frame["id"], measured)
    values = {"reviewed": verdict is not None, "verdict": verdict or frame["machine_verdict"]}
    description = f"Marked {as_text(frame['path'])} as {verdict or 'not reviewed'}"
    edits.apply(db, description, [("frames", frame["id"], values)], now)


def exclude_burst(db: Database, burst: Row, excluded: bool, now: float) -> None:
    description = f"{'Excluded' if excluded else 'Included'} burst {bursts.label(burst)} of {burst['chip']}"
    edits.apply(db, description, [("bursts", burst["id"], {"excluded": excluded})], now)


def move_burst(db: Database, burst: Row, chip: str, now: float) -> None:
    """The other chip is created if it does not exist."""
    chip = chip.replace("\\", "/").strip("/ ")
    if not chip or chip == burst["chip"]:
        raise CorrectionError("Name another chip to move the burst to.")
    chips.ensure(db, chip, chip.rpartition("/")[0])
    description = f"Moved burst {bursts.label(burst)} from {burst['chip']} to {chip}"
    edits.apply(db, description, [("bursts", burst["id"], {"chip": chip})], now)


def merge_chips(db: Database, source: Row, target: Row, now: float) -> None:
    """Later bursts in the source's folder go to the target too."""
    if source["id"] == target["id"]:
        raise CorrectionError("A chip cannot be merged into itself.")
    changes: list[edits.Change] = [
        *(("bursts", burst["id"], {"chip": target["id"]}) for burst in bursts.of_chip(db, source["id"])),
        *(
            ("chips", chip, {"merged_into": target["id"]})
            for chip in (source["id"], *chips.merged_into(db, source["id"]))
        ),
    ]
    edits.apply(db, f"Merged {source['id']} into {target['id']}", changes, now)


def restore_overwritten(db: Database, burst: Row, now: float) -> None:
    """Count a burst's overwritten frames again, in place of those that overwrote them."""
    changes: list[edits.Change] = []
    for path, earlier in {frame["path"]: frame for frame in frames.of_burst(db, burst["id"], replaced=True)}.items():
        for frame in frames.at_path(db, path):
            changes.append(("frames", frame["id"], {"replaced": frame["content_hash"] != earlier["content_hash"]}))
            changes.append(("bursts", frame["burst_id"], {"overwritten": 0}))
    if not changes:
        raise CorrectionError("No frame of this burst was overwritten.")
    edits.apply(db, f"Restored the earlier frames of burst {bursts.label(burst)} of {burst['chip']}", changes, now)


def undo(db: Database, edit_id: int) -> None:
    """The id guards against undoing what someone else has done since."""
    edit = edits.last(db)
    if edit is None or edit["id"] != edit_id:
        raise CorrectionError("Only the latest change can be undone.")
    edits.undo(db, edit)
