"""What RDF statements say about a hierarchy, in the terms of SKOS, RDFS and OWL."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain

from pyoxigraph import Literal, NamedNode, Quad

from semwum.hierarchy.builder import HierarchyBuilder
from semwum.progress import notes
from semwum.rdf import (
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
from semwum.urls import page_key


def _schema(*names: str) -> list[str]:
    return [space + name for name in names for space in (SCHEMA, "http://schema.org/")]


# Blank nodes, quoted triples, and the terms of the vocabularies themselves.
_NEVER_CONCEPTS = ("_:", "<", RDF, RDFS, OWL, XSD, SKOS, SKOSXL, PROV, SEMWUM)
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
        self._links: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._values: dict[str, list[tuple[str, Literal]]] = defaultdict(list)
        for quad in quads:
            subject, target = quad.subject, quad.object
            node = subject.value if type(subject) is NamedNode else str(subject)
            if type(target) is Literal:
                self._values[quad.predicate.value].append((node, target))
            else:
                name = target.value if type(target) is NamedNode else str(target)
                self._links[quad.predicate.value].append((node, name))
        self.members: dict[str, set[str]] = defaultdict(set)  # of each class
        for node, kind in self._links[RDF + "type"]:
            self.members[kind].add(node)

    def links(self, *predicates: str) -> list[tuple[str, str]]:
        return list(chain(*(self._links[predicate] for predicate in predicates)))

    def values(self, *predicates: str) -> list[tuple[str, Literal]]:
        return list(chain(*(self._values[predicate] for predicate in predicates)))

    def globs(self) -> list[tuple[str, Literal]]:
        """`urlPattern` is known in any namespace, so that no one has to remember ours."""
        return self.values(*(name for name in self._values if name.endswith("urlPattern")))

    def of_kind(self, *kinds: str) -> set[str]:
        return set().union(*(self.members.get(kind, ()) for kind in kinds))


def outline_of(quads: Iterable[Quad], language: str = "en") -> HierarchyBuilder:
    graph = _Graph(quads)
    outline = HierarchyBuilder(labels=_labels(graph, language))
    _add_concepts(outline, graph)
    _add_pages(outline, graph)
    schemes = graph.of_kind(SKOS + "ConceptScheme") or graph.of_kind(OWL + "Ontology")
    if len(schemes) == 1:
        outline.title = outline.labels.get(schemes.pop(), outline.title)
    imports = {target for _, target in graph.links(OWL + "imports")}
    given = graph.of_kind(OWL + "Ontology") | {to for _, to in graph.links(OWL + "versionIRI")}
    if missing := sorted(imports - given):
        notes.warning(
            "Imports are not fetched: %s. To use one, download it and give it as a further file.",
            ", ".join(missing),
        )
    return outline


def _add_concepts(outline: HierarchyBuilder, graph: _Graph) -> None:
    subclasses = graph.links(RDFS + "subClassOf")
    concept_kinds = {SKOS + "Concept", *(sub for sub, of in subclasses if of == SKOS + "Concept")}
    excluded = concept_kinds | graph.of_kind(SKOS + "ConceptScheme") - graph.of_kind(*concept_kinds)

    narrower = [(child, parent) for parent, child in graph.links(SKOS + "narrower")]
    links = subclasses + graph.links(SKOS + "broader") + narrower
    same, globs = graph.links(OWL + "equivalentClass"), graph.globs()

    stated = graph.of_kind(*_CLASS_KINDS, *concept_kinds)
    stated.update(child for child, _ in links + graph.links(SKOS + "topConceptOf"))
    stated.update(top for _, top in graph.links(SKOS + "hasTopConcept"))
    mentioned = stated.union(*links, *same, (node for node, _ in globs))
    excluded.update(node for node in mentioned if node.startswith(_NEVER_CONCEPTS))

    outline.parents = [link for link in links if excluded.isdisjoint(link)]
    outline.equivalents = [pair for pair in same if excluded.isdisjoint(pair)]
    outline.patterns = [(glob.value.strip(), node) for node, glob in globs if node not in excluded]
    reused = {parent for child, parent in subclasses if child.startswith(SEMWUM)}
    outline.concepts = stated - excluded - reused.union(_PAGE_KINDS)  # those count only if linked


def _add_pages(outline: HierarchyBuilder, graph: _Graph) -> None:
    concepts = outline.all_concepts()
    others = concepts | graph.of_kind(*_DESCRIBING_KINDS)
    written = [(node, text.value) for node, text in graph.values(*_schema("url"))]
    addresses = dict(sorted(written + graph.links(*_schema("url"))))
    unnamed = graph.of_kind(SEMWUM + "PrivatePages")

    def url_of(node: str) -> str | None:
        if node in unnamed:
            return node
        if node in others:
            return None
        address = addresses.get(node, node)
        return address if address.startswith("/") else page_url(address)

    for node, concept in graph.links(*_ABOUT):
        if (url := url_of(node)) and not concept.startswith(_NEVER_CONCEPTS):
            outline.claims.append((url, concept))
    if concepts and (strays := sorted({concept for _, concept in outline.claims} - concepts)):
        notes.warning(
            "Pages name %d concepts that are not defined, now placed under the root: %s",
            len(strays),
            ", ".join(strays[:5]),
        )
    for kind in graph.members.keys() & concepts.union(_PAGE_KINDS):
        urls = list(filter(None, map(url_of, graph.members[kind])))
        if kind in concepts:
            outline.claims += [(url, kind) for url in urls if not _is_term(url, kind)]
        else:
            outline.pages.update(urls)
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

    @cache
    def misfit(tag: str) -> int:
        base = tag.partition("-")[0]
        return (tag == language, base == family, not tag, base == "en", True).index(True)

    best: dict[str, tuple[int, int, str, str]] = {}
    for preference, predicate in enumerate(_LABELS):
        indirect = [
            (node, forms[label]) for node, label in graph.links(predicate) if label in forms
        ]
        for node, label in graph.values(predicate) + indirect:
            tag, text = label.language or "", " ".join(label.value.split())
            candidate = (misfit(tag.lower()), preference, tag, text)
            if text and (node not in best or candidate < best[node]):
                best[node] = candidate
    return {node: choice[-1] for node, choice in best.items()}
