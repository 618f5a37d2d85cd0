"""Sessions without their repeated views, which is what blend counts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import starmap
from operator import add

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, Mask, first_places
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.index import count_matrix, entries
from semwum.sessions import Sessions


@dataclass(frozen=True, eq=False)
class FirstViews:
    """Each session's first view of each page. Arrays have an entry for each, unless they say.

    A transition is a move from any view to the first view that directly follows it.
    """

    sessions: Sessions

    @property
    def page_count(self) -> int:
        return len(self.sessions.pages)

    @cached_property
    def indices(self) -> Ints:
        """Its index among all views of the sessions."""
        return np.sort(first_places(self.sessions.rows, self.sessions.views, self.page_count))

    @cached_property
    def pages(self) -> Ints:
        return self.sessions.views[self.indices]

    @cached_property
    def rows(self) -> Ints:
        """Its session."""
        return self.sessions.rows[self.indices]

    @cached_property
    def lengths(self) -> Ints:
        """The number of different pages in its session."""
        return np.bincount(self.rows)[self.rows]

    @cached_property
    def is_entry(self) -> Mask:
        """Whether it begins its session."""
        return self.indices == self.sessions.offsets[self.rows]

    @cached_property
    def previous(self) -> Ints:
        """The page viewed just before. It means nothing for an entry."""
        return self.sessions.views[self.indices - 1]

    @cached_property
    def recency(self) -> Floats:
        """1 in the latest session, and falling exponentially with age."""
        return np.exp((self.rows / max(len(self.sessions), 1) - 1) / const.RECENCY_SCALE)

    @cached_property
    def significance(self) -> Floats:
        """How much its page matters in its session, from 0 to 1, by dwell time and repeats."""
        return entries(self.sessions.weights, self.rows, self.pages)

    @cached_property
    def support(self) -> Floats:
        """For each page, the sessions that view it."""
        return self.count(self.pages)

    @cached_property
    def transitions(self) -> csr_array:
        """Pages by pages: the number of transitions from one to the other."""
        return self.weighted_transitions(np.ones(len(self.pages)))

    @cached_property
    def departures(self) -> Floats:
        """For each page, the transitions from it."""
        return self.transitions.sum(axis=1)

    def weighted_transitions(self, weights: Floats) -> csr_array:
        moved = ~self.is_entry
        return self.pair_counts(self.previous[moved], self.pages[moved], weights[moved])

    def co_visits(self) -> Iterator[tuple[int, Ints, Ints]]:
        """For each gap in the window: the gap, and the earlier and later views so far apart."""
        later = np.arange(len(self.rows))
        for gap in range(1, const.CO_VISIT_WINDOW + 1):
            later = later[~self.is_entry[later - gap + 1]]
            yield gap, later - gap, later

    def count(self, pages: Ints, weights: Floats | None = None) -> Floats:
        """For each page, its total weight in `pages`."""
        return np.bincount(pages, weights, self.page_count).astype(np.float32)

    def pair_counts(self, first: Ints, second: Ints, weights: Floats | float = 1) -> csr_array:
        """Pages by pages: the total weight of each (first, second)."""
        return count_matrix(first, second, (self.page_count, self.page_count), weights)

    def summed_pair_counts(self, batches: Iterable[tuple[Ints, Ints, Floats | float]]) -> csr_array:
        return reduce(add, starmap(self.pair_counts, batches))
