"""A hierarchy as edits to the RDF that it was read from. Every other statement stays as it is."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
from pyoxigraph import BlankNode, NamedNode, Quad

from semwum.hierarchy.adjacency import rows_of
from semwum.hierarchy.builder import ADDED_ROOT
from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.saving.skos import SkosDescriber
from semwum.hierarchy.sources.deprecation import without_deprecated
from semwum.hierarchy.sources.documents import Node, RdfDocument, parsed, without_nodes
from semwum.hierarchy.sources.ontology import ABOUT, CLASS_KINDS, page_addresses, read_ontology
from semwum.hierarchy.sources.parent_links import ParentLinks
from semwum.hierarchy.sources.statements import Edge, StatementIndex
from semwum.rdf import RDF, RDFS, Description, ParsedRdf, page_url, term, to_quads, valid_iri
from semwum.runtime.progress import without_notes
from semwum.urls import page_key


def with_replacements(hierarchy: Hierarchy, replacements: dict[str, str]) -> Hierarchy:
    """The hierarchy, with documents that mark some concepts as replaced by others."""
    if not (hierarchy.documents and replacements):
        return hierarchy
    marks = (
        (_node(old), [("owl:deprecated", True), ("dcterms:isReplacedBy", _node(new))])
        for old, new in replacements.items()
    )
    marked = RdfDocument.of_rdf(ParsedRdf(list(to_quads(marks))))
    return replace(hierarchy, documents=[*hierarchy.documents, marked])


def edited(hierarchy: Hierarchy, skos: SkosDescriber) -> ParsedRdf:
    """The hierarchy's documents, changed to state it."""
    rdf = parsed(hierarchy.public_documents())
    editor = _Editor(hierarchy, rdf.quads)
    added = to_quads([*editor.new_about_concepts(skos), *editor.new_about_pages(skos)])
    own = {name: iri for name, iri in skos.prefixes.items() if iri not in rdf.prefixes.values()}
    return ParsedRdf(_by_subject([*editor.kept(), *added]), own | rdf.prefixes)


class _Editor:
    """Compares a hierarchy with the one that some statements give."""

    def __init__(self, hierarchy: Hierarchy, quads: list[Quad]) -> None:
        self._hierarchy, self._quads, self._graph = hierarchy, quads, StatementIndex(quads)
        with without_notes():  # they were given when it was loaded
            builder = without_deprecated(read_ontology(quads))
            self._stated = builder.build()
        self._has_root = ADDED_ROOT in builder.all_concepts()
        self._patterns = set(builder.patterns)
        self._links, self._claims = _links(self._stated), _claims(self._stated)
        self._addresses = page_addresses(self._graph)
        self._classes = self._graph.instances_of(*CLASS_KINDS).union(
            *self._graph.links(RDFS + "subClassOf")
        )

    def kept(self) -> list[Quad]:
        """The statements, less semwum's counts and the links that the hierarchy no longer has."""
        hierarchy, parents = self._hierarchy, ParentLinks(self._graph)
        index, globs, links = hierarchy.index, set(hierarchy.patterns), _links(hierarchy)
        lost = set() if hierarchy.is_classified else self._links - links
        lost = {link for link in lost if index.keys() >= set(link)}
        lost |= {
            (child, above)
            for child, above in parents.ancestors
            if child in index
            and above in index
            and index[above] not in hierarchy.above(index[child])
        }
        unfiled = {claim for claim in self._claims - _claims(hierarchy) if claim[1] in index}
        filing = {*ABOUT, RDF + "type"}

        def is_outdated(quad: Quad) -> bool:
            predicate, subject, target = (
                quad.predicate.value,
                _name(quad.subject),
                _name(quad.object),
            )
            if predicate in parents.followed:
                return not lost.isdisjoint([(subject, target), (target, subject)])
            if predicate in filing:
                return bool(unfiled) and (self._key(subject), target) in unfiled
            if predicate.endswith("urlPattern"):
                return quad.object.value.strip() not in globs  # type: ignore[union-attr]
            return quad.predicate == term("semwum:views")

        sums = {q.subject for q in self._quads if q.object == term("semwum:PrivatePages")}
        return [quad for quad in without_nodes(self._quads, sums) if not is_outdated(quad)]

    def new_about_concepts(self, skos: SkosDescriber) -> Iterator[Description]:
        """What the statements lack. A new concept under a class is a class."""
        hierarchy, parents = self._hierarchy, rows_of(self._hierarchy.parents)
        classes, stated = set(self._classes), self._stated.index
        for iri, above in zip(hierarchy.iris, parents, strict=True):  # parents come first
            if iri not in stated and any(hierarchy.iris[at] in classes for at in above):
                classes.add(iri)
        for node, properties in skos.concepts():
            iri, new = _name(node), []
            for predicate, value in properties:
                if predicate == "skos:broader":
                    if self._is_new_link(iri, value.value):
                        is_subclass = classes >= {iri, value.value}
                        new.append(("rdfs:subClassOf" if is_subclass else predicate, value))
                elif predicate == "semwum:urlPattern":
                    new += [(predicate, value)] * ((value, iri) not in self._patterns)
                elif iri in classes and iri not in stated:
                    in_owl = {
                        "rdf:type": (predicate, term("owl:Class")),
                        "skos:prefLabel": ("rdfs:label", value),
                    }
                    new.append(in_owl.get(predicate, (predicate, value)))
                elif iri not in stated and (iri != ADDED_ROOT or self._has_root):
                    new.append((predicate, value))
            yield node, new

    def new_about_pages(self, skos: SkosDescriber) -> Iterator[Description]:
        """Pages' counts, and the pages, concepts and titles that the statements lack."""
        subjects = {quad.subject for quad in self._quads if type(quad.subject) is NamedNode}
        nodes = {self._key(node.value): node for node in sorted(subjects, key=_name)}
        urls = self._stated.pages.urls
        titled = {page_key(url) for url in compress(urls, self._stated.titles)}
        for node, properties in skos.pages():
            key = node and self._key(node.value)
            yield (
                nodes.get(key, node) if key else node,
                [
                    (predicate, value)
                    for predicate, value in properties
                    if not (predicate == "dcterms:subject" and (key, value.value) in self._claims)
                    and not (predicate == "dcterms:title" and key in titled)
                ],
            )

    def _is_new_link(self, child: str, parent: str) -> bool:
        return (child, parent) not in self._links and (parent != ADDED_ROOT or self._has_root)

    def _key(self, node: str) -> str | None:
        """The key of the page that a node is, if it is one."""
        address = self._addresses.get(node, node)
        url = address if address.startswith("/") else page_url(address)
        return page_key(url) if url and node not in self._stated.index else None


def _links(hierarchy: Hierarchy) -> set[Edge]:
    """Child and parent, outside the URL tree."""
    iris, (children, parents) = hierarchy.iris, hierarchy.parents.tocoo().coords
    pairs = zip(children.tolist(), parents.tolist(), strict=True)
    return {
        (iris[child], iris[parent]) for child, parent in pairs if not hierarchy.from_urls[child]
    }


def _claims(hierarchy: Hierarchy) -> set[Edge]:
    """The key of each page that a concept claims, and that concept."""
    urls, claims = hierarchy.pages.urls, rows_of(hierarchy.claims)
    pages = np.flatnonzero(hierarchy.claimed & hierarchy.pages.public).tolist()
    return {(page_key(urls[page]), hierarchy.iris[at]) for page in pages for at in claims[page]}


def _by_subject(quads: list[Quad]) -> list[Quad]:
    """Each subject's statements together, once, with blank nodes numbered so that runs agree."""
    blanks: dict[Node, BlankNode] = {}
    grouped: dict[Node, dict[Quad, None]] = {}

    def numbered(node: Node) -> Node:
        if type(node) is not BlankNode:
            return node
        return blanks.setdefault(node, BlankNode(f"b{len(blanks)}"))

    for quad in quads:
        subject = numbered(quad.subject)
        grouped.setdefault(subject, {})[Quad(subject, quad.predicate, numbered(quad.object))] = None
    return [quad for own in grouped.values() for quad in own]


def _node(iri: str) -> NamedNode:
    return NamedNode(valid_iri(iri))


def _name(node: Node) -> str:
    """As `StatementIndex` names it."""
    return node.value if type(node) is NamedNode else str(node)
