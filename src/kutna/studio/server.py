"""Putting the studio together, and serving it on this machine alone."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles

from kutna.core.errors import KutnaError
from kutna.studio.api import router
from kutna.studio.guard import LOOPBACK, Guard
from kutna.studio.messages import Fault
from kutna.studio.workspace import Workspace

# A browser keeps its preferences and unsaved edits by port, so a restart should come back to the same one.
_USUAL_PORTS = range(8472, 8482)
_PLOTLY = Path(str(resources.files("plotly") / "package_data" / "plotly.min.js"))


def application() -> FastAPI:
    """The routes and the page, with no guard and no workspace yet."""
    app = FastAPI(
        title="Kutna studio",
        openapi_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={KutnaError: _user_fault, RequestValidationError: _malformed},
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.include_router(router)
    app.add_api_route("/plotly.js", _plotly, include_in_schema=False)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


@contextmanager
def serving(folder: Path, port: int | None = 0) -> Iterator[str]:
    """Serve from a thread while the block lasts, and give the start address.

    Port 0 is any free one. With no port, it is the first free one of the usual ones.
    """
    if not folder.is_dir():
        raise KutnaError(f"There is no folder {folder}. Name the folder that holds your data and processes.")
    with _listening(port) as listener, closing(Workspace(folder)) as workspace:
        app = application()
        app.state.workspace = workspace
        guard = Guard(app, listener.getsockname()[1])
        # An access log would hold the token.
        quiet: dict[str, Any] = {"log_level": "warning", "access_log": False}
        config = uvicorn.Config(guard, lifespan="off", proxy_headers=False, timeout_graceful_shutdown=3, **quiet)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield guard.start_address
        finally:
            server.should_exit = True
            thread.join()


def _listening(port: int | None) -> socket.socket:
    if port is None:
        for usual in _USUAL_PORTS:
            with suppress(KutnaError):
                return _listening(usual)
    try:
        listener = socket.create_server((LOOPBACK, port or 0))
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno).lower() if isinstance(error, OSError) and error.errno else "there is none"
        raise KutnaError(f"Cannot listen on port {port}: {reason}. Choose another with --port.") from None
    # Without this, each small answer would wait 40 ms for the one before it to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def _plotly() -> Response:
    return FileResponse(_PLOTLY, media_type="text/javascript", headers={"Cache-Control": "private, max-age=3600"})


async def _user_fault(_: Request, error: KutnaError) -> Response:
    fault = Fault(message=str(error), revision=getattr(error, "revision", None))
    return JSONResponse(fault.model_dump(), getattr(error, "status", 400))


async def _malformed(_: Request, error: RequestValidationError) -> Response:
    """Unlike the usual answer, it does not repeat the request, which may hold a password."""
    first = error.errors()[0]
    message = f"The request is malformed at {'.'.join(map(str, first['loc']))}: {first['msg']}."
    return JSONResponse(Fault(message=message).model_dump(), 422)
