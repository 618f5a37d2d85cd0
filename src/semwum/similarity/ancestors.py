"""Multiplying by a similarity that depends on two pages' best common ancestor."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints
from semwum.similarity.rows import equal_rows, scrambled

Formula = Callable[[Floats, Floats, Floats], Floats]  # of the common value, and each page's own

PAGES_AT_ONCE = 512
CELLS_AT_ONCE = 1 << 17  # stays in a core's cache


class AncestorSimilarity:
    """The formula is worked out for far fewer things than pages.

    A *family* is the pages with the same ancestors, leaving out those that hold one page only.
    Seen from a block's pages, families that meet them in the same concepts are one *branch*, and
    the pages of a branch that have the same value of their own are one *kind*.
    """

    def __init__(self, ancestry: csr_array, values: Floats, formula: Formula) -> None:
        self.formula, self.values = formula, values.astype(np.float32)
        holds_several = np.bincount(ancestry.indices, minlength=len(values)) > 1
        holds_several[0] = True
        shared = csr_array(ancestry.multiply(holds_several), dtype=np.uint64)
        shared.eliminate_zeros()
        founders, self.family = equal_rows(shared.indptr, shared.indices)
        self.ancestors = shared[founders]  # families by concepts
        self.members = self.ancestors.T.tocsr()
        own = self._best(ancestry)
        self.own_values, self.own = np.unique(own, return_inverse=True)
        self.shortfall = 1 - formula(self._best(shared), own, own)  # of a page against its family

    def _best(self, ancestry: csr_array) -> Floats:
        return np.maximum.reduceat(self.values[ancestry.indices], ancestry.indptr[:-1])

    def multiply(self, block: csr_array) -> Floats:
        pages = np.flatnonzero(block.indptr[1:] > block.indptr[:-1])
        if not len(pages):
            return np.zeros(block.shape, np.float32)
        amounts = block[pages].toarray().astype(np.float32)
        result = self._product(pages[:PAGES_AT_ONCE], amounts[:PAGES_AT_ONCE])
        for start in range(PAGES_AT_ONCE, len(pages), PAGES_AT_ONCE):
            some = slice(start, start + PAGES_AT_ONCE)
            result += self._product(pages[some], amounts[some])
        result[pages] += amounts * self.shortfall[pages, None]
        return result

    def _product(self, pages: Ints, amounts: Floats) -> Floats:
        common, branch = self._branches(pages)
        width = len(self.own_values)
        kinds, kind = _numbered((branch * width)[self.family] + self.own, len(common) * width)
        branches, owns = kinds // width, self.own_values[kinds % width, None]
        theirs = self.own_values[self.own[pages]]
        product = np.empty((len(kinds), amounts.shape[1]), np.float32)
        step = CELLS_AT_ONCE // len(pages)
        for start in range(0, len(kinds), step):
            some = slice(start, start + step)
            similarity = self.formula(common.take(branches[some], axis=0), owns[some], theirs)
            np.matmul(similarity, amounts, out=product[some])
        return product.take(kind, axis=0)

    def _branches(self, pages: Ints) -> tuple[Floats, Ints]:
        """The best common value of each branch with each of some pages; each family's branch."""
        above = self.ancestors[self.family[pages]]
        concepts, concept_at = np.unique(above.indices, return_inverse=True)
        worth = np.zeros((len(concepts), len(pages)), np.float32)
        page_at = np.arange(len(pages)).repeat(np.diff(above.indptr))
        worth[concept_at, page_at] = self.values[above.indices]

        meetings = self.members[concepts].T.tocsr()  # families by these concepts
        depths = np.diff(meetings.indptr)
        hashes = meetings @ scrambled(concepts.astype(np.uint64) + 1)
        distinct, branch = np.unique(hashes, return_inverse=True)
        examples = np.empty(len(distinct), np.intp)
        examples[branch] = np.arange(len(branch))
        deepest_first = np.argsort(-depths[examples], kind="stable")
        starts, depths = meetings.indptr[examples[deepest_first]], depths[examples[deepest_first]]
        common = worth.take(meetings.indices[starts], axis=0)
        for depth in range(1, depths[0]):
            deep = np.count_nonzero(depths > depth)
            further = worth.take(meetings.indices[starts[:deep] + depth], axis=0)
            np.maximum(common[:deep], further, out=common[:deep])
        return common, deepest_first.argsort()[branch]


def _numbered(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """As `np.unique` with the inverse, without sorting."""
    present = np.zeros(limit, bool)
    present[keys] = True
    distinct = np.flatnonzero(present)
    numbers = np.empty(limit, np.intp)
    numbers[distinct] = np.arange(len(distinct))
    return distinct, numbers[keys]
