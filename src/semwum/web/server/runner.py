"""Running the application on a port."""

import socket
import sys
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits

from semwum.errors import SemwumError
from semwum.files import PathLike
from semwum.inputs import Texts
from semwum.model import Model
from semwum.progress import notes
from semwum.recommend import DEFAULT_METHOD
from semwum.web.server.app import create_app
from semwum.web.server.connections import TimeoutProtocol, connection_limit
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
) -> None:
    """Serve recommendations over HTTP until interrupted.

    Parameters
    ----------
    model
        A model, or the path of a model file, which is loaded again whenever it is replaced.
    host, port, explorer, metrics, allow_origins, allow_hosts
        Where to listen and what to offer to whom, as in `ServerSettings`.
    method, never, text, query_seconds, quality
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
    run(create_app(model, settings), settings)


def run(app: ASGIApp, settings: ServerSettings) -> None:
    """Run an application under Uvicorn, at the address in the settings."""
    protocol: Any = partial(TimeoutProtocol, OrderedDict(), connection_limit())
    config = uvicorn.Config(
        app,
        http=protocol,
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
        if settings.offers_explorer:
            notes.info("Serving the explorer at %s/ and recommendations at /recommend.", address)
        else:
            notes.info(
                "Serving recommendations at %s/recommend. `explorer=True` adds more.", address
            )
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
            "Choose another `host=` or `port=`."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
