"""Everything that blend counts in a set of sessions."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, Mask, descending
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.attribute_stats import attribute_index
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.content_stats import content_index
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.index import NONE, TopKIndex, count_matrix
from semwum.recommend.blend.page_graphs import PageGraphs
from semwum.recommend.blend.page_pairs import pair_index
from semwum.recommend.blend.trigrams import Trigrams

EPSILON = 1e-9  # added to a sum that may be zero before dividing by it


class SiteFacts(NamedTuple):
    """What is known of the pages whichever sessions are counted."""

    attributes: PageAttributes
    members: csr_array  # attributes by pages
    graphs: PageGraphs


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
    RETURN_RATE = 8  # its views after the first, for each of its sessions
    REPEAT_RATE = 9  # the share of its views that come straight after another of it
    SHORT_TREND = 10  # TREND on a shorter scale
    TOPIC_SHARE = 11  # its share of the recent sessions of its topic's pages


@dataclass(frozen=True, eq=False)
class GlobalStats:
    """The statistics that need no usage of the viewed pages, which is all that cold start uses."""

    page_stats: Floats  # PageStat by pages and NONE
    always_candidate: Ints  # the most popular pages, and last the number that NONE has
    by_attribute: TopKIndex  # with the columns of AttributeStat
    by_content: TopKIndex  # with the columns of ContentStat

    @classmethod
    def of(cls, views: FirstViews, site: SiteFacts, of_pages: Mask) -> "GlobalStats":
        """`by_content` is made only for the pages in `of_pages`."""
        pages, support = views.pages, views.support
        recent = views.count(pages, views.recency)
        topics = site.attributes.topics[:-1] + 1
        entries, significance = views.count(pages[views.is_entry]), views.significance
        every, rows = views.sessions.views, views.sessions.rows
        all_views = views.count(every)
        repeats = views.count(every[1:][(every[1:] == every[:-1]) & (rows[1:] == rows[:-1])])
        stats = {
            PageStat.SESSIONS: support + 1,
            PageStat.DEPARTURES: views.departures + 1,
            PageStat.POPULARITY: (support + const.POPULARITY_PSEUDOCOUNT)
            / (len(views.sessions) + 1),
            PageStat.TREND: _trend(views, views.recency),
            PageStat.ENTRY_RATE: (entries + const.ENTRY_PSEUDOCOUNT) / (support + 1),
            PageStat.CONTINUE_RATE: (views.departures + const.CONTINUE_PSEUDOCOUNT) / (support + 1),
            PageStat.SIGNIFICANCE: (
                views.count(pages, significance) + const.SIGNIFICANCE_PSEUDOCOUNT
            )
            / (support + 1),
            PageStat.IN_DEGREE: (views.count(views.transitions.indices) + 1) / (support + 1),
            PageStat.SHORT_TREND: _trend(views, views.recency**const.SHORT_TREND_POWER),
            PageStat.TOPIC_SHARE: recent / (np.bincount(topics, recent)[topics] + 1),
            PageStat.RETURN_RATE: _shrunk(all_views - support, support),
            PageStat.REPEAT_RATE: _shrunk(repeats, all_views),
        }
        table = np.array([np.append(stats[stat], [1]) for stat in PageStat], np.float32)
        table[[PageStat.POPULARITY, PageStat.TOPIC_SHARE], NONE] = 0
        order = descending(support)
        popular = order[views.sessions.pages.recommendable[order]][: const.POPULAR_CANDIDATES]
        always = np.append(popular, views.page_count)
        by_attribute = attribute_index(views, site.attributes, site.members)
        return cls(table, always, by_attribute, content_index(views, site.graphs, of_pages))


def _trend(views: FirstViews, recency: Floats) -> Floats:
    recent = views.count(views.pages, recency)
    expected = views.support * recent.sum() / max(len(views.pages), 1)
    return (recent + const.TREND_PSEUDOCOUNT) / (expected + const.TREND_PSEUDOCOUNT)


def _shrunk(counts: Floats, totals: Floats) -> Floats:
    """Each page's rate, drawn towards that of the whole site."""
    overall = counts.sum() / (totals.sum() + 1)
    return (counts + const.RETURN_PSEUDOCOUNT * overall) / (totals + const.RETURN_PSEUDOCOUNT)


@dataclass(frozen=True, eq=False)
class Statistics:
    overall: GlobalStats
    by_page: TopKIndex  # with the columns of PairStat
    trigrams: Trigrams
    profile_counts: csr_array  # pages and NONE by profiles: the profile's sessions with the page

    @classmethod
    def of(cls, views: FirstViews, site: SiteFacts, profiles: Ints) -> "Statistics":
        """`profiles` is the index of each session's profile."""
        shape = (views.page_count + 1, int(profiles.max(initial=0)) + 1)
        return cls(
            GlobalStats.of(views, site, views.sessions.pages.public),
            pair_index(views, site.attributes.url_order),
            Trigrams.of(views),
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
