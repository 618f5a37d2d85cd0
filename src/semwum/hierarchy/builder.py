"""Collecting what sources say about concepts and pages, and checking it into a `Hierarchy`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

import numpy as np
from scipy.sparse import csr_array

from semwum.hierarchy.adjacency import digraph, levels_of, link_matrix
from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.placing import attach_pages, topologically_sorted
from semwum.hierarchy.url_concepts import HOME, URL_CONCEPT, url_iri
from semwum.rdf import origin_of
from semwum.runtime.progress import notes
from semwum.sessions import Pages
from semwum.urls import page_key

ADDED_ROOT = "urn:semwum:root"
UNNAMED_PAGE = "_:"  # starts the name of a page that has views and concepts but no URL
_CYCLES_SHOWN = 10


@dataclass
class HierarchyBuilder:
    """Statements in any order, with repeats. Concepts are IRIs, and pages are URLs."""

    concepts: set[str] = field(default_factory=set)  # those in links and claims need not be here
    labels: dict[str, str] = field(default_factory=dict)  # of concepts and pages
    synonyms: dict[str, list[str]] = field(default_factory=dict)  # further labels of concepts
    definitions: dict[str, str] = field(default_factory=dict)
    deprecated: dict[str, list[str]] = field(default_factory=dict)  # with any replacements
    parents: list[tuple[str, str]] = field(default_factory=list)  # child, parent
    equivalents: list[tuple[str, str]] = field(default_factory=list)
    patterns: list[tuple[str, str]] = field(default_factory=list)  # glob, concept
    claims: list[tuple[str, str]] = field(default_factory=list)  # page, concept
    pages: set[str] = field(default_factory=set)  # those in claims need not be here
    views: dict[str, int] = field(default_factory=dict)
    title: str = "All"  # the label of a root that has to be added

    def all_concepts(self) -> set[str]:
        return self.concepts.union(
            *self.parents, *self.equivalents, (iri for _, iri in self.claims + self.patterns)
        )

    def current(self, iri: str, seen: tuple[str, ...] = ()) -> list[str]:
        """The concepts that replace this one in the end, or else itself."""
        successors = [new for new in self.deprecated.get(iri, ()) if new not in (*seen, iri)]
        found = {last for new in successors for last in self.current(new, (*seen, iri))}
        return sorted(found) if found or (seen and self.deprecated.get(iri)) else [iri]

    def build(self) -> Hierarchy:
        """Collapse equivalents and cycles, add a root if there are several, and place the pages."""
        iris = sorted(self.all_concepts() or {url_iri(HOME)})
        iris, index, parents = self._rooted(iris)
        patterns = sorted({(glob, index[iri]) for glob, iri in self.patterns})

        spellings = sorted(self.pages.union(url for url, _ in self.claims))
        by_key: dict[str, int] = {}
        page_of = {url: by_key.setdefault(page_key(url), len(by_key)) for url in spellings}
        urls, titles = [""] * len(by_key), [""] * len(by_key)
        views = np.zeros(len(by_key), np.int64) if self.views else np.ones(len(by_key), np.int64)
        for url, page in page_of.items():
            urls[page] = urls[page] or url
            titles[page] = titles[page] or self.labels.get(url, "")
            views[page] += self.views.get(url, 0)
        listed = np.array([not url.startswith(UNNAMED_PAGE) for url in urls], bool)
        claimed = np.zeros(len(urls), bool)
        claims = [(page_of[url], index[iri], _is_own_url(url, iri)) for url, iri in self.claims]
        claimed[[page for page, _, by_url in claims if not by_url]] = True
        links = [(page, at) for page, at, by_url in claims if not (by_url and claimed[page])]

        origins = Counter(filter(None, map(origin_of, spellings)))
        labels = {ADDED_ROOT: self.title, url_iri(HOME): HOME} | self.labels
        synonyms = defaultdict(set)
        for iri in self.synonyms.keys() & index.keys():
            synonyms[iris[index[iri]]].update(self.synonyms[iri])
        unplaced = Hierarchy(
            iris=iris,
            labels=[labels.get(iri) or local_name(iri) for iri in iris],
            parents=parents,
            patterns=[glob for glob, _ in patterns],
            pattern_concepts=np.array([concept for _, concept in patterns], np.int32),
            pages=replace(Pages.of(urls), listed=listed).redacted(),
            claims=link_matrix([p for p, _ in links], [c for _, c in links], len(urls), len(iris)),
            claimed=claimed,
            views=views,
            titles=titles,
            origin=max(origins, key=origins.__getitem__, default=""),
            synonyms={iri: sorted(synonyms[iri]) for iri in sorted(synonyms)},
            definitions={iri: self.definitions[iri] for iri in iris if iri in self.definitions},
        )
        ordered = topologically_sorted(unplaced)
        return attach_pages(ordered) if urls else ordered

    def _rooted(self, iris: list[str]) -> tuple[list[str], dict[str, int], csr_array]:
        """The concepts of a DAG with one root, the concept of every IRI, and the links."""
        index = {iri: concept for concept, iri in enumerate(iris)}
        links = [(child, parent) for child, parent in self.parents if child != parent]
        parents = _matrix(links, index, len(iris))
        if self.equivalents or not levels_of(parents).all():
            groups = self._equivalence_classes(iris, links)
            iris = [group[0] for group in groups]
            index = {iri: concept for concept, group in enumerate(groups) for iri in group}
            links = [(child, parent) for child, parent in links if index[child] != index[parent]]
            parents = _matrix(links, index, len(iris))
        roots = [iris[root] for root in np.flatnonzero(np.diff(parents.indptr) == 0)]
        if len(roots) > 1:
            top = ADDED_ROOT
            while top in index and top not in roots:  # it was added before, then given a parent
                top += "+"
            if top not in index:
                index[top], iris = len(iris), [*iris, top]
            links += [(root, top) for root in roots if root != top]
            parents = _matrix(links, index, len(iris))
        return iris, index, parents

    def _equivalence_classes(
        self, iris: list[str], links: list[tuple[str, str]]
    ) -> list[list[str]]:
        """The concepts that are equivalent or on one cycle, each group led by the one to keep."""
        from networkx import strongly_connected_components

        def leader_first(iri: str) -> tuple[bool, bool, str]:
            return iri not in self.labels, iri not in self.concepts, iri

        same = self.equivalents + [(b, a) for a, b in self.equivalents]
        components = strongly_connected_components(digraph(links + same, iris))
        groups = sorted(sorted(component, key=leader_first) for component in components)
        declared = set(map(frozenset, strongly_connected_components(digraph(same))))
        cycles = [group for group in groups if len(group) > 1 and frozenset(group) not in declared]
        for cycle in cycles[:_CYCLES_SHOWN]:
            names = [self.labels.get(iri) or local_name(iri) for iri in cycle]
            shown = ", ".join(names[:_CYCLES_SHOWN]) + ", ..." * (len(names) > _CYCLES_SHOWN)
            notes.warning(
                "Collapsed a cycle of %d concepts into %s: %s", len(names), names[0], shown
            )
        if len(cycles) > _CYCLES_SHOWN:
            notes.warning("Collapsed %d cycles in all.", len(cycles))
        return groups


def make_hierarchy(
    labels: Mapping[str, str],
    parents: Iterable[tuple[str, str]] = (),
    claims: Iterable[tuple[str, str]] = (),
    *,
    patterns: Iterable[tuple[str, str]] = (),
    titles: Mapping[str, str] | None = None,
) -> Hierarchy:
    """Make a hierarchy from Python values.

    Parameters
    ----------
    labels : mapping
        The label of each concept, by IRI.
    parents : iterable of (child, parent)
        The IRIs of each link. Cycles are collapsed, and several roots get one above them.
    claims : iterable of (URL, concept)
        Pages under concepts. They count as listed, so anything made from this may name them.
    patterns : iterable of (glob, concept)
        Further pages, by glob.
    titles : mapping, optional
        The title of each page, by URL.

    Returns
    -------
    Hierarchy

    Examples
    --------
    >>> labels = {"urn:x:food": "Food", "urn:x:tea": "Tea"}
    >>> make_hierarchy(labels, [("urn:x:tea", "urn:x:food")], [("/sencha", "urn:x:tea")])
    <Hierarchy of 2 concepts and 1 page>
    """
    return HierarchyBuilder(
        concepts=set(labels),
        labels={**(titles or {}), **labels},
        parents=list(parents),
        patterns=list(patterns),
        claims=list(claims),
    ).build()


def local_name(iri: str) -> str:
    """The last part of an IRI, which names a concept that has no label."""
    if iri.startswith(URL_CONCEPT):
        return unquote(iri.removeprefix(URL_CONCEPT))
    return unquote(re.split("[#/:]", iri.rstrip("#/:"))[-1])


def _is_own_url(url: str, iri: str) -> bool:
    """Whether a claim only says where the URL tree puts the page anyway."""
    return iri.startswith(URL_CONCEPT) and (
        url.startswith(UNNAMED_PAGE) or iri == url_iri(page_key(url))
    )


def _matrix(links: list[tuple[str, str]], index: dict[str, int], size: int) -> csr_array:
    return link_matrix([index[a] for a, _ in links], [index[b] for _, b in links], size, size)
