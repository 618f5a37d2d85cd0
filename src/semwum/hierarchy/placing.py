"""Putting a site's pages under concepts: by their claims, by patterns, else by their URLs."""

from dataclasses import replace

import numpy as np

from semwum.core.arrays import Ints, Mask
from semwum.hierarchy.adjacency import link_matrix
from semwum.hierarchy.dag import ROOT, Hierarchy
from semwum.hierarchy.url_concepts import HOME, PRIVATE_CONCEPT, parent_key, private_iri, url_iri
from semwum.sessions import Pages, Sessions
from semwum.urls import page_key


def place(hierarchy: Hierarchy | None, sessions: Sessions) -> Hierarchy:
    """The hierarchy over the sessions' pages and then its other listed ones, with real counts.

    None stands for the URL tree. A page that has lost its URL stays where it was.
    """
    return with_pages(hierarchy, sessions.pages, sessions.view_counts)


def url_tree(pages: Pages, views: Ints | None = None) -> Hierarchy:
    """Every URL as a concept that holds its own page. With no views each page counts 1."""
    return with_pages(None, pages, np.ones(len(pages), np.int64) if views is None else views)


def with_pages(hierarchy: Hierarchy | None, pages: Pages, views: Ints) -> Hierarchy:
    """The hierarchy over these pages and then its other listed ones, with these views as counts."""
    old = _bare_url_tree() if hierarchy is None else hierarchy
    kept = np.flatnonzero(old.pages.listed | np.isin(old.pages.digests, pages.digests))
    joined, at = pages.union(replace(old.pages, shared=np.zeros(len(old.pages), bool)).take(kept))
    urls, titles = list(joined.urls), [""] * len(joined)
    for page, was in zip(at.tolist(), kept.tolist(), strict=True):
        urls[page], titles[page] = urls[page] or old.pages.urls[was], old.titles[was]
    if old.origin and any(url.startswith("/") for url in pages.urls):  # spell all pages alike
        urls[len(pages) :] = [_as_path(url, old.origin) for url in urls[len(pages) :]]
    moved = link_matrix(at, kept, len(joined), len(old.pages))
    return attach_pages(
        replace(
            old,
            pages=replace(joined, urls=urls),
            claims=moved @ old.claims,
            claimed=moved @ old.claimed,
            views=np.pad(np.asarray(views, np.int64), (0, len(joined) - len(pages))),
            titles=titles,
        )
    )


def attach_pages(hierarchy: Hierarchy) -> Hierarchy:
    """Apply the patterns, hang the pages left over by their URLs, and put the concepts in order."""
    keys = {page: page_key(url) for page, url in enumerate(hierarchy.pages.urls) if url}
    claimed = hierarchy.claimed.copy()
    added: list[tuple[int, int]] = []
    if hierarchy.patterns:
        concepts = hierarchy.pattern_index.concepts
        added = [(page, concept) for page, key in keys.items() for concept in concepts(key)]
        claimed[[page for page, _ in added]] = True

    earlier = hierarchy.claims.tocoo()
    has_url = np.array([bool(url) for url in hierarchy.pages.urls], bool)
    stays = (hierarchy.claimed | ~has_url)[earlier.row]
    tree = _UrlTreeBuilder(hierarchy)
    added += [
        (page, tree.concept(key, hierarchy.pages.urls[page].endswith("/")))
        for page, key in keys.items()
        if not claimed[page]
    ]
    orphans = np.flatnonzero(~has_url & (hierarchy.claims.sum(axis=1) == 0))
    added += [(page, ROOT) for page in orphans.tolist()]

    size, links = len(tree.iris), hierarchy.parents.tocoo()
    new_pages, new_concepts = np.array(added, int).reshape(-1, 2).T
    extended = replace(
        hierarchy,
        iris=tree.iris,
        labels=tree.labels,
        parents=link_matrix(
            np.r_[links.row, len(hierarchy) : size], np.r_[links.col, tree.new_parents], size, size
        ),
        claims=link_matrix(
            np.r_[earlier.row[stays], new_pages],
            np.r_[earlier.col[stays], new_concepts],
            len(claimed),
            size,
        ),
        claimed=claimed,
    )
    in_use = (
        extended.needed_by(np.ones(len(claimed), bool)) if hierarchy.from_urls[1:].any() else None
    )
    return topologically_sorted(extended, in_use)


def topologically_sorted(hierarchy: Hierarchy, kept: Mask | None = None) -> Hierarchy:
    """The hierarchy with its concepts, or only the kept ones, ordered by level and then by IRI."""
    order = np.array(sorted(range(len(hierarchy)), key=hierarchy.iris.__getitem__))
    order = order[np.argsort(hierarchy.levels[order], kind="stable")]
    if kept is not None:
        order = order[kept[order]]
    position = np.zeros(len(hierarchy), np.int32)
    position[order] = np.arange(len(order))
    iris = [hierarchy.iris[concept] for concept in order.tolist()]
    return replace(
        hierarchy,
        iris=iris,
        labels=[hierarchy.labels[concept] for concept in order.tolist()],
        parents=hierarchy.parents[order][:, order].sorted_indices(),
        pattern_concepts=position[hierarchy.pattern_concepts],
        claims=hierarchy.claims[:, order].sorted_indices(),
        synonyms={iri: hierarchy.synonyms[iri] for iri in iris if iri in hierarchy.synonyms},
    )


class _UrlTreeBuilder:
    """A hierarchy's concepts, to which URLs and their directories are added as pages need them."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.iris, self.labels = list(hierarchy.iris), list(hierarchy.labels)
        self.new_parents: list[int] = []
        self._earlier = hierarchy.index
        self._redacted = any(iri.startswith(PRIVATE_CONCEPT) for iri in self.iris)
        self._by_key = {HOME: self._earlier.get(url_iri(HOME), ROOT)}

    def concept(self, key: str, is_directory: bool) -> int:
        """The concept of a page key, added with its directories if it is new."""
        if key not in self._by_key:
            self._by_key[key] = self._find_or_add(key)
        concept = self._by_key[key]
        if is_directory and self.labels[concept] == key and not key.endswith("/"):
            self.labels[concept] += "/"
        return concept

    def _find_or_add(self, key: str) -> int:
        iri = url_iri(key)
        if iri in self._earlier:
            return self._earlier[iri]
        parent = self.concept(parent_key(key), "?" not in key)
        if self._redacted and (concept := self._earlier.get(private_iri(iri))):
            self.iris[concept], self.labels[concept] = iri, key
            return concept
        self.iris.append(iri)
        self.labels.append(key)
        self.new_parents.append(parent)
        return len(self.iris) - 1


def _as_path(url: str, origin: str) -> str:
    return "/" + url[len(origin) :].lstrip("/") if url.startswith(f"{origin}/") else url


def _bare_url_tree() -> Hierarchy:
    return Hierarchy(
        iris=[url_iri(HOME)],
        labels=[HOME],
        parents=link_matrix([], [], 1, 1),
        patterns=[],
        pattern_concepts=np.zeros(0, np.int32),
        pages=Pages.of([]),
        claims=link_matrix([], [], 0, 1),
        claimed=np.zeros(0, bool),
        views=np.zeros(0, np.int64),
        titles=[],
    )
