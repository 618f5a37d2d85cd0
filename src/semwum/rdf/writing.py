"""Writing RDF through Oxigraph, in the syntax that a file's name asks for."""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count, islice
from pathlib import Path
from typing import Any

from pyoxigraph import NamedNode, Quad, RdfFormat, parse, serialize

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike, replacing
from semwum.rdf.terms import PREFIXES, literal

# A predicate's prefixed name, and its object: a node, a Python value for a literal, or the
# Properties of a blank node.
Properties = list[tuple[str, Any]]
Description = tuple[NamedNode | None, Properties]  # a subject, or None for a blank node

_BATCH = 5000  # subjects
_FORMATS = {
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
    ".json": RdfFormat.JSON_LD,
}


@cache
def term(name: str) -> NamedNode:
    """The node of a prefixed name, such as `skos:Concept`."""
    prefix, _, local = name.partition(":")
    return NamedNode(PREFIXES[prefix] + local)


def to_quads(descriptions: Iterable[Description]) -> Iterator[Quad]:
    """The statements, subject by subject. Blank nodes are numbered, so the output is repeatable."""
    subjects = _turtle(descriptions)  # the parser makes quads faster than Python can
    while batch := "".join(islice(subjects, _BATCH)):
        yield from parse(batch, RdfFormat.TURTLE, lenient=True)


def _turtle(descriptions: Iterable[Description]) -> Iterator[str]:
    blanks = (f"_:n{number}" for number in count(1))
    for subject, properties in descriptions:
        pending = [(str(subject or next(blanks)), properties)]
        for node, pairs in pending:
            statements = []
            for predicate, value in pairs:
                if isinstance(value, list):
                    pending.append((written := next(blanks), value))
                else:
                    written = _written(value)
                statements.append(f"{_predicate(predicate)} {written}")
            if statements:
                yield f"{node} {';'.join(statements)} .\n"


def rdf_format(path: PathLike) -> RdfFormat:
    """The syntax that a name ends in. With no ending, as for a pipe, it is Turtle."""
    if (suffix := Path(path).suffix.lower() or ".ttl") not in _FORMATS:
        raise SemwumError(f"Cannot write RDF as {suffix}. End the name in {', '.join(_FORMATS)}.")
    return _FORMATS[suffix]


def save_rdf(quads: Iterable[Quad], path: PathLike, prefixes: dict[str, str]) -> None:
    syntax = rdf_format(path)
    with replacing(path) as file:
        serialize(
            quads, file, syntax, prefixes=prefixes if syntax == RdfFormat.TURTLE else PREFIXES
        )


@cache
def _predicate(name: str) -> str:
    return str(term(name))


def _written(value: Any) -> str:
    """A node or a Python value, in Turtle."""
    if isinstance(value, NamedNode):
        return str(value)
    if isinstance(value, int):  # a bool too
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        digits = f"{value:.12g}"  # with an exponent, Turtle needs no quotes or type around it
        return digits if "e" in digits else f"{digits}e0"
    return literal(str(value))
