"""What every recommender is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from semwum.arrays import Floats, Ints
from semwum.hierarchy import Hierarchy
from semwum.profiles import Audiences
from semwum.sessions import Sessions, Visit
from semwum.similarity import PageSimilarity, SessionSimilarity

Goal = Literal["next", "related"]


@dataclass(frozen=True, eq=False)
class Usage:
    """What mining found. All parts share one page vocabulary."""

    sessions: Sessions
    hierarchy: Hierarchy
    page_similarity: PageSimilarity
    session_similarity: SessionSimilarity
    audiences: Audiences


@dataclass(frozen=True, eq=False)
class Scores:
    """Distinct candidate pages in any order, with positive scores; higher is better."""

    pages: Ints
    values: Floats
    explain: Callable[[Ints], list[str]]  # positions in `pages` -> the reason for each


NOTHING = Scores(np.zeros(0, np.int64), np.zeros(0), lambda positions: [])


class Recommender(Protocol):
    """A method is a class that is built from a `Usage`, and any options by keyword."""

    def score(self, visit: Visit, goal: Goal) -> Scores:
        """Candidates for a visit, which may be empty or hold unknown pages.

        The caller drops the pages that were viewed or may not be shown, and fills a short list
        with popular ones.
        """
