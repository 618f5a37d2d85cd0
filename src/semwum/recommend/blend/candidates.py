"""The pages to score for some queries."""

from collections.abc import Sequence

import numpy as np

from semwum.arrays import Floats, Ints
from semwum.recommend.blend.index import Postings
from semwum.recommend.blend.statistics import GlobalStats


class Candidates:
    """A candidate is a (query, page). They are numbered by query, and then by page.

    A query has the pages that any lookup returned for it, the most popular pages, its own viewed
    pages, and last NONE. The last two kinds are there to be indexed, and are not `eligible`.
    """

    attributes: Ints  # positions by queries: the attributes that were looked up
    by_attribute: Floats  # those positions by candidates by AttributeStat

    def __init__(self, overall: GlobalStats, viewed: Ints, found: Sequence[Postings]) -> None:
        """`viewed` is positions by queries."""
        count, width = viewed.shape[1], len(overall.always_candidate)
        viewed_cells = np.arange(0, count * width, width) + viewed % width
        is_candidate = overall.always_candidate[None].repeat(count, 0).ravel()
        is_candidate[viewed_cells] = True
        for postings in found:
            is_candidate[postings.queries * width + postings.targets] = True
        cells = is_candidate.nonzero()[0]
        self._width, self._numbers = width, np.empty(count * width, np.intp)
        self._numbers[cells] = np.arange(len(cells))
        self.queries, self.pages = np.divmod(cells, width)
        self.viewed = self._numbers[viewed_cells]  # positions by queries: each page's candidate
        self.eligible = self.pages < width - 1
        self.eligible[self.viewed] = False
        self.page_stats = overall.page_stats.take(self.pages, axis=1)  # PageStat by candidates

    def numbers(self, postings: Postings) -> Ints:
        """The candidate of each posting."""
        return self._numbers[postings.queries * self._width + postings.targets]

    def dense(self, postings: Postings, positions: int) -> Floats:
        """The values of some postings, as positions by candidates by columns."""
        count, columns = len(self.pages), postings.values.shape[1]
        table = np.zeros((positions, count, columns), np.float32)
        row = f"V{table.itemsize * columns}"  # rows are copied several times faster than cells
        at = postings.positions * count + self.numbers(postings)
        table.view(row).put(at, postings.values.view(row))
        return table

    def per_query(self, values: np.ndarray) -> np.ndarray:
        """An array whose last axis is queries, made to broadcast against the candidates."""
        return values if values.shape[-1] == 1 else values.take(self.queries, axis=-1)
