"""What sources say about concepts and pages, and the checks that make a Hierarchy of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Ints
from semwum.hierarchy.adjacency import levels_of, link_matrix
from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.placing import in_order, settled
from semwum.hierarchy.url_concepts import HOME, URL_CONCEPT, url_iri
from semwum.progress import notes
from semwum.rdf import origin_of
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

    def hierarchy(self) -> Hierarchy:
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
        by_meaning = [url for url, iri in self.claims if not _is_own_url(url, iri)]
        claimed[[page_of[url] for url in by_meaning]] = True

        origins = Counter(filter(None, map(origin_of, spellings)))
        labels = {ADDED_ROOT: self.title, url_iri(HOME): HOME} | self.labels
        draft = Hierarchy(
            iris=iris,
            labels=[labels.get(iri) or local_name(iri) for iri in iris],
            parents=parents,
            patterns=[glob for glob, _ in patterns],
            pattern_concepts=np.array([concept for _, concept in patterns], np.int32),
            pages=replace(Pages.of(urls), listed=listed).redacted(),
            claims=link_matrix(
                [page_of[url] for url, _ in self.claims],
                [index[iri] for _, iri in self.claims],
                len(urls),
                len(iris),
            ),
            claimed=claimed,
            views=views,
            titles=titles,
            origin=max(origins, key=origins.__getitem__, default=""),
        )
        return settled(in_order(draft)) if urls else in_order(draft)

    def _rooted(self, iris: list[str]) -> tuple[list[str], dict[str, int], csr_array]:
        """The concepts of a DAG with one root, the concept of every IRI, and the links."""
        index = {iri: concept for concept, iri in enumerate(iris)}
        links = [(child, parent) for child, parent in self.parents if child != parent]
        parents = _matrix(links, index, len(iris))
        if self.equivalents or not levels_of(parents).all():
            groups = self._groups(iris, parents, _matrix(self.equivalents, index, len(iris)))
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

    def _groups(self, iris: list[str], parents: csr_array, same: csr_array) -> list[list[str]]:
        """The concepts that stand for one another, each group led by the one that names it."""
        groups = _strong_components(parents + same + same.T)
        members = defaultdict(list)
        for iri, group in zip(iris, groups.tolist(), strict=True):
            members[group].append(iri)
        for group in members.values():
            group.sort(key=lambda iri: (iri not in self.labels, iri not in self.concepts))

        declared = np.unique(_strong_components(same + same.T), return_index=True)[1]
        cycles = np.flatnonzero(np.bincount(groups[declared]) > 1).tolist()
        for cycle in sorted(members[group] for group in cycles)[:_CYCLES_SHOWN]:
            names = [self.labels.get(iri) or local_name(iri) for iri in cycle]
            shown = ", ".join(names[:_CYCLES_SHOWN]) + ", ..." * (len(names) > _CYCLES_SHOWN)
            notes.warning(
                "Collapsed a cycle of %d concepts into %s: %s", len(names), names[0], shown
            )
        if len(cycles) > _CYCLES_SHOWN:
            notes.warning("Collapsed %d cycles in all.", len(cycles))
        return list(members.values())


def make_hierarchy(
    labels: Mapping[str, str],
    parents: Iterable[tuple[str, str]] = (),
    claims: Iterable[tuple[str, str]] = (),
    *,
    patterns: Iterable[tuple[str, str]] = (),
    titles: Mapping[str, str] | None = None,
) -> Hierarchy:
    """A hierarchy from `{iri: label}` and (child, parent), (URL, concept), (glob, concept) pairs.

    Its pages count as listed, so anything made from it may name them.
    """
    return HierarchyBuilder(
        concepts=set(labels),
        labels={**(titles or {}), **labels},
        parents=list(parents),
        patterns=list(patterns),
        claims=list(claims),
    ).hierarchy()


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


def _strong_components(links: csr_array) -> Ints:
    from scipy.sparse.csgraph import connected_components

    return connected_components(links, connection="strong")[1]
