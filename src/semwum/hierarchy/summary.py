"""A hierarchy as people see it: its named concepts, and how much of the site they cover."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from semwum.arrays import largest
from semwum.hierarchy.adjacency import rows_of
from semwum.hierarchy.dag import ROOT, Hierarchy


@dataclass(frozen=True)
class Concept:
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
    views: float  # the share of views that go to pages which a concept claims
    pages: float  # the share of viewed pages that a concept claims
    unclaimed: list[PageViews]  # the most viewed public pages that none claims
    unused_patterns: list[str]  # globs that cover no page


def list_concepts(hierarchy: Hierarchy) -> list[Concept]:
    """The concepts that may be shown, parents first."""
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
    waiting = [(ROOT, 1)]
    while waiting:
        concept, level = waiting.pop()
        yield concept, level
        below = sorted(children[concept], key=lambda child: (-counts[child], labels[child]))
        waiting += [(child, level + 1) for child in reversed(below)]


def coverage(hierarchy: Hierarchy, top: int = 10) -> Coverage:
    """How much of the site the concepts claim, and the `top` pages to claim next."""
    views, claimed, pages = hierarchy.views, hierarchy.claimed, hierarchy.pages
    left = np.flatnonzero(~claimed & pages.public & (views > 0))
    left = left[largest(views[left], top)]
    return Coverage(
        views=float(views[claimed].sum() / max(int(views.sum()), 1)),
        pages=float((views[claimed] > 0).sum() / max(int((views > 0).sum()), 1)),
        unclaimed=[PageViews(pages.urls[page], int(views[page])) for page in left],
        unused_patterns=hierarchy.pattern_index.unused(pages.urls) if len(pages) else [],
    )


def _described(hierarchy: Hierarchy, concepts: list[int]) -> list[Concept]:
    iris, parents = hierarchy.iris, rows_of(hierarchy.parents)
    columns = (hierarchy.counts, hierarchy.pac, hierarchy.spi, hierarchy.levels)
    numbers = zip(concepts, *(column[concepts].tolist() for column in columns), strict=True)
    return [
        Concept(iris[c], hierarchy.labels[c], [iris[parent] for parent in parents[c]], *values)
        for c, *values in numbers
    ]
