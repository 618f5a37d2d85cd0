"""What viewing one page says about another: transitions, co-visits and a linear model."""

from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Ints, largest, scaled
from semwum.recommend.blend.history import History
from semwum.recommend.blend.table import Table, entries, shares, tally

FEWEST, MOST = 12, 100  # links kept from a page; more from one that is viewed more
BUDGET = 2_000_000  # links in all, which only a site of over 20,000 pages runs into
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
    pages, per_session = history.pages, 1 / (history.support + 1)
    forward, back = shares(history.onward), scaled(history.onward.T, per_session)
    together = history.total((pages[first], pages[then], 1) for _, first, then in history.apart())
    together = scaled(together + together.T, per_session)
    hops, ease = _two_hops(forward + back), _ease(history).multiply(together > 0)
    after = history.pairs(series[:-1], series[1:]) + history.pairs(series[:-2], series[2:], 0.35)
    sorting = scaled(after + after.T, per_session * (together.sum(axis=1) > 0))
    strength = 10 * forward + 7 * back + 3 * ease + sorting + hops + together
    strength.data *= history.sessions.pages.recommendable[strength.indices]

    claims = np.sqrt(history.support)
    keep = (BUDGET * claims / (claims.sum() + 1)).clip(FEWEST, MOST).astype(int)
    columns = {  # made one at a time, since several are large
        Link.ONWARD: lambda: forward,
        Link.BACK: lambda: back,
        Link.TOGETHER: lambda: together,
        Link.UNSEEN: lambda: _onward_if_unseen(history),
        Link.LATELY: lambda: shares(history.moves(history.recency)),
        Link.INTO: lambda: forward.T.tocsr(),
        Link.LATER: lambda: scaled(_later(history), per_session),
        Link.BRIEF: lambda: _briefly_together(history),
        Link.COSINE: lambda: scaled(together, per_session**-0.5, per_session**0.5),
        Link.EASE: lambda: ease,
        Link.HOP: lambda: hops,
        Link.AFTER: lambda: after,
        Link.BEFORE: lambda: after.T.tocsr(),
    }
    return Table.of(strength, keep, (columns[link]() for link in Link))


def _onward_if_unseen(history: History) -> csr_array:
    passed = history.total(
        (history.sources[then], history.pages[first], 1) for _, first, then in history.apart()
    )
    sources, targets = history.onward.nonzero()
    chances = history.departures[sources] - entries(passed, sources, targets)
    return history.pairs(sources, targets, history.onward.data / (chances + 1))


def _later(history: History) -> csr_array:
    pages = history.pages
    return history.total(
        (pages[first], pages[then], 1 / gap) for gap, first, then in history.apart()
    )


def _briefly_together(history: History) -> csr_array:
    pages, lengths = history.pages, history.lengths
    brevity = history.recency**0.3 * 4 / lengths**2 * (lengths > 1)
    mattered = brevity * (0.5 + history.significance)
    counts = history.total(
        (pages[one], pages[other], mattered[other])
        for _, first, then in history.apart()
        for one, other in ((first, then), (then, first))
    )
    return scaled(counts, 1 / (history.count(pages, brevity) + 1))


def _two_hops(links: csr_array) -> csr_array:
    strong = Table.of(links, HOPS, [links])
    links = csr_array((strong.values[:, 0], strong.targets, strong.offsets), shape=links.shape)
    hops = links @ links
    hops.data[hops.indices == np.arange(hops.shape[0]).repeat(np.diff(hops.indptr))] = 0
    return hops


def _ease(history: History) -> csr_array:
    """The positive weights of EASE (Steck 2019), with long sessions counting less."""
    top = largest(history.support, EASE_PAGES)
    top = top[history.support[top] > 2]
    weights = (2 / history.lengths) ** 0.75 * (history.lengths > 1)
    shape = (len(history.sessions), history.width)
    viewed = tally(history.rows, history.pages, shape, weights)[:, top]
    gram = (viewed.T @ viewed).toarray() + EASE_PENALTY * np.eye(len(top), dtype=np.float32)
    inverse = np.linalg.inv(gram)
    ease = -inverse / np.diag(inverse)
    sources, targets = np.nonzero(ease > 1e-4)
    return history.pairs(top[sources], top[targets], ease[sources, targets])
