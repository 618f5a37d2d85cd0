"""Mixing all profiles by the visitor's membership of each, and by the concepts of the visit."""

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats
from semwum.recommend.base import NOTHING, Goal, Scores, Usage
from semwum.recommend.standins import StandIns
from semwum.sessions import Visit

DOUBT = 0.05  # the weight of what the whole site views, against 1 for the profiles
NEGLIGIBLE, WORTH_NAMING = 1e-4, 0.02  # memberships
OWN_INTEREST = 0.25  # and that of each concept of a viewed page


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
        mixed = np.zeros_like(self.site)
        for profile in np.flatnonzero(membership > NEGLIGIBLE):
            mixed += membership[profile] * self.weights[profile]
        unseen = np.isin(self.pages, visit.views, invert=True)
        mixed *= unseen
        expected = mixed / max(mixed.sum(), NEGLIGIBLE) + DOUBT * self.site * unseen
        pull = self._pull(visit, expected)
        found = np.flatnonzero(expected)

        def reason(page: int) -> str:
            source = int((membership * self.weights[:, page]).argmax())
            if membership[source] >= WORTH_NAMING:
                label = self.audiences.profiles[source].label
                return f'Viewed by the audience "{label}" ({membership[source]:.0%} match)'
            return "Shares a concept with this visit" if pull[page] else "Viewed across the site"

        values = (expected * (1 + pull))[found]
        return Scores(self.pages[found], values, lambda chosen: list(map(reason, found[chosen])))

    def _pull(self, visit: Visit, expected: Floats) -> Floats:
        """For each page, the visit's interest in its concepts over the profiles' interest."""
        urls = dict.fromkeys(visit.urls)
        below_root = np.concatenate([self.hierarchy.concepts_of(url)[1:] for url in urls])
        concepts, counts = np.unique(below_root, return_counts=True)
        under = self.under[concepts]
        return (OWN_INTEREST * counts / len(urls) / (under @ expected + 1e-3)) @ under
