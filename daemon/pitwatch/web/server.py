"""Serving the application on a thread of its own."""

import contextlib
import errno
import mimetypes
import socket
import sqlite3
import threading
from collections.abc import Callable, Iterator
from importlib import resources
from pathlib import Path

import psutil
import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from pitwatch.chips.calibrations import UnknownNameError
from pitwatch.chips.corrections import CorrectionError
from pitwatch.chips.details import ConflictError
from pitwatch.chips.table import TableError
from pitwatch.physics.specimen import PhysicsError
from pitwatch.settings import SettingsError, WebSettings
from pitwatch.store.history import UndoError
from pitwatch.web import (
    alerts_api,
    chips_api,
    details_api,
    exports,
    focus_api,
    frames_api,
    history_api,
    now_api,
    physics_api,
    pits_api,
    settings_api,
    setup_api,
    status_api,
)
from pitwatch.web.access import AccessGuard
from pitwatch.web.backend import Backend
from pitwatch.web.gate import Gate
from pitwatch.web.previews import Previews
from pitwatch.web.repeats import OnceOnly
from pitwatch.web.settings_api import Controls

# Python asks the Windows registry, where other programs often leave wrong types. Browsers then refuse the scripts.
for _suffix, _type in {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}.items():
    mimetypes.add_type(_type, _suffix)


def build_app(settings: WebSettings, gate: Gate) -> FastAPI:
    app = FastAPI(title="Pitwatch", docs_url=None, redoc_url=None)  # those pages load scripts from the internet
    app.add_middleware(gate.around)
    app.add_middleware(OnceOnly)
    app.add_middleware(AccessGuard, settings=settings)
    for module in (
        status_api,
        now_api,
        chips_api,
        details_api,
        frames_api,
        pits_api,
        history_api,
        alerts_api,
        physics_api,
        exports,
        settings_api,
        focus_api,
        setup_api,
    ):
        app.include_router(module.router)
    static = Path(str(resources.files("pitwatch.web") / "static"))
    app.mount("/static", StaticFiles(directory=static))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(
            static / ("index.html" if gate.has_daemon else "first-run.html"), headers={"Cache-Control": "no-store"}
        )

    @app.exception_handler(ConflictError)
    def undecided(_: Request, error: ConflictError) -> JSONResponse:
        conflict = details_api.Conflict(detail=str(error), differences=error.differences, choices=error.choices)
        return JSONResponse(conflict.model_dump(mode="json"), 409)

    @app.exception_handler(CorrectionError)
    @app.exception_handler(UndoError)
    @app.exception_handler(PhysicsError)
    @app.exception_handler(TableError)
    @app.exception_handler(UnknownNameError)
    def refused(_: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 404 if isinstance(error, UnknownNameError) else 409)

    @app.exception_handler(SettingsError)
    def unacceptable(_: Request, error: SettingsError) -> JSONResponse:
        by_field = [{"loc": [key], "msg": text} for key, text in error.mistakes.items()]
        return JSONResponse({"detail": by_field or str(error)}, 422)

    @app.exception_handler(sqlite3.DatabaseError)
    def unavailable(_: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": f"The database cannot be used just now: {error}."}, 503)

    return app


def listen(settings: WebSettings) -> socket.socket:
    host, port = settings.host, settings.port
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise SettingsError(f"web.host and web.port: {host}:{port} cannot be opened: {error.strerror}") from error
        raise SettingsError(
            f"web.port: port {port} is in use{_holder_of(port)}. Stop that, or choose another port with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _holder_of(port: int) -> str:
    with contextlib.suppress(psutil.Error):
        for connection in psutil.net_connections("tcp"):
            if connection.status == psutil.CONN_LISTEN and connection.laddr[1:] == (port,) and connection.pid:
                return f" by process {connection.pid} ({psutil.Process(connection.pid).name()})"
    return ", perhaps by another Pitwatch"


def page_address(host: str, port: int) -> str:
    """As a browser on this PC reaches it."""
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    return f"http://{shown}:{port}/"


class Site(contextlib.ExitStack):
    """The web server, which outlasts each daemon. It takes its port when it first has something to show."""

    def __init__(self, controls: Controls, on_ready: Callable[[str], None]) -> None:
        super().__init__()
        self._settings, self._on_ready, self._gate = controls.settings.web, on_ready, Gate()
        self._app = build_app(self._settings, self._gate)
        self._app.state.controls = controls
        self._app.state.export = exports.PageExport(controls.settings.state.dir)
        self._url: str | None = None

    @contextlib.contextmanager
    def showing(self, backend: Backend | None) -> Iterator[str]:
        """Yields the page's address. Without a backend, it is the first-run page."""
        if backend:
            state = self._app.state
            state.backend, state.previews = backend, Previews(backend)
        self._gate.open(has_daemon=backend is not None)
        if self._url is None:
            self._url = self._start()
            self._on_ready(self._url)
        try:
            yield self._url
        finally:
            self._gate.close()

    def _start(self) -> str:
        listener = self.enter_context(listen(self._settings))
        config = uvicorn.Config(
            self._app, log_config=None, access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]], name="web", daemon=True)
        thread.start()

        @self.callback
        def stop() -> None:
            server.should_exit = True
            self._gate.open(has_daemon=False)  # lets go of the requests that wait
            thread.join(5)

        return page_address(self._settings.host, listener.getsockname()[1])
