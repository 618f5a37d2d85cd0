"""What every recommender is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol, get_args

import numpy as np

from semwum.content import Site
from semwum.core.arrays import Floats, Ints
from semwum.hierarchy import Hierarchy
from semwum.profiles import Audiences
from semwum.sessions import Sessions, Visit
from semwum.similarity import PageSimilarity, SessionSimilarity

Goal = Literal["next", "related"]
GOALS = get_args(Goal)

Evidence = Literal[
    "paths", "audience", "topic", "similar", "link", "return", "url", "popular", "other"
]
EVIDENCE = get_args(Evidence)


@dataclass(frozen=True, eq=False, repr=False)
class Usage:
    """The training data of a recommender. All its parts number the pages alike.

    Parameters
    ----------
    sessions : Sessions
        Oldest first. `sessions.pages` turns URLs into page numbers and back.
    hierarchy : Hierarchy
        The concepts, with every page placed.
    audiences : Audiences
        The profiles, and RFSC's clusters.
    measures : callable
        Builds `page_similarity` and `session_similarity` when either is first asked for.
    trained : mapping
        What the model has already learned, by the name of its method.
    site : Site, optional
        The site's own public pages, with their text and links.
    whole_sessions : Sessions, optional
        The sessions before the views that the widget caused were cut out of `sessions`.

    Examples
    --------
    >>> import semwum
    >>> usage = semwum.load("site.semwum").usage
    >>> usage.hierarchy.pages is usage.sessions.pages
    True
    """

    sessions: Sessions
    hierarchy: Hierarchy
    audiences: Audiences
    measures: Callable[[], tuple[PageSimilarity, SessionSimilarity]]
    trained: Mapping[str, Any] = field(default_factory=dict)
    site: Site | None = None
    whole_sessions: Sessions | None = None

    def __repr__(self) -> str:
        return f"<Usage of {len(self.sessions.pages):,} pages in {len(self.sessions):,} sessions>"

    @property
    def visit_counts(self) -> Ints:
        """For each page, the whole sessions that view it, as a reason should state them."""
        return (self.whole_sessions or self.sessions).session_counts

    @cached_property
    def built_measures(self) -> tuple[PageSimilarity, SessionSimilarity]:
        return self.measures()

    @property
    def page_similarity(self) -> PageSimilarity:
        """The measure of pages that the model was mined with."""
        return self.built_measures[0]

    @property
    def session_similarity(self) -> SessionSimilarity:
        """The measure of sessions that the model was mined with."""
        return self.built_measures[1]


def _other(positions: Ints) -> list[Evidence]:
    return ["other"] * len(positions)


@dataclass(frozen=True, eq=False)
class Scores:
    """A recommender's candidates for one visit.

    Parameters
    ----------
    pages : array of int
        Distinct page numbers, in any order.
    values : array of float
        The score of each. Higher is better, and only positive ones count.
    explain : callable
        Takes positions in `pages`, and gives a sentence for each.
    evidence : callable, optional
        Likewise, and gives a word of `EVIDENCE` for each. By default it is "other".

    Examples
    --------
    >>> import numpy as np
    >>> scores = Scores(np.array([7, 2]), np.array([0.9, 0.1]), lambda at: ["new"] * len(at))
    >>> scores.explain(np.array([0]))
    ['new']
    """

    pages: Ints
    values: Floats
    explain: Callable[[Ints], list[str]] = field(repr=False)
    evidence: Callable[[Ints], list[Evidence]] = field(default=_other, repr=False)


NO_SCORES = Scores(np.zeros(0, np.int64), np.zeros(0), lambda positions: [])


class Recommender(Protocol):
    """A method is a class that is built from a `Usage`, and scores pages for a visit.

    If the class has a `Config`, which is a `MethodConfig`, an instance of that is its second
    argument. Otherwise any options come as keywords. One that sets `is_baseline = True` uses no
    similarity measure, so a comparison of measures runs it only once. One that can score many
    visits of one page faster together may have `score_each(visits, goal)`. Its `Scores` are never
    explained.
    """

    def score(self, visit: Visit, goal: Goal) -> Scores:
        """The candidates for a visit, which may be empty or hold unknown pages.

        The caller drops the pages that may not be shown, and the viewed ones unless
        `visit.revisits`. It fills a short list with popular ones.
        """
