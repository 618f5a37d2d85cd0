"""Everything that blend counts in a set of sessions."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, descending
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.attribute_stats import attribute_index
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.index import NONE, TopKIndex, count_matrix
from semwum.recommend.blend.neighbours import SessionNeighbours
from semwum.recommend.blend.page_pairs import pair_index
from semwum.recommend.blend.trigrams import Trigrams

EPSILON = 1e-9  # added to a sum that may be zero before dividing by it


class PageStat(IntEnum):
    """The rows of `GlobalStats.page_stats`."""

    SESSIONS = 0  # that view the page, plus one
    DEPARTURES = 1  # transitions from it, plus one
    POPULARITY = 2  # the share of all sessions that view it
    TREND = 3  # recent popularity over overall popularity
    ENTRY_RATE = 4  # the share of its sessions that begin there
    CONTINUE_RATE = 5  # transitions from it for each of its sessions
    SIGNIFICANCE = 6  # the mean in its sessions
    IN_DEGREE = 7  # different pages that lead to it, for each of its sessions


@dataclass(frozen=True, eq=False)
class GlobalStats:
    """The statistics that need no usage of the viewed pages, which is all that cold start uses."""

    page_stats: Floats  # PageStat by pages and NONE
    always_candidate: Mask  # the most popular pages, and NONE
    by_attribute: TopKIndex  # with the columns of AttributeStat

    @classmethod
    def of(cls, views: FirstViews, attributes: PageAttributes, members: csr_array) -> "GlobalStats":
        pages, support = views.pages, views.support
        recent = views.count(pages, views.recency)
        expected = support * recent.sum() / max(len(pages), 1)
        entries, significance = views.count(pages[views.is_entry]), views.significance
        stats = {
            PageStat.SESSIONS: support + 1,
            PageStat.DEPARTURES: views.departures + 1,
            PageStat.POPULARITY: (support + const.POPULARITY_PSEUDOCOUNT)
            / (len(views.sessions) + 1),
            PageStat.TREND: (recent + const.TREND_PSEUDOCOUNT)
            / (expected + const.TREND_PSEUDOCOUNT),
            PageStat.ENTRY_RATE: (entries + const.ENTRY_PSEUDOCOUNT) / (support + 1),
            PageStat.CONTINUE_RATE: (views.departures + const.CONTINUE_PSEUDOCOUNT) / (support + 1),
            PageStat.SIGNIFICANCE: (
                views.count(pages, significance) + const.SIGNIFICANCE_PSEUDOCOUNT
            )
            / (support + 1),
            PageStat.IN_DEGREE: (views.count(views.transitions.indices) + 1) / (support + 1),
        }
        table = np.array([np.append(stats[stat], [1]) for stat in PageStat], np.float32)
        order = descending(support)
        popular = order[views.sessions.pages.recommendable[order]][: const.POPULAR_CANDIDATES]
        always = np.zeros(views.page_count + 1, bool)
        always[[*popular, NONE]] = True
        return cls(table, always, attribute_index(views, attributes, members))


@dataclass(frozen=True, eq=False)
class Statistics:
    overall: GlobalStats
    by_page: TopKIndex  # with the columns of PairStat
    trigrams: Trigrams
    neighbours: SessionNeighbours
    profile_counts: csr_array  # pages and NONE by profiles: the profile's sessions with the page

    @classmethod
    def of(
        cls, views: FirstViews, attributes: PageAttributes, members: csr_array, profiles: Ints
    ) -> "Statistics":
        """`members` is attributes by pages, and `profiles` the index of each session's profile."""
        shape = (views.page_count + 1, int(profiles.max(initial=0)) + 1)
        return cls(
            GlobalStats.of(views, attributes, members),
            pair_index(views, attributes.url_order),
            Trigrams.of(views),
            SessionNeighbours.of(views),
            count_matrix(views.pages, profiles[views.rows], shape),
        )

    def has_usage(self, views: list[int]) -> bool:
        """Whether any of a visit's latest pages has a target. If none has, it is a cold start."""
        latest = islice(dict.fromkeys(reversed(views)), len(const.PAIRS_BY_POSITION))
        return any(self.by_page.lengths[page] for page in latest)

    @cached_property
    def page_given_profile(self) -> Floats:
        """Pages by profiles: the page's share of the profile's first views."""
        return self.profile_counts.toarray() / self._profile_sizes

    def profile_given_visit(self, pages: Ints) -> Floats:
        """Queries by profiles, by naive Bayes from `pages` (positions by queries)."""
        odds = self._likelihoods.take(pages, 0).prod(axis=0)
        odds *= self._profile_sizes
        return odds / odds.sum(axis=1, keepdims=True)

    @cached_property
    def _profile_sizes(self) -> Floats:
        return self.profile_counts.sum(axis=0) + 1

    @cached_property
    def _likelihoods(self) -> Floats:
        """Pages by profiles. The root tempers them, as a visit's pages are not independent."""
        totals = self.page_given_profile.sum(axis=1, keepdims=True) + EPSILON
        return np.sqrt(self.page_given_profile / totals + const.PROFILE_FLOOR)
