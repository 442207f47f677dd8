"""What the routes share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Header, HTTPException, Path, Query, Request, Response

from pitwatch.store import Database, chips, connect
from pitwatch.web.backend import Backend

_MEDIA_TYPES = {
    "csv": "text/csv",
    "json": "application/json",
    "png": "image/png",
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Daemon = Annotated[Backend, Depends(_backend)]


def _database(backend: Daemon) -> Iterator[Database]:
    try:
        with backend.answering(), closing(connect(backend.settings.state.dir)) as db:
            yield db
    except sqlite3.DatabaseError as error:
        backend.note_database_error(error)
        raise


Db = Annotated[Database, Depends(_database)]
RowId = Annotated[int, Path(ge=0, lt=2**63)]
Browser = Annotated[
    str | None,
    Header(alias="Pitwatch-Browser", max_length=100, description="Keeps one client's undoing to its own changes."),
]


def found[Record](record: Record | None, what: str) -> Record:
    if record is None:
        raise HTTPException(404, f"There is no such {what}.")
    return record


def _chip(db: Db, chip_name: Annotated[str, Query(alias="id")]) -> chips.Chip:
    return found(chips.get(db, chip_name), "chip")


Chip = Annotated[chips.Chip, Depends(_chip)]


def attachment(content: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name.replace('/', '_'), safe='')}"
    kind = _MEDIA_TYPES[name.rpartition(".")[2]]
    return Response(content, media_type=kind, headers={"Content-Disposition": disposition})
