"""Statistics of a viewed page and a target page: transitions, co-visits, EASE and URL order."""

from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import (
    TINY,
    Ints,
    largest,
    scaled,
    top_n,
    top_n_product,
    without_diagonal,
)
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.index import TopKIndex, count_matrix, entries, row_rates
from semwum.recommend.methods.ease import ease_weights


class PairStat(IntEnum):
    """The columns of the index from a page to its targets."""

    FORWARD = 0  # P(the target comes next | page)
    BACKWARD = 1  # P(the target came just before | a session views the page)
    CO_VISIT = 2  # of the page's sessions, the share that have the target within the window
    FORWARD_UNSEEN = 3  # FORWARD among visitors who had not been to the target yet
    FORWARD_RECENT = 4  # FORWARD with recent sessions weighted up
    REVERSE = 5  # the target's own FORWARD to the page: P(page next | target)
    SEQUENTIAL = 6  # the target follows within the window, weighted by 1 / gap
    SHORT_CO_VISIT = 7  # CO_VISIT in short and recent sessions, by the target's significance
    COSINE = 8  # co-visits over the geometric mean of the two pages' sessions
    EASE = 9
    TWO_HOP = 10  # two transitions, in either direction, lead to the target
    URL_AFTER = 11  # the target's URL sorts just after the page's
    URL_BEFORE = 12
    WALK = 13  # a random walk of up to three steps over co-visits ends at the target


def pair_index(views: FirstViews, url_order: Ints) -> TopKIndex:
    """Each page's strongest recommendable targets. `url_order` is the pages in natural order."""
    pages, per_session = views.pages, 1 / (views.support + 1)
    forward, backward = row_rates(views.transitions), scaled(views.transitions.T, per_session)
    co_visit = views.summed_pair_counts((pages[a], pages[b], 1) for _, a, b in views.co_visits())
    co_visit = scaled(co_visit + co_visit.T, per_session)
    two_hop, ease = _two_hops(forward + backward), _ease(views).multiply(co_visit > 0)
    after = views.pair_counts(url_order[:-1], url_order[1:])
    after += views.pair_counts(url_order[:-2], url_order[2:], const.SECOND_URL_WEIGHT)
    adjacent = scaled(after + after.T, per_session * (co_visit.sum(axis=1) > 0))
    strength = const.KEEP_FORWARD * forward + const.KEEP_BACKWARD * backward
    strength = strength + const.KEEP_EASE * ease + adjacent + two_hop + co_visit
    walk = _walks(views)
    strength = strength + const.KEEP_WALK * walk
    strength.data *= views.sessions.pages.recommendable[strength.indices]

    demand = views.support**const.PAIR_DEMAND_POWER
    k = (const.TOTAL_PAIRS * demand / (demand.sum() + 1)).clip(const.MIN_PAIRS, const.MAX_PAIRS)
    columns = {  # made one at a time, since several are large
        PairStat.FORWARD: lambda: forward,
        PairStat.BACKWARD: lambda: backward,
        PairStat.CO_VISIT: lambda: co_visit,
        PairStat.FORWARD_UNSEEN: lambda: _forward_unseen(views),
        PairStat.FORWARD_RECENT: lambda: row_rates(views.weighted_transitions(views.recency)),
        PairStat.REVERSE: lambda: forward.T.tocsr(),
        PairStat.SEQUENTIAL: lambda: scaled(_sequential(views), per_session),
        PairStat.SHORT_CO_VISIT: lambda: _short_co_visits(views),
        PairStat.COSINE: lambda: scaled(co_visit, per_session**-0.5, per_session**0.5),
        PairStat.EASE: lambda: ease,
        PairStat.TWO_HOP: lambda: two_hop,
        PairStat.URL_AFTER: lambda: after,
        PairStat.URL_BEFORE: lambda: after.T.tocsr(),
        PairStat.WALK: lambda: walk,
    }
    return TopKIndex.of(strength, k.astype(int), (columns[stat]() for stat in PairStat))


def _forward_unseen(views: FirstViews) -> csr_array:
    already_seen = views.summed_pair_counts(
        (views.previous[later], views.pages[earlier], 1) for _, earlier, later in views.co_visits()
    )
    sources, targets = views.transitions.nonzero()
    chances = views.departures[sources] - entries(already_seen, sources, targets)
    return views.pair_counts(sources, targets, views.transitions.data / (chances + 1))


def _sequential(views: FirstViews) -> csr_array:
    pages = views.pages
    return views.summed_pair_counts(
        (pages[earlier], pages[later], 1 / gap) for gap, earlier, later in views.co_visits()
    )


def _short_co_visits(views: FirstViews) -> csr_array:
    """A session of n pages weighs (2 / n) squared."""
    pages, lengths = views.pages, views.lengths
    weights = views.recency**const.SHORT_RECENCY_POWER * 2**2 / lengths**2 * (lengths > 1)
    target_weights = weights * (const.SIGNIFICANCE_OFFSET + views.significance)
    counts = views.summed_pair_counts(
        (pages[source], pages[target], target_weights[target])
        for _, earlier, later in views.co_visits()
        for source, target in ((earlier, later), (later, earlier))
    )
    return scaled(counts, 1 / (views.count(pages, weights) + 1))


def _two_hops(one_hop: csr_array) -> csr_array:
    one_hop = top_n(one_hop, const.TWO_HOP_FANOUT)
    return without_diagonal(one_hop @ one_hop)


def _walks(views: FirstViews) -> csr_array:
    """A step goes to a page that is viewed nearby, and prefers a rare one."""
    pages, weights = views.pages, views.recency**const.WALK_RECENCY_POWER / np.sqrt(views.lengths)
    nearby = views.summed_pair_counts(
        (pages[earlier], pages[later], weights[later] / gap)
        for gap, earlier, later in views.co_visits()
    )
    nearby = (nearby + nearby.T).power(const.WALK_COUNT_POWER)
    step = top_n(
        scaled(nearby, None, (views.support + 1) ** -const.WALK_RARITY_POWER), const.WALK_FANOUT
    )
    step = scaled(step, 1 / (step.sum(axis=1) + TINY))
    two = top_n_product(step, step, const.MAX_PAIRS)
    return without_diagonal(step + 2 * (two + top_n_product(two, step, const.MAX_PAIRS)))


def _ease(views: FirstViews) -> csr_array:
    """The positive weights of EASE, with long sessions counting less."""
    top = largest(views.support, const.EASE_PAGES)
    top = top[views.support[top] >= const.EASE_MIN_SESSIONS]
    weights = (2 / views.lengths) ** const.EASE_LENGTH_POWER * (views.lengths > 1)
    viewed = count_matrix(views.rows, views.pages, (len(views.sessions), views.page_count), weights)
    ease = ease_weights(viewed[:, top], const.EASE_PENALTY)
    sources, targets = np.nonzero(ease > const.EASE_MIN_WEIGHT)
    return views.pair_counts(top[sources], top[targets], ease[sources, targets])
