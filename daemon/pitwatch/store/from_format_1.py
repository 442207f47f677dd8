"""Filling the tables of format 2 from those of format 1, so that every figure and correction stays as it was."""

import json
from collections import defaultdict
from sqlite3 import Row
from typing import Any

import numpy as np

from pitwatch.records import AREA_GRID, PIT
from pitwatch.store import bursts, decisions, derived, files
from pitwatch.store.database import Database
from pitwatch.store.decisions import Answer, Subject
from pitwatch.store.rows import insert, update

_OLD_LENGTHS = "x y radius semi_major semi_minor angle_deg contrast edge_width fit_error score"
_OLD_PIT = np.dtype(
    [(name, "<f4") for name in _OLD_LENGTHS.split()]
    + [(name, "?") for name in ("white", "overlaps", "cut", "in_focus")]
)
_OLD_GRID = (6, 8)
_DETAILS = (
    "role", "energy_mev", "absorber_al_um", "absorber_tolerance_um", "etch_hours", "etch_celsius", "etch_molarity",
    "note", "excluded_because",
)  # fmt: skip
_CARRIED_OVER_ID = 0  # of the edit that holds what no recorded edit explains; it comes before all others

Key = tuple[Subject, int, str]


def carry_over(db: Database) -> None:
    """Ids of bursts, frames, edits and alerts stay the same."""
    chip_ids = _copy_chips(db)
    _copy_bursts(db, chip_ids)
    _copy_frames(db)
    _copy_measurements(db)
    _copy_history(db, chip_ids)
    _part_replaced_frames(db)
    for (frame_id,) in db.execute(
        "SELECT frame_id FROM measurements UNION SELECT id FROM frames WHERE reviewed"
    ).fetchall():
        derived.refresh_frame(db, frame_id)
    derived.refresh_groups(db)
    for table in ("old_measurements", "old_frames", "old_bursts", "old_chips", "old_edits"):
        db.execute(f"DROP TABLE {table}")


def _copy_chips(db: Database) -> dict[str, int]:
    chip_ids = {}
    in_use = "SELECT 1 FROM old_bursts b WHERE c.id IN (folder, chip) AND b.id IN (SELECT burst_id FROM old_frames)"
    for old in db.execute(f"SELECT *, EXISTS ({in_use}) AS in_use FROM old_chips c ORDER BY rowid").fetchall():
        # One that was renamed left its details behind, where the next chip of its old name would find them.
        name = old["id"] if old["in_use"] or old["expected"] else f"{old['id']} (earlier)"
        chip = {"name": name, "series": old["series"], "awaited": old["expected"]}
        chip_ids[old["id"]] = insert(db, "chips", chip | {"folder": name if old["in_use"] else None})
    return chip_ids


def _copy_bursts(db: Database, chip_ids: dict[str, int]) -> None:
    """A burst that lost all its frames when they were moved is left behind, unless it has alerts."""
    wanted = "id IN (SELECT burst_id FROM old_frames) OR id IN (SELECT burst_id FROM alerts)"
    for old in db.execute(f"SELECT * FROM old_bursts WHERE {wanted}").fetchall():
        if old["folder"] not in chip_ids:
            chip_ids[old["folder"]] = insert(
                db, "chips", {"name": old["folder"], "series": "", "folder": old["folder"]}
            )
        burst = {column: old[column] for column in ("id", "number", "last_frame_at", "ended", "finished_frame_id")}
        burst |= {
            "home_id": chip_ids[old["folder"]],
            "chip_id": chip_ids[old["chip"]],
            "folder": None if old["number"] else old["name"],
            "recorded_um_per_px": old["um_per_px"],
            "news": None if old["ended"] else old["quiet"] or "live",
        }
        insert(db, "bursts", burst)


def _copy_frames(db: Database) -> None:
    shared = """id, burst_id, path, page, content_hash, on_disk, recorded_at, analysis, machine_verdict, confidence,
                reason, scores, width, height, edge_width_px, verdict, reviewed, replaced"""
    db.execute(f"INSERT INTO frames ({shared}) SELECT {shared} FROM old_frames")
    db.create_function("exposure_name", 1, files.exposure_name)
    shared = "path, page, content_hash, size, modified_ns, changed_ns"
    db.execute(
        f"""INSERT INTO files ({shared}, frame_id, present, exposure_name)
            SELECT {shared}, id, on_disk, exposure_name(path) FROM old_frames"""
    )
    # Release 1 published at least the counts by current verdict, and at most those with every frame as it was read.
    db.execute(
        """INSERT INTO frames_read SELECT verdict, max(total) FROM (
               SELECT machine_verdict AS verdict, count(*) AS total FROM old_frames GROUP BY 1
               UNION ALL SELECT verdict, count(*) FROM old_frames GROUP BY 1) GROUP BY verdict"""
    )


def _copy_measurements(db: Database) -> None:
    query = """SELECT old_measurements.*, edge_width_px, machine_verdict NOT IN ('good', 'empty') AS on_request
               FROM old_measurements JOIN old_frames ON old_frames.id = frame_id"""
    for old in db.execute(query):
        old_pits = np.frombuffer(old["pits"], _OLD_PIT)
        pits = np.zeros(len(old_pits), PIT)
        for name in _OLD_PIT.names or ():
            pits[name] = old_pits[name]
        pits["radius_as_seen"], pits["core"] = old_pits["radius"], np.nan
        regions = np.frombuffer(old["sharp_regions"], bool).reshape(_OLD_GRID)
        cells = regions.repeat(AREA_GRID[0] // _OLD_GRID[0], 0).repeat(AREA_GRID[1] // _OLD_GRID[1], 1)
        kept = ("id", "frame_id", "on_request", "polarity", "pit_count", "oversize_pits", "edge_width_px")
        converted = {"focus_corrected": False, "sharp_regions": np.packbits(cells).tobytes(), "pits": pits.tobytes()}
        insert(db, "measurements", {column: old[column] for column in kept} | converted)


def _copy_history(db: Database, chip_ids: dict[str, int]) -> None:
    """An old edit holds the values that it replaced. Going back from the present gives the values that it set."""
    state = _decided_now(db, chip_ids)
    for old in db.execute("SELECT * FROM old_edits ORDER BY id DESC").fetchall():
        changes = json.loads(old["previous"])
        restored = any("replaced" in values for _, _, values in changes)
        kind = "final" if restored else "import" if old["description"].startswith("Imported") else "correction"
        _add_edit(db, old["id"], old["made_at"], old["description"], kind)
        for table, row_id, values in reversed(changes):
            for key, earlier in _as_decided(db, table, row_id, values, chip_ids).items():
                if key in state:
                    _decide(db, old["id"], key, state[key])
                    state[key] = earlier
    for key, value in state.items():
        if key[2] == "um_per_px":
            update(db, "bursts", key[1], {"recorded_um_per_px": value or None})
        elif value is not None:
            _decide(db, _CARRIED_OVER_ID, key, value)


def _decided_now(db: Database, chip_ids: dict[str, int]) -> dict[Key, Any]:
    state: dict[Key, Any] = {}
    for chip in db.execute("SELECT * FROM old_chips").fetchall():
        values = {column: chip[column] for column in (*_DETAILS, "merged_into")}
        if db.execute(
            "SELECT 1 FROM old_bursts WHERE chip = ? AND id IN (SELECT id FROM bursts)", [chip["id"]]
        ).fetchall():
            values["merged_into"] = None  # a burst was moved back to it
        state |= _as_decided(db, "chips", chip["id"], values, chip_ids)
    for burst in db.execute("SELECT * FROM old_bursts WHERE id IN (SELECT id FROM bursts)").fetchall():
        values = {column: burst[column] for column in ("chip", "excluded", "um_per_px")}
        state |= _as_decided(db, "bursts", burst["id"], values, chip_ids)
        if state.get((Subject.CHIP, chip_ids[burst["folder"]], "merged_into")) == chip_ids[burst["chip"]]:
            state[Subject.BURST, burst["id"], "chip"] = None  # the merge explains it
    for frame in db.execute("SELECT id, reviewed, verdict FROM old_frames").fetchall():
        state |= _as_decided(db, "frames", frame["id"], dict(frame), chip_ids)
    return state


def _as_decided(
    db: Database, table: str, row_id: Any, values: dict[str, Any], chip_ids: dict[str, int]
) -> dict[Key, Any]:
    """Old columns' values as decisions, with None where a column is as if nobody had touched it."""
    if table == "frames":
        if "reviewed" not in values:
            return {}
        return {(Subject.FRAME, row_id, "verdict"): values["verdict"] if values["reviewed"] else None}
    decided = dict(values)
    if table == "chips":
        if decided.get("role") == "calibration":
            decided["role"] = None
        if "merged_into" in decided:
            decided["merged_into"] = chip_ids.get(decided["merged_into"])
        return {(Subject.CHIP, chip_ids.get(row_id, 0), field): value for field, value in decided.items()}
    if "chip" in decided:
        folder = db.execute("SELECT folder FROM old_bursts WHERE id = ?", [row_id]).fetchone()[0]
        decided["chip"] = None if decided["chip"] == folder else chip_ids.get(decided["chip"])
    if "excluded" in decided:
        decided["excluded"] = bool(decided["excluded"]) or None
    if "um_per_px" in decided:
        decided["um_per_px"] = decided["um_per_px"] or 0
    return {(Subject.BURST, row_id, field): value for field, value in decided.items()}


def _add_edit(db: Database, edit_id: int, made_at: float, description: str, kind: str) -> None:
    edit = "INSERT OR IGNORE INTO edits VALUES (?, ?, ?, ?, NULL, (SELECT coalesce(max(id), 0) FROM frames), NULL)"
    db.execute(edit, [edit_id, made_at, description, kind])


def _decide(db: Database, edit_id: int, key: Key, value: Any) -> None:
    if edit_id == _CARRIED_OVER_ID:
        began = db.execute("SELECT coalesce(min(last_frame_at), 0) FROM bursts").fetchone()[0]
        _add_edit(db, edit_id, began, "Details and corrections carried over from release 0.1", "final")
    db.execute("INSERT OR IGNORE INTO decisions VALUES (?, ?, ?, ?, ?)", [*key, edit_id, json.dumps(value)])


def _part_replaced_frames(db: Database) -> None:
    """Replaced frames shared a burst with those that count instead. Now each side has a burst of its own."""
    by_rival_burst: dict[int, list[Row]] = defaultdict(list)
    orphans: dict[int, list[int]] = defaultdict(list)
    query = """SELECT old.id, old.burst_id, rival.id AS rival_id, rival.burst_id AS rival_burst_id
               FROM old_frames old LEFT JOIN old_frames rival ON rival.path = old.path AND NOT +rival.replaced
               WHERE old.replaced = 1 GROUP BY old.id"""
    for frame in db.execute(query).fetchall():
        if frame["rival_id"] is None:
            orphans[frame["burst_id"]].append(frame["id"])
        else:
            update(db, "frames", frame["id"], {"overwritten_by": frame["rival_id"]})
            by_rival_burst[frame["rival_burst_id"]].append(frame)
    for burst_id, replaced in by_rival_burst.items():
        _part_from_rivals(db, burst_id, replaced)
    for burst_id, frame_ids in orphans.items():  # what replaced them was moved away, and they never counted again
        part = bursts.split(db, bursts.require(db, burst_id), frame_ids)
        db.execute("DELETE FROM decisions WHERE subject = 'burst' AND subject_id = ? AND field = 'excluded'", [part.id])
        _decide(db, _CARRIED_OVER_ID, (Subject.BURST, part.id, "excluded"), True)


def _part_from_rivals(db: Database, burst_id: int, replaced: list[Row]) -> None:
    old = db.execute("SELECT * FROM old_bursts WHERE id = ?", [burst_id]).fetchone()
    earlier = [frame["id"] for frame in replaced]
    if old["overwritten"] and not old["excluded"]:  # the question is open, and concerns only the newer frames
        newer_from = min(frame["rival_id"] for frame in replaced)
        query = "SELECT id FROM frames WHERE burst_id = ? AND id < ?"
        earlier += [row[0] for row in db.execute(query, [burst_id, newer_from])]
    part = bursts.split(db, bursts.require(db, burst_id), earlier)
    update(db, "bursts", part.id, {"ended": True, "news": None, "last_frame_at": part.last_frame_at - 1})
    if (not old["overwritten"] or old["excluded"]) and "answer" not in decisions.about(db, Subject.BURST, burst_id):
        _decide(db, _CARRIED_OVER_ID, (Subject.BURST, burst_id, "answer"), Answer.RETAKE)
