"""The best common ancestor's value, passed down the links of a DAG with many parents.

There a page has hundreds of ancestors and no two pages have the same, so the equivalence classes of
`ancestors.py` save nothing. This takes time in proportion to the links instead.
"""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from semwum.core.arrays import Floats, Ints
from semwum.hierarchy import Hierarchy
from semwum.similarity.ancestors import CELLS_AT_ONCE, Formula
from semwum.similarity.unique_rows import equal_rows

TABLE_CELLS = 1 << 22  # nodes by pages, held at once
MIN_WIDTH = 16  # pages, however many the nodes


class PropagatedSimilarity:
    """`S @ block`, where `S[p, q]` is a formula of the best value among two pages' ancestors.

    Pages with the same concepts form a *group*. A *node* is a concept, or a group with several
    concepts, which are its parents. Nodes are sorted by level, and then by their number of parents.
    """

    def __init__(self, hierarchy: Hierarchy, values: Floats, formula: Formula) -> None:
        firsts, self.group = equal_rows(hierarchy.claims.indptr, hierarchy.claims.indices)
        claims = hierarchy.claims[firsts]
        several = np.flatnonzero(np.diff(claims.indptr) > 1)
        parents = vstack([hierarchy.parents, claims[several]], format="csr")
        levels = np.append(hierarchy.levels, np.full(len(several), hierarchy.levels.max() + 1))
        order = np.lexsort((-np.diff(parents.indptr), levels))
        self.position = order.argsort()  # of each concept, then of each group with several
        self.steps = _steps(parents[order], self.position, levels[order])
        nodes = claims.indices[claims.indptr[:-1]]
        nodes[several] = len(hierarchy) + np.arange(len(several))
        self.nodes = self.position[nodes]  # of each group

        self.formula, self.ancestry, self.values = formula, hierarchy.ancestry, values
        own = np.zeros((len(order), 1), np.float32)
        own[self.position[: len(values)], 0] = values
        self.own = self._passed_down(own)[self.nodes]  # a column: each group's best value

    def multiply(self, block: csr_array) -> Floats:
        block = csr_array(block, dtype=np.float32)
        pages = np.flatnonzero(np.diff(block.indptr))
        product = np.zeros((len(self.nodes), block.shape[1]), np.float32)
        width = max(TABLE_CELLS // len(self.position), MIN_WIDTH)
        for start in range(0, len(pages), width):
            some = pages[start : start + width]
            common, amounts = self._common_values(some), block[some].T
            theirs, step = self.own[self.group[some]].T, max(CELLS_AT_ONCE // len(some), 1)
            for first in range(0, len(product), step):
                span = slice(first, first + step)
                shared = common.take(self.nodes[span], axis=0)
                product[span] += (amounts @ self.formula(shared, self.own[span], theirs).T).T
        return product.take(self.group, axis=0)

    def _common_values(self, pages: Ints) -> Floats:
        """Nodes by `pages`: the best value among their common ancestors."""
        above = self.ancestry[pages]
        table = np.zeros((len(self.position), len(pages)), np.float32)
        columns = np.arange(len(pages)).repeat(np.diff(above.indptr))
        cells = self.position[above.indices] * len(pages) + columns
        table.put(cells, self.values[above.indices])
        return self._passed_down(table)

    def _passed_down(self, table: Floats) -> Floats:
        """Each node's row is raised, in place, to the largest among those above it."""
        for nodes, parents in self.steps:
            rows = table[nodes]
            np.maximum(rows, table.take(parents, axis=0), out=rows)
        return table


def _steps(parents: csr_array, position: Ints, levels: Ints) -> list[tuple[slice, Ints]]:
    """Runs of nodes with one parent for each: a level's first parents, then its second ones."""
    counts, steps = np.diff(parents.indptr), []
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(levels)) + 1).tolist(), len(levels)]):
        for nth in range(counts[start]):
            nodes = slice(start, start + int(np.count_nonzero(counts[start:end] > nth)))
            steps.append((nodes, position[parents.indices[parents.indptr[nodes] + nth]]))
    return steps
