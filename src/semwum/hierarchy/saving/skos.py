"""Describing a hierarchy in the terms of SKOS. Nothing in the descriptions names a private page."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from pyoxigraph import NamedNode

from semwum.hierarchy.adjacency import rows_of
from semwum.hierarchy.builder import ADDED_ROOT
from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.summary import tree_order
from semwum.rdf import PREFIXES, Description, Properties, page_iri, term, valid_iri

Details = Callable[[int], Properties]  # further properties of a concept or a page, by its index

PREFIXED_NAME = re.compile(r"(.*[#/:])([A-Za-z0-9_](?:[\w.-]*[\w-])?)", re.ASCII)


class SkosDescriber:
    """`origin` is the scheme and host to put before pages' paths; by default, the hierarchy's."""

    def __init__(self, hierarchy: Hierarchy, origin: str = "") -> None:
        self._hierarchy = hierarchy
        self.concept_nodes = [NamedNode(valid_iri(iri)) for iri in hierarchy.iris]
        self.page_node = cache(lambda url: NamedNode(page_iri(url, origin or hierarchy.origin)))
        own = (hierarchy.iris[concept] for concept in np.flatnonzero(~hierarchy.from_urls).tolist())
        names = (PREFIXED_NAME.fullmatch(iri) for iri in own if iri != ADDED_ROOT)
        commonest = Counter(parts[1] for parts in names if parts).most_common(1)
        self.prefixes = ({"": valid_iri(commonest[0][0])} if commonest else {}) | PREFIXES

    def concepts(self, details: Details = lambda concept: []) -> Iterator[Description]:
        """The named concepts, each followed by those under it."""
        hierarchy, nodes = self._hierarchy, self.concept_nodes
        parents, patterns = rows_of(hierarchy.parents), defaultdict(list)
        for glob, at in zip(hierarchy.patterns, hierarchy.pattern_concepts.tolist(), strict=True):
            patterns[at].append(glob)
        for concept, _ in tree_order(hierarchy):
            synonyms = hierarchy.synonyms.get(hierarchy.iris[concept], ())
            definition = hierarchy.definitions.get(hierarchy.iris[concept])
            properties = [
                ("rdf:type", term("skos:Concept")),
                ("skos:prefLabel", label := hierarchy.labels[concept]),
                *(("skos:altLabel", synonym) for synonym in synonyms if synonym != label),
                *([("skos:definition", definition)] if definition else []),
                *(("skos:broader", nodes[parent]) for parent in parents[concept]),
                *(("semwum:urlPattern", glob) for glob in patterns.get(concept, ())),
            ]
            yield nodes[concept], properties + details(concept)

    def pages(self, details: Details | None = None) -> Iterator[Description]:
        """The public pages, by concept; then the views of all others, summed and with no URLs.

        Without `details`, the types and counts that would tell a reader nothing are left out.
        """
        hierarchy, nodes = self._hierarchy, self.concept_nodes
        claims, urls, views = (
            rows_of(hierarchy.claims),
            hierarchy.pages.urls,
            hierarchy.views.tolist(),
        )
        public = np.flatnonzero(hierarchy.pages.public).tolist()
        has_counts = details or len(public) < len(urls) or (hierarchy.views != 1).any()
        for page in sorted(public, key=lambda page: (claims[page], urls[page])):
            placed = hierarchy.claimed[page] or hierarchy.from_urls[claims[page][0]]
            properties: Properties = []
            if details or not placed:
                properties.append(("rdf:type", term("schema:WebPage")))
            if placed:
                properties += [("dcterms:subject", nodes[concept]) for concept in claims[page]]
            if title := hierarchy.titles[page]:
                properties.append(("dcterms:title", title))
            if has_counts:
                properties.append(("semwum:views", views[page]))
            yield self.page_node(urls[page]), properties + (details(page) if details else [])

        for concepts, total in sorted(self._private_views(claims).items()):
            subjects = [("dcterms:subject", nodes[concept]) for concept in concepts]
            kind = ("rdf:type", term("semwum:PrivatePages"))
            yield None, [kind, *subjects, ("semwum:views", total)]

    def _private_views(self, claims: list[list[int]]) -> Counter[tuple[int, ...]]:
        """The views of the private pages, by the nearest named concepts above them."""
        hierarchy = self._hierarchy
        parents, named = rows_of(hierarchy.parents), hierarchy.named.tolist()

        def nearest_named(concept: int) -> int:
            while not named[concept]:
                concept = parents[concept][0]
            return concept

        views: Counter[tuple[int, ...]] = Counter()
        for page in np.flatnonzero(~hierarchy.pages.public).tolist():
            views[tuple(map(nearest_named, claims[page]))] += int(hierarchy.views[page])
        return views
