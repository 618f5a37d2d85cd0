"""Turning test sessions into questions: these pages were viewed, and which one is missing?"""

from dataclasses import dataclass, field

import numpy as np

from semwum.arrays import Floats, Ints, Mask, descending, first_places
from semwum.errors import SemwumError
from semwum.recommend import Goal
from semwum.sessions import Pages, Sessions, Visit
from semwum.sessions.pages import UNKNOWN
from semwum.sessions.visit import MAX_VIEWS

PROTOCOLS = ("next", "most-significant", "random")
MIN_PAGES = 3  # of a session that a page is hidden from
HIGH_SIGNIFICANCE, HIGH_RANK = 0.4, 3


@dataclass(frozen=True, eq=False)
class Question:
    """What a recommender is shown, and the page that it should find."""

    urls: list[str]
    views: Ints
    seconds: Floats
    target: int

    def visit(self, pages: Pages) -> Visit:
        return Visit(pages, self.urls, self.views, self.seconds)


@dataclass(frozen=True, eq=False)
class Cases:
    goal: Goal
    test: Sessions
    sources: Ints  # the test session of each case
    shown: list[Ints]  # for each case, the positions in `test.views` of the views left to see
    targets: Ints
    available: int  # how many cases there were to sample from
    subsets: dict[str, Mask] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.targets)

    def questions(self, known: Pages) -> list[Question]:
        """The cases in a model's vocabulary. A private page with no URL goes by its digest."""
        pages = self.test.pages
        places = known.union(pages)[1]
        places[places >= len(known)] = UNKNOWN
        questions = []
        for shown, target in zip(self.shown, self.targets, strict=True):
            views, seconds = self.test.views[shown], self.test.seconds[shown]
            seconds[-1] = np.nan  # a known last dwell would say that the hidden page came next
            urls = [pages.urls[page] or f"/{pages.digests[page]:x}" for page in views.tolist()]
            questions.append(Question(urls, places[views], seconds, int(places[target])))
        return questions


def make_cases(test: Sessions, protocol: str, limit: int | None, seed: int) -> Cases:
    """All the cases of a protocol, or a seeded sample of `limit` of them."""
    random = np.random.default_rng(seed)
    if protocol == "next":
        return _next_pages(test, limit, random)
    return _hidden_pages(test, limit, random, most_significant=protocol == "most-significant")


def _next_pages(test: Sessions, limit: int | None, random: np.random.Generator) -> Cases:
    """Each step to a page that the session has not yet viewed."""
    firsts = first_places(test.rows, test.views, len(test.pages))
    steps = np.setdiff1d(firsts, test.offsets)
    chosen = _sample(steps, limit, random, needed=2)
    sources = test.rows[chosen]
    starts = np.maximum(test.offsets[sources], chosen - MAX_VIEWS)
    shown: list[Ints] = [np.arange(*ends) for ends in zip(starts, chosen, strict=True)]
    return Cases("next", test, sources, shown, test.views[chosen], len(steps))


def _hidden_pages(
    test: Sessions, limit: int | None, random: np.random.Generator, most_significant: bool
) -> Cases:
    """One page of each session, with all its views (Kabir 2012, section 6.3)."""
    eligible = np.flatnonzero(test.distinct >= MIN_PAGES)
    sources = _sample(eligible, limit, random, needed=MIN_PAGES)
    weights, shown, hidden = test.weights, [], []
    for source in sources.tolist():
        # Shuffled first, or pages of equal significance would be ranked by their URLs.
        entries = random.permutation(np.arange(*weights.indptr[source : source + 2]))
        ranked = entries[descending(weights.data[entries])]
        place = 0 if most_significant else random.integers(len(ranked))
        others = np.flatnonzero(test.path(source) != weights.indices[ranked[place]])
        shown.append(test.offsets[source] + others[-MAX_VIEWS:])
        hidden.append((ranked[place], place + 1))
    entries, ranks = np.array(hidden).T
    subsets = {
        "high-significance": weights.data[entries] > HIGH_SIGNIFICANCE,
        "high-rank": ranks <= HIGH_RANK,
    }
    targets = weights.indices[entries]
    return Cases(
        "related", test, sources, shown, targets, len(eligible), {} if most_significant else subsets
    )


def _sample(candidates: Ints, limit: int | None, random: np.random.Generator, needed: int) -> Ints:
    if not len(candidates):
        raise SemwumError(
            f"There is nothing to test on: no test session views {needed} different pages. "
            "Give a longer log, or train on a smaller share."
        )
    return np.sort(random.permutation(candidates)[:limit])
