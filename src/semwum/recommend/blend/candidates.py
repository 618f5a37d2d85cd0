"""The pages to score for some queries."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from semwum.core.arrays import TINY, Floats, Ints, spans
from semwum.recommend.blend.index import Postings, numbered
from semwum.recommend.blend.statistics import PageIndex

_UNRANKED = 50  # the rank at which a common page is sampled

total = np.add.reduce  # the sum over the first axis, without the overhead of `sum`

# From the candidates and how promising each is, how many each stands for; 0 leaves it out.
Sampler = Callable[["Candidates", Floats], Floats]


class Candidates:
    """A candidate is a (query, page). They are numbered by query, and then by page.

    A query has the `common` pages, those that any lookup `found` for it, and its own `viewed` pages
    (positions by queries), which are not `eligible`. The last is NONE, which stands for every other
    page. A `sampler` keeps only some, so that training computes fewer features.
    """

    def __init__(
        self,
        index: PageIndex,
        viewed: Ints,
        common: Ints,
        found: Sequence[Postings],
        sampler: Sampler | None,
    ) -> None:
        self.viewed_pages, width = viewed, index.page_stats.shape[1]
        starts = np.arange(0, viewed.shape[1] * width, width)
        unranked = np.concatenate([viewed % width, common[:, None].repeat(len(starts), 1)]) + starts
        cells = [unranked.ravel(), *(_of_postings(starts, one) + one.targets for one in found)]
        distinct, numbers = numbered(np.concatenate(cells))
        self.queries, self.pages = np.divmod(distinct, width)
        self.is_none = self.pages == width - 1
        self.eligible = np.ones(len(distinct), bool)
        self.eligible[numbers[: viewed.size]] = False
        self.eligible |= self.is_none
        if sampler:
            numbers = self._keep(sampler(self, _promise(numbers, unranked.size, found)), numbers)
        self.viewed = numbers[: viewed.size].reshape(viewed.shape)  # each viewed page's candidate
        self.page_stats = index.page_stats.take(self.pages, axis=1)  # PageStat by candidates
        ends = pairwise(accumulate(map(len, cells)))
        self.found = [  # for each lookup, its values as positions by candidates by columns
            self._dense(postings, numbers[start:end], sampler is not None)
            for postings, (start, end) in zip(found, ends, strict=True)
        ]

    def normalised(self, values: Floats) -> Floats:
        """Values of the candidates, scaled to add up to 1 for each query."""
        return values / (self.per_query(np.bincount(self.queries, values)) + TINY)

    def per_query(self, values: np.ndarray) -> np.ndarray:
        """An array whose last axis is queries, made to broadcast against the candidates."""
        return values if values.shape[-1] == 1 else values.take(self.queries, axis=-1)

    def _keep(self, weights: Floats, numbers: Ints) -> Ints:
        """Drop the eligible candidates with no weight, and give their new `numbers`, or -1."""
        kept = (weights > 0) | ~self.eligible
        self.sample_weights = weights[kept]
        self.queries, self.pages = self.queries[kept], self.pages[kept]
        self.is_none, self.eligible = self.is_none[kept], self.eligible[kept]
        return (kept.cumsum() * kept - 1)[numbers]

    def _dense(self, postings: Postings, numbers: Ints, is_sampled: bool) -> Floats:
        positions, count, columns = len(postings.lengths), len(self.pages), postings.values.shape[1]
        table = np.zeros((positions, count, columns), np.float32)
        at = np.arange(0, positions * count, count).repeat(total(postings.lengths, 1)) + numbers
        kept = np.flatnonzero(numbers >= 0) if is_sampled else slice(None)
        row = f"V{table.itemsize * columns}"  # rows are copied several times faster than cells
        table.view(row).put(at[kept], postings.values.take(postings.entries[kept], 0).view(row))
        return table


def _of_postings(values: Ints, postings: Postings) -> Ints:
    """For each posting, the value of its query."""
    if len(values) == 1:
        return values
    return np.tile(values, len(postings.lengths)).repeat(postings.lengths.ravel())


def _promise(numbers: Ints, unranked: int, found: Sequence[Postings]) -> Floats:
    """For each candidate, the sum of its reciprocal ranks in the lookups, later positions less."""
    ranks = [np.full(unranked, _UNRANKED)]
    for postings in found:
        lengths = postings.lengths.ravel()
        positions = np.arange(len(postings.lengths)).repeat(postings.lengths.shape[1])
        ranks.append(spans(1 + 2 * positions, lengths))
    return np.bincount(numbers, 1 / np.concatenate(ranks)).astype(float, copy=False)
