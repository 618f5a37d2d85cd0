"""Mixing all profiles by the visitor's membership of each, and by the concepts of the visit."""

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints
from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.nearest import NOTHING
from semwum.recommend.standins import StandIns
from semwum.sessions import Visit

DOUBT = 0.05  # the share of each profile that is given to what the whole site views
NEGLIGIBLE = 1e-4  # membership
OWN_INTEREST = 0.3  # the weight of each concept of a viewed page, against 1 for the profiles


class ProfileMixture:
    """A page scores its probability in each profile, weighted by membership of that profile.

    The visit then shifts weight towards its own concepts. Within a concept, the profiles still
    decide which pages get it.
    """

    def __init__(self, usage: Usage) -> None:
        self.audiences, self.hierarchy = usage.audiences, usage.hierarchy
        self.stand_ins = StandIns(usage.hierarchy)
        self.pages = np.flatnonzero(usage.sessions.pages.public & (usage.hierarchy.views > 0))
        self.weights = usage.audiences.weights[:, self.pages].astype(np.float32).toarray()
        self.site = usage.audiences.shares.astype(np.float32) @ self.weights
        self.under = csr_array(usage.hierarchy.ancestry[self.pages].T)  # concepts by pages

    def score(self, visit: Visit, goal: Goal) -> Scores:
        completed = self.stand_ins.completed(visit)
        if not completed.weights.nnz:
            return NOTHING
        membership = self.audiences.membership(completed.views).astype(np.float32)
        values = DOUBT * self.site
        for profile in np.flatnonzero(membership > NEGLIGIBLE):
            values += (1 - DOUBT) * membership[profile] * self.weights[profile]
        values[np.isin(self.pages, visit.views, kind="table")] = 0
        values = values * (1 + self._pull(visit, values))
        found = np.flatnonzero(values > 0)

        def explain(positions: Ints) -> list[str]:
            sources = (membership[:, None] * self.weights[:, found[positions]]).argmax(axis=0)
            profiles = self.audiences.profiles
            return [
                f'viewed by the audience "{profiles[at].label}" ({membership[at]:.0%} match)'
                for at in sources
            ]

        return Scores(self.pages[found], values[found], explain)

    def _pull(self, visit: Visit, values: Floats) -> Floats:
        """For each page, the visit's interest in its concepts over the profiles' interest."""
        urls = dict.fromkeys(visit.urls)
        held = np.concatenate([self.hierarchy.concepts_of(url) for url in urls])
        concepts, counts = np.unique(held, return_counts=True)
        under = self.under[concepts]
        return (OWN_INTEREST * counts / len(urls) / (under @ values + 1e-3)) @ under
