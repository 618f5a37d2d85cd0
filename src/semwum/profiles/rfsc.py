"""Relational fuzzy subtractive clustering (Suryavanshi et al. 2005; Kabir 2012; Chiu 1994)."""

from dataclasses import dataclass

import numpy as np

from semwum.core.arrays import Floats, Ints, batches
from semwum.profiles.potentials import UniqueSessions, membership
from semwum.profiles.rules import is_signed_in
from semwum.profiles.settings import RfscSettings
from semwum.runtime.progress import notes
from semwum.sessions import Sessions
from semwum.similarity import SessionSimilarity, SessionVectors, dissimilarity

MIN_PAGES = 3  # distinct pages in a session that is clustered
PROTOTYPES = 64  # how many are looked for when the ratios come from the data
GAMMA_SAMPLE = 2000  # sessions of a sample whose medians are taken
TIE = 1e-5  # potentials this close, over the first, are equal; the oldest session then wins
SESSIONS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class RfscResult:
    """The clusters that RFSC found, each known by its prototype."""

    gamma: float  # 0 if the measure could not tell any two sessions apart
    accept: float
    reject: float
    prototypes: Ints  # sessions, in the order in which they were found
    potentials: Floats  # of each prototype when it was found
    popularity: Floats  # prototypes by pages (equation 15)
    sessions: int  # how many were clustered
    sample: int  # how many of those gave gamma and the potentials

    @property
    def sampled(self) -> bool:
        return self.sample < self.sessions


def clustered(sessions: Sessions) -> Ints:
    """The sessions that RFSC clusters: those of three or more pages, or else the longest.

    Signed-in sessions are left out, unless there is no other.
    """
    lengths = sessions.distinct * ~is_signed_in(sessions)
    lengths = lengths if lengths.any() else sessions.distinct
    return np.flatnonzero(lengths >= lengths.max(initial=1).clip(max=MIN_PAGES))


def sample_of(chosen: Ints, size: int, seed: int) -> Ints:
    """A random sample of at most `size` of some sessions, in their order."""
    return chosen[np.sort(np.random.default_rng(seed).permutation(len(chosen))[:size])]


def rfsc(
    sessions: Sessions, similarity: SessionSimilarity, settings: RfscSettings, seed: int = 0
) -> RfscResult:
    """Cluster the sessions of three or more pages. `seed` draws the sample of a large log."""
    long = clustered(sessions)
    chosen = long if settings.exact else sample_of(long, settings.sample, seed)
    vectors = SessionVectors.of(sessions.take(chosen))
    firsts, counts = vectors.distinct()
    unique = UniqueSessions(similarity, vectors.take(firsts), counts)
    stride = 1 if len(chosen) == len(long) else max(1, len(chosen) // GAMMA_SAMPLE)
    gamma, potentials = unique.gamma_and_potentials(stride)

    accept, reject = settings.ratios or (0.0, 0.0)
    limit = len(firsts) if settings.ratios else max(PROTOTYPES, settings.max_profiles)
    found, potentials, remaining = _subtract(unique, potentials, gamma, accept, reject, limit)
    if not settings.ratios:
        accept = reject = float((potentials[-1] + remaining) / 2 / potentials[0])

    prototypes = chosen[firsts[found]]
    clustering = RfscResult(
        gamma=gamma,
        accept=accept,
        reject=reject,
        prototypes=prototypes,
        potentials=potentials,
        popularity=page_popularity(sessions, prototypes, similarity, gamma),
        sessions=len(long),
        sample=len(chosen),
    )
    _report(clustering, sessions)
    return clustering


def page_popularity(
    sessions: Sessions, prototypes: Ints, similarity: SessionSimilarity, gamma: float
) -> Floats:
    """Prototypes by pages: the mean of significance times membership (equation 15)."""
    long = clustered(sessions)
    few = SessionVectors.of(sessions.take(prototypes))
    totals = np.zeros((len(sessions.pages), len(prototypes)), np.float32)
    for part in batches(long, SESSIONS_AT_ONCE):
        many = SessionVectors.of(sessions.take(part))
        memberships = membership(dissimilarity(similarity, many, few), gamma)
        totals += many.weights.astype(np.float32).T @ memberships.T
    return np.divide(totals.T, len(long), order="C")


def _subtract(
    unique: UniqueSessions,
    potentials: Floats,
    gamma: float,
    accept: float,
    reject: float,
    limit: int,
) -> tuple[Ints, Floats, float]:
    """The prototypes, their potentials, and the highest potential that remains.

    Potentials and distances to the nearest prototype only fall, so a session that fails the middle
    test fails it for good. Passing over it is therefore the same as setting its potential to 0.
    """
    first = potentials.max()
    nearest = np.full(len(potentials), np.inf)
    eligible = np.ones(len(potentials), bool)
    found: dict[int, float] = {}
    while eligible.any() and len(found) < limit:
        best = int(np.argmax(eligible & (potentials >= potentials[eligible].max() - TIE * first)))
        found[best] = potentials[best]
        distances = unique.distances(np.array([best]))[0]
        potentials = potentials - potentials[best] * membership(distances, gamma)
        nearest = np.minimum(nearest, distances)
        ratios = potentials / first
        far_enough = nearest >= gamma * (1 - ratios)
        eligible = (ratios > TIE) & ((ratios > accept) | ((ratios >= reject) & far_enough))
    return np.array(list(found)), np.array(list(found.values())), float(potentials.max(initial=0))


def _report(clustering: RfscResult, sessions: Sessions) -> None:
    if sessions.distinct.max() < MIN_PAGES:
        notes.warning("No session has three different pages, so RFSC clusters shorter ones.")
    if not clustering.gamma and clustering.sessions > 1:
        notes.warning(
            "This measure cannot tell the sessions apart, so they form one cluster. "
            "If their pages differ, try another page or session similarity."
        )
    if clustering.sampled:
        notes.info(
            "Prototypes come from a seeded sample of %s of %s sessions, and memberships are exact "
            "for all. Use `exact=True` to compare every pair.",
            f"{clustering.sample:,}",
            f"{clustering.sessions:,}",
        )
