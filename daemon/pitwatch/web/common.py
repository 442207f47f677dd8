"""What the routes share."""

from collections.abc import Iterator
from contextlib import closing
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, HTTPException, Path, Query, Request, Response

from pitwatch.records import Verdict, as_text
from pitwatch.store import Database, bursts, chips, connect, edits, frames
from pitwatch.store.database import Row
from pitwatch.web.backend import Backend


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Daemon = Annotated[Backend, Depends(_backend)]


def _database(backend: Daemon) -> Iterator[Database]:
    with closing(connect(backend.settings.state.dir)) as db:
        yield db


Db = Annotated[Database, Depends(_database)]
RowId = Annotated[int, Path(ge=0, lt=2**63)]


def found(row: Row | None, what: str) -> Row:
    if row is None:
        raise HTTPException(404, f"There is no such {what}.")
    return row


def _chip(db: Db, chip_id: Annotated[str, Query(alias="id")]) -> Row:
    return found(chips.get(db, chip_id), "chip")


Chip = Annotated[Row, Depends(_chip)]


def attachment(content: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name.replace('/', '_'), safe='')}"
    kind = "text/csv" if name.endswith(".csv") else "application/json"
    return Response(content, media_type=kind, headers={"Content-Disposition": disposition})


def last_edit(db: Database) -> dict[str, Any]:
    """The answer to every change: what an undo would now take back."""
    edit = edits.last(db)
    return {"edit": edit and {"id": edit["id"], "description": edit["description"]}}


def frame_brief(frame: Row) -> dict[str, Any]:
    plain = ("id", "page", "chip", "burst", "burst_id", "verdict", "confidence", "edge_width_px", "pit_count")
    flags = {column: bool(frame[column]) for column in ("reviewed", "on_disk")}
    image = None
    if frame["on_disk"] and frame["machine_verdict"] != Verdict.UNREADABLE:
        image = f"/api/frames/{frame['id']}/image?content={frame['content_hash'][:12]}"
    return {column: frame[column] for column in plain} | flags | {"path": as_text(frame["path"]), "image": image}


def burst_record(db: Database, burst: Row) -> dict[str, Any]:
    members = sorted(frames.of_burst(db, burst["id"]), key=frames.in_shooting_order)
    return {
        "id": burst["id"],
        "chip": burst["chip"],
        "name": bursts.label(burst),
        "ended": bool(burst["ended"]),
        "excluded": bool(burst["excluded"]),
        "restorable": len(frames.of_burst(db, burst["id"], replaced=True)),
        "counts": {verdict: sum(frame["verdict"] == verdict for frame in members) for verdict in Verdict},
        "frames": [frame_brief(frame) for frame in members],
    }
