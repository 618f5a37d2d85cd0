"""From sessions to audiences: RFSC's clusters are sharpened, merged and then described."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask
from semwum.errors import SemwumError
from semwum.hierarchy import Hierarchy
from semwum.profiles.contrast import Contrast
from semwum.profiles.describe import Profile, describe
from semwum.profiles.merging import settle
from semwum.profiles.mixture import Grouping, Mixture, probabilities
from semwum.profiles.potentials import serial_products
from semwum.profiles.rfsc import SESSIONS_A_TASK, Clustering, clustered, rfsc, sample_of
from semwum.profiles.settings import RfscSettings
from semwum.profiles.traits import page_traits, session_traits, vote
from semwum.progress import stage
from semwum.sessions import Sessions
from semwum.sessions.pages import UNKNOWN
from semwum.similarity import SessionSimilarity, Trails, dissimilarity

SHARPENED = 50_000  # the most sessions that the mixture is fitted to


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
    prototypes = sessions.take(clustering.prototypes)
    shown = hierarchy.pages.public & ~hierarchy.pages.gone
    with stage("Describing profiles"), serial_products():
        sample = Trails.of(sessions.take(sample_of(clustered(sessions), SHARPENED)))
        traits = page_traits(sample.weights, hierarchy)
        nearest = dissimilarity(similarity, sample, Trails.of(prototypes)).argmin(axis=0)
        belonging = (nearest[:, None] == np.unique(nearest)).astype(np.float32)
        seeds = Grouping(session_traits(sample.weights, traits), belonging)
        grouping = settle(seeds, settings.max_profiles)
        mixture, assignment, pages = _assigned(grouping, sessions.weights, traits, shown)

        shares = np.bincount(assignment) / len(sessions)
        fit = probabilities(mixture.log_odds(session_traits(prototypes.weights, traits)))
        typical = np.minimum(fit, 0.9).argmax(axis=0)  # the first that clearly belongs
        paths = [prototypes.path(prototype) for prototype in typical]
        profiles = describe(pages, shares, paths, clustering.popularity[typical], hierarchy)
    weights = csr_array(pages.weights)
    return Audiences(clustering, profiles, weights, shares, assignment, traits, mixture)


def _assigned(
    grouping: Grouping, weights: csr_array, traits: Ints, shown: Mask
) -> tuple[Mixture, Ints, Contrast]:
    """Every session in its likeliest group, largest first. Groups that read alike are merged."""
    held = session_traits(weights, traits)
    parts = [held[at : at + SESSIONS_A_TASK] for at in range(0, held.shape[0], SESSIONS_A_TASK)]
    while True:
        mixture = grouping.mixture()
        likeliest = np.concatenate([mixture.log_odds(part).argmax(axis=1) for part in parts])
        sizes = np.bincount(likeliest)
        order = np.argsort(-sizes, kind="stable")
        assignment, kept = order.argsort().astype(np.int32)[likeliest], order[sizes[order] > 0]
        cells = assignment.repeat(np.diff(weights.indptr)) * np.int64(len(shown)) + weights.indices
        counts = np.bincount(cells, minlength=len(kept) * len(shown)).reshape(len(kept), -1)
        pages = Contrast.of(counts, shown)
        if not pages.twins:
            return mixture.take(kept), assignment, pages
        grouping = grouping.merged(*kept[list(pages.twins)])
