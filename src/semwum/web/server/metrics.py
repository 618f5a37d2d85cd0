"""Prometheus metrics. Their labels come from a fixed set, and never from a visitor."""

from collections.abc import Collection
from functools import cache
from time import perf_counter

from fastapi import APIRouter, Response
from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semwum.web.server.reloading import LiveModel

BUCKETS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.5, 2, 10)


def add_metrics_route(routes: APIRouter, live: LiveModel, registry: CollectorRegistry) -> None:
    ProcessCollector(registry=registry)
    for name, meaning, value in (
        ("edition", "How many models were taken up.", lambda: live.edition.number),
        ("loaded_timestamp_seconds", "When the last one was.", lambda: live.edition.loaded),
        ("refusals", "How many replaced files were unusable.", lambda: live.refusals),
        ("stale", "1 while the file is unusable.", lambda: live.stale),
        ("sessions", "The sessions in the model.", lambda: len(live.edition.model.sessions)),
    ):
        Gauge(f"semwum_model_{name}", meaning, registry=registry).set_function(value)

    @routes.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Requests, the model and the process, for Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class RequestMetrics:
    """Counts and times requests by route and status."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry, paths: Collection[str]) -> None:
        self.app, self.paths = app, paths
        seconds = Histogram(
            "semwum_request_seconds",
            "The time to answer a request.",
            ["route", "status"],
            registry=registry,
            buckets=BUCKETS,
        )
        self.series = cache(seconds.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start, status = perf_counter(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self.app(scope, receive, send_noted)
        finally:
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            route = path if path in self.paths else "other"
            self.series(route, status).observe(perf_counter() - start)
