"""SPARQL over a model, in a process of its own with limits on time and memory."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import Any

from pyoxigraph import QueryResultsFormat, RdfFormat, parse, parse_query_results, serialize

from semwum.core.errors import SemwumError
from semwum.model import Model, query_graph
from semwum.rdf import QueryGraph
from semwum.web.worker import Value, WorkerProcess, WorkerStopped

MAX_ANSWER_BYTES = 50_000_000
SPARE_MEMORY = 2 << 30  # beyond what the graph itself may take
BYTES_PER_TRIPLE = 2000

TABLE_TYPES = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "text/csv": QueryResultsFormat.CSV,
    "text/tab-separated-values": QueryResultsFormat.TSV,
    "application/json": QueryResultsFormat.JSON,
    "application/xml": QueryResultsFormat.XML,
}
GRAPH_TYPES = {
    "text/turtle": RdfFormat.TURTLE,
    "application/n-triples": RdfFormat.N_TRIPLES,
    "application/rdf+xml": RdfFormat.RDF_XML,
    "application/ld+json": RdfFormat.JSON_LD,
}


class QueryRunner:
    """Runs queries one at a time in a worker, which is started again if one had to be stopped."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._lock = seconds, Lock()
        self._worker: WorkerProcess | None = None
        self._model: Model | None = None

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def run(self, model: Model, task: Callable[..., Value], *arguments: Any) -> Value:
        """The value of `task(graph, *arguments)`, for the model's graph."""
        with self._lock:
            worker, start = self._ready(model), time.monotonic()
            try:
                return worker.run(_on_graph, task, *arguments, seconds=self._seconds)
            except (WorkerStopped, MemoryError) as error:
                late = time.monotonic() - start >= self._seconds
                cause = f"ran for over {self._seconds:g} s" if late else "took too much memory"
                raise SemwumError(
                    f"The query {cause}, and was stopped. Narrow it, or add a LIMIT."
                ) from error

    def _ready(self, model: Model) -> WorkerProcess:
        if self._worker and self._worker.alive and model is self._model:
            return self._worker
        self.close()
        self._worker = WorkerProcess()
        self._worker.run(_open, replace(model, blend=None))
        self._model = model
        return self._worker


# What follows runs in the other process.

_graph: QueryGraph


def _open(model: Model) -> None:
    global _graph
    _graph = query_graph(model)
    if sys.platform == "linux":
        import resource

        limit = SPARE_MEMORY + BYTES_PER_TRIPLE * len(_graph.store)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def _on_graph(task: Callable[..., Value], *arguments: Any) -> Value:
    return task(_graph, *arguments)


def answer_query(
    graph: QueryGraph, query: str, parameters: dict[str, str], table_type: str, graph_type: str
) -> tuple[bytes, str]:
    """The answer and its media type: `graph_type` for a graph, and else `table_type`."""
    answer = graph.query(query, **parameters)
    if len(answer.data) > MAX_ANSWER_BYTES:
        raise SemwumError(f"The answer is over {MAX_ANSWER_BYTES // 10**6} MB. Add a LIMIT.")
    media_type = graph_type if answer.is_graph else table_type
    if media_type == "text/turtle" or TABLE_TYPES.get(media_type) == QueryResultsFormat.JSON:
        return answer.data, media_type
    if media_type == "text/csv":
        return answer.csv(), media_type  # safe in a spreadsheet
    if answer.is_graph:
        triples = parse(answer.data, RdfFormat.TURTLE)
        return serialize(triples, format=GRAPH_TYPES[media_type]) or b"", media_type
    rows = parse_query_results(answer.data, QueryResultsFormat.JSON)
    return rows.serialize(format=TABLE_TYPES[media_type]) or b"", media_type
