"""Exports asked for on the page. One runs at a time, in its own process, to keep Matplotlib out of the daemon."""

import multiprocessing
import shutil
import threading
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Request
from fastapi.responses import FileResponse

from pitwatch.chips import Summaries
from pitwatch.chips.calibrations import chips_named
from pitwatch.settings import Settings
from pitwatch.store import connect
from pitwatch.web.common import Db

router = APIRouter(prefix="/api/export")


def _export(settings: Settings, name: str, folder: Path, progress: Connection) -> None:
    from pitwatch.reports.export import Exporter

    try:
        shutil.rmtree(folder, ignore_errors=True)
        with closing(connect(settings.state.dir)) as db:
            exporter = Exporter(db, Summaries(settings), [name], folder / "files")
            for done, _ in enumerate(exporter.run()):
                progress.send({"progress": done / exporter.steps})
        shutil.make_archive(str(folder / "export"), "zip", folder / "files")
        shutil.rmtree(folder / "files")
        progress.send({"state": "ready", "progress": 1})
    except Exception as error:
        with suppress(OSError):
            progress.send({"state": "failed", "cause": str(error)})


class PageExport:
    def __init__(self, state: Path) -> None:
        self.status: dict[str, Any] = {"state": "none"}
        self.folder = state / "last-export"
        self._lock = threading.Lock()

    def start(self, settings: Settings, name: str) -> None:
        with self._lock:
            if self.status["state"] == "running":
                raise HTTPException(409, f"The export of {self.status['name']} is still running.")
            self.status = {"state": "running", "name": name, "progress": 0}
        threading.Thread(target=self._follow, args=[settings, name], daemon=True).start()

    def _follow(self, settings: Settings, name: str) -> None:
        spawn = multiprocessing.get_context("spawn")
        reports, far_end = spawn.Pipe(duplex=False)
        process = spawn.Process(target=_export, args=(settings, name, self.folder, far_end), daemon=True)
        process.start()
        far_end.close()
        try:
            while self.status["state"] == "running":
                self.status = self.status | reports.recv()
        except EOFError:
            self.status = self.status | {"state": "failed", "cause": "Its process ended early."}
        process.join()


@router.post("")
def start(request: Request, db: Db, name: Annotated[str, Body(embed=True)]) -> dict[str, Any]:
    chips_named(db, name, series=True, chip=True)
    request.app.state.export.start(request.app.state.backend.settings, name)
    return status(request)


@router.get("")
def status(request: Request) -> dict[str, Any]:
    return dict(request.app.state.export.status)


@router.get("/export.zip")
def download(request: Request) -> FileResponse:
    export: PageExport = request.app.state.export
    if export.status["state"] != "ready":
        raise HTTPException(404, "No export is ready.")
    return FileResponse(export.folder / "export.zip", filename=f"{export.status['name'].replace('/', '_')}.zip")
