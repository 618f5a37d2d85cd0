"""From sessions to audiences: RFSC's clusters are sharpened, merged and then described."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints
from semwum.errors import SemwumError
from semwum.hierarchy import Hierarchy
from semwum.profiles.assigning import Assignment, assign
from semwum.profiles.describe import Profile, describe
from semwum.profiles.merging import settle
from semwum.profiles.mixture import Grouping, Mixture, probabilities
from semwum.profiles.rfsc import Clustering, clustered, rfsc, sample_of
from semwum.profiles.settings import RfscSettings
from semwum.profiles.traits import page_traits, session_traits, vote
from semwum.progress import stage
from semwum.sessions import UNKNOWN, Sessions
from semwum.similarity import SessionSimilarity, SessionVectors, dissimilarity

SHARPENED = 50_000  # the most sessions that the mixture is fitted to
CLEARLY = 0.9  # a profile's prototype is the first that belongs to it with this probability


@dataclass(frozen=True, eq=False)
class Audiences:
    """All arrays follow the order of `profiles`, which is by share."""

    clustering: Clustering  # RFSC's own result
    profiles: list[Profile]
    weights: csr_array  # profiles by pages; each row is P(page | profile)
    shares: Floats
    assignment: Ints  # for each session, the position of its likeliest profile
    traits: Ints  # of each page
    mixture: Mixture

    def membership(self, pages: Ints) -> Floats:
        """The probability of each profile, for someone who viewed these pages."""
        traits = self.traits[sorted(set(pages.tolist()) - {UNKNOWN})]
        log_odds = self.mixture.log_chances[traits].sum(axis=0, dtype=float)
        return probabilities(log_odds * vote(len(traits)) + self.mixture.log_shares)

    def memberships(self, weights: csr_array) -> Floats:
        """The same for many at once: sessions by profiles, from sessions by pages."""
        return probabilities(self.mixture.log_odds(session_traits(weights, self.traits)))


def find_audiences(
    sessions: Sessions, hierarchy: Hierarchy, similarity: SessionSimilarity, settings: RfscSettings
) -> Audiences:
    if not len(sessions.views):
        raise SemwumError("There is no page view to find audiences in. Give a longer log.")
    clustering = rfsc(sessions, similarity, settings)
    with stage("Describing profiles"):
        long = clustered(sessions)
        sample = SessionVectors.of(sessions.take(sample_of(long, SHARPENED)))
        traits = page_traits(sample.weights, sessions, hierarchy)
        prototypes = SessionVectors.of(sessions.take(clustering.prototypes))
        nearest = dissimilarity(similarity, sample, prototypes).argmin(axis=0)
        belonging = (nearest[:, None] == np.unique(nearest)).astype(np.float32)
        seeds = Grouping(session_traits(sample.weights, traits), belonging)

        held = session_traits(sessions.weights, traits)
        is_short = np.isin(np.arange(len(sessions)), long, invert=True)
        shown = hierarchy.pages.recommendable
        most = settings.max_profiles
        found = assign(settle(seeds, most), held, sessions.weights, is_short, shown, most)

        fit = probabilities(found.mixture.log_odds(held[clustering.prototypes]))
        clusters = np.minimum(fit, CLEARLY).argmax(axis=0)
        typical = [
            _typical(sessions, found, group, clustering.prototypes[cluster])
            for group, cluster in enumerate(clusters)
        ]
        profiles = describe(found, typical, clustering.popularity[clusters], hierarchy)
    weights = csr_array(found.pages.weights)
    return Audiences(
        clustering, profiles, weights, found.shares, found.groups, traits, found.mixture
    )


def _typical(sessions: Sessions, found: Assignment, group: int, prototype: int) -> Ints:
    """The pages of RFSC's prototype if that is in the group, else of a member that is like it."""
    if found.groups[prototype] == group:
        return sessions.path(prototype)
    members = sessions.take(np.flatnonzero(found.groups == group)[:1000])
    likeness = members.weights @ found.pages.weights[group] / np.maximum(members.distinct, 1)
    return members.path(int(likeness.argmax()))
