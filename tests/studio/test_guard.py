import re
import socket

import httpx
import psutil
import pytest
from studio_support import step

from kutna.core.errors import KutnaError
from kutna.studio.server import application, serving

ROUTES = [
    (method.upper(), re.sub(r"\{\w+\}", "x", route))
    for route, methods in application().openapi()["paths"].items()
    for method in methods
] + [("GET", route) for route in ("/", "/index.html", "/plotly.js", "/assets/x.js", "/no/such/route")]


@pytest.fixture
def stranger(studio):
    with httpx.Client(base_url=studio.base_url, trust_env=False) as client:
        yield client


def test_no_route_answers_without_the_cookie(studio, stranger):
    token, (cookie,) = studio.address.partition("=")[2], studio.cookies.keys()
    assert len(ROUTES) > 25
    for method, route in ROUTES:
        assert stranger.request(method, route).status_code == 401, route
        assert stranger.request(method, route, params={"token": "é"}).status_code == 401, route
        assert stranger.request(method, route, headers={"Cookie": f"{cookie}={token}"}).status_code == 401, route
        if route != "/":
            assert stranger.request(method, route, params={"token": token}).status_code == 401, route


def test_no_route_answers_another_page_even_with_the_cookie(studio):
    port = studio.base_url.port
    for headers in (
        {"Host": f"other.invalid:{port}"},
        {"Host": "127.0.0.1"},
        {"Host": f"127.0.0.1:{port + 1}"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": f"https://127.0.0.1:{port}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        for method, route in ROUTES:
            if route != "/" or "Sec-Fetch-Site" not in headers:
                assert studio.request(method, route, headers=headers).status_code == 403, (route, headers)
    own = {"Origin": f"http://127.0.0.1:{port}", "Sec-Fetch-Site": "same-origin"}
    assert studio.get("/api/home", headers=own).status_code == 200


def test_a_websocket_gets_no_further(stranger):
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    assert stranger.get("/api/home", headers=upgrade | {"Sec-WebSocket-Key": "a" * 22 + "=="}).status_code == 401


def test_the_token_is_traded_for_a_cookie(studio, stranger):
    trade = stranger.get(studio.address)
    assert (trade.status_code, trade.headers["location"]) == (303, "/")
    assert re.search(r"HttpOnly.*SameSite=strict", trade.headers["set-cookie"])
    answer = stranger.get("/api/home")
    assert answer.status_code == 200
    assert "default-src 'self'" in answer.headers["content-security-policy"]


def test_it_listens_on_loopback_alone(studio):
    own = [each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN]
    assert [address.ip for address in own if address.port == studio.base_url.port] == ["127.0.0.1"]


def test_a_port_in_use_gets_a_message(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(KutnaError, match="Choose another with --port"),
        serving(tmp_path, taken.getsockname()[1]),
    ):
        pass


def test_a_page_from_the_folder_is_sandboxed(studio):
    (studio.folder / "page.html").write_text("<p>Hello</p>")
    policy = studio.get("/api/report", params={"path": "page.html"}).headers["content-security-policy"]
    assert policy.startswith("sandbox allow-scripts; default-src 'none';")
    assert "attachment" in studio.get("/api/download", params={"path": "page.html"}).headers["content-disposition"]


def test_opening_a_process_runs_nothing(studio):
    process = studio.create(step("golf", "read", source="sample:golf"), step("out", "write", "golf", path="ran.csv"))
    studio.ask("POST", "process/open", path=process["path"])
    studio.ask("GET", "process/code", path=process["path"])
    studio.ask("GET", "process/columns", path=process["path"], step="out")
    assert set(studio.states(process).values()) == {"stale"}
    studio.refusal("POST", "preview", {"op": "write", "settings": {"path": "ran.csv"}})
    assert not (studio.folder / "ran.csv").exists()
