"""Page similarities (Kabir 2012, equations 9, 10 and 21; Lin 1998).

Each gives concepts a value that grows with their specificity, and compares the best value among
two pages' common ancestors with the best value of each page alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints
from semwum.hierarchy import Hierarchy
from semwum.similarity.ancestors import AncestorSimilarity, Formula
from semwum.similarity.propagation import PropagatedSimilarity

DENSE_CLOSURE = 8  # ancestors for each link, above which it is quicker to follow a DAG's links


class PageSimilarity(Protocol):
    """A symmetric pages-by-pages matrix `S` of values from 0 to 1, which need never be stored."""

    def multiply(self, block: csr_array) -> Floats:
        """`S @ block`, for a sparse block of pages by a few columns, as a dense array."""


@dataclass(frozen=True)
class AncestorMeasure:
    """A factory of a page similarity, from a value for each concept and a formula over those."""

    value: Callable[[Hierarchy], Floats]  # of each concept
    formula: Formula

    def __call__(self, hierarchy: Hierarchy) -> PageSimilarity:
        values, links = self.value(hierarchy), hierarchy.parents.nnz
        if links >= len(hierarchy) and hierarchy.closure.nnz > DENSE_CLOSURE * links:
            return PropagatedSimilarity(hierarchy, values, self.formula)
        return AncestorSimilarity(hierarchy.ancestry, values, self.formula)


def similarity_to(similarity: PageSimilarity, pages: Ints, page_count: int) -> Floats:
    """Some columns of `S`: every page against each of `pages`."""
    at = (pages, np.arange(len(pages)))
    return similarity.multiply(csr_array((np.ones(len(pages)), at), (page_count, len(pages))))


def _levels(hierarchy: Hierarchy) -> Floats:
    return hierarchy.levels.astype(float)


def _spi(hierarchy: Hierarchy) -> Floats:
    return hierarchy.spi


def _information_content(hierarchy: Hierarchy) -> Floats:
    """`-log PAC`, with one view added so that an unviewed concept stays finite."""
    return np.log((hierarchy.counts[0] + 1) / (hierarchy.counts + 1))


def _over_max(common: Floats, a: Floats, b: Floats) -> Floats:
    return common / np.maximum(a, b)


def _over_max_parent(common: Floats, a: Floats, b: Floats) -> Floats:
    return np.minimum(1, common / np.maximum(np.maximum(a - 1, 1), b - 1))


def _over_mean(common: Floats, a: Floats, b: Floats) -> Floats:
    epsilon = 1e-20  # so that two pages with no information content score 1
    return (common + epsilon) / (a / 2 + epsilon + b / 2)


MEASURES = {
    "url": AncestorMeasure(_levels, _over_max),
    "nasraoui": AncestorMeasure(_levels, _over_max_parent),
    "sesm": AncestorMeasure(_spi, _over_max),
    "lin": AncestorMeasure(_information_content, _over_mean),
}
