"""Sessions without their repeated views, which is what blend counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, Mask, first_places, spans
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.index import NONE, blocks, count_matrix, joined, row_rates
from semwum.sessions import Sessions


@dataclass(frozen=True, eq=False)
class PageCounts:
    """What was counted of each page.

    A transition is a move from any view to a session's first view of the next page.
    """

    sessions: Floats  # that view it
    recent: Floats  # those, each weighted by its recency
    entries: Floats  # sessions that begin there
    returns: Floats  # its views after a session's first
    transitions: csr_array  # pages by pages

    @cached_property
    def departures(self) -> Floats:
        """The transitions from each page."""
        return self.transitions.sum(axis=1)

    @cached_property
    def forward(self) -> csr_array:
        """Pages by pages: P(the other comes next | page)."""
        return row_rates(self.transitions)


@dataclass(frozen=True, eq=False)
class FirstViews:
    """Each session's first view of each page."""

    page_count: int
    lengths: Ints  # for each session, its first views
    returns: Ints  # the pages of all the other views
    pages: Ints  # for each first view
    previous: Ints  # the page viewed just before it, or NONE
    before_previous: Ints  # and the page before that one

    @classmethod
    def of(cls, sessions: Sessions, chosen: Ints, hidden: Mask | None = None) -> "FirstViews":
        """Of the `chosen` sessions, taken to be in order of time, less views of `hidden` pages."""
        parts = (chosen[start:end] for start, end in blocks(sessions.lengths[chosen]))
        return cls(
            len(sessions.pages), *joined(_first_views(sessions, part, hidden) for part in parts)
        )

    @cached_property
    def recency(self) -> Floats:
        """A weight for each session: 1 for the latest, and falling exponentially with age."""
        ages = np.linspace(1, 0, len(self.lengths), dtype=np.float32)
        return np.exp(-ages / const.RECENCY_SCALE)

    @cached_property
    def counts(self) -> PageCounts:
        def count(pages: Ints, weights: Floats | None = None) -> Floats:
            return np.bincount(pages, weights, self.page_count).astype(np.float32)

        return PageCounts(
            sessions=count(self.pages),
            recent=count(self.pages, self.recency.repeat(self.lengths)),
            entries=count(self.pages[self.previous == NONE]),
            returns=count(self.returns),
            transitions=self.transitions(np.ones_like(self.recency)),
        )

    def transitions(self, weights: Floats) -> csr_array:
        """Pages by pages: the transitions from one to the other, each with its session's weight."""
        moved, shape = self.previous != NONE, (self.page_count, self.page_count)
        weights = weights.repeat(self.lengths)[moved]
        return count_matrix(self.previous[moved], self.pages[moved], shape, weights)


def _first_views(sessions: Sessions, chosen: Ints, hidden: Mask | None) -> list[Ints]:
    lengths = sessions.lengths[chosen]
    views = sessions.views[spans(sessions.offsets[chosen], lengths)].astype(np.int32)
    rows = np.arange(len(chosen)).repeat(lengths)
    if hidden is not None:
        rows, views = rows[~hidden[views]], views[~hidden[views]]
    places = np.arange(len(rows)) - rows.searchsorted(rows)
    first = np.sort(first_places(rows, views, len(sessions.pages)))
    earlier = (np.where(places >= gap, np.roll(views, gap), NONE)[first] for gap in range(3))
    return [np.bincount(rows[first], minlength=len(chosen)), np.delete(views, first), *earlier]
