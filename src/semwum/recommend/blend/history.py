"""Sessions seen as the steps by which they reach new pages."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import starmap
from operator import add

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, first_places
from semwum.recommend.blend.table import entries, tally
from semwum.sessions import Sessions

WINDOW = 10  # pages this many steps apart still count as viewed together
RECENT = 0.15  # the share of the sessions over which a recent step's weight falls to 1/e


@dataclass(frozen=True, eq=False)
class History:
    """A step is a session's first view of a page. Most arrays have an entry for each step."""

    sessions: Sessions

    @property
    def width(self) -> int:
        return len(self.sessions.pages)

    @cached_property
    def views(self) -> Ints:
        """Where each step is among the sessions' views."""
        return np.sort(first_places(self.sessions.rows, self.sessions.views, self.width))

    @cached_property
    def pages(self) -> Ints:
        return self.sessions.views[self.views]

    @cached_property
    def rows(self) -> Ints:
        return self.sessions.rows[self.views]

    @cached_property
    def lengths(self) -> Ints:
        """How many steps each step's session has."""
        return np.bincount(self.rows)[self.rows]

    @cached_property
    def opening(self) -> Mask:
        return self.views == self.sessions.offsets[self.rows]

    @cached_property
    def sources(self) -> Ints:
        """The page viewed just before. It means nothing for an opening step."""
        return self.sessions.views[self.views - 1]

    @cached_property
    def recency(self) -> Floats:
        """1 in the latest session, and falling with age."""
        return np.exp((self.rows / max(len(self.sessions), 1) - 1) / RECENT)

    @cached_property
    def significance(self) -> Floats:
        return entries(self.sessions.weights, self.rows, self.pages)

    @cached_property
    def support(self) -> Floats:
        """For each page, the sessions that view it."""
        return self.count(self.pages)

    @cached_property
    def onward(self) -> csr_array:
        """Pages by pages: the sessions that step from one to the other."""
        return self.moves(np.ones(len(self.pages)))

    @cached_property
    def departures(self) -> Floats:
        """For each page, the steps taken from it."""
        return self.onward.sum(axis=1)

    def moves(self, weights: Floats) -> csr_array:
        moved = ~self.opening
        return self.pairs(self.sources[moved], self.pages[moved], weights[moved])

    def apart(self) -> Iterator[tuple[int, Ints, Ints]]:
        """For each gap, the earlier and the later steps that lie so far apart in a session."""
        later = np.arange(len(self.rows))
        for gap in range(1, WINDOW + 1):
            later = later[~self.opening[later - gap + 1]]
            yield gap, later - gap, later

    def count(self, pages: Ints, weights: Floats | None = None) -> Floats:
        return np.bincount(pages, weights, self.width).astype(np.float32)

    def pairs(self, first: Ints, second: Ints, weights: Floats | float = 1) -> csr_array:
        return tally(first, second, (self.width, self.width), weights)

    def total(self, batches: Iterable[tuple[Ints, Ints, Floats | float]]) -> csr_array:
        return reduce(add, starmap(self.pairs, batches))
