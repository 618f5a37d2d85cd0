"""Prometheus metrics. Their labels come from a fixed set, and never from a visitor."""

import os
from bisect import bisect_left
from collections.abc import Awaitable, Collection, Iterator
from http import HTTPStatus
from itertools import product
from time import perf_counter

import numpy as np
from fastapi import APIRouter, Response
from prometheus_client import CollectorRegistry, Gauge, Metric, ProcessCollector
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semwum.web.server.memory import server_numbers
from semwum.web.server.reloading import LiveModel

BUCKETS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.5, 2, 10, np.inf)
_WIDTH = len(BUCKETS) + 1  # a series has a count for each bucket, and then its sum
_ROWS_FOR_A_WORKER = 3  # its own, and those of earlier workers that are finishing requests


class ServerMetrics(Collector):
    """The requests and processes of a whole server, which any of its processes can report.

    Each process counts in a `row` of its own, so none needs a lock. A row outlives its process, so
    no count falls. `pids` has the first process's id, and then the workers'.
    """

    def __init__(self, paths: Collection[str], workers: int) -> None:
        self.rows, self.row = _ROWS_FOR_A_WORKER * workers, 0
        self.pids = server_numbers(1 + workers, workers)
        self._paths = paths
        labels = product([*paths, "other"], map(int, HTTPStatus))
        self._series = {pair: at for at, pair in enumerate(labels)}
        self._cells = server_numbers(self.rows * len(self._series) * _WIDTH, workers)

    def observe(self, path: str, status: int, seconds: float) -> None:
        series = self._series[path if path in self._paths else "other", status]
        start = (self.row * len(self._series) + series) * _WIDTH
        self._cells[start + bisect_left(BUCKETS, seconds)] += 1
        self._cells[start + _WIDTH - 1] += seconds

    def collect(self) -> Iterator[Metric]:
        yield self._requests()
        yield from self._processes()

    def _requests(self) -> Metric:
        family = HistogramMetricFamily(
            "semwum_request_seconds", "The time to answer a request.", labels=["route", "status"]
        )
        totals = np.asarray(self._cells).reshape(self.rows, -1, _WIDTH).sum(axis=0)
        for (route, status), cells in zip(self._series, totals, strict=True):
            if cells.any():
                counts = zip(map(floatToGoString, BUCKETS), cells[:-1].cumsum(), strict=True)
                family.add_metric([route, str(status)], list(counts), cells[-1])
        return family

    def _processes(self) -> Iterator[Metric]:
        """The usual `process_*`. Where there are workers, `worker` 0 is their supervisor."""
        families: dict[str, Metric] = {}
        pids = [int(pid) for pid in self.pids if pid] or [os.getpid()]
        for worker, pid in enumerate(pids):
            for found in ProcessCollector(pid=pid.__int__, registry=None).collect():
                empty = Metric(found.name, found.documentation, found.type)
                labels = {"worker": str(worker)} if len(pids) > 1 else {}
                for sample in found.samples:
                    families.setdefault(found.name, empty).add_sample(
                        sample.name, labels, sample.value
                    )
        yield from families.values()


def add_metrics_route(routes: APIRouter, live: LiveModel, registry: CollectorRegistry) -> None:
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
        """Requests, the model and the processes, for Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class RequestMetrics:
    """Counts and times requests by route and status."""

    def __init__(self, app: ASGIApp, metrics: ServerMetrics) -> None:
        self.app, self.metrics = app, metrics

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
            self.metrics.observe(path, status, perf_counter() - start)
