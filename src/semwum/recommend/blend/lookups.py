"""For each task, the candidates of some queries with all that the indexes hold about them.

The attributes of these classes are what features are computed from. Those named after an index
(`last`, `attribute_sum`, ...) are its columns by candidates, and are indexed by its enum.
"""

from collections.abc import Callable, Sequence

import numpy as np

from semwum.core.arrays import Floats, Ints
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.attributes import PageAttributes, url_depth
from semwum.recommend.blend.candidates import Candidates, total
from semwum.recommend.blend.index import NONE, Postings
from semwum.recommend.blend.page_pairs import PairStat
from semwum.recommend.blend.queries import LAST, PREVIOUS, Query, RecentPages
from semwum.recommend.blend.returns import ReturnLookup
from semwum.recommend.blend.statistics import GlobalStats, PageStat, Statistics
from semwum.urls import page_key

RAREST_CONCEPT, SECOND_CONCEPT, RAREST_WORD = 0, 1, const.MAX_CONCEPTS  # in PageAttributes.of_page
_PAIRS_BY_POSITION = np.array(const.PAIRS_BY_POSITION)[:, None]
_CONTENT_BY_POSITION = np.array(const.CONTENT_BY_POSITION)[:, None]
_ATTRIBUTE_READS = np.array(const.ATTRIBUTE_READS)[:, None]
_DECAY = const.POSITION_DECAY ** np.arange(len(_PAIRS_BY_POSITION), dtype=np.float32)[:, None]
_NEARNESS = np.arange(1, const.ADJACENT_URLS + 1) ** -const.ADJACENT_DECAY
_AFTER_OR_BEFORE = np.kron(np.eye(2), _NEARNESS).T.astype(np.float32)  # for each adjacent URL


class UsageLookup(Candidates):
    """What `next` and `related` share. Both read the attributes of one page of the visit."""

    def __init__(
        self,
        stats: Statistics,
        topics: Ints,
        recent: RecentPages,
        weights: Floats,
        pair_limits: Ints,
        content_limits: Ints,
        attributes: list[list[int]],
        *more: Postings,
    ) -> None:
        self.recent, self.weights = recent, weights  # positions by queries
        self.attributes = np.array(attributes).T[[RAREST_CONCEPT, SECOND_CONCEPT, RAREST_WORD]]
        pairs = stats.by_page.lookup(recent.pages, pair_limits)
        by_attribute = stats.overall.by_attribute.lookup(self.attributes, _ATTRIBUTE_READS)
        self.content_pages = recent.pages[: len(content_limits)]
        content = stats.overall.by_content.lookup(self.content_pages, content_limits)
        found = [pairs, by_attribute, content, *more]
        super().__init__(stats.overall, recent.pages, found)

        self.pairs = self.dense(pairs, len(recent.pages))  # positions by candidates by PairStat
        self._weights = self.per_query(weights)
        self.by_position = total(self._weights[..., None] * self.pairs).T
        self.by_attribute = self.dense(by_attribute, len(self.attributes))
        self.by_content = self.dense(content, len(self.content_pages))
        self.content = total(self.by_content).T
        self.same_topic = self.per_query(topics[recent.pages]) == topics[self.pages]
        self.topic_share = total(self.same_topic * self._weights) / total(self._weights)
        self.attribute_sum = total(self.by_attribute).T
        # PageStat by positions by queries
        self.viewed_stats = stats.overall.page_stats.take(recent.pages, axis=1)
        # Candidates by profiles: P(page | profile) P(profile | visit)
        self.by_profile = stats.page_given_profile.take(self.pages, axis=0)
        self.by_profile *= stats.profile_given_visit(recent.pages).take(self.queries, axis=0)

    def pooled(self, stat: PairStat, weights: Floats) -> Floats:
        """A statistic summed over the viewed pages, with `weights` (positions by queries)."""
        return total(self.per_query(weights) * self.pairs[:, :, stat])

    def pooled_roots(self, stat: PairStat) -> Floats:
        """As `by_position`, of the square roots, so it is large where many pages agree."""
        return total(self._weights * np.sqrt(self.pairs[:, :, stat]))


class NextLookup(UsageLookup):
    """Later pages weigh more, and the attributes are the last page's."""

    def __init__(self, stats: Statistics, attributes: PageAttributes, queries: Sequence[Query]):
        recent = RecentPages.of(queries, len(_PAIRS_BY_POSITION))
        positions = len(recent.pages)
        self.view_before = np.array([q.views[-2] if len(q.views) > 1 else NONE for q in queries])
        contexts = stats.trigrams.find(self.view_before, recent.pages[LAST])
        trigrams = stats.trigrams.index.lookup(contexts[None])
        weights = _DECAY[:positions] * (recent.views > 0)
        of_last = [attributes.of_page(query.views[-1], query.url) for query in queries]
        limits = _PAIRS_BY_POSITION[:positions], _CONTENT_BY_POSITION
        super().__init__(stats, attributes.topics, recent, weights, *limits, of_last, trigrams)

        self.last, self.previous = self.pairs[LAST].T, self.pairs[PREVIOUS].T
        self.earlier = total(self.pairs[PREVIOUS + 1 :]).T
        self.trigram = self.dense(trigrams, 1)[0].T
        self.context_count = stats.trigrams.counts[contexts] + 1  # for each query
        # Positions by queries: the rate of transitions from each viewed page to the last one
        self.to_last = self.pairs[:, self.viewed[LAST], PairStat.FORWARD]


class RelatedLookup(UsageLookup):
    """All pages weigh the same, and the attributes are those of the least viewed one."""

    def __init__(self, stats: Statistics, attributes: PageAttributes, queries: Sequence[Query]):
        recent = RecentPages.of(queries, const.RELATED_PAGES)
        pages, weights = recent.pages, (recent.views > 0).astype(np.float32)
        self.count = total(weights)  # of each query's recent pages
        self.viewed_sessions = stats.overall.page_stats[PageStat.SESSIONS, pages]
        sessions = np.where(pages == NONE, np.inf, self.viewed_sessions)
        rarest = pages[sessions.argmin(axis=0), range(len(queries))].tolist()
        of_rarest = [attributes.of_page(page, "") for page in rarest]
        limits = const.RELATED_PAIRS // self.count.astype(int)
        content = np.broadcast_to(const.RELATED_CONTENT // self.count.astype(int), pages.shape)
        super().__init__(stats, attributes.topics, recent, weights, limits, content, of_rarest)

        self.pair_max = self.pairs.max(axis=0).T
        among = self.pairs.take(self.viewed, 1)  # source by target position by query by stat
        # Positions by queries by PairStat: summed between a viewed page and all the others
        self.as_target, as_source = total(among), among.sum(axis=1)
        # Positions by queries: how far the visit explains coming to each page, and leaving it
        entry_rate = self.viewed_stats[PageStat.ENTRY_RATE]
        exit_rate = np.maximum(1 - self.viewed_stats[PageStat.CONTINUE_RATE], 0)
        arrival = as_source[..., PairStat.BACKWARD] + const.ENTRY_SUPPORT * entry_rate
        departure = as_source[..., PairStat.FORWARD] + const.EXIT_SUPPORT * exit_rate
        self.arrival_evidence = arrival + const.PREDECESSOR_FLOOR
        self.departure_evidence = departure + const.SUCCESSOR_FLOOR


class ColdStartLookup(Candidates):
    """Only the last page counts, by its attributes and its place in the order of URLs."""

    def __init__(self, overall: GlobalStats, attributes: PageAttributes, queries: Sequence[Query]):
        self.attributes = np.array([attributes.of_page(q.views[-1], q.url) for q in queries]).T
        by_attribute = overall.by_attribute.lookup(self.attributes)
        urls = {query.url for query in queries}
        adjacent_to = {url: attributes.adjacent(url) for url in urls}
        adjacent = np.array([adjacent_to[query.url] for query in queries]).T
        ranks, owners = np.indices(adjacent.shape).reshape(2, -1)
        targets = adjacent.ravel() % overall.page_stats.shape[1]
        by_order = Postings(np.zeros_like(ranks), owners, targets, _AFTER_OR_BEFORE[ranks])
        viewed = np.array([[query.views[-1] for query in queries]])
        self.content_pages, content = viewed, overall.by_content.lookup(viewed)
        super().__init__(overall, viewed, [by_attribute, by_order, content])

        self.by_content = self.dense(content, 1)
        self.content = self.by_content[0].T
        self.by_attribute = found = self.dense(by_attribute, len(self.attributes))
        self.rarest_concept, self.second_concept = found[RAREST_CONCEPT].T, found[SECOND_CONCEPT].T
        self.rarest_word = found[RAREST_WORD].T
        self.concept_sum = total(found[:RAREST_WORD]).T
        self.word_sum = total(found[RAREST_WORD:]).T
        self.url_after, self.url_before = self.dense(by_order, 1)[0].T
        depth_of = {url: url_depth(page_key(url)) for url in urls}
        depths = np.array([depth_of[query.url] for query in queries])
        self.depth_gain = attributes.depths[self.pages] - depths[self.queries]
        # For each query: the levels between its page and its rarest concept
        self.levels_below = depths + 1 - attributes.levels[self.attributes[RAREST_CONCEPT]]


LOOKUPS: dict[str, Callable[[Statistics, PageAttributes, Sequence[Query]], Candidates]] = {
    "next": NextLookup,
    "related": RelatedLookup,
    "cold_start": lambda stats, *given: ColdStartLookup(stats.overall, *given),
    "return": ReturnLookup,
}
