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
from semwum.recommend.blend.index import NONE, Postings
from semwum.recommend.blend.page_pairs import PairStat
from semwum.recommend.blend.queries import LAST, PREVIOUS, Queries
from semwum.recommend.blend.statistics import PageIndex, PageStat, Statistics
from semwum.urls import page_key

RAREST_CONCEPT, RAREST_WORD = 0, const.MAX_CONCEPTS  # in PageAttributes.of_page
_PAIRS_BY_POSITION = np.array(const.PAIRS_BY_POSITION)[:, None]
_DECAY = const.POSITION_DECAY ** np.arange(len(_PAIRS_BY_POSITION), dtype=np.float32)[:, None]
_PATH_STATS = slice(PairStat.WALK)
_NEARNESS = np.arange(1, const.ADJACENT_URLS + 1) ** -const.ADJACENT_DECAY
_AFTER_OR_BEFORE = np.kron(np.eye(2), _NEARNESS).T.astype(np.float32)  # for each adjacent URL


class UsageLookup(Candidates):
    """What `next` and `related` share. `weights` are those of the viewed `pages`."""

    def __init__(
        self,
        index: PageIndex,
        pages: Ints,
        weights: Floats,
        found: list[Postings],
        sampler: Sampler | None,
    ) -> None:
        super().__init__(index, pages, index.common, found, sampler)
        self.weights, self.pairs = weights, self.found[0]  # positions by candidates by PairStat
        self.by_position = np.einsum("pc,pcs->sc", self.per_query(weights), self.pairs)
        self.viewed_stats = index.page_stats.take(pages, axis=1)  # PageStat by positions by queries

    def pooled(self, stat: PairStat, weights: Floats) -> Floats:
        """A statistic summed over the viewed pages, with `weights` (positions by queries)."""
        return total(self.per_query(weights) * self.pairs[:, :, stat])

    def pooled_roots(self, stat: PairStat) -> Floats:
        """As `by_position`, of the square roots, so it is large where many pages agree."""
        return total(self.per_query(self.weights) * np.sqrt(self.pairs[:, :, stat]))


class NextLookup(UsageLookup):
    """Later pages weigh more."""

    def __init__(self, stats: Statistics, queries: Queries, sampler: Sampler | None = None):
        pages, self.views = queries.pages[: len(_DECAY)], queries.views[: len(_DECAY)]
        self.length, self.view_before = total(queries.views > 0), queries.view_before
        contexts = stats.trigrams.find(self.view_before, pages[LAST])
        pairs = stats.pages.by_page.lookup(pages, _PAIRS_BY_POSITION[: len(pages)])
        self.topics = stats.topics[pages]
        found = [
            pairs,
            stats.trigrams.index.lookup(contexts[None], const.TRIGRAM_TARGETS),
            stats.pages.by_attribute.lookup(self.topics[:1], const.TOPIC_TARGETS),
        ]
        weights = _DECAY[: len(pages)] * np.sign(self.views)
        super().__init__(stats.pages, pages, weights, found, sampler)

        self.last, self.previous = self.pairs[LAST].T, self.pairs[PREVIOUS].T
        self.last_stats = self.per_query(self.viewed_stats[:, LAST])
        self.trigram, self.context_count = self.found[1].ravel(), stats.trigrams.counts[contexts]
        # Positions by queries: the rate of transitions from each viewed page to the last one
        self.to_last = self.pairs[:, self.viewed[LAST], PairStat.FORWARD]
        self.last_topic = self.found[2][LAST].T
        self.same_topic = self.per_query(self.topics) == stats.topics[self.pages]
        self.topic_share = total(self.same_topic * self.per_query(weights / total(weights)))


class RelatedLookup(UsageLookup):
    """All pages weigh the same."""

    def __init__(self, stats: Statistics, queries: Queries, sampler: Sampler | None = None):
        pages, self.views, weights = queries.pages, queries.views, np.sign(queries.views)
        self.length = total(weights)
        found = [stats.pages.by_page.lookup(pages, const.RELATED_PAIRS // self.length.astype(int))]
        super().__init__(stats.pages, pages, weights, found, sampler)

        paths = self.pairs[..., _PATH_STATS].transpose(2, 0, 1).copy()
        self.pair_max = np.maximum.reduce(paths, 1)
        self.both_directions = total(paths[PairStat.FORWARD] * paths[PairStat.BACKWARD])
        # PairStat by positions by queries: how well the visit's other pages explain each page
        explained = total(paths.take(self.viewed, 2), 2) + const.EVIDENCE_FLOOR
        exit_rate = np.maximum(1 - self.viewed_stats[PageStat.CONTINUE_RATE], 0)
        explained[PairStat.FORWARD] += const.END_SUPPORT * exit_rate
        explained[PairStat.BACKWARD] += const.END_SUPPORT * self.viewed_stats[PageStat.ENTRY_RATE]
        gaps = weights / explained
        self.largest_gap = self.per_query(np.maximum.reduce(gaps, 1))
        self.fills_gap = total(self.per_query(gaps) * paths, 1)
        # Profiles by queries: in proportion to P(profile | visit)
        fit = total(np.sqrt(stats.page_given_profile.take(pages, 0))).T ** 2
        # Candidates by profiles: P(page | profile) P(profile | visit)
        self.by_profile = stats.page_given_profile.take(self.pages, 0)
        self.by_profile *= self.per_query(fit / (total(fit) + TINY)).T


class ReturnLookup(Candidates):
    """The candidates are a visit's own pages, and NONE, which stands for any page new to it."""

    def __init__(self, stats: Statistics, queries: Queries, sampler: Sampler | None = None):
        super().__init__(stats.pages, queries.pages, stats.pages.common[-1:], [], None)
        self.eligible[:], self.sample_weights = True, np.ones(len(self.pages), np.float32)
        self.position = self.of_viewed(np.arange(1, len(queries.pages) + 1)[:, None])  # from 1
        self.views, self.length = queries.views, total(queries.views > 0)
        self.just_repeated = queries.pages[LAST] == queries.view_before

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
        attributes: PageAttributes,
        queries: Queries,
        sampler: Sampler | None = None,
    ) -> None:
        viewed = queries.pages[:1]
        page_of = dict(zip(queries.urls, viewed[LAST].tolist(), strict=True))

        def of_each(fact: Callable[[str], object]) -> Ints:
            of_url = {url: fact(url) for url in page_of}
            return np.array([of_url[url] for url in queries.urls])

        self.attributes = of_each(lambda url: attributes.of_page(page_of[url], url)).T
        adjacent, depths = of_each(attributes.adjacent), of_each(lambda u: url_depth(page_key(u)))
        exists = adjacent != NONE
        lengths, places = exists.sum(axis=1)[None], exists.nonzero()[1]
        by_order = Postings(lengths, adjacent[exists], places, _AFTER_OR_BEFORE)
        found = [
            index.by_page.lookup(viewed, const.MAX_PAIRS),
            index.by_attribute.lookup(self.attributes, const.ATTRIBUTE_TARGETS),
            by_order,
        ]
        super().__init__(index, viewed, index.common, found, sampler)

        pairs, self.by_attribute, in_order = self.found
        self.by_position = pairs[LAST].T
        self.rarest_concept = self.by_attribute[RAREST_CONCEPT].T
        self.rarest_word = self.by_attribute[RAREST_WORD].T
        self.concept_sum = total(self.by_attribute[:RAREST_WORD]).T
        self.word_sum = total(self.by_attribute[RAREST_WORD:]).T
        self.url_after, self.url_before = in_order[0].T
        self.depth_gain = attributes.depths[self.pages] - self.per_query(depths)


LOOKUPS = {"next": NextLookup, "related": RelatedLookup, "return": ReturnLookup}
