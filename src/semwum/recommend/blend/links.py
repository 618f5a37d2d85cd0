"""What viewing one page says about another: transitions, co-visits and a linear model."""

from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Ints
from semwum.recommend.blend.history import History
from semwum.recommend.blend.table import Table, entries, scaled, shares, tally

KEEP = 100  # links from each page
HOPS = 12  # a page's strongest links, through which pages two steps away are found
EASE_PAGES = 2_000  # the linear model is dense, so it covers only the most viewed pages
EASE_PENALTY = 3


class Link(IntEnum):
    """The columns of a link from a page to a target."""

    ONWARD = 0  # of the steps from the page, the share that go to the target
    BACK = 1  # of the page's sessions, the share that came from the target
    TOGETHER = 2  # of the page's sessions, the share that have the target nearby
    UNSEEN = 3  # ONWARD among those who had not viewed the target yet
    LATELY = 4  # ONWARD in recent sessions
    INTO = 5  # of the steps from the target, the share that go to the page
    LATER = 6  # the target follows, discounted by the gap
    BRIEF = 7  # TOGETHER in short and recent sessions, by the target's significance
    COSINE = 8
    EASE = 9
    HOP = 10  # two links lead to the target
    AFTER = 11  # the target's URL sorts just after the page's
    BEFORE = 12


def page_links(history: History, series: Ints) -> Table:
    """`series` is the pages in the natural order of their URLs."""
    pages, onward = history.pages, history.onward
    brevity = history.recency**0.3 * 4 / history.lengths**2 * (history.lengths > 1)
    mattered = brevity * (0.5 + history.significance)
    before = later = brief = passed = csr_array(onward.shape, dtype=np.float32)
    for gap, first, second in history.apart():
        pairs = history.pairs(pages[first], pages[second])
        before, later = before + pairs, later + pairs / gap
        brief = brief + history.pairs(pages[first], pages[second], mattered[second])
        brief = brief + history.pairs(pages[second], pages[first], mattered[first])
        passed = passed + history.pairs(history.sources[second], pages[first])

    sources, targets = onward.nonzero()
    chances = history.departures[sources] - entries(passed, sources, targets)
    per_session = 1 / (history.support + 1)
    forward, back = shares(onward), scaled(onward.T, per_session)
    together = scaled(before + before.T, per_session)
    after = history.pairs(series[:-1], series[1:]) + history.pairs(series[:-2], series[2:], 0.35)
    columns = {
        Link.ONWARD: forward,
        Link.BACK: back,
        Link.TOGETHER: together,
        Link.UNSEEN: history.pairs(sources, targets, onward.data / (chances + 1)),
        Link.LATELY: shares(history.moves(history.recency)),
        Link.INTO: forward.T.tocsr(),
        Link.LATER: scaled(later, per_session),
        Link.BRIEF: scaled(brief, 1 / (history.count(pages, brevity) + 1)),
        Link.COSINE: scaled(together, per_session**-0.5, per_session**0.5),
        Link.EASE: _ease(history).multiply(together > 0),
        Link.HOP: _two_hops(forward + back),
        Link.AFTER: after,
        Link.BEFORE: after.T.tocsr(),
    }
    strength = 3 * forward + 2 * back + 0.3 * (together + columns[Link.HOP]) + columns[Link.EASE]
    strength += scaled(after + after.T, 0.3 * per_session * (strength.sum(axis=1) > 0))
    wanted = scaled(strength, None, history.sessions.pages.recommendable)
    return Table.of(wanted, KEEP, [columns[link] for link in Link])


def _two_hops(links: csr_array) -> csr_array:
    strong = Table.of(links, HOPS, [links])
    links = csr_array((strong.values[:, 0], strong.targets, strong.offsets), shape=links.shape)
    hops = links @ links
    hops.data[hops.indices == np.arange(hops.shape[0]).repeat(np.diff(hops.indptr))] = 0
    return hops


def _ease(history: History) -> csr_array:
    """The positive weights of EASE (Steck 2019), with long sessions counting less."""
    top = np.argsort(-history.support, kind="stable")[:EASE_PAGES]
    top = top[history.support[top] > 2]
    weights = (2 / history.lengths) ** 0.75 * (history.lengths > 1)
    shape = (len(history.sessions), history.width)
    viewed = tally(history.rows, history.pages, shape, weights)[:, top]
    gram = (viewed.T @ viewed).toarray() + EASE_PENALTY * np.eye(len(top), dtype=np.float32)
    inverse = np.linalg.inv(gram)
    ease = -inverse / np.diag(inverse)
    sources, targets = np.nonzero(ease > 1e-4)
    return history.pairs(top[sources], top[targets], ease[sources, targets])
