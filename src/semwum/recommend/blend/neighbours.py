"""Session kNN: the past sessions that share two or more pages with a visit, and their pages."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from semwum.arrays import Floats, Ints, offsets_of
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.index import Postings, TopKIndex, count_matrix, grouped_order

_POSITION_BITS = max(const.RELATED_PAGES, len(const.PAIRS_BY_POSITION)).bit_length()


class NeighbourStat(IntEnum):
    """The columns of the index from a session to its pages."""

    SIGNIFICANCE = 0  # of the page in the session, plus an offset
    IS_LAST = 1  # 1 if it was the session's last new page


@dataclass(frozen=True, eq=False)
class SessionNeighbours:
    sessions_of: TopKIndex  # from a page to its latest sessions of three or more pages
    pages_of: TopKIndex  # from each of those sessions to its pages

    @classmethod
    def of(cls, views: FirstViews) -> "SessionNeighbours":
        count = len(views.sessions)
        entry_of = np.flatnonzero(views.is_entry)[views.is_entry.cumsum() - 1]
        steps = np.arange(len(views.rows)) - entry_of
        usable = (views.lengths > 2) & (steps < const.NEIGHBOUR_PAGES)
        rows = views.rows[usable]
        newness = count_matrix(views.pages[usable], rows, (views.page_count, count), rows + 1.0)
        sessions_of = TopKIndex.of(newness, const.NEIGHBOUR_SAMPLE, [])
        usable &= np.isin(views.rows, sessions_of.targets, kind="table")
        columns = [const.SIGNIFICANCE_OFFSET + views.significance, steps == views.lengths - 1]
        pages_of = TopKIndex(
            offsets_of(np.bincount(views.rows[usable], minlength=count)),
            views.pages[usable].astype(np.int32),
            np.column_stack(columns)[usable].astype(np.float32),
        )
        return cls(sessions_of, pages_of)

    def lookup(self, pages: Ints, weights: Floats) -> tuple[Postings, Floats]:
        """The pages of each query's nearest sessions, and for each the cosine of its session.

        `pages` and their `weights` are positions by queries.
        """
        # One sort of (query, session, position), packed into a number, groups the shared pages.
        found = self.sessions_of.lookup(pages)
        codes = (((found.queries << 32) + found.targets) << _POSITION_BITS) + found.positions
        codes.sort()
        pairs = codes >> _POSITION_BITS
        repeats = np.zeros(len(pairs) + 1, bool)  # the same query and session as the code before
        repeats[1:-1] = pairs[1:] == pairs[:-1]
        shared = (repeats[1:] | repeats[:-1]).nonzero()[0]
        pairs, first = pairs[shared], ~repeats[shared]
        positions = codes[shared] % (1 << _POSITION_BITS)
        overlap = np.bincount(first.cumsum(), weights[positions, pairs >> 32])[1:]
        queries, sessions = np.divmod(pairs[first], 1 << 32)
        norms = self.pages_of.lengths[sessions] * (weights * weights).sum(axis=0)[queries]
        cosines = overlap / np.sqrt(norms)
        nearest = grouped_order(queries, cosines)
        ranks = np.arange(len(nearest)) - queries.searchsorted(queries)
        nearest = nearest[ranks < const.NEIGHBOURS]
        viewed = self.pages_of.lookup(sessions[nearest, None])
        owners = nearest[viewed.positions]
        postings = Postings(viewed.positions, queries[owners], viewed.targets, viewed.values)
        return postings, cosines[owners]
