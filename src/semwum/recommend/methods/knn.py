"""Session-based nearest neighbours, after V-SKNN (Ludewig and Jannach 2018)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from semwum.core.arrays import largest
from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.baselines import positive_scores, row_sum, weighted_pages
from semwum.recommend.config import MethodConfig, option
from semwum.sessions import Visit


@dataclass(frozen=True)
class SessionKnnConfig(MethodConfig):
    k: int = option(200, least=1)
    """How many sessions vote."""
    recent: int = option(2_000, least=1)
    """How many of each viewed page's latest sessions are searched, which bounds the time."""


class SessionKnn:
    """The sessions most like the visit vote for their pages, each with its similarity."""

    Config = SessionKnnConfig
    summary = "The pages of the most similar recent sessions."
    is_baseline = True
    grid: ClassVar = {"k": (50, 200, 1000)}

    def __init__(self, usage: Usage, config: SessionKnnConfig) -> None:
        self.config = config
        newest_first = np.flatnonzero(usage.sessions.distinct > 1)[::-1]
        self.by_session = usage.sessions.viewed[newest_first]
        self.by_page = self.by_session.T.tocsr()
        self.norms = np.sqrt(np.diff(self.by_session.indptr))

    def score(self, visit: Visit, goal: Goal) -> Scores:
        sessions, overlap = row_sum(self.by_page, *weighted_pages(visit, goal), self.config.recent)
        similarity = overlap / self.norms[sessions]
        nearest = largest(similarity, self.config.k)
        votes = row_sum(self.by_session, sessions[nearest], similarity[nearest])
        return positive_scores(*votes, "Viewed in visits like this one")


METHOD = SessionKnn
