"""The lookup of the task `return`: whether a visitor goes back to a page, and to which."""

from collections.abc import Sequence

import numpy as np

from semwum.core.arrays import Floats, offsets_of
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.index import NONE, Postings
from semwum.recommend.blend.queries import LAST, Query, RecentPages
from semwum.recommend.blend.statistics import Statistics


class ReturnLookup(Candidates):
    """The candidates are a visit's own pages, and NONE, which stands for any page new to it."""

    def __init__(self, stats: Statistics, attributes: PageAttributes, queries: Sequence[Query]):
        self.recent = recent = RecentPages.of(queries, const.RETURN_PAGES)
        last, topics = recent.pages[LAST], attributes.topics
        pairs = stats.by_page.lookup(last[None])
        is_viewed = (recent.pages[:, pairs.queries] == pairs.targets).any(axis=0)
        pairs = Postings(*(column[is_viewed] for column in pairs))
        super().__init__(stats.overall, recent.pages, [pairs], popular=False)
        self.eligible[:] = True

        self.last = self.dense(pairs, 1)[0].T
        self.last_stats = stats.overall.page_stats.take(last, axis=1)
        self.position = self.of_viewed(np.arange(1, len(recent.pages) + 1)[:, None])  # from 1
        self.same_topic = self.per_query(topics[last]) == topics[self.pages]

        # All the views of all the queries, laid end to end
        self.view_counts = np.array([len(query.views) for query in queries])
        views, offsets = np.concatenate([q.views for q in queries]), offsets_of(self.view_counts)
        owners, starts = np.arange(len(queries)).repeat(self.view_counts), offsets[:-1]
        has_before = np.arange(len(views)) > starts[owners]
        before = np.where(has_before, np.roll(views, 1), NONE)
        is_page = (recent.pages[:, owners] == views).astype(np.float32)  # positions by views
        after_last, repeated = has_before & (before == last[owners]), has_before & (before == views)
        self.is_entry = self.of_viewed(is_page[:, starts])
        self.followed_last = self.of_viewed(np.add.reduceat(is_page * after_last, starts, axis=1))
        self.repeats, self.just_repeated = np.bincount(owners, repeated), repeated[offsets[1:] - 1]

    def of_viewed(self, values: np.ndarray) -> Floats:
        """Values by position and query, as a value for each candidate. NONE gets 0."""
        found = np.zeros(len(self.pages), np.float32)
        found[self.viewed] = values
        return found * ~self.is_none
