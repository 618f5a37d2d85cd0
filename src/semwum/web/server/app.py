"""The ASGI application: which routes a server has, and what stands in front of them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from prometheus_client import CollectorRegistry
from starlette.requests import ClientDisconnect

from semwum.errors import SemwumError
from semwum.files import PathLike
from semwum.model import Model
from semwum.web.querying import Queries
from semwum.web.server.exploring import Reports, add_exploring
from semwum.web.server.gate import Gate, refuse_forwarded
from semwum.web.server.live import LiveModel
from semwum.web.server.metrics import Timing, add_metrics
from semwum.web.server.recommending import add_recommending
from semwum.web.server.settings import ServerSettings
from semwum.web.server.sparql import add_sparql
from semwum.web.sidecar import Stopped


def create_app(model: Model | PathLike, settings: ServerSettings | None = None) -> FastAPI:
    """The server for any ASGI host. Given a path, it takes up that file whenever it is replaced."""
    settings = settings or ServerSettings()
    live, registry = LiveModel(model, settings), CollectorRegistry()
    queries, reports = Queries(settings.query_seconds), Reports(settings.quality)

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
        exception_handlers={SemwumError: _refused, ClientDisconnect: _refused, Stopped: _failed},
    )
    add_recommending(app.router, live, settings)
    owners = APIRouter(dependencies=[] if settings.explorer else [Depends(refuse_forwarded)])
    if settings.metrics or settings.explores:
        add_metrics(app.router if settings.metrics else owners, live, registry)
    if settings.explores:
        add_exploring(owners, live, reports, settings)
        add_sparql(owners, live, queries)

        @owners.get("/openapi.json", include_in_schema=False)
        def openapi() -> dict[str, Any]:
            return app.openapi()

    paths = {getattr(route, "path", "") for route in (*app.routes, *owners.routes)}
    app.include_router(owners)
    app.add_middleware(Gate, settings)
    if settings.allow_origins:
        app.add_middleware(CORSMiddleware, settings.allow_origins, allow_methods=["GET", "POST"])
    app.add_middleware(Timing, registry, paths)
    return app


async def _refused(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 400)


async def _failed(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": "The process that reads the model ended. Check memory."}, 503)
