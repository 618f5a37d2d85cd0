"""Running the application on a port."""

import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike
from semwum.io.inputs import Texts
from semwum.model import Model
from semwum.recommend import DEFAULT_METHOD
from semwum.runtime.progress import notes
from semwum.web.server.app import create_app
from semwum.web.server.connections import Connections, TimedConnection
from semwum.web.server.metrics import multiprocess_mode
from semwum.web.server.settings import ServerSettings

_SWITCH_SECONDS = 0.0005  # how long a thread that loads a model may keep a request waiting


def serve(
    model: Model | PathLike,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    explorer: bool | None = None,
    metrics: bool = False,
    allow_origins: Sequence[str] = (),
    allow_hosts: Sequence[str] = (),
    method: str = DEFAULT_METHOD,
    never: Sequence[str] = (),
    text: Texts | None = None,
    query_seconds: float = 10,
    quality: bool = True,
    workers: int = 1,
) -> None:
    """Serve recommendations over HTTP until interrupted.

    Parameters
    ----------
    model
        A model, or the path of a model file, which is loaded again whenever it is replaced.
    host, port, explorer, metrics, allow_origins, allow_hosts
        Where to listen and what to offer to whom, as in `ServerSettings`.
    method, never, text, query_seconds, quality, workers
        How to answer, as in `ServerSettings`.

    Returns
    -------
    None
        Once the process is interrupted.

    Examples
    --------
    >>> from semwum.web.server import serve
    >>> serve("site.semwum", port=8000, never=["/news/**"])  # doctest: +SKIP
    """
    settings = ServerSettings(**{k: v for k, v in locals().items() if k != "model"})
    if workers > 1 and (obstacle := _obstacle_to_workers()):
        notes.warning("Running in one process, since `workers=` needs %s.", obstacle)
        settings = replace(settings, workers=1)
    run(create_app(model, settings), settings)


def run(app: FastAPI, settings: ServerSettings) -> None:
    """Run an application under Uvicorn, at the address in the settings."""
    connections = Connections(app)
    options: dict[str, Any] = {
        "app": connections,
        "http": partial(TimedConnection, connections),
        "access_log": False,  # it would hold visitors' addresses and pages
        "log_level": "error",
        "proxy_headers": False,
        "server_header": False,
        "ws": "none",
        "timeout_graceful_shutdown": 3,
    }
    with ExitStack() as stack, threadpool_limits(1), suppress(KeyboardInterrupt):
        listener = stack.enter_context(_listen(settings))
        _announce(settings, listener.getsockname()[1])
        if settings.workers > 1:
            from semwum.web.server.workers import run_workers  # Windows has no Gunicorn

            stack.enter_context(multiprocess_mode())
            run_workers(options, app.state.live, listener, settings.workers)
        else:
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_SWITCH_SECONDS)
            uvicorn.Server(uvicorn.Config(**options)).run([listener])


def _obstacle_to_workers() -> str | None:
    """Windows cannot fork, and the system libraries of macOS may crash in a forked process."""
    if sys.platform != "linux":
        return "Linux. Here, run several servers behind a proxy instead"
    if threading.current_thread() is not threading.main_thread():
        return "the main thread"
    return None


def _announce(settings: ServerSettings, port: int) -> None:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    address = f"http://{host}:{port}"
    if settings.offers_explorer:
        notes.info("Serving the explorer at %s/ and recommendations at /recommend.", address)
    else:
        notes.info("Serving recommendations at %s/recommend. `explorer=True` adds more.", address)


def _listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except (OSError, TypeError) as error:  # the second is for a name that cannot be encoded
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise SemwumError(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. "
            "Choose another `host=` or `port=`."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
