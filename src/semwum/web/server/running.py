"""Listening on a port until interrupted."""

import socket
import sys
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits

from semwum.errors import SemwumError
from semwum.files import PathLike
from semwum.model import Model
from semwum.progress import notes
from semwum.web.server.app import create_app
from semwum.web.server.settings import ServerSettings

_SWITCH_SECONDS = 0.0005  # how long a thread that loads a model may keep a request waiting


def serve(model: Model | PathLike, **options: Any) -> None:
    """Serve a model, or a file that may be replaced. The options are those of `ServerSettings`."""
    settings = ServerSettings(**options)
    run(create_app(model, settings), settings)


def run(app: ASGIApp, settings: ServerSettings) -> None:
    config = uvicorn.Config(
        app,
        access_log=False,  # it would hold visitors' addresses and pages
        log_level="error",
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=3,
    )
    usual = sys.getswitchinterval()
    with _listen(settings) as listener, threadpool_limits(1), suppress(KeyboardInterrupt):
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        address = f"http://{host}:{listener.getsockname()[1]}"
        if settings.explores:
            notes.info("Serving the explorer at %s/ and recommendations at /recommend.", address)
        else:
            notes.info("Serving recommendations at %s/recommend. --explorer adds more.", address)
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            uvicorn.Server(config).run([listener])
        finally:
            sys.setswitchinterval(usual)


def _listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except (OSError, TypeError) as error:  # the second is for a name that cannot be encoded
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise SemwumError(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. "
            "Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
