"""Mixing all profiles by the visitor's membership of each."""

import numpy as np

from semwum.arrays import Ints
from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.nearest import NOTHING
from semwum.recommend.standins import StandIns
from semwum.sessions import Visit


class ProfileMixture:
    """A page scores its probability in each profile, weighted by membership of that profile."""

    def __init__(self, usage: Usage) -> None:
        self.audiences = usage.audiences
        self.stand_ins = StandIns(usage.hierarchy)
        self.pages = np.flatnonzero(usage.sessions.pages.public & (usage.hierarchy.views > 0))
        self.weights = usage.audiences.weights[:, self.pages].astype(np.float32).toarray()

    def score(self, visit: Visit, goal: Goal) -> Scores:
        visit = self.stand_ins.completed(visit)
        if not visit.weights.nnz:
            return NOTHING
        membership = self.audiences.membership(visit.views).astype(np.float32)
        values = membership @ self.weights
        found = np.flatnonzero(values > 0)

        def explain(positions: Ints) -> list[str]:
            sources = (membership[:, None] * self.weights[:, found[positions]]).argmax(axis=0)
            return [
                f"Viewed by the audience {self.audiences.profiles[at].label} "
                f"({membership[at]:.0%} match)"
                for at in sources
            ]

        return Scores(self.pages[found], values[found], explain)
