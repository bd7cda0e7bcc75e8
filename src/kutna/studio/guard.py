"""The one layer that decides who gets in. Whatever it does not expressly allow is refused."""

import secrets
from collections.abc import Mapping

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
# React Flow and Plotly set styles on elements, and Plotly's 3-D charts compile their shaders with eval.
_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# For a page from the user's folder. It gets an origin of its own, and can fetch nothing.
SANDBOX: Mapping[str, str] = {
    "Content-Security-Policy": "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'unsafe-inline'; img-src data: blob:; form-action 'none'; frame-ancestors 'self'"
}
_FOREIGN = "The studio answers only its own page, at its own address."
_UNKNOWN = "Open the address that kutna studio printed. It is new each time the studio starts."


class Guard:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._port = app, port
        self._token, self._pass = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        # Browsers share cookies among ports, so two studios need two names.
        self._cookie = f"kutna-{port}"
        self._hosts = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}

    @property
    def start_address(self) -> str:
        return f"http://{LOOPBACK}:{self._port}/?token={self._token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            await (self._own_answer(HTTPConnection(scope)) or self._app)(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})

    def _own_answer(self, request: HTTPConnection) -> Response | None:
        """A refusal, or the trade of the token for a cookie. `None` lets the request in."""
        host = request.headers.get("host")
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(request, 403, _FOREIGN)
        is_start = request.scope["path"] == "/" and request.scope["method"] == "GET"
        # An image or a link on a page at another port sends the cookie and no Origin.
        if not is_start and request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return _refusal(request, 403, _FOREIGN)
        if is_start and _equal(request.query_params.get("token"), self._token):
            trade = RedirectResponse("/", 303)
            trade.set_cookie(self._cookie, self._pass, httponly=True, samesite="strict")
            return trade
        if not _equal(request.cookies.get(self._cookie), self._pass):
            return _refusal(request, 401, _UNKNOWN)
        return None


def _equal(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(), secret.encode())


def _refusal(request: HTTPConnection, status: int, message: str) -> Response:
    if not request.scope["path"].startswith("/api/"):
        return PlainTextResponse(message, status)
    return JSONResponse({"message": message, "revision": None}, status)
