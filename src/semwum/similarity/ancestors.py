"""Multiplying by a similarity that depends on two pages' best common ancestor."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, descending, scrambled
from semwum.similarity.unique_rows import equal_rows

Formula = Callable[[Floats, Floats, Floats], Floats]  # of the common value, and each page's own

ENTRIES_AT_ONCE = 768
CELLS_AT_ONCE = 1 << 18  # stays in a core's cache
SMALL_SITE = 500  # pages, up to which `S` is stored for answering one visit at a time


class AncestorSimilarity:
    """`S @ block`, where `S[p, q]` is a formula of the best value among two pages' ancestors.

    `S` has many equal rows, so the formula is evaluated once for each equivalence class:

    - A *group* is the pages with the same ancestors, ignoring concepts that hold one page only.
    - An *overlap class* is the groups that have the same ancestors in common with a block's pages.
    - A *row class* is the pages of an overlap class that have the same best value of their own.
    """

    def __init__(self, ancestry: csr_array, values: Floats, formula: Formula) -> None:
        self.formula, self.values = formula, values.astype(np.float32)
        holds_several = np.bincount(ancestry.indices, minlength=len(values)) > 1
        holds_several[0] = True
        shared = csr_array(ancestry.multiply(holds_several), dtype=np.uint64)
        shared.eliminate_zeros()
        firsts, self.group = equal_rows(shared.indptr, shared.indices)
        self.ancestors = shared[firsts]  # groups by concepts
        self.members = self.ancestors.T.tocsr()
        own = self._best_value(ancestry)
        self.own_values, self.own = np.unique(own, return_inverse=True)
        self.diagonal_correction = 1 - formula(self._best_value(shared), own, own)

    def _best_value(self, ancestry: csr_array) -> Floats:
        return np.maximum.reduceat(self.values[ancestry.indices], ancestry.indptr[:-1])

    def multiply(self, block: csr_array) -> Floats:
        if block.shape[1] == 1 and len(self.group) <= SMALL_SITE:
            return np.einsum("ij,jk", self._whole, block.toarray().astype(np.float32))
        return self._multiply(block)

    @cached_property
    def _whole(self) -> Floats:
        return self._multiply(csr_array(np.eye(len(self.group))))

    def _multiply(self, block: csr_array) -> Floats:
        entries = block.astype(np.float32).tocsc().tocoo()  # column by column
        pages, columns, amounts = entries.row, entries.col, entries.data
        if 0 < len(pages) <= ENTRIES_AT_ONCE:
            result = self._product(pages, columns, amounts, block.shape[1])
        else:
            result = np.zeros(block.shape, np.float32)
            for start in range(0, len(pages), ENTRIES_AT_ONCE):
                span = slice(start, start + ENTRIES_AT_ONCE)
                first, end = columns[start], columns[span][-1] + 1
                part = self._product(pages[span], columns[span] - first, amounts[span], end - first)
                result[:, first:end] += part
        result[pages, columns] += amounts * self.diagonal_correction[pages]
        return result

    def _product(self, pages: Ints, columns: Ints, amounts: Floats, width: int) -> Floats:
        pages, page_at = np.unique(pages, return_inverse=True)
        block = csr_array((amounts, (columns, page_at)), (width, len(pages)))
        common, overlap_of = self._overlap_classes(pages)
        count = len(self.own_values)
        keys = (overlap_of * count)[self.group] + self.own
        row_classes, row_class_of = _unique_small(keys, len(common) * count)
        overlaps, row_values = row_classes // count, self.own_values[row_classes % count]
        common, block_values = common.T.copy(), self.own_values[self.own[pages], None]
        product = np.empty((len(row_classes), width), np.float32)
        step = CELLS_AT_ONCE // len(pages)
        for start in range(0, len(row_classes), step):
            span = slice(start, start + step)
            shared = common.take(overlaps[span], axis=1, mode="clip")
            product[span] = (block @ self.formula(shared, row_values[span], block_values)).T
        return product.take(row_class_of, axis=0)

    def _overlap_classes(self, pages: Ints) -> tuple[Floats, Ints]:
        """Overlap classes by `pages`: their best common value. And the class of each group."""
        above = self.ancestors[self.group[pages]]
        concepts, concept_at = np.unique(above.indices, return_inverse=True)
        common_values = np.zeros((len(concepts), len(pages)), np.float32)
        page_at = np.arange(len(pages)).repeat(np.diff(above.indptr))
        common_values[concept_at, page_at] = self.values[above.indices]

        shared = self.members[concepts].T.tocsr()  # groups by these concepts
        sizes = np.diff(shared.indptr)
        hashes = shared @ scrambled(concepts.astype(np.uint64) + 1)
        distinct, overlap_of = np.unique(hashes, return_inverse=True)
        representatives = np.empty(len(distinct), np.intp)
        representatives[overlap_of] = np.arange(len(overlap_of))
        largest_first = descending(sizes[representatives])
        representatives = representatives[largest_first]
        starts, sizes = shared.indptr[representatives], sizes[representatives]
        common = common_values.take(shared.indices[starts], axis=0)
        for position in range(1, sizes[0]):
            count = np.count_nonzero(sizes > position)
            further = common_values.take(shared.indices[starts[:count] + position], axis=0)
            np.maximum(common[:count], further, out=common[:count])
        return common, largest_first.argsort()[overlap_of]


def _unique_small(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """As `np.unique` with the inverse, without sorting, for keys below `limit`."""
    present = np.zeros(limit, bool)
    present[keys] = True
    distinct = np.flatnonzero(present)
    numbers = np.empty(limit, np.intp)
    numbers[distinct] = np.arange(len(distinct))
    return distinct, numbers[keys]
