"""Chips and their bursts. A chip's id holds slashes, so it travels as `?id=`."""

import json
import statistics
import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Response

from pitwatch.chips import corrections
from pitwatch.reports import tables
from pitwatch.store import bursts, chips, frames, transaction
from pitwatch.web.common import Chip, Daemon, Db, RowId, attachment, burst_record, found, last_edit

router = APIRouter(prefix="/api")


ChipName = Annotated[str, Body(embed=True, max_length=500)]


@router.get("/chips")
def list_chips(backend: Daemon, db: Db) -> dict[str, Any]:
    return {"chips": backend.summaries.all(db)}


@router.get("/chip")
def show_chip(backend: Daemon, db: Db, chip: Chip) -> dict[str, Any]:
    records = [burst_record(db, burst) for burst in bursts.of_chip(db, chip["id"])]
    records = [record for record in records if record["frames"] or record["restorable"]]
    for record in records:
        widths = [frame["edge_width_px"] for frame in record["frames"] if frame["verdict"] == "good"]
        record["good_edge_width_px"] = statistics.median(filter(None, widths)) if any(widths) else None
    focused = [record for record in records if record["good_edge_width_px"] and not record["excluded"]]
    best = min(focused, key=lambda record: record["good_edge_width_px"], default=None)
    return backend.summaries.of(db, chip) | {"bursts": records, "best_focused_burst": best and best["id"]}


@router.get("/chip/{name}")
def download(backend: Daemon, db: Db, chip: Chip, name: Literal["pits.csv", "frames.csv", "summary.json"]) -> Response:
    if name == "pits.csv":
        content = tables.pits_csv(backend.summaries.pits_by_frame(db, chip["id"]))
    elif name == "frames.csv":
        content = tables.frames_csv(sorted(frames.of_chip(db, chip["id"]), key=frames.in_shooting_order))
    else:
        content = json.dumps(backend.summaries.of(db, chip), indent=2).encode()
    return attachment(content, f"{chip['id']}_{name}")


@router.post("/chip/merge")
def merge(db: Db, chip: Chip, into: ChipName) -> dict[str, Any]:
    with transaction(db):
        corrections.merge_chips(db, chip, found(chips.get(db, into), "chip to merge into"), time.time())
        return last_edit(db)


@router.post("/bursts/{burst_id}/move")
def move(db: Db, burst_id: RowId, chip: ChipName) -> dict[str, Any]:
    with transaction(db):
        corrections.move_burst(db, found(bursts.get(db, burst_id), "burst"), chip, time.time())
        return last_edit(db)


@router.post("/bursts/{burst_id}/exclude")
def exclude(db: Db, burst_id: RowId, excluded: Annotated[bool, Body(embed=True)]) -> dict[str, Any]:
    with transaction(db):
        corrections.exclude_burst(db, found(bursts.get(db, burst_id), "burst"), excluded, time.time())
        return last_edit(db)


@router.post("/bursts/{burst_id}/restore")
def restore(db: Db, burst_id: RowId) -> dict[str, Any]:
    with transaction(db):
        corrections.restore_overwritten(db, found(bursts.get(db, burst_id), "burst"), time.time())
        return last_edit(db)


@router.post("/edits/{edit_id}/undo")
def undo(db: Db, edit_id: RowId) -> dict[str, Any]:
    with transaction(db):
        corrections.undo(db, edit_id)
        return last_edit(db)
