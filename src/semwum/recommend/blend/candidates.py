"""The pages to score for some queries."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from semwum.core.arrays import Floats, Ints
from semwum.recommend.blend.index import Postings
from semwum.recommend.blend.statistics import EPSILON, GlobalStats

total = np.add.reduce  # the sum over the first axis, without the overhead of `sum`


class Candidates:
    """A candidate is a (query, page). They are numbered by query, and then by page.

    A query has the pages that any lookup returned for it, the most popular pages, its own viewed
    pages, which are not `eligible`, and last NONE, which stands for every other page.
    """

    attributes: Ints  # positions by queries: the attributes that were looked up
    by_attribute: Floats  # those positions by candidates by AttributeStat
    content_pages: Ints  # positions by queries: the pages whose content was looked up
    by_content: Floats  # those positions by candidates by ContentStat

    def __init__(
        self, overall: GlobalStats, viewed: Ints, found: Sequence[Postings], popular: bool = True
    ) -> None:
        """`viewed` is positions by queries."""
        width = overall.page_stats.shape[1]
        starts = np.arange(0, viewed.shape[1] * width, width)
        always = overall.always_candidate[0 if popular else -1 :, None] + starts
        cells = [viewed % width + starts, always, *(starts[p.queries] + p.targets for p in found)]
        distinct, numbers = _numbered(np.concatenate(cells, axis=None))
        ends = list(accumulate(some.size for some in cells))
        self._numbers = {  # the candidate of each posting
            id(p): numbers[a:b] for p, (a, b) in zip(found, pairwise(ends[1:]), strict=True)
        }
        self.queries, self.pages = np.divmod(distinct, width)
        self.viewed = numbers[: ends[0]].reshape(viewed.shape)  # each viewed page's candidate
        self.is_none = self.pages == width - 1
        self.eligible = np.bincount(numbers[: ends[0]], minlength=len(distinct)) == 0
        self.eligible |= self.is_none
        self.page_stats = overall.page_stats.take(self.pages, axis=1)  # PageStat by candidates

    def dense(self, postings: Postings, positions: int) -> Floats:
        """The values of some postings, as positions by candidates by columns."""
        count, columns = len(self.pages), postings.values.shape[1]
        table = np.zeros((positions, count, columns), np.float32)
        row = f"V{table.itemsize * columns}"  # rows are copied several times faster than cells
        at = postings.positions * count + self._numbers[id(postings)]
        table.view(row).put(at, postings.values.view(row))
        return table

    def normalised(self, values: Floats) -> Floats:
        """Values of the candidates, scaled to add up to 1 for each query."""
        return values / (np.bincount(self.queries, values)[self.queries] + EPSILON)

    def per_query(self, values: np.ndarray) -> np.ndarray:
        """An array whose last axis is queries, made to broadcast against the candidates."""
        return values if values.shape[-1] == 1 else values.take(self.queries, axis=-1)


def _numbered(cells: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with the inverse, but quicker: each cell is sorted with its place in it."""
    bits = len(cells).bit_length()
    packed = (cells << bits) + np.arange(len(cells))
    packed.sort()
    ordered = packed >> bits
    is_first = np.empty(len(cells), bool)
    is_first[0] = True
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    numbers = np.empty(len(cells), np.intp)
    numbers[packed & (1 << bits) - 1] = is_first.cumsum() - 1
    return ordered[is_first], numbers
