"""A first-order Markov chain."""

import numpy as np
from scipy.sparse import csr_array

from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.baselines import positive_scores, row_sum, weighted_pages
from semwum.recommend.config import MethodConfig
from semwum.sessions import Visit


class Markov:
    """A page scores its chance of directly following the last page; for `related`, each page."""

    Config = MethodConfig
    summary = "What visitors opened directly after the last page."
    is_baseline = is_simple = True

    def __init__(self, usage: Usage, config: MethodConfig) -> None:
        views, rows = usage.sessions.views, usage.sessions.rows
        steps = np.flatnonzero(rows[1:] == rows[:-1])
        before, after = views[steps], views[steps + 1]
        chances = 1 / np.bincount(before)[before]
        self.transitions = csr_array((chances, (before, after)), (len(usage.sessions.pages),) * 2)

    def score(self, visit: Visit, goal: Goal) -> Scores:
        pages = weighted_pages(visit, goal)[0][: 1 if goal == "next" else None]
        following = row_sum(self.transitions, pages, np.ones(len(pages)))
        return positive_scores(*following, "Viewed straight after a page of this visit")


METHOD = Markov
