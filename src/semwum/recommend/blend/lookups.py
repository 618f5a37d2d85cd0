"""For each task, the candidates of some queries with all that the indexes hold about them.

The attributes of these classes are what features are computed from. Those named after an index
(`last`, `by_position`, ...) are its columns by candidates, and are indexed by its enum.
"""

from collections.abc import Callable

import numpy as np

from semwum.core.arrays import TINY, Floats, Ints
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.attributes import PageAttributes, url_depth
from semwum.recommend.blend.candidates import Candidates, Sampler, total
from semwum.recommend.blend.index import NONE, Postings, TopKIndex
from semwum.recommend.blend.page_pairs import PairStat
from semwum.recommend.blend.queries import LAST, PREVIOUS, Queries, RecentPages
from semwum.recommend.blend.statistics import PageIndex, PageStat, Statistics
from semwum.urls import page_key

RAREST_CONCEPT, RAREST_WORD = 0, const.MAX_CONCEPTS  # in PageAttributes.of_page
_PAIRS_BY_POSITION = np.array(const.PAIRS_BY_POSITION)[:, None]
_DECAY = const.POSITION_DECAY ** np.arange(len(_PAIRS_BY_POSITION), dtype=np.float32)[:, None]
_NEARNESS = np.arange(1, const.ADJACENT_URLS + 1) ** -const.ADJACENT_DECAY
_AFTER_OR_BEFORE = np.kron(np.eye(2), _NEARNESS).T.astype(np.float32)  # for each adjacent URL


class UsageLookup(Candidates):
    """What `next` and `related` share. `weights` are those of the `recent` pages."""

    def __init__(
        self,
        stats: Statistics,
        recent: RecentPages,
        weights: Floats,
        found: list[Postings],
        sampler: Sampler | None,
    ) -> None:
        super().__init__(stats.pages, recent.pages, stats.pages.popular, found, sampler)
        self.recent, self.weights = recent, weights
        self.pairs = self.found[0]  # positions by candidates by PairStat
        self.by_position = np.einsum("pc,pcs->cs", self.per_query(weights), self.pairs).T
        # PageStat by positions by queries
        self.viewed_stats = stats.pages.page_stats.take(recent.pages, axis=1)
        self.same_topic = self.per_query(stats.topics[recent.pages]) == stats.topics[self.pages]
        self.topic_share = total(self.same_topic * self.per_query(weights / total(weights)))
        # Profiles by queries: P(profile | visit), in which a profile that has all the pages leads
        fit = total(stats.page_given_profile.take(recent.pages, axis=0) ** 0.5).T ** 2
        # Candidates by profiles: P(page | profile) P(profile | visit)
        self.by_profile = stats.page_given_profile.take(self.pages, axis=0)
        self.by_profile *= self.per_query(fit / (total(fit) + TINY)).T

    def pooled(self, stat: PairStat, weights: Floats) -> Floats:
        """A statistic summed over the viewed pages, with `weights` (positions by queries)."""
        return total(self.per_query(weights) * self.pairs[:, :, stat])

    def pooled_roots(self, stat: PairStat) -> Floats:
        """As `by_position`, of the square roots, so it is large where many pages agree."""
        return total(self.per_query(self.weights) * np.sqrt(self.pairs[:, :, stat]))


class NextLookup(UsageLookup):
    """Later pages weigh more."""

    def __init__(self, stats: Statistics, queries: Queries, sampler: Sampler | None = None):
        recent = RecentPages(queries, len(_PAIRS_BY_POSITION))
        positions, self.view_before = len(recent.pages), queries.views[PREVIOUS]
        contexts = stats.trigrams.find(self.view_before, queries.views[LAST])
        pairs = stats.pages.by_page.lookup(recent.pages, _PAIRS_BY_POSITION[:positions])
        found = [pairs, stats.trigrams.index.lookup(contexts[None])]
        super().__init__(stats, recent, _DECAY[:positions] * recent.known, found, sampler)

        self.last, self.previous = self.pairs[LAST].T, self.pairs[PREVIOUS].T
        self.last_stats = self.per_query(self.viewed_stats[:, LAST])
        self.trigram, self.context_count = self.found[1].ravel(), stats.trigrams.counts[contexts]
        # Positions by queries: the rate of transitions from each viewed page to the last one
        self.to_last = self.pairs[:, self.viewed[LAST], PairStat.FORWARD]


class RelatedLookup(UsageLookup):
    """All pages weigh the same."""

    def __init__(self, stats: Statistics, queries: Queries, sampler: Sampler | None = None):
        recent = RecentPages(queries, const.RECENT_PAGES)
        count = total(recent.known)
        found = [stats.pages.by_page.lookup(recent.pages, const.RELATED_PAIRS // count)]
        super().__init__(stats, recent, recent.known.astype(np.float32), found, sampler)

        self.pair_max = np.maximum.reduce(self.pairs).T
        among = self.pairs.take(self.viewed, 1)  # source by target position by query by stat
        # Positions by queries by PairStat: summed between a viewed page and all the others
        self.as_target, as_source = total(among), total(among, 1)
        # Positions by queries: the inverse of how far the visit explains coming to each page, and
        # leaving it
        entry_rate = self.viewed_stats[PageStat.ENTRY_RATE]
        exit_rate = np.maximum(1 - self.viewed_stats[PageStat.CONTINUE_RATE], 0)
        arrival = as_source[..., PairStat.BACKWARD] + const.END_SUPPORT * entry_rate
        departure = as_source[..., PairStat.FORWARD] + const.END_SUPPORT * exit_rate
        self.no_predecessor = self.weights / (arrival + const.EVIDENCE_FLOOR)
        self.no_successor = self.weights / (departure + const.EVIDENCE_FLOOR)


class ReturnLookup(Candidates):
    """The candidates are a visit's own pages, and NONE, which stands for any page new to it."""

    def __init__(self, stats: Statistics, queries: Queries, sampler: Sampler | None = None):
        self.recent = recent = RecentPages(queries, const.RECENT_PAGES)
        super().__init__(stats.pages, recent.pages, stats.pages.popular[:0], [], None)
        self.eligible[:], self.sample_weights = True, np.ones(len(self.pages), np.float32)
        self.position = self.of_viewed(np.arange(1, len(recent.pages) + 1)[:, None])  # from 1
        self.just_repeated = queries.views[LAST] == queries.views[PREVIOUS]
        # PairStat by candidates, from the last page
        pairs = stats.pages.by_page.lookup(recent.pages[:1])
        owners = np.arange(recent.pages.shape[1]).repeat(pairs.lengths[LAST])
        positions, at = np.nonzero(recent.pages[:, owners] == pairs.targets)
        self.last = np.zeros((len(PairStat), len(self.pages)), np.float32)
        self.last[:, self.viewed[positions, owners[at]]] = pairs.values[pairs.entries[at]].T

    def of_viewed(self, values: np.ndarray) -> Floats:
        """Values by position and query, as a value for each candidate. NONE gets 0."""
        found = np.zeros(len(self.pages), np.float32)
        found[self.viewed] = values
        return found * ~self.is_none


class ColdStartLookup(Candidates):
    """Only the last page counts: its content, its attributes and its place in the order of URLs."""

    def __init__(
        self,
        index: PageIndex,
        by_attribute: TopKIndex,
        attributes: PageAttributes,
        queries: Queries,
        sampler: Sampler | None = None,
    ) -> None:
        viewed = queries.views[:1]
        page_of = dict(zip(queries.urls, viewed[LAST].tolist(), strict=True))

        def of_each(fact: Callable[[str], object]) -> Ints:
            of_url = {url: fact(url) for url in page_of}
            return np.array([of_url[url] for url in queries.urls])

        self.attributes = of_each(lambda url: attributes.of_page(page_of[url], url)).T
        adjacent, depths = of_each(attributes.adjacent), of_each(lambda u: url_depth(page_key(u)))
        exists = adjacent != NONE
        lengths, places = exists.sum(axis=1)[None], exists.nonzero()[1]
        by_order = Postings(lengths, adjacent[exists], places, _AFTER_OR_BEFORE)
        found = [index.by_page.lookup(viewed), by_attribute.lookup(self.attributes), by_order]
        super().__init__(index, viewed, index.popular, found, sampler)

        pairs, self.by_attribute, in_order = self.found
        self.by_position = pairs[LAST].T
        self.rarest_concept = self.by_attribute[RAREST_CONCEPT].T
        self.rarest_word = self.by_attribute[RAREST_WORD].T
        self.concept_sum = total(self.by_attribute[:RAREST_WORD]).T
        self.word_sum = total(self.by_attribute[RAREST_WORD:]).T
        self.url_after, self.url_before = in_order[0].T
        self.depth_gain = attributes.depths[self.pages] - self.per_query(depths)
        # For each query: the levels between its page and its rarest concept
        self.levels_below = depths + 1 - attributes.levels[self.attributes[RAREST_CONCEPT]]


LOOKUPS = {"next": NextLookup, "related": RelatedLookup, "return": ReturnLookup}
