"""SPARQL over a model, in a process of its own with limits on time and memory."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import Any

from pyoxigraph import QueryResultsFormat, RdfFormat, parse, parse_query_results, serialize

from semwum.core.errors import SemwumError
from semwum.model import Model, model_turtle
from semwum.rdf import Answer, QueryGraph, concepts_like, term_hints
from semwum.web.worker import Value, WorkerProcess, WorkerStopped

MAX_ANSWER_BYTES = 50_000_000
SPARE_MEMORY = 2 << 30  # beyond what the graph itself may take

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
        self._turtle = ""

    def run(
        self, model: Model, query: str, parameters: dict[str, str], table_type: str, graph_type: str
    ) -> tuple[bytes, str]:
        """The answer and its media type: `graph_type` for a graph, and else `table_type`."""
        return self._ask(model, _answer, query, parameters, table_type, graph_type)

    def concepts_like(self, model: Model, text: str) -> list[str]:
        """The labels of the concepts that best match a text."""
        return self._ask(model, _concepts_like, text)

    def term_hints(self, model: Model, query: str) -> list[str]:
        """A sentence on each term of a query that the graph does not have."""
        return self._ask(model, _term_hints, query)

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _ask(self, model: Model, task: Callable[..., Value], *arguments: Any) -> Value:
        with self._lock:
            worker, start = self._ready(model), time.monotonic()
            try:
                return worker.run(task, *arguments, seconds=self._seconds)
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
        if model is not self._model:
            self._turtle = self._worker.run(model_turtle, replace(model, blend=None))
            self._model = model
        self._worker.run(_open, self._turtle)
        return self._worker


# What follows runs in the other process.

_graph: QueryGraph


def _open(turtle: str) -> None:
    global _graph
    _graph = QueryGraph.of_turtle(turtle)
    if sys.platform == "linux":
        import resource

        limit, most = SPARE_MEMORY + 40 * len(turtle), resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if most == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def _concepts_like(text: str) -> list[str]:
    return concepts_like(_graph, text)


def _term_hints(query: str) -> list[str]:
    return term_hints(_graph, query)


def _answer(
    query: str, parameters: dict[str, str], table_type: str, graph_type: str
) -> tuple[bytes, str]:
    answer = _graph.query(query, **parameters)
    if len(answer.data) > MAX_ANSWER_BYTES:
        raise SemwumError(f"The answer is over {MAX_ANSWER_BYTES // 10**6} MB. Add a LIMIT.")
    if answer.is_graph:
        return _as_graph(answer, GRAPH_TYPES[graph_type]), graph_type
    return _as_table(answer, TABLE_TYPES[table_type]), table_type


def _as_graph(answer: Answer, form: RdfFormat) -> bytes:
    if form == RdfFormat.TURTLE:
        return answer.data
    return serialize(parse(answer.data, RdfFormat.TURTLE), format=form) or b""


def _as_table(answer: Answer, form: QueryResultsFormat) -> bytes:
    if form == QueryResultsFormat.JSON:
        return answer.data
    if form == QueryResultsFormat.CSV:
        return answer.csv()  # safe in a spreadsheet
    return parse_query_results(answer.data, QueryResultsFormat.JSON).serialize(format=form) or b""
