"""What RDF statements say about a hierarchy, in the terms of SKOS, RDFS and OWL."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from pyoxigraph import Quad

from semwum.core.wording import counted
from semwum.hierarchy.builder import HierarchyBuilder
from semwum.hierarchy.sources.parent_links import ParentLinks, without_implied
from semwum.hierarchy.sources.statements import BLANK, StatementIndex, schema_org
from semwum.rdf import DC, DCTERMS, FOAF, OWL, PROV, RDF, RDFS, SEMWUM, SKOS, SKOSXL, XSD, page_url
from semwum.runtime.progress import notes
from semwum.urls import page_key

# Blank nodes, quoted triples, and the terms of the vocabularies themselves.
_NEVER_CONCEPTS = (BLANK, "<", RDF, RDFS, OWL, XSD, SKOS, SKOSXL, PROV, SEMWUM)
CLASS_KINDS = [OWL + "Class", RDFS + "Class", OWL + "DeprecatedClass"]
_PAGE_KINDS = [*schema_org("WebPage"), FOAF + "Document"]
_DESCRIBING_KINDS = [SKOS + "ConceptScheme", SKOS + "Collection", OWL + "Ontology"]
ABOUT = [DCTERMS + "subject", DC + "subject", FOAF + "topic", FOAF + "primaryTopic"]
ABOUT += schema_org("about")
_LABELS = [SKOS + "prefLabel", SKOSXL + "prefLabel", RDFS + "label", *schema_org("name")]
_LABELS += [DCTERMS + "title", DC + "title"]
_SYNONYMS = [SKOS + "altLabel", SKOSXL + "altLabel", SKOS + "hiddenLabel", SKOSXL + "hiddenLabel"]
_DEFINITIONS = [SKOS + "definition", SKOS + "scopeNote", RDFS + "comment", DCTERMS + "description"]
_SUCCEEDED_BY = [*schema_org("supersededBy"), "http://purl.obolibrary.org/obo/IAO_0100001"]


def read_ontology(quads: Iterable[Quad], language: str = "en") -> HierarchyBuilder:
    """The concepts and pages that some statements give, with labels in `language` if they can."""
    graph, builder = StatementIndex(quads), HierarchyBuilder()
    _add_labels(builder, graph, language)
    parents = ParentLinks(graph)
    _add_concepts(builder, graph, parents)
    _add_pages(builder, graph)
    _add_deprecation(builder, graph)
    parents.report_unfollowed(builder, graph.instances_of(*_DESCRIBING_KINDS))

    ontologies = graph.instances_of(OWL + "Ontology")
    if len(schemes := graph.instances_of(SKOS + "ConceptScheme") or set(ontologies)) == 1:
        builder.title = builder.labels.get(schemes.pop(), builder.title)
    imports = {target for _, target in graph.links(OWL + "imports")}
    given = ontologies | {version for _, version in graph.links(OWL + "versionIRI")}
    if missing := sorted(imports - given):
        notes.warning(
            "Imports are not fetched: %s. To use one, download it and give it as a further file.",
            ", ".join(missing),
        )
    return builder


def _add_concepts(builder: HierarchyBuilder, graph: StatementIndex, parents: ParentLinks) -> None:
    subclasses = graph.links(RDFS + "subClassOf")
    concept_kinds = {SKOS + "Concept", *(sub for sub, of in subclasses if of == SKOS + "Concept")}
    declared = graph.instances_of(*concept_kinds)
    excluded = concept_kinds | graph.instances_of(SKOS + "ConceptScheme") - declared

    links, same = parents.direct + parents.ancestors, graph.links(OWL + "equivalentClass")
    # `urlPattern` is known in any namespace, so that no one has to remember ours.
    globs = graph.values(*(name for name in graph.predicates if name.endswith("urlPattern")))
    stated = declared | graph.instances_of(*CLASS_KINDS)
    stated.update(child for child, _ in links + graph.links(SKOS + "topConceptOf"))
    stated.update(top for _, top in graph.links(SKOS + "hasTopConcept"))
    mentioned = stated.union(*links, *same, (node for node, _ in globs))
    excluded.update(node for node in mentioned if node.startswith(_NEVER_CONCEPTS))

    def between_concepts(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
        return [pair for pair in pairs if excluded.isdisjoint(pair)]

    mappings = [link for link in parents.mappings if mentioned.issuperset(link)]
    direct, same = between_concepts(parents.direct + mappings), between_concepts(same)
    paths = direct + same + [(b, a) for a, b in same]
    builder.parents = direct + without_implied(between_concepts(parents.ancestors), paths)
    builder.equivalents = same
    builder.patterns = [(glob.value.strip(), node) for node, glob in globs if node not in excluded]
    reused = {parent for child, parent in subclasses if child.startswith(SEMWUM)}
    builder.concepts = stated - excluded - reused.union(_PAGE_KINDS)  # those count only if linked


def _add_deprecation(builder: HierarchyBuilder, graph: StatementIndex) -> None:
    flags = graph.values(OWL + "deprecated")
    deprecated = {node for node, flag in flags if flag.value.strip().lower() in ("true", "1")}
    deprecated |= graph.instances_of(OWL + "DeprecatedClass")
    replaced = graph.links(DCTERMS + "isReplacedBy") + graph.inverse_links(DCTERMS + "replaces")
    replaced += [link for link in graph.links(*_SUCCEEDED_BY) if link[0] in deprecated]
    if deprecated or replaced:
        concepts = builder.all_concepts()
        builder.deprecated = {iri: [] for iri in deprecated & concepts}
        for old, new in sorted(filter(concepts.issuperset, set(replaced))):
            builder.deprecated.setdefault(old, []).append(new)


def page_addresses(graph: StatementIndex) -> dict[str, str]:
    """The `schema:url` of each node that has one."""
    written = [(node, text.value) for node, text in graph.values(*schema_org("url"))]
    return dict(sorted(written + graph.links(*schema_org("url"))))


def _add_pages(builder: HierarchyBuilder, graph: StatementIndex) -> None:
    concepts = builder.all_concepts()
    others = concepts | graph.instances_of(*_DESCRIBING_KINDS)
    addresses = page_addresses(graph)
    unnamed = graph.instances_of(SEMWUM + "PrivatePages")

    def url_of(node: str) -> str | None:
        if node in unnamed:
            return node
        if node in others:
            return None
        address = addresses.get(node, node)
        return address if address.startswith("/") else page_url(address)

    for node, concept in graph.links(*ABOUT):
        if (url := url_of(node)) and not concept.startswith(_NEVER_CONCEPTS):
            builder.claims.append((url, concept))
    if concepts and (undefined := sorted({concept for _, concept in builder.claims} - concepts)):
        notes.warning(
            "Pages name %s with no definition, now placed under the root: %s",
            counted(len(undefined), "concept"),
            ", ".join(undefined[:5]),
        )
    for kind in graph.instances.keys() & concepts.union(_PAGE_KINDS):
        urls = list(filter(None, map(url_of, graph.instances[kind])))
        if kind in concepts:
            builder.claims += [(url, kind) for url in urls if not _is_term(url, kind)]
        else:
            builder.pages.update(urls)
    for node, count in graph.values(SEMWUM + "views"):
        if (url := url_of(node)) and count.value.isdecimal() and len(count.value) < 16:
            builder.views[url] = int(count.value)
    titled = sorted(builder.labels.keys() - concepts)
    builder.labels |= {url: builder.labels[node] for node in titled if (url := url_of(node))}


def _is_term(url: str, kind: str) -> bool:
    """Whether an individual is a word of the ontology, as `pizza#Italy` and `schema:Monday` are."""
    if "#" in url:
        return "#" not in page_key(url)
    space, _, name = url.rpartition("/")
    return space == kind.rpartition("/")[0] and name.isidentifier() and name[0].isupper()


def _add_labels(builder: HierarchyBuilder, graph: StatementIndex, language: str) -> None:
    """Choose each node's label: in `language`, its regional forms, untagged, English, or any.

    Its synonyms are those in `language`, in its label's language, or untagged.
    """
    language = language.lower().replace("_", "-")
    family = language.partition("-")[0]
    forms = dict(graph.values(SKOSXL + "literalForm"))

    @cache
    def rank(tag: str) -> int:
        base = tag.partition("-")[0]
        return (tag == language, base == family, not tag, base == "en", True).index(True)

    def texts(*predicates: str) -> Iterator[tuple[str, str, str]]:
        """Node, language tag and text, of plain and of SKOS-XL labels."""
        reified = [
            (node, forms[label]) for node, label in graph.links(*predicates) if label in forms
        ]
        for node, label in graph.values(*predicates) + reified:
            if text := " ".join(label.value.split()):
                yield node, (label.language or "").lower(), text

    def best_of(predicates: list[str]) -> dict[str, tuple[int, int, str, str]]:
        best: dict[str, tuple[int, int, str, str]] = {}
        for preference, predicate in enumerate(predicates):
            for node, tag, text in texts(predicate):
                candidate = (rank(tag), preference, tag, text)
                if node not in best or candidate < best[node]:
                    best[node] = candidate
        return best

    builder.definitions = {node: choice[-1] for node, choice in best_of(_DEFINITIONS).items()}
    best = best_of(_LABELS)
    builder.labels = {node: choice[-1] for node, choice in best.items()}
    synonyms = defaultdict(list)
    for node, tag, text in texts(*_SYNONYMS):
        if node not in best or tag.partition("-")[0] in (
            "",
            family,
            best[node][2].partition("-")[0],
        ):
            synonyms[node].append(text)
    builder.synonyms = dict(synonyms)
