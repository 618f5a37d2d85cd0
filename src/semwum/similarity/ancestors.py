"""Multiplying by a similarity that depends on two pages' best common ancestor."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, descending, scrambled
from semwum.similarity.unique_rows import equal_rows

Formula = Callable[[Floats, Floats, Floats], Floats]  # of the common value, and each page's own

ENTRIES_AT_ONCE = 768
CELLS_AT_ONCE = 1 << 18  # stays in a core's cache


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
        entries = block.astype(np.float32).tocsc().tocoo()  # column by column
        pages, columns, amounts = entries.row, entries.col, entries.data
        if 0 < len(pages) <= ENTRIES_AT_ONCE:
            result = self._product(pages, columns, amounts, block.shape[1])
        else:
            result = np.zeros(block.shape, np.float32)
            for start in range(0, len(pages), ENTRIES_AT_ONCE):
                some = slice(start, start + ENTRIES_AT_ONCE)
                first, end = columns[start], columns[some][-1] + 1
                part = self._product(pages[some], columns[some] - first, amounts[some], end - first)
                result[:, first:end] += part
        result[pages, columns] += amounts * self.shortfall[pages]
        return result

    def _product(self, pages: Ints, columns: Ints, amounts: Floats, width: int) -> Floats:
        pages, page_at = np.unique(pages, return_inverse=True)
        block = csr_array((amounts, (columns, page_at)), (width, len(pages)))
        common, branch = self._branches(pages)
        count = len(self.own_values)
        kinds, kind = _numbered((branch * count)[self.family] + self.own, len(common) * count)
        branches, owns = kinds // count, self.own_values[kinds % count]
        common, theirs = common.T.copy(), self.own_values[self.own[pages], None]
        product = np.empty((len(kinds), width), np.float32)
        step = CELLS_AT_ONCE // len(pages)
        for start in range(0, len(kinds), step):
            some = slice(start, start + step)
            shared = common.take(branches[some], axis=1, mode="clip")
            product[some] = (block @ self.formula(shared, owns[some], theirs)).T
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
        deepest_first = descending(depths[examples])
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
