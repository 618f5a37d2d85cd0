"""Everything that blend counts in a set of sessions."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, Mask, descending
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.attribute_stats import attribute_index
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.content import PageGraphs
from semwum.recommend.blend.first_views import FirstViews, PageCounts
from semwum.recommend.blend.index import NONE, TopKIndex, count_matrix
from semwum.recommend.blend.page_pairs import Columns, pair_index, pair_limits, usage_columns
from semwum.recommend.blend.trigrams import Trigrams


class SiteFacts(NamedTuple):
    """What is known of the pages whichever sessions are counted."""

    attributes: PageAttributes
    members: csr_array  # attributes by pages
    graphs: PageGraphs
    allowed: Mask  # the pages that may be recommended


class PageStat(IntEnum):
    """The rows of `PageIndex.page_stats`."""

    SESSIONS = 0  # that view the page, plus one
    DEPARTURES = 1  # transitions from it, plus one
    POPULARITY = 2  # the share of all sessions that view it
    TREND = 3  # recent popularity over overall popularity
    ENTRY_RATE = 4  # the share of its sessions that begin there
    CONTINUE_RATE = 5  # transitions from it for each of its sessions
    IN_DEGREE = 6  # different pages that lead to it, for each of its sessions
    RETURN_RATE = 7  # its views after the first, for each of its sessions
    TOPIC_SHARE = 8  # its share of the recent sessions of its topic's pages


@dataclass(frozen=True, eq=False)
class PageIndex:
    """What every task reads of a page."""

    page_stats: Floats  # PageStat by pages and NONE
    common: Ints  # the candidates of every visit: the most popular pages, and last NONE
    by_page: TopKIndex  # with the columns of PairStat
    by_attribute: TopKIndex  # with the columns of AttributeStat

    @classmethod
    def of(
        cls, counts: PageCounts, site: SiteFacts, usage: Columns, described: Mask
    ) -> "PageIndex":
        """The pairs are those of `usage`, and those from the content of the `described` pages."""
        limits, order = pair_limits(counts), descending(counts.sessions)
        by_attribute = attribute_index(counts, site.members, site.allowed)
        columns = usage | site.graphs.columns(counts, described, int(limits.mean()))
        return cls(
            _page_stats(counts, site.attributes.topics[:-1] + 1),
            np.append(order[site.allowed[order]][: const.POPULAR_CANDIDATES], len(order)),
            pair_index(columns, limits, site.allowed),
            by_attribute,
        )


def _page_stats(counts: PageCounts, topics: Ints) -> Floats:
    def rate(events: Floats | Ints, chances: Floats = counts.sessions) -> Floats:
        return (events + const.RATE_PSEUDOCOUNT) / (chances + 1)

    sessions, recent = counts.sessions, counts.recent
    usual_returns = const.RETURN_PSEUDOCOUNT * rate(counts.returns.sum(), sessions.sum())
    stats = {
        PageStat.SESSIONS: sessions + 1,
        PageStat.DEPARTURES: counts.departures + 1,
        PageStat.POPULARITY: (sessions + const.POPULARITY_PSEUDOCOUNT) / (counts.entries.sum() + 1),
        PageStat.TREND: (recent + const.RATE_PSEUDOCOUNT)
        / (sessions * rate(recent.sum(), sessions.sum()) + const.RATE_PSEUDOCOUNT),
        PageStat.ENTRY_RATE: rate(counts.entries),
        PageStat.CONTINUE_RATE: rate(counts.departures),
        PageStat.IN_DEGREE: rate(np.bincount(counts.transitions.indices, minlength=len(sessions))),
        PageStat.RETURN_RATE: (counts.returns + usual_returns)
        / (sessions + const.RETURN_PSEUDOCOUNT),
        PageStat.TOPIC_SHARE: recent / (np.bincount(topics, recent)[topics] + 1),
    }
    table = np.array([np.append(stats[stat], [1]) for stat in PageStat], np.float32)
    table[[PageStat.POPULARITY, PageStat.TOPIC_SHARE], NONE] = 0
    return table


@dataclass(frozen=True, eq=False)
class Statistics:
    """What the tasks read that go by the usage of the viewed pages."""

    pages: PageIndex
    has_usage: Mask  # for each page and NONE: whether any transition leads to it or from it
    topics: Ints  # as in PageAttributes
    trigrams: Trigrams
    profile_counts: csr_array  # pages and NONE by profiles: the profile's sessions with the page

    @classmethod
    def of(cls, views: FirstViews, site: SiteFacts, profiles: Ints) -> "Statistics":
        """`profiles` is the index of each session's profile."""
        counts, shape = views.counts, (views.page_count + 1, int(profiles.max(initial=0)) + 1)
        trigrams = Trigrams.of(views, site.allowed)
        by_profile = count_matrix(views.pages, profiles.repeat(views.lengths), shape)
        usage = usage_columns(views, pair_limits(counts))
        del views  # on a large log the index needs their memory
        pages = PageIndex.of(counts, site, usage, site.attributes.hierarchy.pages.public)
        has_usage = np.append(counts.sessions - counts.entries + counts.departures > 0, False)
        return cls(pages, has_usage, site.attributes.topics, trigrams, by_profile)

    @cached_property
    def page_given_profile(self) -> Floats:
        """Pages by profiles: the page's share of the profile's first views."""
        return self.profile_counts.toarray() / (self.profile_counts.sum(axis=0) + 1)
