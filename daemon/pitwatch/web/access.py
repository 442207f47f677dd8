"""Who may read and who may change.

Another website in the operator's browser gets nothing: not by asking directly (Origin), nor by pointing a name of its
own at this machine (Host), nor by embedding the page or its images.
"""

import hmac
import ipaddress
import socket
from urllib.parse import unquote_to_bytes

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pitwatch.settings import WebSettings

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class AccessGuard:
    def __init__(self, app: ASGIApp, settings: WebSettings) -> None:
        self._app, self._token = app, settings.token
        self._local = _is_loopback(settings.host)
        self._names = {name.lower() for name in ("localhost", settings.host, *settings.allowed_hosts)}
        if not self._local:
            self._names |= {socket.gethostname().lower(), f"{socket.gethostname().lower()}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope["method"], scope["path"], Headers(scope=scope))
        app = JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _refusal(self, method: str, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        name = host[1 : host.find("]")] if host.startswith("[") else host.partition(":")[0]
        if name not in self._names and not _is_address(name):
            return 403, "This host name is not known. If it is yours, add it to web.allowed_hosts."
        foreign = headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}")
        following_link = path == "/" and method == "GET"
        if foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not following_link):
            return 403, "Other websites may not use Pitwatch."
        if method in ("GET", "HEAD"):
            return None
        if self._token is None:
            local = self._local and _is_loopback(name)  # another name means a proxy to the network
            return None if local else (403, "Pitwatch is open to the network, so changes need web.token to be set.")
        offered = headers.get("authorization", "").removeprefix("Bearer ").encode("latin-1")
        token = self._token.get_secret_value().encode()
        if hmac.compare_digest(offered, token) or hmac.compare_digest(unquote_to_bytes(offered), token):
            return None
        if offered.strip() not in (b"", b"Bearer"):
            return 401, "That token is not the right one. Changes need the token from the web.token setting."
        return 401, "Changes need the token from the web.token setting."


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(name: str) -> bool:
    return name == "localhost" or (_is_address(name) and ipaddress.ip_address(name).is_loopback)
