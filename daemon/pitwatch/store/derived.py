"""The present state, worked out from what was recorded and what is decided. Nothing else writes these columns."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Row
from typing import Any

from pitwatch.records import MEASURED_VERDICTS, Verdict
from pitwatch.store import decisions
from pitwatch.store.database import Database
from pitwatch.store.decisions import Answer, Decision, Subject
from pitwatch.store.rows import update


def follow(db: Database, changed: Sequence[Decision]) -> None:
    """Bring up to date all that depends on decisions that have come into force, or gone out of it."""
    for frame_id in {int(each.subject_id) for each in changed if each.subject is Subject.FRAME}:
        refresh_frame(db, frame_id)
    for burst_id in {each.subject_id for each in changed if each.subject is Subject.BURST}:
        chip = "SELECT chip_id FROM bursts WHERE id = ?"
        db.execute(f"UPDATE bursts SET revision = revision + 1 WHERE chip_id = ({chip})", [burst_id])
    if any(each.subject in (Subject.CHIP, Subject.BURST) for each in changed):
        refresh_groups(db)


def refresh_frame(db: Database, frame_id: int) -> None:
    """Its verdict, and the measurement that goes with it."""
    frame = db.execute("SELECT machine_verdict FROM frames WHERE id = ?", [frame_id]).fetchone()
    if frame is None:
        return
    decided = decisions.about(db, Subject.FRAME, frame_id)
    verdict = decided.get("verdict", frame["machine_verdict"])
    measurement = db.execute(
        "SELECT id FROM measurements WHERE frame_id = ? AND (? OR NOT on_request) ORDER BY on_request DESC",
        [frame_id, verdict in MEASURED_VERDICTS and frame["machine_verdict"] not in MEASURED_VERDICTS],
    ).fetchall()
    state = {
        "verdict": verdict,
        "reviewed": "verdict" in decided,
        "measurement_id": measurement[0][0] if measurement else None,
        "set_aside": decided.get("set_aside", False),
    }
    update(db, "frames", frame_id, state)


def refresh_groups(db: Database) -> None:
    """Every chip's details, the chip that each burst counts for, and which overwritten frames count."""
    about_chips = decisions.about_all(db, Subject.CHIP)
    about_bursts = decisions.about_all(db, Subject.BURST)
    counts_for = _refresh_chips(db, about_chips)
    for burst in db.execute("SELECT * FROM bursts").fetchall():
        state = burst_state(burst, about_bursts[burst["id"]], about_chips[burst["home_id"]], counts_for)
        _write_changes(db, "bursts", burst, state)
    refresh_burst_names(db)
    refresh_overwrites(db)


def burst_state(
    burst: Row | Mapping[str, Any], decided: Mapping[str, Any], home: Mapping[str, Any], counts_for: Mapping[int, int]
) -> dict[str, Any]:
    """`decided` and `home` are the decisions in force about the burst, and about the chip in whose folder it lies."""
    return {
        "chip_id": counts_for[decided.get("chip", burst["home_id"])],
        "excluded": decided.get("excluded", False),
        "um_per_px": decided.get("um_per_px", home.get("um_per_px", burst["recorded_um_per_px"])) or None,
        "answer": decided.get("answer"),
    }


def refresh_burst_names(db: Database, chip_id: int | None = None) -> None:
    """A burst from another chip's folder says where it came from, and a name that is used again gets a number."""
    rows = db.execute(
        f"""SELECT bursts.*, coalesce(home.folder, home.name) AS source,
                   home.id = chip.id OR home.host_id = chip.id AS at_home
            FROM bursts JOIN chips home ON home.id = home_id JOIN chips chip ON chip.id = chip_id
            WHERE {"chip_id = ?" if chip_id else "? IS NULL"} ORDER BY bursts.id""",
        [chip_id],
    )
    uses: Counter[tuple[int, str]] = Counter()
    for burst in rows.fetchall():
        name = burst["folder"] or str(burst["number"])
        if not burst["at_home"]:
            name += f" of {burst['source']}"
        uses[burst["chip_id"], name] += 1
        use = uses[burst["chip_id"], name]
        _write_changes(db, "bursts", burst, {"name": name if use == 1 else f"{name} ({use})"})


def refresh_overwrites(db: Database, chip_id: int | None = None) -> None:
    """Which frames are replaced, and which bursts have a question open. A frame replaces only those of its own chip."""
    of_chip = "chip_id = ?" if chip_id else "? IS NULL"
    involved = {
        row["id"]: row
        for row in db.execute(
            """SELECT frames.id, overwritten_by, machine_verdict, burst_id, chip_id, excluded, answer
               FROM frames JOIN bursts ON bursts.id = burst_id WHERE frames.id IN (
                   SELECT id FROM frames WHERE overwritten_by IS NOT NULL
                   UNION SELECT overwritten_by FROM frames WHERE overwritten_by IS NOT NULL)"""
        )
    }
    replaced, mistakes, unanswered = set[int](), set[int](), Counter[int]()
    for frame in involved.values():
        if chip_id in (None, frame["chip_id"]):
            later = [each for each in _overwriters(frame, involved) if each["chip_id"] == frame["chip_id"]]
            mistakes.update(each["burst_id"] for each in later if each["answer"] == Answer.MISTAKE)
            rival = next((each for each in later if _competes(each)), None)
            if rival and rival["answer"] == Answer.RETAKE:
                replaced.add(frame["id"])
            elif rival and rival["answer"] is None and not frame["excluded"]:
                replaced.add(frame["id"])
                unanswered[rival["burst_id"]] += 1
    for burst_id in mistakes:
        replaced.update(row[0] for row in db.execute("SELECT id FROM frames WHERE burst_id = ?", [burst_id]))

    query = f"SELECT frames.id FROM frames JOIN bursts ON bursts.id = burst_id WHERE replaced = 1 AND {of_chip}"
    for frame_id in replaced ^ {row[0] for row in db.execute(query, [chip_id])}:
        update(db, "frames", frame_id, {"replaced": frame_id in replaced})
    for burst in db.execute(f"SELECT id, overwritten FROM bursts WHERE {of_chip}", [chip_id]).fetchall():
        _write_changes(db, "bursts", burst, {"overwritten": unanswered[burst["id"]]})


def _overwriters(frame: Row, involved: Mapping[int, Row]) -> Iterable[Row]:
    """The readable frames that have had its file name since, in turn."""
    seen = {frame["id"]}
    while frame["overwritten_by"] is not None and frame["overwritten_by"] not in seen:
        frame = involved[frame["overwritten_by"]]
        seen.add(frame["id"])
        if frame["machine_verdict"] != Verdict.UNREADABLE:
            yield frame


def _competes(overwriter: Row) -> bool:
    """One that was a mistake, or was excluded with the question open, leaves the earlier frame be."""
    return bool(overwriter["answer"] != Answer.MISTAKE and (overwriter["answer"] or not overwriter["excluded"]))


def _refresh_chips(db: Database, decided: Mapping[int, Mapping[str, Any]]) -> dict[int, int]:
    """Returns the chip that each counts for."""
    chips = {row["id"]: row for row in db.execute("SELECT * FROM chips")}
    follows = {each: decided[each].get("merged_into", row["host_id"]) for each, row in chips.items()}
    guests = defaultdict(list)
    for each, row in chips.items():
        guests[row["host_id"]].append(each)
    counts_for = {each: _end_of_chain(each, follows, chips) for each in chips}
    for each, row in chips.items():
        details: dict[str, Any] = {}
        for source in (*guests[each], each):  # what came with files that were moved in fills the gaps
            details |= decided[source]
        details.pop("merged_into", None)
        _write_changes(
            db, "chips", row, {"counts_for": counts_for[each], "details": json.dumps(details, sort_keys=True)}
        )
    return counts_for


def _end_of_chain(chip_id: int, follows: Mapping[int, int | None], chips: Mapping[int, Row]) -> int:
    """Moving files can close a circle of merges. That ends at the chip which owns its folder."""
    chain = [chip_id]
    while (following := follows[chain[-1]]) is not None:
        if following in chain:
            return min(chain[chain.index(following) :], key=lambda each: (chips[each]["host_id"] is not None, each))
        chain.append(following)
    return chain[-1]


def _write_changes(db: Database, table: str, row: Row, state: Mapping[str, Any]) -> None:
    """Writing an unchanged value would make summaries and alerts stale for nothing."""
    if changes := {column: value for column, value in state.items() if row[column] != value}:
        update(db, table, row["id"], changes)
