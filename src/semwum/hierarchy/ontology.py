"""What RDF statements say about a hierarchy, in the terms of SKOS, RDFS and OWL."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from semwum.hierarchy.outline import UNNAMED_PAGE, Outline
from semwum.logs.urls import page_key
from semwum.progress import notes
from semwum.rdf.terms import (
    DC,
    DCTERMS,
    FOAF,
    OWL,
    PROV,
    RDF,
    RDFS,
    SCHEMA,
    SEMWUM,
    SKOS,
    SKOSXL,
    XSD,
    page_url,
)


def _schema(*names: str) -> list[str]:
    return [space + name for name in names for space in (SCHEMA, "http://schema.org/")]


_BUILT_IN = (RDF, RDFS, OWL, XSD, SKOS, SKOSXL, PROV, SEMWUM)  # never a site's own concepts
_CLASS_KINDS = [OWL + "Class", RDFS + "Class"]
_PAGE_KINDS = [*_schema("WebPage"), FOAF + "Document"]
_DESCRIBING_KINDS = [SKOS + "ConceptScheme", SKOS + "Collection", OWL + "Ontology"]
_ABOUT = [DCTERMS + "subject", DC + "subject", FOAF + "topic", FOAF + "primaryTopic"]
_ABOUT += _schema("about")
_LABELS = [SKOS + "prefLabel", SKOSXL + "prefLabel", RDFS + "label", *_schema("name")]
_LABELS += [DCTERMS + "title", DC + "title"]


class _Graph:
    """Statements by predicate. A node is its IRI, or `_:` and its id if it is blank."""

    def __init__(self, quads: Iterable[Quad]) -> None:
        self.by_predicate: dict[str, list[Quad]] = defaultdict(list)
        for quad in quads:
            self.by_predicate[quad.predicate.value].append(quad)
        self._members: dict[str, set[str]] = defaultdict(set)
        for node, kind in self.links(RDF + "type"):
            self._members[kind].add(node)

    def links(self, *predicates: str) -> list[tuple[str, str]]:
        return [(node, _name(to)) for node, to in self.pairs(*predicates) if type(to) in _NODES]

    def values(self, *predicates: str) -> list[tuple[str, Literal]]:
        return [(node, value) for node, value in self.pairs(*predicates) if type(value) is Literal]

    def pairs(self, *predicates: str) -> Iterator[tuple[str, Any]]:
        for predicate in predicates:
            for quad in self.by_predicate.get(predicate, ()):
                yield _name(quad.subject), quad.object

    def members(self, *kinds: str) -> set[str]:
        return set().union(*(self._members.get(kind, ()) for kind in kinds))


_NODES = (NamedNode, BlankNode)


def _name(node: Any) -> str:
    return node.value if type(node) is NamedNode else str(node)


def outline_of(quads: Iterable[Quad], language: str = "en") -> Outline:
    graph = _Graph(quads)
    outline = Outline(labels=_labels(graph, language))
    _add_concepts(outline, graph)
    _add_pages(outline, graph)
    schemes = graph.members(SKOS + "ConceptScheme") or graph.members(OWL + "Ontology")
    if len(schemes) == 1:
        outline.title = outline.labels.get(schemes.pop(), outline.title)
    imports = {target for _, target in graph.links(OWL + "imports")}
    given = graph.members(OWL + "Ontology") | {to for _, to in graph.links(OWL + "versionIRI")}
    if missing := sorted(imports - given):
        notes.warning(
            "Imports are not fetched: %s. To use one, download it and give it as a further file.",
            ", ".join(missing),
        )
    return outline


def _add_concepts(outline: Outline, graph: _Graph) -> None:
    subclasses = graph.links(RDFS + "subClassOf")
    concept_kinds = {SKOS + "Concept", *(sub for sub, of in subclasses if of == SKOS + "Concept")}
    excluded = concept_kinds | graph.members(SKOS + "ConceptScheme") - graph.members(*concept_kinds)

    def own(node: str) -> bool:
        return not node.startswith((UNNAMED_PAGE, *_BUILT_IN)) and node not in excluded

    narrower = [(child, parent) for parent, child in graph.links(SKOS + "narrower")]
    links = subclasses + graph.links(SKOS + "broader") + narrower
    outline.parents = [(child, parent) for child, parent in links if own(child) and own(parent)]
    same = graph.links(OWL + "equivalentClass")
    outline.equivalents = [(one, other) for one, other in same if own(one) and own(other)]
    # The term is known in any namespace, so that no one has to remember ours.
    claiming = [name for name in graph.by_predicate if name.endswith("urlPattern")]
    globs = graph.values(*claiming)
    outline.patterns = [(glob.value.strip(), node) for node, glob in globs if own(node)]

    stated = graph.members(*_CLASS_KINDS, *concept_kinds)
    stated.update(child for child, _ in links + graph.links(SKOS + "topConceptOf"))
    stated.update(top for _, top in graph.links(SKOS + "hasTopConcept"))
    reused = {parent for child, parent in subclasses if child.startswith(SEMWUM)}
    idle = reused.union(_PAGE_KINDS).difference(*outline.parents)
    outline.concepts = set(filter(own, stated - idle))


def _add_pages(outline: Outline, graph: _Graph) -> None:
    concepts = outline.all_concepts()
    others = concepts | graph.members(*_DESCRIBING_KINDS)
    addresses = dict(sorted((node, to.value) for node, to in graph.pairs(*_schema("url"))))
    unnamed = graph.members(SEMWUM + "PrivatePages")

    def url_of(node: str) -> str | None:
        if node in unnamed:
            return node
        if node in others:
            return None
        address = addresses.get(node, node)
        return address if address.startswith("/") else page_url(address)

    for node, concept in graph.links(*_ABOUT):
        if (url := url_of(node)) and not concept.startswith((UNNAMED_PAGE, *_BUILT_IN)):
            outline.claims.append((url, concept))
    for node, kind in graph.links(RDF + "type"):
        relevant = kind in concepts or kind in _PAGE_KINDS
        if relevant and (url := url_of(node)) and not _is_term(url, kind):
            outline.pages.add(url)
            if kind in concepts:
                outline.claims.append((url, kind))
    for node, count in graph.values(SEMWUM + "views"):
        if (url := url_of(node)) and count.value.isdecimal() and len(count.value) < 16:
            outline.views[url] = int(count.value)
    titled = sorted(outline.labels.keys() - concepts)
    outline.labels |= {url: outline.labels[node] for node in titled if (url := url_of(node))}


def _is_term(url: str, kind: str) -> bool:
    """Whether an individual is a word of the ontology, as `pizza#Italy` and `schema:Monday` are."""
    if "#" in url:
        return "#" not in page_key(url)
    space, _, name = url.rpartition("/")
    return space == kind.rpartition("/")[0] and name.isidentifier() and name[0].isupper()


def _labels(graph: _Graph, language: str) -> dict[str, str]:
    """For each node: the language asked for, its relatives, none, English, then any other."""
    language = language.lower().replace("_", "-")
    family = language.partition("-")[0]
    forms = dict(graph.values(SKOSXL + "literalForm"))
    best: dict[str, tuple[int, int, str, str]] = {}
    for preference, predicate in enumerate(_LABELS):
        for node, label in graph.pairs(predicate):
            label = label if type(label) is Literal else forms.get(_name(label))
            if label is None or not (text := " ".join(label.value.split())):
                continue
            tag = (label.language or "").lower()
            base = tag.partition("-")[0]
            fit = (tag == language, base == family, not tag, base == "en", True).index(True)
            candidate = (fit, preference, tag, text)
            if node not in best or candidate < best[node]:
                best[node] = candidate
    return {node: choice[-1] for node, choice in best.items()}
