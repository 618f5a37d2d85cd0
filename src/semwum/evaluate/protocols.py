"""The protocols that turn held-out sessions into test cases: a visit, and a page to find."""

from dataclasses import dataclass, field

import numpy as np

from semwum.arrays import Floats, Ints, Mask, descending, first_places
from semwum.errors import SemwumError
from semwum.recommend import Goal
from semwum.sessions import MAX_VIEWS, UNKNOWN, Pages, Sessions, Visit

# How cases are made. The first asks for the goal `next`, and the others for `related`.
PROTOCOLS = ("next", "most-significant", "random")
MIN_PAGES = 3  # of a session that a page is hidden from
# The thesis's two subsets of the random hidden pages: by significance, which runs from 0 to 1,
# and by its rank within the session.
HIGH_SIGNIFICANCE, HIGH_RANK = 0.4, 3


@dataclass(frozen=True, eq=False)
class Case:
    """What a recommender is shown, and the page that it should find."""

    urls: list[str]
    seconds: Floats
    target: int

    def visit(self, pages: Pages) -> Visit:
        """As a live visitor's would be read: a page that is not public in `pages` is unknown."""
        return Visit.of(pages, self.urls, self.seconds.tolist())


@dataclass(frozen=True, eq=False)
class CaseSet:
    """The test cases of one protocol, in the page numbers of the test sessions."""

    goal: Goal
    test: Sessions
    session_of: Ints  # the test session of each case
    shown: list[Ints]  # for each case, the positions in `test.views` of the views left to see
    targets: Ints
    available: int  # how many cases there were to sample from
    subsets: dict[str, Mask] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.targets)

    def cases(self, known: Pages) -> list[Case]:
        """The cases, with targets numbered as in `known`. A redacted page gets a made-up URL."""
        pages = self.test.pages
        _, numbers = known.union(pages)  # for each test page, its number in `known`, or beyond
        numbers[numbers >= len(known)] = UNKNOWN
        cases = []
        for shown, target in zip(self.shown, self.targets, strict=True):
            views, seconds = self.test.views[shown], self.test.seconds[shown]
            seconds[-1] = np.nan  # a known last dwell would say that the hidden page came next
            urls = [pages.urls[page] or f"/{pages.digests[page]:x}" for page in views.tolist()]
            cases.append(Case(urls, seconds, int(numbers[target])))
        return cases


def make_cases(test: Sessions, protocol: str, limit: int | None, seed: int) -> CaseSet:
    """All the cases of a protocol, or a seeded sample of `limit` of them."""
    random = np.random.default_rng(seed)
    if protocol == "next":
        return _next_pages(test, limit, random)
    return _hidden_pages(test, limit, random, most_significant=protocol == "most-significant")


def _next_pages(test: Sessions, limit: int | None, random: np.random.Generator) -> CaseSet:
    """Each step to a page that the session has not yet viewed."""
    firsts = first_places(test.rows, test.views, len(test.pages))
    steps = np.setdiff1d(firsts, test.offsets)
    chosen = _sample(steps, limit, random, needed=2)
    session_of = test.rows[chosen]
    starts = np.maximum(test.offsets[session_of], chosen - MAX_VIEWS)
    shown: list[Ints] = [np.arange(*ends) for ends in zip(starts, chosen, strict=True)]
    return CaseSet("next", test, session_of, shown, test.views[chosen], len(steps))


def _hidden_pages(
    test: Sessions, limit: int | None, random: np.random.Generator, most_significant: bool
) -> CaseSet:
    """One page of each session, with all its views (Kabir 2012, section 6.3)."""
    eligible = np.flatnonzero(test.distinct >= MIN_PAGES)
    session_of = _sample(eligible, limit, random, needed=MIN_PAGES)
    weights, shown, hidden = test.weights, [], []
    for session in session_of.tolist():
        # Shuffled first, or pages of equal significance would be ranked by their URLs.
        entries = random.permutation(np.arange(*weights.indptr[session : session + 2]))
        ranked = entries[descending(weights.data[entries])]
        rank = 0 if most_significant else random.integers(len(ranked))
        others = np.flatnonzero(test.path(session) != weights.indices[ranked[rank]])
        shown.append(test.offsets[session] + others[-MAX_VIEWS:])
        hidden.append((ranked[rank], rank + 1))
    entries, ranks = np.array(hidden).T
    subsets = {
        "high-significance": weights.data[entries] > HIGH_SIGNIFICANCE,
        "high-rank": ranks <= HIGH_RANK,
    }
    targets = weights.indices[entries]
    return CaseSet(
        "related",
        test,
        session_of,
        shown,
        targets,
        len(eligible),
        {} if most_significant else subsets,
    )


def _sample(candidates: Ints, limit: int | None, random: np.random.Generator, needed: int) -> Ints:
    if not len(candidates):
        raise SemwumError(
            f"There is nothing to test on: no test session views {needed} different pages. "
            "Give a longer log, or train on a smaller share."
        )
    return np.sort(random.permutation(candidates)[:limit])
