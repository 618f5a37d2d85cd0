"""Statistics of a viewed page and a target page, and those of them that come from usage."""

from enum import IntEnum
from itertools import starmap

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import (
    TINY,
    Floats,
    Ints,
    Mask,
    group_members,
    largest_positive,
    offsets_of,
    scaled,
    spans,
    top_n,
    top_n_product,
    without_diagonal,
)
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.first_views import FirstViews, PageCounts
from semwum.recommend.blend.index import TopKIndex, blocks, joined, numbered, row_rates, strongest
from semwum.recommend.methods.ease import ease_weights


class PairStat(IntEnum):
    """The columns of the index from a page to its targets."""

    FORWARD = 0  # P(the target comes next | page)
    BACKWARD = 1  # P(the target came just before | a session views the page)
    CO_VISIT = 2  # of the page's sessions, the share that have the target within the window
    REVERSE = 3  # the target's own FORWARD to the page: P(page next | target)
    WALK = 4  # a random walk of up to three steps over co-visits ends at the target
    EASE = 5
    FORWARD_UNSEEN = 6  # FORWARD, over the share of sessions that came without seeing the target
    FORWARD_RECENT = 7  # FORWARD with recent sessions weighted up
    # These need no usage of the viewed page.
    SIMILAR = 8  # the target's page similarity, if it is among the nearest pages
    SIMILAR_FORWARD = 9  # the rate of transitions to the target, averaged over those pages
    TEXT = 10  # as SIMILAR, by the site's text or its URLs' words
    TEXT_FORWARD = 11
    LINK = 12  # how prominently the page links to the target, or mentions it
    LINK_FORWARD = 13  # that, times the rate at which links to the target are followed


Columns = dict[PairStat, csr_array]  # each is pages by pages

STRENGTH = {  # chosen: the weights in choosing which targets to keep
    PairStat.FORWARD: 10,
    PairStat.BACKWARD: 7,
    PairStat.CO_VISIT: 1,
    PairStat.WALK: 1,
    PairStat.EASE: 3,
    PairStat.SIMILAR: 0.001,
    PairStat.SIMILAR_FORWARD: 0.3,
    PairStat.TEXT: 0.01,
    PairStat.TEXT_FORWARD: 0.3,
    PairStat.LINK: 0.01,
    PairStat.LINK_FORWARD: 0.3,
}


def pair_limits(counts: PageCounts) -> Ints:
    """How many targets each page keeps."""
    demand = (counts.sessions + 1) ** const.PAIR_DEMAND_POWER
    share = const.TOTAL_PAIRS * demand / demand.sum()
    return share.clip(const.MIN_PAIRS, const.MAX_PAIRS).astype(int)


def pair_index(columns: Columns, limits: Ints, allowed: Mask) -> TopKIndex:
    """Each page's strongest `allowed` targets. A column that is not given is zero."""
    empty = csr_array((len(allowed),) * 2, dtype=np.float32)
    weights = [STRENGTH.get(stat, 0) for stat in PairStat]
    return TopKIndex.of([columns.get(stat, empty) for stat in PairStat], weights, limits, allowed)


def usage_columns(views: FirstViews, limits: Ints) -> Columns:
    """The statistics of pages that sessions view together."""
    counts, forward = views.counts, views.counts.forward
    # These take the most temporary memory, so they come before the others are held.
    recent, ease = row_rates(views.transitions(views.recency)), _ease(views)
    co_visit, seen_before, closeness = _co_visits(views, 2 * limits)
    walks = _walks(closeness, counts.sessions, int(limits.mean()))
    seen_before.data /= 1 - seen_before.data  # to odds
    return {
        PairStat.FORWARD: forward,
        PairStat.BACKWARD: scaled(counts.transitions.T, 1 / (counts.sessions + 1)),
        PairStat.CO_VISIT: co_visit,
        PairStat.WALK: walks,
        PairStat.EASE: ease.multiply(co_visit > 0),
        PairStat.REVERSE: forward.T.tocsr(),
        PairStat.FORWARD_UNSEEN: (forward + forward.multiply(seen_before)).minimum(1),
        PairStat.FORWARD_RECENT: recent,
    }


def _co_visits(views: FirstViews, limits: Ints) -> list[csr_array]:
    """Three matrices of pages by the `limits` pages that are viewed closest to each.

    They are the share of a page's sessions that have the other within the window, the share that
    have it there before the page, and a sum that favours small gaps and short, recent sessions.
    """
    of_page, width = group_members(views.pages, views.page_count), views.page_count
    counted = np.minimum(np.diff(of_page.indptr), const.CO_VISIT_SESSIONS)
    offsets = offsets_of(views.lengths)
    sessions = np.arange(len(views.lengths), dtype=np.int32).repeat(views.lengths)

    def block(start: int, end: int) -> list[np.ndarray]:
        lengths = counted[start:end]
        own = of_page.indices[spans(of_page.indptr[start + 1 : end + 1] - lengths, lengths)]
        rows = sessions[own]
        first = np.maximum(own - const.CO_VISIT_WINDOW, offsets[rows])
        sizes = np.minimum(own + const.CO_VISIT_WINDOW + 1, offsets[rows + 1]) - first
        others = spans(first, sizes)
        gaps = others - own.repeat(sizes)
        keys = (views.pages[own] - start).astype(np.int64).repeat(sizes)
        cells, numbers = numbered(keys * width + views.pages[others])
        keys, targets = np.divmod(cells, width)
        weights = views.recency[rows] ** const.WALK_RECENCY_POWER / np.sqrt(views.lengths[rows])
        closeness = np.bincount(numbers, weights.repeat(sizes) * (gaps != 0) / abs(gaps).clip(1))
        shares = (np.bincount(numbers, some) / (lengths[keys] + 1) for some in (None, gaps < 0))
        kept = np.sort(strongest(keys, closeness, limits[start:end]))
        values = (column[kept].astype(np.float32) for column in (*shares, closeness))
        return [np.bincount(keys[kept], None, end - start), targets[kept].astype(np.int32), *values]

    lengths, targets, *values = joined(starmap(block, blocks(counted * const.CO_VISIT_WINDOW)))
    starts = offsets_of(lengths).astype(np.int32)
    return [csr_array((column, targets, starts), (width, width)) for column in values]


def _walks(closeness: csr_array, sessions: Floats, limit: int) -> csr_array:
    """A step goes to a page that is viewed nearby, and prefers a rare one."""
    rarity = (sessions + 1) ** -const.WALK_RARITY_POWER
    step = scaled(closeness.power(const.WALK_COUNT_POWER), None, rarity)
    step = top_n(step, const.WALK_FANOUT)
    step = scaled(step, 1 / (step.sum(axis=1) + TINY))
    two = top_n_product(step, step, limit)
    return without_diagonal(step + 2 * (two + top_n_product(two, step, limit)))


def _ease(views: FirstViews) -> csr_array:
    """The positive weights of EASE, with long sessions counting less."""
    top, lengths = largest_positive(views.counts.sessions, const.EASE_PAGES), views.lengths
    weights = (2 / lengths.clip(1)) ** const.EASE_LENGTH_POWER * (lengths > 1)
    offsets = offsets_of(lengths).astype(np.int32)
    cells = weights.astype(np.float32).repeat(lengths), views.pages, offsets
    viewed = csr_array(cells, (len(lengths), views.page_count))
    ease = ease_weights(viewed[:, top], const.EASE_PENALTY)
    sources, targets = np.nonzero(ease > 0)
    shape = (views.page_count, views.page_count)
    return csr_array((ease[sources, targets], (top[sources], top[targets])), shape)
