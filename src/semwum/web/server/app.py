"""The ASGI application: its routes, middleware and error handlers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike
from semwum.model import Model
from semwum.rdf import QuerySyntaxError
from semwum.web.query_runner import QueryRunner
from semwum.web.server.explorer import ReportCache, add_explorer_routes
from semwum.web.server.metrics import RequestMetrics, ServerMetrics, add_metrics_route
from semwum.web.server.middleware import DirectRoutes, RequestGuard, refuse_forwarded
from semwum.web.server.recommendations import add_public_routes
from semwum.web.server.reloading import LiveModel
from semwum.web.server.settings import ServerSettings
from semwum.web.server.sparql import add_sparql_routes
from semwum.web.worker import WorkerStopped


def create_app(model: Model | PathLike, settings: ServerSettings | None = None) -> FastAPI:
    """Make the application, to run under any ASGI server.

    Parameters
    ----------
    model
        A model, or the path of a model file, which is loaded again whenever it is replaced.
    settings
        What to offer to whom. By default, those of `ServerSettings()`.

    Returns
    -------
    fastapi.FastAPI
        The application. The server that runs it must close idle connections and start any workers.

    Examples
    --------
    >>> from fastapi.testclient import TestClient
    >>> from semwum.web.server import create_app
    >>> client = TestClient(create_app("site.semwum"), "http://localhost")
    >>> len(client.get("/recommend?page=/courses/cs480/&top=3").json())
    3
    """
    settings = settings or ServerSettings()
    live = LiveModel(model, settings)
    metrics = ServerMetrics(live, settings.workers)
    queries, reports = QueryRunner(settings.query_seconds), ReportCache(settings.quality)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with live.watching(), closing(queries), closing(reports):
            yield

    app = FastAPI(
        title="semwum",
        version=version("semwum"),
        openapi_url=None,  # it is among the owner's routes; FastAPI's viewers need the internet
        lifespan=lifespan,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # traces hold URLs
        exception_handlers={
            SemwumError: _refused,
            ClientDisconnect: _refused,
            WorkerStopped: _failed,
        },
    )
    add_public_routes(app.router, live, settings)
    owners = APIRouter(dependencies=[] if settings.explorer else [Depends(refuse_forwarded)])
    if settings.metrics or settings.offers_explorer:
        add_metrics_route(app.router if settings.metrics else owners, metrics)
    if settings.offers_explorer:
        add_explorer_routes(owners, live, reports, settings)
        add_sparql_routes(owners, live, queries)

        @owners.get("/openapi.json", include_in_schema=False)
        def openapi() -> dict[str, Any]:
            return app.openapi()

    paths = {getattr(route, "path", "") for route in (*app.routes, *owners.routes)}
    app.state.live = live
    app.include_router(owners)
    app.add_middleware(DirectRoutes, app, "/recommend")
    app.add_middleware(RequestGuard, settings)
    if settings.allow_origins:
        app.add_middleware(CORSMiddleware, settings.allow_origins, allow_methods=["GET", "POST"])
    app.add_middleware(RequestMetrics, metrics.seconds, paths)
    return app


async def _refused(request: Request, error: Exception) -> JSONResponse:
    is_placed = isinstance(error, QuerySyntaxError)
    return JSONResponse({"detail": str(error)} | (vars(error) if is_placed else {}), 400)


async def _failed(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": "The process that reads the model ended. Check memory."}, 503)
