"""A hierarchy as SKOS, laid out for editing by hand. It loads back the same."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from semwum.files import PathLike
from semwum.hierarchy.adjacency import rows_of
from semwum.hierarchy.builder import ADDED_ROOT
from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.summary import tree_order
from semwum.rdf import TurtleNames, literal, objects, save_turtle, statement

Details = Callable[[int], Sequence[str]]  # further predicates of a concept or a page

_GUIDE = """\
# A concept names its parents with skos:broader, and may claim pages by glob with
# semwum:urlPattern "/people/**". A page names its concepts with dcterms:subject.

"""


def write_hierarchy(
    hierarchy: Hierarchy,
    path: PathLike,
    *,
    scope_notes: Mapping[str, str] | None = None,
    comment: str = "",
) -> None:
    """Save the named concepts and public pages. `scope_notes` describe concepts, by IRI."""
    described = scope_notes or {}

    def note(concept: int) -> list[str]:
        text = described.get(hierarchy.iris[concept])
        return [f"skos:scopeNote {literal(text)}"] if text else []

    names = names_of(hierarchy)
    counted = bool((hierarchy.views != 1).any() or not hierarchy.pages.public.all())
    parts = [
        *(f"# {line}\n" for line in comment.splitlines()),
        _GUIDE,
        names.header("dcterms", "schema", "semwum", "skos"),
        "\n# Concepts\n\n",
        *concept_statements(hierarchy, names, note),
        "\n# Pages\n\n",
        *page_statements(hierarchy, names, counted=counted),
    ]
    save_turtle("".join(parts), path)


def names_of(hierarchy: Hierarchy, origin: str = "") -> TurtleNames:
    own = [hierarchy.iris[concept] for concept in np.flatnonzero(~hierarchy.from_urls).tolist()]
    return TurtleNames([iri for iri in own if iri != ADDED_ROOT], origin or hierarchy.origin)


def concept_statements(hierarchy: Hierarchy, names: TurtleNames, details: Details) -> Iterator[str]:
    """The named concepts, each followed by those under it."""
    terms = [names.concept(iri) for iri in hierarchy.iris]
    parents = rows_of(hierarchy.parents)
    patterns = defaultdict(list)
    for glob, concept in zip(hierarchy.patterns, hierarchy.pattern_concepts.tolist(), strict=True):
        patterns[concept].append(literal(glob))
    for concept, _ in tree_order(hierarchy):
        yield statement(
            terms[concept],
            f"a skos:Concept ; skos:prefLabel {literal(hierarchy.labels[concept])}",
            objects("skos:broader", (terms[parent] for parent in parents[concept])),
            objects("semwum:urlPattern", patterns.get(concept, ())),
            *details(concept),
            gap="\n    ",
        )


def page_statements(
    hierarchy: Hierarchy, names: TurtleNames, *, counted: bool, details: Details = lambda page: ()
) -> Iterator[str]:
    """The public pages by concept; then the views of all others, summed and with no URLs."""
    terms = [names.concept(iri) for iri in hierarchy.iris]
    claims, parents = rows_of(hierarchy.claims), rows_of(hierarchy.parents)
    urls, views, named = hierarchy.pages.urls, hierarchy.views.tolist(), hierarchy.named.tolist()
    shown = np.flatnonzero(hierarchy.pages.public).tolist()
    for page in sorted(shown, key=lambda page: (claims[page], urls[page])):
        placed = hierarchy.claimed[page] or hierarchy.from_urls[claims[page][0]]
        subjects = objects("dcterms:subject", (terms[c] for c in claims[page])) if placed else ""
        title = hierarchy.titles[page]
        yield statement(
            names.page(urls[page]),
            subjects or "a schema:WebPage",
            title and f"dcterms:title {literal(title)}",
            f"semwum:views {views[page]}" if counted else "",
            *details(page),
        )

    def nearest_named(concept: int) -> int:
        while not named[concept]:
            concept = parents[concept][0]
        return concept

    private: Counter[tuple[int, ...]] = Counter()
    for page in np.flatnonzero(~hierarchy.pages.public).tolist():
        private[tuple(map(nearest_named, claims[page]))] += views[page]
    for concepts, total in sorted(private.items()):
        subjects = objects("dcterms:subject", (terms[concept] for concept in concepts))
        yield statement("[]", "a semwum:PrivatePages", subjects, f"semwum:views {total}")
