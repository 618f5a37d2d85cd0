"""The answer to a query, and its standard formats."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl
from pyoxigraph import QueryResultsFormat, QueryTriples, RdfFormat, parse, serialize

from semwum.rdf.terms import XSD
from semwum.tables import csv_bytes

Value = str | int | float | bool | None
_READERS: dict[str, Callable[[str], Value]] = {
    XSD + kind: float for kind in ("double", "float", "decimal")
}
_READERS |= {XSD + "integer": int, XSD + "boolean": "true".__eq__}


@dataclass(frozen=True)
class Answer:
    """Rows for SELECT, a truth for ASK, and a graph for CONSTRUCT and DESCRIBE."""

    data: bytes  # Turtle for a graph, and else SPARQL results JSON
    is_graph: bool

    @classmethod
    def of(cls, results: Any, prefixes: dict[str, str]) -> "Answer":
        if isinstance(results, QueryTriples):
            return cls(serialize(results, format=RdfFormat.TURTLE, prefixes=prefixes) or b"", True)
        return cls(results.serialize(format=QueryResultsFormat.JSON), False)

    @property
    def variables(self) -> list[str]:
        return self._results["head"].get("vars", ["boolean"])

    @property
    def rows(self) -> list[tuple[Value, ...]]:
        """Numbers and truths as Python's own, all else as text. A graph's rows are its triples."""
        if "boolean" in self._results:
            return [(self._results["boolean"],)]
        bindings = self._results["results"]["bindings"]
        return [tuple(_value(row.get(name)) for name in self.variables) for row in bindings]

    def json(self) -> bytes:
        """SPARQL 1.1 results JSON. A graph binds `subject`, `predicate` and `object`."""
        return json.dumps(self._results).encode()

    def csv(self) -> bytes:
        """SPARQL 1.1 results CSV, except that text which a spreadsheet would run is disarmed."""
        columns = zip(self.variables, *self.rows, strict=True)
        frame = pl.DataFrame([pl.Series(name, cells, strict=False) for name, *cells in columns])
        return csv_bytes(frame)

    @cached_property
    def _results(self) -> dict[str, Any]:
        if not self.is_graph:
            return json.loads(self.data)
        names = ["subject", "predicate", "object"]
        triples = (quad.triple for quad in parse(self.data, RdfFormat.TURTLE))
        bindings = [dict(zip(names, map(_binding, triple), strict=True)) for triple in triples]
        return {"head": {"vars": names}, "results": {"bindings": bindings}}


def _binding(term: Any) -> dict[str, str]:
    kind = {"NamedNode": "uri", "BlankNode": "bnode"}.get(type(term).__name__, "literal")
    binding = {"type": kind, "value": getattr(term, "value", str(term))}
    if language := getattr(term, "language", None):
        binding["xml:lang"] = language
    elif hasattr(term, "datatype") and term.datatype.value != XSD + "string":
        binding["datatype"] = term.datatype.value
    return binding


def _value(binding: dict[str, Any] | None) -> Value:
    if binding is None:
        return None
    if binding["type"] == "bnode":
        return f"_:{binding['value']}"
    try:
        return _READERS.get(binding.get("datatype", ""), str)(binding["value"])
    except ValueError:
        return binding["value"]
