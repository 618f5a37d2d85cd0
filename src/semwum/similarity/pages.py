"""Page similarities (Kabir 2012, equations 9, 10 and 21; Lin 1998).

Each gives concepts a value that grows with their specificity, and compares the best value among
two pages' common ancestors with the best value of each page alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, spans
from semwum.hierarchy import Hierarchy
from semwum.similarity.rows import equal_rows

CELLS_AT_ONCE = 1 << 21


class PageSimilarity(Protocol):
    """A symmetric pages-by-pages matrix `S` of values from 0 to 1, which need never be stored."""

    def multiply(self, block: csr_array) -> Floats:
        """`S @ block`, for a sparse block of pages by a few columns, as a dense array."""


@dataclass(frozen=True)
class AncestorMeasure:
    value: Callable[[Hierarchy], Floats]  # of each concept
    formula: Callable[[Floats, Floats, Floats], Floats]  # of the common value, and each page's own

    def __call__(self, hierarchy: Hierarchy) -> PageSimilarity:
        return AncestorSimilarity(hierarchy.ancestry, self.value(hierarchy), self.formula)


class AncestorSimilarity:
    """Works on far fewer things than pages.

    A *family* is the pages that have the same ancestors, leaving out those that hold one page
    only. A *kind* is the pages of a family that have the same value of their own. Pages of one
    kind are equally similar to every other page.
    """

    def __init__(
        self,
        ancestry: csr_array,
        values: Floats,
        formula: Callable[[Floats, Floats, Floats], Floats],
    ) -> None:
        self.formula = formula
        self.values = values.astype(np.float32)
        holds_several = np.bincount(ancestry.indices, minlength=len(values)) > 1
        holds_several[0] = True
        shared = csr_array(ancestry.multiply(holds_several))
        shared.eliminate_zeros()
        own, family_own = self._best(ancestry), self._best(shared)
        founders, family = equal_rows(shared.indptr, shared.indices)
        examples, self.kind = equal_rows(np.arange(len(own) + 1), family, own)
        self.ancestors = shared[founders]  # families by concepts
        self.members = self.ancestors.T.tocsr()
        self.family, self.own = family[examples], own[examples]  # of each kind
        self.shortfall = 1 - formula(family_own, own, own)  # from 1, of a page against its kind

    def _best(self, ancestry: csr_array) -> Floats:
        return np.maximum.reduceat(self.values[ancestry.indices], ancestry.indptr[:-1])

    def multiply(self, block: csr_array) -> Floats:
        entries = block.tocoo()
        pages, columns, amounts = entries.row, entries.col, entries.data.astype(np.float32)
        kinds, kind_at = np.unique(self.kind[pages], return_inverse=True)
        step = max(1, CELLS_AT_ONCE // len(self.own))
        product = np.zeros((block.shape[1], len(self.own)), np.float32)
        for start in range(0, len(kinds), step):
            some, inside = kinds[start : start + step], kind_at // step == start // step
            at = (columns[inside], kind_at[inside] - start)
            product += csr_array((amounts[inside], at), (len(product), len(some))) @ self._of(some)
        result = np.ascontiguousarray(product.T).take(self.kind, axis=0)
        result[pages, columns] += amounts * self.shortfall[pages]
        return result

    def _of(self, kinds: Ints) -> Floats:
        """The similarity of some kinds to every kind."""
        families, family_at = np.unique(self.family[kinds], return_inverse=True)
        common = self._common(families).take(self.family, axis=1).take(family_at, axis=0)
        return self.formula(common, self.own[kinds, None], self.own)

    def _common(self, families: Ints) -> Floats:
        """The best value among the ancestors that each of some families shares with every one."""
        starts = self.ancestors.indptr[families]
        depths = self.ancestors.indptr[families + 1] - starts
        ancestors = self.ancestors.indices[spans(starts, depths)]
        concepts, concept_at = np.unique(ancestors, return_inverse=True)
        worth = self.members[concepts].astype(np.float32).toarray()
        worth *= self.values[concepts, None]
        firsts = depths.cumsum() - depths
        common = worth[concept_at[firsts]]
        for depth in range(1, depths.max()):
            deep = np.flatnonzero(depths > depth)
            common[deep] = np.maximum(common[deep], worth[concept_at[firsts[deep] + depth]])
        return common


def similarity_to(similarity: PageSimilarity, pages: Ints, page_count: int) -> Floats:
    """Some columns of `S`: every page against each of `pages`."""
    at = (pages, np.arange(len(pages)))
    return similarity.multiply(csr_array((np.ones(len(pages)), at), (page_count, len(pages))))


def _levels(hierarchy: Hierarchy) -> Floats:
    return hierarchy.levels.astype(float)


def _spi(hierarchy: Hierarchy) -> Floats:
    return hierarchy.spi


def _information(hierarchy: Hierarchy) -> Floats:
    """`-log PAC`, with one view added so that an unviewed concept stays finite."""
    return np.log((hierarchy.counts[0] + 1) / (hierarchy.counts + 1))


def _over_larger(common: Floats, a: Floats, b: Floats) -> Floats:
    return common / np.maximum(a, b)


def _over_larger_parent(common: Floats, a: Floats, b: Floats) -> Floats:
    return np.minimum(1, common / np.maximum(np.maximum(a - 1, 1), b - 1))


def _over_mean(common: Floats, a: Floats, b: Floats) -> Floats:
    trace = 1e-20  # two pages that carry no information are alike
    return (common + trace) / (a / 2 + trace + b / 2)


MEASURES = {
    "url": AncestorMeasure(_levels, _over_larger),
    "nasraoui": AncestorMeasure(_levels, _over_larger_parent),
    "sesm": AncestorMeasure(_spi, _over_larger),
    "lin": AncestorMeasure(_information, _over_mean),
}
