"""The RDF that a hierarchy was read from, kept so that it can be written back whole."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, serialize

from semwum.hierarchy.sources.statements import schema_org
from semwum.hierarchy.url_concepts import PRIVATE_CONCEPT, URL_CONCEPT
from semwum.rdf import SKOSXL, ParsedRdf, Syntax, page_url, parse_rdf

Node = Any  # the subject or object of a quad

# Oxigraph drops a stated `^^xsd:string`, as RDF 1.1 allows, but rdflib then sees another literal.
# So the datatype has another name between `parsed` and `serialised`.
_STRING_TYPE, _STATED = re.compile(r"(?:XMLSchema#|\bxsd?[:;])string\b"), "-as-stated-by-the-source"


@dataclass(frozen=True, eq=False)
class RdfDocument:
    """The text of one RDF source. It is parsed again only to be written, or to withhold pages."""

    text: NDArray[np.uint8]  # UTF-8, as an array so that a model compresses it
    syntax: str

    @classmethod
    def of(cls, text: str, syntax: Syntax = Syntax.TURTLE) -> "RdfDocument":
        return cls(np.frombuffer(text.encode(errors="replace"), np.uint8), syntax.value)

    @classmethod
    def of_rdf(cls, rdf: ParsedRdf) -> "RdfDocument":
        return cls.of(serialised(rdf, RdfFormat.TURTLE))


def serialised(rdf: ParsedRdf, syntax: RdfFormat) -> str:
    text = serialize(rdf.quads, None, syntax, prefixes=rdf.prefixes) or b""
    return text.decode().replace(_STATED, "")


def parsed(documents: Sequence[RdfDocument]) -> ParsedRdf:
    """The statements of some documents, less those on the URL tree, which semwum makes afresh."""
    whole = ParsedRdf([])
    for document in documents:
        text = _STRING_TYPE.sub(rf"\g<0>{_STATED}", document.text.tobytes().decode())
        part = parse_rdf(text, Syntax(document.syntax), "The hierarchy")
        whole.quads += part.quads
        whole.prefixes = part.prefixes | whole.prefixes
    whole.quads = [q for q in whole.quads if not (_is_folder(q.subject) or _is_folder(q.object))]
    return whole


def without_urls(
    documents: Sequence[RdfDocument], hidden_among: Callable[[list[str]], Iterable[str]]
) -> list[RdfDocument]:
    """The documents without any statement that names a hidden URL, or describes its page.

    `hidden_among` picks the hidden ones from a list of URLs.
    """
    if not documents:
        return []
    rdf = parsed(documents)
    urls = {node: url for q in rdf.quads for node in (q.subject, q.object) if (url := _url(node))}
    hidden = set(hidden_among(list(set(urls.values()))))
    nodes = {node for node, url in urls.items() if url in hidden}
    return [RdfDocument.of_rdf(ParsedRdf(without_nodes(rdf.quads, nodes), rdf.prefixes))]


def without_nodes(quads: list[Quad], nodes: set[Node]) -> list[Quad]:
    """The statements that name none of the nodes, nor any that exists only to describe them."""
    dependents, addressing = defaultdict[Node, list[Node]](list), schema_org("url")
    for quad in quads:
        predicate = quad.predicate.value
        if type(quad.object) is BlankNode or predicate.startswith(SKOSXL):
            dependents[quad.subject].append(quad.object)
        if type(quad.subject) is BlankNode or predicate in addressing:
            is_own = predicate in addressing or type(quad.object) is not BlankNode
            dependents[quad.object] += [quad.subject] * is_own
    pending, gone = list(nodes), set(nodes)
    for node in pending:
        found = [one for one in dependents.get(node, ()) if type(one) is not Literal]
        pending += [one for one in found if one not in gone]
        gone.update(found)
    return [quad for quad in quads if quad.subject not in gone and quad.object not in gone]


def _is_folder(node: Node) -> bool:
    return type(node) is NamedNode and node.value.startswith((URL_CONCEPT, PRIVATE_CONCEPT))


def _url(node: Node) -> str | None:
    """The URL that an IRI or a text is, if it is one."""
    if type(node) not in (NamedNode, Literal):
        return None
    return node.value if node.value.startswith("/") else page_url(node.value)
