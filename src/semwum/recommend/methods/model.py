"""Model-based collaborative filtering (Kabir 2012, Algorithm 1)."""

import numpy as np

from semwum.core.arrays import Ints
from semwum.recommend.base import NO_SCORES, Goal, Scores, Usage
from semwum.recommend.nearest_profiles import NearestProfiles, NearestProfilesConfig
from semwum.sessions import Visit


class ModelBased:
    """The most popular pages (equation 15) of the nearest of RFSC's profiles."""

    Config = NearestProfilesConfig
    summary = "The most popular pages of the nearest cluster of sessions."

    def __init__(self, usage: Usage, config: NearestProfilesConfig) -> None:
        self.nearest = NearestProfiles(usage, config)
        self.audiences = audiences = usage.audiences
        lengths = np.sqrt((audiences.weights**2).sum(axis=1))
        cosines = (audiences.weights @ audiences.clustering.popularity.T) / lengths[:, None]
        self.profile_of = cosines.argmax(axis=0)  # names each cluster in reasons

    def score(self, visit: Visit, goal: Goal) -> Scores:
        if (active := self.nearest.active(visit)) is None:
            return NO_SCORES
        nearest, _ = self.nearest.of(active)
        popularity = self.audiences.clustering.popularity[nearest]
        values = popularity.max(axis=0)
        pages = np.flatnonzero(values > 0)

        def explain(positions: Ints) -> list[str]:
            sources = nearest[popularity[:, pages[positions]].argmax(axis=0)]
            labels = (self.audiences.profiles[at].label for at in self.profile_of[sources])
            return [f"Popular in a cluster of visits like this one ({label})" for label in labels]

        return Scores(pages, values[pages], explain)


METHOD = ModelBased
