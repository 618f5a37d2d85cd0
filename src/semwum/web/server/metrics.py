"""Prometheus metrics. Their labels come from a fixed set, and never from a visitor."""

import os
from collections.abc import Awaitable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from fastapi import APIRouter, Response
from prometheus_client import Histogram, Metric, ProcessCollector, values
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semwum.web.server.reloading import LiveModel

BUCKETS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.5, 2, 10)
_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


@contextmanager
def multiprocess_mode() -> Iterator[None]:
    """While this lasts, each process counts in files of a folder, from which any can report all."""
    environment, usual = os.environ.copy(), values.ValueClass
    with TemporaryDirectory(prefix="semwum-") as os.environ[_FOLDER]:
        values.ValueClass = values.get_value_class()  # the library chose one when it was imported
        try:
            yield
        finally:
            values.ValueClass = usual
            del os.environ[_FOLDER]
            os.environ.update(environment)


class ServerMetrics(Collector):
    """The requests, the model and the processes of a whole server."""

    def __init__(self, live: LiveModel, workers: int) -> None:
        self._live, self._workers = live, workers
        self.seconds = Histogram(
            "semwum_request_seconds",
            "The time to answer a request.",
            ["route", "status"],
            buckets=BUCKETS,
            registry=None,
        )

    def collect(self) -> Iterator[Metric]:
        live = self._live
        for name, meaning, value in (
            ("edition", "How many models were taken up.", live.edition.number),
            ("loaded_timestamp_seconds", "When the last one was.", live.edition.loaded),
            ("refusals", "How many replaced files were unusable.", live.refusals),
            ("stale", "1 while the file is unusable.", live.stale),
            ("sessions", "The sessions in the model.", len(live.edition.model.sessions)),
        ):
            yield GaugeMetricFamily(f"semwum_model_{name}", meaning, value)
        yield from (
            MultiProcessCollector(None) if _FOLDER in os.environ else self.seconds
        ).collect()
        yield from self._processes() if live.is_supervised else _process(os.getpid())

    def _processes(self) -> Iterator[Metric]:
        """The usual `process_*` of the supervisor, as `worker` 0, and of its newest workers."""
        pids = [supervisor := os.getppid()]
        with suppress(OSError):
            children = Path(f"/proc/{supervisor}/task/{supervisor}/children").read_text("ascii")
            pids += map(int, children.split()[-self._workers :])
        families: dict[str, Metric] = {}
        for worker, pid in enumerate(pids):
            for found in _process(pid):
                empty = Metric(found.name, found.documentation, found.type)
                family = families.setdefault(found.name, empty)
                for sample in found.samples:
                    family.add_sample(sample.name, {"worker": str(worker)}, sample.value)
        yield from families.values()


def _process(pid: int) -> Iterator[Metric]:
    yield from ProcessCollector(pid=lambda: pid, registry=None).collect()


def add_metrics_route(routes: APIRouter, collector: ServerMetrics) -> None:
    @routes.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Requests, the model and the processes, for Prometheus."""
        return Response(generate_latest(collector), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class RequestMetrics:
    """Counts and times requests by route and status."""

    def __init__(self, app: ASGIApp, seconds: Histogram, paths: Collection[str]) -> None:
        self.app, self.series, self.paths = app, cache(seconds.labels), paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start, status = perf_counter(), 500

        def send_noted(message: Message) -> Awaitable[None]:
            nonlocal status
            status = message.get("status", status)
            return send(message)

        try:
            return await self.app(scope, receive, send_noted)
        finally:
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            route = path if path in self.paths else "other"
            self.series(route, status).observe(perf_counter() - start)
