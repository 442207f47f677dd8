import asyncio

import httpx
import pytest
from starlette.responses import Response

from pitwatch.settings import WebSettings
from pitwatch.web.access import AccessGuard
from tests.scenes import picture, save


def status(method, headers, path="/api", **settings):
    """In this process: no socket is opened."""
    transport = httpx.ASGITransport(AccessGuard(Response(), WebSettings(**settings)))
    request = httpx.Request(method, f"http://127.0.0.1:8039{path}", headers=headers)
    return asyncio.run(transport.handle_async_request(request)).status_code


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Host": "elsewhere.example:8039", "Origin": "http://elsewhere.example:8039"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_website_can_neither_read_nor_change(method, headers):
    assert status(method, headers) == 403


def test_the_page_itself_scripts_and_links_are_let_in():
    assert status("POST", {"Origin": "http://127.0.0.1:8039"}) == status("POST", {"Host": "localhost:8039"}) == 200
    assert status("GET", {"Sec-Fetch-Site": "cross-site"}, "/") == 200


def test_open_to_the_network_changes_need_the_token():
    opened = {"host": "0.0.0.0"}
    assert (status("GET", {}, **opened), status("POST", {}, **opened)) == (200, 403)
    assert status("POST", {"Authorization": "Bearer wrong"}, token="señal", **opened) == 401
    assert status("POST", {"Authorization": "Bearer se%C3%B1al"}, token="señal", **opened) == 200


def test_a_proxy_name_must_be_listed_and_counts_as_the_network():
    proxy = {"Host": "scope.example"}
    assert [status(method, proxy, allowed_hosts=["scope.example"]) for method in ("GET", "POST")] == [200, 403]


def test_the_daemon_is_guarded_and_serves_images_only_by_id(service):
    save(service.capture / "c/1.png", picture())
    service.start().expect(good=1)
    assert service.url.startswith("http://127.0.0.1:")
    assert service.http.get("/api/chips", headers={"Host": "elsewhere.example"}).status_code == 403
    image = service.http.get(service.frames("c")[0]["image"])
    assert (image.content[:2], image.headers["Cross-Origin-Resource-Policy"]) == (b"\xff\xd8", "same-origin")
    assert service.http.get("/api/frames/c%2F1.png/image").status_code == 404
