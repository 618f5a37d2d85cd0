"""The protocols that turn held-out sessions into test cases: a visit, and a page to find."""

from dataclasses import dataclass, field

import numpy as np

from semwum.core.arrays import Floats, Ints, Mask, descending, first_places
from semwum.core.errors import SemwumError
from semwum.recommend import Goal
from semwum.sessions import MAX_VIEWS, UNKNOWN, Pages, Sessions, Visit

PROTOCOLS = {  # with the title of each one's table
    "next": "The next page",
    "related": "A page hidden from a shuffled session",
    "new-page": "The page after a new one",
    "most-significant": "The most significant page hidden",
    "random": "A random page hidden",
}
SPLIT_AT_RANDOM = ("most-significant", "random")  # the thesis's; the others split by time
MIN_PAGES = 3  # of a session that the thesis hides a page from
# The thesis's two subsets of the random hidden pages: by significance, which runs from 0 to 1,
# and by its rank within the session.
HIGH_SIGNIFICANCE, HIGH_RANK = 0.4, 3
# A fold of `new-page` deletes every tenth page by views, from one of these ranks on.
FIRST_DELETED, DELETED_EVERY = (1, 4, 7), 10
CASES_PER_NEW_PAGE = 20  # at most, or a few busy pages would decide the result


@dataclass(frozen=True, eq=False)
class Case:
    """What a recommender is shown, and the page that it should find."""

    urls: list[str]
    seconds: Floats
    target: int
    revisits: bool = False

    def visit(self, pages: Pages) -> Visit:
        """As a live visitor's would be read: a page that is not public in `pages` is unknown."""
        return Visit.of(pages, self.urls, self.seconds.tolist(), self.revisits)


@dataclass(frozen=True, eq=False)
class CaseSet:
    """The test cases of one protocol, in the page numbers of the test sessions."""

    goal: Goal
    test: Sessions
    groups: Ints  # of each case, for intervals: its session, or for `new-page` its new page
    shown: list[Ints]  # for each case, the positions in `test.views` of the views left to see
    targets: Ints
    available: int  # how many cases there were to sample from
    subsets: dict[str, Mask] = field(default_factory=dict)
    revisits: bool = False
    has_dwell: bool = True

    def __len__(self) -> int:
        return len(self.targets)

    def cases(self, known: Pages) -> list[Case]:
        """The cases, with targets numbered as in `known`. A redacted page gets a made-up URL."""
        pages = self.test.pages
        urls = [
            url or f"/{digest:x}" for url, digest in zip(pages.urls, pages.digests, strict=True)
        ]
        targets = known.resolve([urls[page] for page in self.targets.tolist()]).tolist()
        cases = []
        for shown, target in zip(self.shown, targets, strict=True):
            views, seconds = self.test.views[shown].tolist(), self.test.seconds[shown]
            # A known last dwell would say that the hidden page came next.
            seconds[-1 if self.has_dwell else 0 :] = np.nan
            cases.append(Case([urls[page] for page in views], seconds, target, self.revisits))
        return cases


@dataclass(frozen=True, eq=False)
class Fold:
    """The cases that one model answers, and the pages that are deleted from its training."""

    deleted: Mask
    case_sets: dict[str, CaseSet]  # by protocol


@dataclass(frozen=True)
class Sampling:
    """Which cases a protocol asks about."""

    limit: int | None = None  # the most cases, or None for all
    seed: int = 0
    revisits: bool = False  # whether the target of `next` may be a page already viewed
    min_support: int = 0  # the least training sessions that view a target


def make_folds(
    training: Sessions, test: Sessions, protocols: list[str], sampling: Sampling
) -> list[Fold]:
    """One fold for all the protocols but `new-page`, which has up to three of its own."""
    _, in_training = training.pages.union(test.pages)  # the number there of each test page
    in_training[in_training >= len(training.pages)] = UNKNOWN
    support = np.append(training.session_counts, 0)[in_training]
    folds = []
    if plain := [name for name in protocols if name != "new-page"]:
        eligible = support >= sampling.min_support
        case_sets = {name: make_cases(test, name, sampling, eligible) for name in plain}
        folds.append(Fold(np.zeros(len(training.pages), bool), case_sets))
    if "new-page" in protocols:
        folds += _new_page_folds(training, test, in_training, support, sampling)
    return folds


def make_cases(
    test: Sessions, protocol: str, sampling: Sampling, eligible: Mask | None = None
) -> CaseSet:
    """A sample of the cases of any protocol but `new-page`, whose targets are `eligible` pages."""
    random = np.random.default_rng(sampling.seed)
    eligible = np.ones(len(test.pages), bool) if eligible is None else eligible
    if protocol == "next":
        return _next_pages(test, eligible, sampling, random)
    return _hidden_pages(test, eligible, sampling, random, protocol)


def _next_pages(
    test: Sessions, eligible: Mask, sampling: Sampling, random: np.random.Generator
) -> CaseSet:
    """Each step of a session; without revisits, only those to a page that it has not yet viewed."""
    if sampling.revisits:
        ends: Ints = np.arange(len(test.views))
    else:
        ends = first_places(test.rows, test.views, len(test.pages))
    steps = np.setdiff1d(ends, test.offsets)
    steps = steps[eligible[test.views[steps]]]
    if not len(steps):
        raise _no_cases("views 2 different pages", sampling)
    chosen = np.sort(random.permutation(steps)[: sampling.limit])
    session_of = test.rows[chosen]
    starts = np.maximum(test.offsets[session_of], chosen - MAX_VIEWS)
    shown: list[Ints] = [np.arange(*span) for span in zip(starts, chosen, strict=True)]
    targets = test.views[chosen]
    return CaseSet("next", test, session_of, shown, targets, len(steps), {}, sampling.revisits)


def _hidden_pages(
    test: Sessions, eligible: Mask, sampling: Sampling, random: np.random.Generator, protocol: str
) -> CaseSet:
    """One page of each session, with all its views (Kabir 2012, section 6.3).

    `related` also takes sessions of two pages, and shows the rest shuffled and without dwell times.
    """
    weights, is_shuffled = test.weights, protocol == "related"
    needed = 2 if is_shuffled else MIN_PAGES
    has_target = np.bincount(test.rows, eligible[test.views], len(test)) > 0
    candidates = np.flatnonzero((test.distinct >= needed) & has_target)
    if not len(candidates):
        raise _no_cases(f"views {needed} different pages", sampling)
    session_of = np.sort(random.permutation(candidates)[: sampling.limit])
    shown, hidden = [], []
    for session in session_of.tolist():
        # Shuffled first, or pages of equal significance would be ranked by their URLs.
        entries = random.permutation(np.arange(*weights.indptr[session : session + 2]))
        ranked = entries[descending(weights.data[entries])]
        allowed = np.flatnonzero(eligible[weights.indices[ranked]])
        rank = allowed[0 if protocol == "most-significant" else random.integers(len(allowed))]
        others = np.flatnonzero(test.path(session) != weights.indices[ranked[rank]])[-MAX_VIEWS:]
        shown.append(
            test.offsets[session] + (random.permutation(others) if is_shuffled else others)
        )
        hidden.append((ranked[rank], rank + 1))
    entries, ranks = np.array(hidden).T
    subsets = {
        "high-significance": weights.data[entries] > HIGH_SIGNIFICANCE,
        "high-rank": ranks <= HIGH_RANK,
    }
    return CaseSet(
        "related",
        test,
        session_of,
        shown,
        weights.indices[entries],
        len(candidates),
        subsets if protocol == "random" else {},
        has_dwell=not is_shuffled,
    )


def _new_page_folds(
    training: Sessions, test: Sessions, in_training: Ints, support: Ints, sampling: Sampling
) -> list[Fold]:
    """Steps from a page that is deleted from training, with that page alone as the visit."""
    random, views = np.random.default_rng(sampling.seed), test.views
    counts, urls = training.view_counts.tolist(), training.pages.urls
    ranked = sorted(np.flatnonzero(counts), key=lambda page: (counts[page], urls[page]))[::-1]
    steps = np.flatnonzero((np.diff(test.rows) == 0) & (np.diff(views) != 0))
    steps = steps[np.argsort(views[steps], kind="stable")]
    steps = steps[
        np.arange(len(steps)) - views[steps].searchsorted(views[steps]) < CASES_PER_NEW_PAGE
    ]
    found = []
    for first in FIRST_DELETED:
        deleted = np.isin(np.arange(len(training.pages)), ranked[first::DELETED_EVERY])
        is_new = np.append(deleted, False)[in_training]
        eligible = np.where(is_new, 0, support) >= sampling.min_support
        found.append((deleted, steps[is_new[views[steps]] & eligible[views[steps + 1]]]))
    sample = random.permutation(np.concatenate([own for _, own in found]))[: sampling.limit]
    if not len(sample):
        raise _no_cases("goes on from one of the pages that are deleted", sampling)
    folds = []
    for deleted, own in found:
        if len(chosen := np.intersect1d(own, sample)):
            shown = list(chosen[:, None])
            cases = CaseSet("next", test, views[chosen], shown, views[chosen + 1], len(own))
            folds.append(Fold(deleted, {"new-page": cases}))
    return folds


def _no_cases(wanted: str, sampling: Sampling) -> SemwumError:
    common = " and has a target that `min_support=` allows" * bool(sampling.min_support)
    return SemwumError(
        f"There is nothing to test on: no test session {wanted}{common}. "
        "Give a longer log, or train on a smaller share."
    )
