"""Reading RDF in any supported syntax, without touching the network."""

import io
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pyoxigraph import DefaultGraph, NamedNode, Quad, RdfFormat, parse

from semwum.core.errors import SemwumError
from semwum.rdf.owlxml import owl_xml_quads
from semwum.rdf.safe_xml import plain_xml
from semwum.rdf.syntax import Syntax, nesting
from semwum.rdf.terms import NO_ORIGIN, valid_iri

MAX_NESTING = 200  # of JSON, and of triple terms: the parser recurses on both
_FORMATS = {
    Syntax.TURTLE: RdfFormat.TRIG,
    Syntax.N_QUADS: RdfFormat.N_QUADS,
    Syntax.RDF_XML: RdfFormat.RDF_XML,
    Syntax.JSON_LD: RdfFormat.JSON_LD,
}
_POSITION = re.compile(r"^Parser error (?:at|between) line .*?: ")


@dataclass
class ParsedRdf:
    """The triples of a file, all in the default graph, and the prefixes that it declares."""

    quads: list[Quad]
    prefixes: dict[str, str] = field(default_factory=dict)


def parse_rdf(text: str, syntax: Syntax, name: str) -> ParsedRdf:
    """Parse a file called `name`. A syntax error is raised with its line.

    Relative IRIs are paths of the site. IRIs with spaces and the like are escaped.
    """
    if "<<(" in text and nesting(re.findall(r"<<\(|\)>>", text), "<<(") > MAX_NESTING:
        raise SemwumError(f"{name} nests over {MAX_NESTING} triple terms. Flatten them.")
    if syntax in (Syntax.RDF_XML, Syntax.OWL_XML):
        text = plain_xml(text, name)
    if syntax is Syntax.OWL_XML:
        return ParsedRdf(owl_xml_quads(text, name))
    if syntax is Syntax.JSON_LD:  # parsed strictly, it would drop a bad IRI's triples in silence
        _check_json(text, name)
    else:
        try:
            parser = _parser(text, syntax, lenient=False)
            return ParsedRdf(_in_default_graph(parser), parser.prefixes)
        except SyntaxError:
            pass
    lines = _LineByLine(text.encode())
    try:
        parser = _parser(lines, syntax, lenient=True)
        return ParsedRdf(_with_valid_iris(parser), parser.prefixes)
    except (SyntaxError, MemoryError) as error:
        line = getattr(error, "lineno", None) or lines.number
        cause = _POSITION.sub("", getattr(error, "msg", str(error)))[:300]
        raise SemwumError(
            f"{name}, line {line}: not valid {syntax.value} ({cause}). "
            "Correct that line or the one before it."
        ) from error


def _parser(source: Any, syntax: Syntax, *, lenient: bool) -> Any:
    return parse(
        source, _FORMATS[syntax], base_iri=NO_ORIGIN + "/", lenient=lenient, rename_blank_nodes=True
    )


def _in_default_graph(quads: Iterable[Quad]) -> list[Quad]:
    return [quad if type(quad.graph_name) is DefaultGraph else Quad(*quad.triple) for quad in quads]


def _with_valid_iris(quads: Iterable[Quad]) -> list[Quad]:
    valid: dict[Any, Any] = {}

    def repair(term: Any) -> Any:
        if type(term) is not NamedNode:
            return term
        if term not in valid:
            if re.search(r"\s<|\n", term.value):
                raise SyntaxError("an IRI is not closed")
            valid[term] = NamedNode(valid_iri(term.value.strip()))
        return valid[term]

    return [Quad(repair(q.subject), repair(q.predicate), repair(q.object)) for q in quads]


class _LineByLine(io.BytesIO):
    """Gives a parser one line at a time, to learn where it stops when it does not say."""

    def read(self, size: int | None = -1) -> bytes:
        return self.readline(size)

    @property
    def number(self) -> int:
        return self.getvalue().count(b"\n", 0, max(self.tell() - 1, 0)) + 1


def _check_json(text: str, name: str) -> None:
    too_deep = SemwumError(f"{name} nests over {MAX_NESTING} deep. Flatten it into one @graph.")
    try:
        level = [json.loads(text)]
    except json.JSONDecodeError as error:
        raise SemwumError(
            f"{name}, line {error.lineno}: not valid JSON ({error.msg}). Correct that line."
        ) from error
    except RecursionError:
        raise too_deep from None
    for _ in range(MAX_NESTING):
        for node in level:
            if isinstance(node, dict) and ("@context" in node or "@import" in node):
                _refuse_remote(node.get("@context") or node.get("@import"), name)
        inner = (node.values() if isinstance(node, dict) else node for node in level)
        level = [part for parts in inner for part in parts if isinstance(part, dict | list)]
    if level:
        raise too_deep


def _refuse_remote(context: Any, name: str) -> None:
    for part in context if isinstance(context, list) else [context]:
        if isinstance(part, str):
            raise SemwumError(
                f"{name} uses the remote JSON-LD context {part}, which is not fetched. Put the "
                'context itself in the file, such as "@context": {"@vocab": "https://schema.org/"}.'
            )
