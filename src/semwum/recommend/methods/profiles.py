"""Mixing all profiles by the visitor's membership of each, and by the concepts of the visit."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats
from semwum.profiles import SHARPNESS
from semwum.recommend.base import NO_SCORES, Goal, Scores, Usage
from semwum.recommend.cold_start import ColdStartFallback
from semwum.recommend.config import MethodConfig, option
from semwum.sessions import Visit

MIN_MEMBERSHIP = 1e-4  # profiles below it are skipped, for speed
MIN_NAMED_MEMBERSHIP = 0.02  # and those below this are not given as a reason
MIN_CONCEPT_SCORE = 1e-3  # added to a concept's total score before dividing by it


@dataclass(frozen=True)
class ProfileMixtureConfig(MethodConfig):
    """Both weights stand against 1 for the profiles. No tuning of their defaults is on record."""

    site_weight: float = option(0.05, least=0)
    """The weight of what the whole site views."""
    concept_weight: float = option(0.25, least=0)
    """The weight of each concept of a viewed page."""


class ProfileMixture:
    """A page scores its probability in each profile, weighted by membership of that profile.

    The visit then shifts weight towards its own concepts. Within a concept, the profiles still
    decide which pages get it.
    """

    Config = ProfileMixtureConfig
    summary = "What the visitor's likely audiences view, under the same concepts."

    def __init__(self, usage: Usage, config: ProfileMixtureConfig) -> None:
        self.config = config
        self.audiences, self.hierarchy = usage.audiences, usage.hierarchy
        self.fallback = ColdStartFallback(usage.hierarchy)
        self.pages = np.flatnonzero(usage.sessions.pages.public & (usage.hierarchy.views > 0))
        self.weights = usage.audiences.weights[:, self.pages].astype(np.float32).toarray()
        self.site = usage.audiences.shares.astype(np.float32) @ self.weights
        self.under = csr_array(usage.hierarchy.ancestry[self.pages].T)  # concepts by pages

    def score(self, visit: Visit, goal: Goal) -> Scores:
        known = self.fallback.substitute(visit)
        if not known.weights.nnz:
            return NO_SCORES
        membership = self.audiences.membership(known.views).astype(np.float32) ** (1 / SHARPNESS)
        membership /= membership.sum()  # what assigns a visit well is too sure to mix by
        mixed = np.zeros_like(self.site)
        for profile in np.flatnonzero(membership > MIN_MEMBERSHIP):
            mixed += membership[profile] * self.weights[profile]
        unseen = np.isin(self.pages, visit.views, invert=True)
        mixed *= unseen
        mixed /= max(mixed.sum(), MIN_MEMBERSHIP)
        expected = mixed + self.config.site_weight * self.site * unseen
        boost = self._concept_boost(visit, expected)
        found = np.flatnonzero(expected)

        def reason(page: int) -> str:
            source = int((membership * self.weights[:, page]).argmax())
            if membership[source] >= MIN_NAMED_MEMBERSHIP:
                label = self.audiences.profiles[source].label
                return f'Viewed by the audience "{label}" ({membership[source]:.0%} match)'
            return "Shares a concept with this visit" if boost[page] else "Viewed across the site"

        values = (expected * (1 + boost))[found]
        return Scores(self.pages[found], values, lambda chosen: list(map(reason, found[chosen])))

    def _concept_boost(self, visit: Visit, expected: Floats) -> Floats:
        """For each page, the visit's interest in its concepts over the profiles' interest."""
        urls = dict.fromkeys(visit.urls)
        below_root = np.concatenate([self.hierarchy.concepts_of(url)[1:] for url in urls])
        concepts, counts = np.unique(below_root, return_counts=True)
        under = self.under[concepts]
        interest = self.config.concept_weight * counts / len(urls)
        return (interest / (under @ expected + MIN_CONCEPT_SCORE)) @ under


METHOD = ProfileMixture
