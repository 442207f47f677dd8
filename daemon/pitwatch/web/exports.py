"""Exports asked for on the page. One runs at a time, and is offered only while it is still up to date."""

import shutil
import threading
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import structlog
from fastapi import APIRouter, Body, HTTPException, Request
from fastapi.responses import FileResponse

from pitwatch.chips import Summaries
from pitwatch.chips.calibrations import UnknownNameError
from pitwatch.reports.export import Exporter, contents_key
from pitwatch.store import Database, connect
from pitwatch.web.common import Daemon, Db
from pitwatch.web.models import Model

_COMPRESSED = {".png", ".jpg", ".jpeg", ".pdf"}
log = structlog.get_logger()
router = APIRouter(prefix="/api/export")


class ExportStatus(Model):
    state: Literal["none", "running", "ready", "outdated", "failed"]
    name: str | None = None
    progress: float | None = None
    missing_pictures: int = 0  # files that are gone or changed
    cause: str | None = None


class PageExport:
    def __init__(self, state: Path) -> None:
        self._folder = state / "last-export"
        self.archive = self._folder / "export.zip"
        self._status, self._key = ExportStatus(state="none"), ""
        self._lock = threading.Lock()

    def status(self, db: Database, summaries: Summaries) -> ExportStatus:
        status = self._status
        if status.state != "ready":
            return status
        try:
            current = contents_key(db, summaries, [status.name or ""]) == self._key
        except UnknownNameError:
            current = False
        return status if current else status.model_copy(update={"state": "outdated"})

    def start(self, db: Database, summaries: Summaries, name: str) -> None:
        key = contents_key(db, summaries, [name])
        with self._lock:
            if self._status.state == "running":
                raise HTTPException(409, f"The export of {self._status.name} is still running.")
            self._status, self._key = ExportStatus(state="running", name=name, progress=0), key
        threading.Thread(target=self._run, args=[summaries, name], daemon=True).start()

    def _run(self, summaries: Summaries, name: str) -> None:
        files, missing = self._folder / "files", 0
        try:
            shutil.rmtree(self._folder, ignore_errors=True)
            with closing(connect(summaries.settings.state.dir)) as db:
                exporter = Exporter(db, summaries, [name], files)
                for done, gap in enumerate(exporter.run()):
                    missing += gap is not None
                    self._status = ExportStatus(state="running", name=name, progress=done / exporter.steps)
            with zipfile.ZipFile(self.archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for file in sorted(files.rglob("*")):
                    method = zipfile.ZIP_STORED if file.suffix.lower() in _COMPRESSED else None
                    archive.write(file, file.relative_to(files), method)
            shutil.rmtree(files)
            self._status = ExportStatus(state="ready", name=name, progress=1, missing_pictures=missing)
        except Exception as error:
            log.warning("export failed", name=name, cause=str(error))
            self._status = ExportStatus(state="failed", name=name, cause=str(error))


@router.post("")
def start(request: Request, backend: Daemon, db: Db, name: Annotated[str, Body(embed=True)]) -> ExportStatus:
    request.app.state.export.start(db, backend.summaries, name)
    return status(request, backend, db)


@router.get("")
def status(request: Request, backend: Daemon, db: Db) -> ExportStatus:
    export: PageExport = request.app.state.export
    return export.status(db, backend.summaries)


@router.get("/export.zip", response_class=FileResponse)
def download(request: Request, backend: Daemon, db: Db) -> FileResponse:
    current = status(request, backend, db)
    if current.state == "outdated":
        raise HTTPException(409, f"{current.name} has changed since it was exported. Export it again.")
    if current.state != "ready":
        raise HTTPException(404, "No export is ready.")
    name = f"{current.name}.zip".replace("/", "_")
    return FileResponse(request.app.state.export.archive, filename=name, headers={"Cache-Control": "no-store"})
