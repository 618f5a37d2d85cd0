"""SPARQL over a model, in a process of its own with limits on time and memory."""

import sys
import time
from dataclasses import replace
from threading import Lock

from pyoxigraph import QueryResultsFormat, RdfFormat, parse, parse_query_results, serialize

from semwum.errors import SemwumError
from semwum.model import Model
from semwum.model.graph import model_turtle
from semwum.rdf import Answer, QueryGraph
from semwum.web.sidecar import Sidecar, Stopped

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


class Queries:
    """The process starts with the first query, and again after one that had to be stopped."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._turn = seconds, Lock()
        self._sidecar: Sidecar | None = None
        self._model: Model | None = None
        self._turtle = ""

    def ask(
        self, model: Model, query: str, parameters: dict[str, str], table_type: str, graph_type: str
    ) -> tuple[bytes, str]:
        """The answer, in whichever of the two media types suits it; and that type."""
        with self._turn:
            sidecar, start = self._ready(model), time.monotonic()
            try:
                return sidecar.run(
                    _answer, query, parameters, table_type, graph_type, seconds=self._seconds
                )
            except (Stopped, MemoryError) as error:
                late = time.monotonic() - start >= self._seconds
                cause = f"ran for over {self._seconds:g} s" if late else "took too much memory"
                raise SemwumError(
                    f"The query {cause}, and was stopped. Narrow it, or add a LIMIT."
                ) from error

    def close(self) -> None:
        if self._sidecar:
            self._sidecar.close()

    def _ready(self, model: Model) -> Sidecar:
        if self._sidecar and self._sidecar.alive and model is self._model:
            return self._sidecar
        self.close()
        self._sidecar = Sidecar()
        if model is not self._model:
            self._turtle = self._sidecar.run(model_turtle, replace(model, blend=None))
            self._model = model
        self._sidecar.run(_open, self._turtle)
        return self._sidecar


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
