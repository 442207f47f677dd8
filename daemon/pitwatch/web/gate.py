"""Holding requests while one daemon gives way to the next, and refusing them before there is any."""

import asyncio
import time

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_NEED_NO_DAEMON = ("/static/", "/api/settings", "/api/stop")
_NO_FOLDER = "No capture folder is being watched. Choose one on the page."
_LONGEST_DRAIN_SECONDS = 5


class Gate:
    """The daemon's thread opens and closes it, and the web server's thread passes through."""

    def __init__(self) -> None:
        self.has_daemon = False
        self._open = False
        self._inside = 0

    def open(self, has_daemon: bool) -> None:
        self.has_daemon, self._open = has_daemon, True

    def close(self) -> None:
        """Returns once the requests under way have been answered, or have had their time."""
        self._open = False
        deadline = time.monotonic() + _LONGEST_DRAIN_SECONDS
        while self._inside and time.monotonic() < deadline:
            time.sleep(0.01)

    def around(self, app: ASGIApp) -> ASGIApp:
        """As middleware."""

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["path"].startswith(_NEED_NO_DAEMON):
                await app(scope, receive, send)
                return
            while not self._open:
                await asyncio.sleep(0.02)
            self._inside += 1
            try:
                refusal = JSONResponse({"detail": _NO_FOLDER, "healthy": False, "problem": _NO_FOLDER}, 503)
                await (app if self.has_daemon or scope["path"] == "/" else refusal)(scope, receive, send)
            finally:
                self._inside -= 1

        return guarded
