"""Spreading what is known of pages to similar pages, under any page similarity.

Pages are compared with a few hundred *landmarks* only, and each joins its most similar landmark's
*cell*. Only the order of the similarities counts, so a blunt measure serves as well as a sharp one.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import TINY, Floats, Ints, batches, descending, largest
from semwum.similarity import PageSimilarity, similarity_to

LANDMARKS = 400
MAX_OWN_COLUMNS = 10_000
VALUES_AT_ONCE = 2_000_000
RANK_OFFSET = 10  # sessions, so that a cell with very few does not outweigh its neighbours
TIE = 1e-6  # similarities this close are equal, but for rounding


@dataclass(frozen=True, eq=False)
class PageSmoother:
    """A kernel smoother over pages. A neighbour's weight falls with the square of its rank."""

    cells: csr_array  # pages by cells: 1 for each page's own
    kernel: Floats  # cells by cells

    @classmethod
    def of(cls, similarity: PageSimilarity, counts: Floats) -> "PageSmoother":
        """`counts` has how many sessions view each page."""
        size, landmarks = len(counts), _landmarks(counts)
        best, nearest, between = np.zeros(size), np.full(size, len(landmarks)), []
        for batch in batches(np.arange(len(landmarks)), max(VALUES_AT_ONCE // size, 1)):
            values = similarity_to(similarity, landmarks[batch], size)
            is_nearer = values.max(axis=1) > best + TIE
            best[is_nearer] = values[is_nearer].max(axis=1)
            nearest[is_nearer] = batch[values[is_nearer].argmax(axis=1)]
            between.append(values[landmarks])
        nearest[landmarks] = np.arange(len(landmarks))
        similarities = np.pad(np.hstack(between), (0, 1))  # a last cell for pages like no other
        entries = np.ones(size, np.float32), nearest, np.arange(size + 1)
        cells = csr_array(entries, (size, len(similarities)))
        sizes = counts @ cells
        ranks = np.array([_ranks(row, sizes) for row in similarities], np.float32)
        return cls(cells, (ranks + RANK_OFFSET) ** -2)

    def pooled(self, counts: Floats) -> tuple[Ints, "PageSmoother"]:
        """A column for each page, and the smoother of those columns.

        On a large site, the least viewed pages of a cell share one column, so that EM stays quick.
        """
        size, cells = len(counts), self.cells.indices
        is_own = np.isin(np.arange(size), largest(counts, MAX_OWN_COLUMNS))
        keys = np.where(is_own, np.arange(size), size + cells)
        _, firsts, columns = np.unique(keys, return_index=True, return_inverse=True)
        return columns, replace(self, cells=self.cells[firsts])

    def shares(self, counts: Floats) -> Floats:
        """From counts of pages by groups, each group's share of the counts around each page."""
        spread = self.kernel @ (self.cells.T @ counts) + TINY
        return (spread / spread.sum(axis=1, keepdims=True))[self.cells.indices]


def _landmarks(counts: Floats) -> Ints:
    """Pages drawn evenly from all views, the least viewed first, since the first wins a tie."""
    order = descending(counts)[::-1]
    totals = (counts[order] + 0.1).cumsum()
    marks = (np.arange(LANDMARKS) + 0.5) / LANDMARKS * totals[-1]
    return order[np.unique(totals.searchsorted(marks))]


def _ranks(similarities: Floats, sizes: Floats) -> Floats:
    """For each cell, the total size of those that are at least as similar."""
    order = descending(similarities)
    last = (-similarities[order]).searchsorted(TIE - similarities, side="right") - 1
    return sizes[order].cumsum()[last]
