"""Listing a hierarchy's named concepts, and measuring how much of the site they claim."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from semwum.core.arrays import largest
from semwum.hierarchy.adjacency import rows_of
from semwum.hierarchy.dag import ROOT, Hierarchy


@dataclass(frozen=True)
class Concept:
    """A concept, with its parents' IRIs and the numbers that `Hierarchy` describes."""

    iri: str
    label: str
    parents: list[str]
    count: int
    pac: float
    spi: float
    level: int


@dataclass(frozen=True)
class PageViews:
    page: str
    views: int


@dataclass(frozen=True)
class Coverage:
    """How much of a site the concepts claim."""

    views: float  # the share of views that go to pages which a concept claims
    pages: float  # the share of viewed pages that a concept claims
    unclaimed: list[PageViews]  # the most viewed public pages that none claims
    unused_patterns: list[str]  # globs that cover no page


def list_concepts(hierarchy: Hierarchy) -> list[Concept]:
    """List the concepts, other than the URLs and directories that hold only private pages.

    Parameters
    ----------
    hierarchy : Hierarchy

    Returns
    -------
    list of Concept
        Parents first. Each has `iri`, `label`, `parents`, `count`, `pac`, `spi` and `level`.

    Examples
    --------
    >>> from semwum.hierarchy import load_hierarchy
    >>> root = list_concepts(load_hierarchy("site.ttl"))[0]
    >>> root.parents, round(root.spi, 2)
    ([], 0.37)
    """
    return _described(hierarchy, np.flatnonzero(hierarchy.named).tolist())


def largest_concepts(hierarchy: Hierarchy, top: int) -> list[Concept]:
    """The named concepts with the `top` counts, in the order of an indented tree."""
    named = np.flatnonzero(hierarchy.named)
    chosen = set(named[largest(hierarchy.counts[named], top)].tolist())
    return _described(hierarchy, [c for c, _ in tree_order(hierarchy) if c in chosen])


def tree_order(hierarchy: Hierarchy) -> Iterator[tuple[int, int]]:
    """Each named concept once, with its level: under its deepest parent, the largest first."""
    children: list[list[int]] = [[] for _ in hierarchy.iris]
    counts, labels, named = hierarchy.counts.tolist(), hierarchy.labels, hierarchy.named.tolist()
    for concept, parents in enumerate(rows_of(hierarchy.parents)):
        if parents and named[concept]:
            children[parents[-1]].append(concept)
    stack = [(ROOT, 1)]
    while stack:
        concept, level = stack.pop()
        yield concept, level
        below = sorted(children[concept], key=lambda child: (-counts[child], labels[child]))
        stack += [(child, level + 1) for child in reversed(below)]


def coverage(hierarchy: Hierarchy, top: int = 10) -> Coverage:
    """Measure how much of the site the concepts claim.

    Parameters
    ----------
    hierarchy : Hierarchy
    top : int
        How many unclaimed pages to list.

    Returns
    -------
    Coverage
        The shares of `views` and of viewed `pages` that are claimed, the most viewed public pages
        that are `unclaimed`, and the `unused_patterns`, which cover no page.

    Examples
    --------
    >>> from semwum.hierarchy import build_hierarchy
    >>> coverage(build_hierarchy("site.ttl", "access.log")).views > 0.99
    True
    """
    views, claimed, pages = hierarchy.views, hierarchy.claimed, hierarchy.pages
    unclaimed = np.flatnonzero(~claimed & pages.public & (views > 0))
    unclaimed = unclaimed[largest(views[unclaimed], top)]
    return Coverage(
        views=float(views[claimed].sum() / max(int(views.sum()), 1)),
        pages=float((views[claimed] > 0).sum() / max(int((views > 0).sum()), 1)),
        unclaimed=[PageViews(pages.urls[page], int(views[page])) for page in unclaimed],
        unused_patterns=_unused_patterns(hierarchy) if len(pages) else [],
    )


def _unused_patterns(hierarchy: Hierarchy) -> list[str]:
    """Those that cover no URL. One whose concept holds a redacted page may have claimed it."""
    urls = hierarchy.pages.urls
    unused = set(hierarchy.pattern_index.unused(urls))
    holds_redacted = np.array([not url for url in urls]) @ hierarchy.claims
    pairs = zip(hierarchy.patterns, hierarchy.pattern_concepts, strict=True)
    return sorted({glob for glob, at in pairs if glob in unused and not holds_redacted[at]})


def _described(hierarchy: Hierarchy, concepts: list[int]) -> list[Concept]:
    iris, parents = hierarchy.iris, rows_of(hierarchy.parents)
    columns = (hierarchy.counts, hierarchy.pac, hierarchy.spi, hierarchy.levels)
    numbers = zip(concepts, *(column[concepts].tolist() for column in columns), strict=True)
    return [
        Concept(iris[c], hierarchy.labels[c], [iris[parent] for parent in parents[c]], *values)
        for c, *values in numbers
    ]
