"""Fuzzy hybrid collaborative filtering (Kabir 2012, Algorithm 2)."""

from dataclasses import dataclass

import numpy as np

from semwum.core.arrays import Floats, Ints, largest
from semwum.profiles import clustered
from semwum.recommend.base import NO_SCORES, Goal, Scores, Usage
from semwum.recommend.config import option
from semwum.recommend.nearest_profiles import NearestProfiles, NearestProfilesConfig
from semwum.recommend.ranking import publishable_count
from semwum.sessions import Visit
from semwum.similarity import DIGITS, ROUNDING, SessionVectors, dissimilarity

POOL = 50_000  # if RFSC was sampled, only the newest sessions are searched, to bound the time


@dataclass(frozen=True)
class HybridConfig(NearestProfilesConfig):
    """The defaults are the thesis's."""

    neighbours: int = option(100, least=1)
    """K: how many sessions vote."""
    band: float = option(0.1, least=0.001, most=1)
    """DSR: the width of a band of dissimilarity to a prototype."""


class Hybrid:
    """The pages of the most similar sessions in the visit's band around the nearest prototypes."""

    Config = HybridConfig
    summary = "The pages of similar sessions, sought within the nearest cluster."

    def __init__(self, usage: Usage, config: HybridConfig) -> None:
        self.band, self.neighbours = config.band, config.neighbours
        self.nearest = NearestProfiles(usage, config)
        self.similarity = usage.session_similarity
        pool = clustered(usage.sessions)
        pool = pool[-POOL:] if usage.audiences.clustering.sampled else pool
        self.pool = SessionVectors.of(usage.sessions.take(pool[::-1]))  # ties go to the newest
        self.bands = self._band_of(
            dissimilarity(self.similarity, self.pool, self.nearest.prototypes)
        )

    def score(self, visit: Visit, goal: Goal) -> Scores:
        if (active := self.nearest.active(visit)) is None:
            return NO_SCORES
        candidates = self._candidates(*self.nearest.of(active))
        similarity = self.similarity.between(self.pool, active)[candidates, 0].round(DIGITS)
        best = largest(similarity, self.neighbours)
        best = best[similarity[best] > 0]
        neighbours = self.pool.take(candidates[best])
        pages, page_at, sessions = np.unique(
            neighbours.weights.indices, return_inverse=True, return_counts=True
        )
        values = np.bincount(page_at, similarity[best][neighbours.rows] * neighbours.weights.data)

        def explain(positions: Ints) -> list[str]:
            return [
                f"Viewed in {n} of {len(best)} similar visits" if n else "Goes with this visit"
                for n in map(publishable_count, sessions[positions].tolist())
            ]

        return Scores(pages, values.astype(float), explain)

    def _band_of(self, distances: Floats) -> Ints:
        """Bands include their lower edge, and the last one includes 1."""
        return (np.minimum(distances + ROUNDING, 1 - ROUNDING) / self.band).astype(np.int16)

    def _candidates(self, nearest: Ints, similarity: Floats) -> Ints:
        """The sessions in the visit's band, widened on both sides until there are enough."""
        away = np.abs(self.bands[nearest] - self._band_of(1 - similarity)[:, None]).min(axis=0)
        width = 0
        while np.count_nonzero(inside := away <= width) < min(self.neighbours, len(away)):
            width = int(away[~inside].min())
        return np.flatnonzero(inside)


METHOD = Hybrid
