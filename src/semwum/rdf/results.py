"""The results of a query, as Python values and in SPARQL's standard formats."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pyoxigraph import QueryResultsFormat, QueryTriples, RdfFormat, parse, serialize

from semwum import tables  # its names load Polars, but only once they are used
from semwum.core.wording import counted
from semwum.rdf.terms import XSD

Value = str | int | float | bool | None
_READERS: dict[str, Callable[[str], Value]] = {
    XSD + kind: float for kind in ("double", "float", "decimal")
}
_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|INF)")
_READERS |= {XSD + "integer": int, XSD + "boolean": "true".__eq__}


@dataclass(frozen=True)
class Answer:
    """What a query returns: rows for SELECT, a boolean for ASK, and else a graph.

    Examples
    --------
    >>> from semwum.rdf import QueryGraph
    >>> answer = QueryGraph.of_file("site.ttl").query("SELECT ?b { VALUES ?b { 5 true 'a' } }")
    >>> answer.variables, answer.rows
    (['b'], [(5,), (True,), ('a',)])
    >>> answer.csv()
    b'b\\r\\n5\\r\\ntrue\\r\\na\\r\\n'
    """

    data: bytes  # Turtle for a graph, and else SPARQL results JSON
    is_graph: bool

    def __repr__(self) -> str:
        return f"<Answer of {counted(len(self._bindings), 'triple' if self.is_graph else 'row')}>"

    @classmethod
    def of(cls, results: Any, prefixes: dict[str, str]) -> "Answer":
        if isinstance(results, QueryTriples):
            return cls(serialize(results, format=RdfFormat.TURTLE, prefixes=prefixes) or b"", True)
        return cls(results.serialize(format=QueryResultsFormat.JSON), False)

    @property
    def variables(self) -> list[str]:
        """The names of the columns."""
        return self._results["head"].get("vars", ["boolean"])

    @property
    def rows(self) -> list[tuple[Value, ...]]:
        """Python's numbers and booleans, and all else as text. A graph's rows are its triples."""
        return [tuple(_value(row.get(name)) for name in self.variables) for row in self._bindings]

    def json(self) -> bytes:
        """SPARQL 1.1 results JSON. A graph binds `subject`, `predicate` and `object`."""
        return json.dumps(self._results).encode()

    def csv(self) -> bytes:
        """SPARQL 1.1 results CSV, except that text which a spreadsheet would run is disarmed."""
        rows = ([_cell(row.get(name)) for name in self.variables] for row in self._bindings)
        csv.writer(text := io.StringIO()).writerows([self.variables, *rows])
        return text.getvalue().encode()

    @property
    def _bindings(self) -> list[dict[str, Any]]:
        if "boolean" in self._results:
            value = json.dumps(self._results["boolean"])
            return [{"boolean": {"type": "literal", "value": value, "datatype": XSD + "boolean"}}]
        return self._results["results"]["bindings"]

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


def _lexical_form(binding: dict[str, Any]) -> str:
    if binding["type"] == "triple":
        return f"<<( {' '.join(map(_lexical_form, binding['value'].values()))} )>>"
    return f"_:{binding['value']}" if binding["type"] == "bnode" else binding["value"]


def _cell(binding: dict[str, Any] | None) -> str:
    """A value as it is spelled. Text that starts as a formula does gets an apostrophe."""
    text = _lexical_form(binding) if binding else ""
    is_number = binding and "datatype" in binding and _NUMBER.fullmatch(text)
    return f"'{text}" if re.match(tables.FORMULA, text) and not is_number else text


def _value(binding: dict[str, Any] | None) -> Value:
    if binding is None:
        return None
    try:
        return _READERS.get(binding.get("datatype", ""), str)(_lexical_form(binding))
    except ValueError:
        return binding["value"]
