"""From sessions to audiences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints
from semwum.hierarchy import Hierarchy
from semwum.profiles.describe import Profile, describe
from semwum.profiles.mixture import log_table, posterior, sharpen
from semwum.profiles.rfsc import Clustering, rfsc
from semwum.profiles.settings import RfscSettings
from semwum.sessions import Sessions
from semwum.similarity import SessionSimilarity, Trails


@dataclass(frozen=True, eq=False)
class Audiences:
    clustering: Clustering
    profiles: list[Profile]
    weights: csr_array  # profiles by pages; each row is P(page | profile)
    shares: Floats
    assignment: Ints  # for each session, the position of its profile in `profiles`

    @cached_property
    def _table(self) -> Floats:
        return log_table(self.weights.T.toarray() * self.shares * len(self.assignment) * 4)

    def membership(self, pages: Ints) -> Floats:
        """The probability of each profile, for someone who viewed these pages."""
        known = np.unique(pages[pages >= 0])
        return posterior(self._table[known].sum(axis=0) + np.log(self.shares))


def find_audiences(
    sessions: Sessions, hierarchy: Hierarchy, similarity: SessionSimilarity, settings: RfscSettings
) -> Audiences:
    clustering = rfsc(sessions, similarity, settings)
    trails = Trails.of(sessions)
    fuzzy = clustering.memberships(similarity, trails, trails.take(clustering.prototypes)).T
    viewed = trails.unweighted.weights
    belonging = sharpen(viewed, np.eye(fuzzy.shape[1])[fuzzy.argmax(axis=1)])
    kept, assignment = np.unique(belonging.argmax(axis=1), return_inverse=True)
    counts = csr_array(np.eye(len(kept))[assignment]).T @ viewed
    weights = csr_array(counts / counts.sum(axis=1)[:, None])
    shares = np.bincount(assignment) / len(sessions)
    site = viewed.sum(axis=0) / viewed.nnz
    profiles = [
        describe(
            at + 1,
            float(shares[at]),
            weights[[at]].toarray()[0],
            site,
            clustering.popularity[seed],
            sessions.path(clustering.prototypes[seed]),
            hierarchy,
        )
        for at, seed in enumerate(kept)
    ]
    return Audiences(clustering, profiles, weights, shares, assignment)
