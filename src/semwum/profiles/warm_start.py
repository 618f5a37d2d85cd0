"""Starting from an earlier run's prototypes and groups, while few sessions have changed."""

from dataclasses import dataclass, replace

import numpy as np

from semwum.core.arrays import Ints, offsets_of, scrambled
from semwum.profiles.agreement import contingency
from semwum.profiles.audiences import Audiences
from semwum.profiles.groups.grouping import MIN_SHARE, Grouping
from semwum.profiles.groups.mixture import Mixture
from semwum.profiles.rfsc import RfscResult, clustered, page_popularity
from semwum.sessions import Sessions
from semwum.similarity import SessionSimilarity

MIN_SESSIONS = 2000  # fewer are clustered afresh in no time


@dataclass(frozen=True, eq=False)
class EarlierAudiences:
    """The result of a run with the same settings, before a few sessions came or went."""

    audiences: Audiences
    sessions: Sessions

    @property
    def _found(self) -> list[int]:
        """The positions of the groups that were fitted, if their stability is known."""
        profiles = enumerate(self.audiences.profiles)
        return [at for at, one in profiles if one.kind == "found" and one.stability is not None]

    def clustering_of(self, sessions: Sessions, similarity: SessionSimilarity) -> RfscResult | None:
        """The earlier clustering over these sessions, if it still serves."""
        long = clustered(sessions)
        if self._found and _is_close_enough(self.sessions, sessions, long):
            return _carried(self.audiences.clustering, self.sessions, sessions, similarity)
        return None

    def refitted(self, grouping: Grouping, sessions: Sessions) -> tuple[Mixture, list[float]]:
        """The earlier groups, fitted to the grouping's sessions. Each keeps its stability."""
        start = self.audiences.predict_proba(sessions)[:, self._found]
        start /= start.sum(axis=1, keepdims=True)
        mixture = replace(grouping, start=start).fitted(steps=1).mixture
        shape = len(mixture.log_priors), len(self._found)
        table = contingency(mixture.likeliest(grouping.X), start.argmax(axis=1), shape)
        earlier = (self.audiences.profiles[self._found[at]] for at in table.argmax(axis=1))
        return grouping.by_page(mixture), [profile.stability or 0.0 for profile in earlier]


def _is_close_enough(earlier: Sessions, sessions: Sessions, long: Ints) -> bool:
    """Whether an earlier clustering still serves.

    It does not if enough of the `long` sessions for a new audience view mostly pages it never saw.
    """
    if len(long) < MIN_SESSIONS:
        return False
    is_new = ~np.isin(sessions.pages.digests, earlier.pages.digests[earlier.view_counts > 0])
    new_views = np.bincount(sessions.rows, is_new[sessions.views], len(sessions))
    return bool((2 * new_views > np.diff(sessions.offsets))[long].mean() < MIN_SHARE)


def _carried(
    clustering: RfscResult, earlier: Sessions, sessions: Sessions, similarity: SessionSimilarity
) -> RfscResult | None:
    """RFSC's result over later sessions; None if all its prototypes are gone.

    A prototype is now the session with its pages that began nearest to it, which is itself unless
    it has aged out. One that no session matches is dropped.
    """
    prototypes, keys = earlier.take(clustering.prototypes), _page_set_hashes(sessions)
    found: dict[int, float] = {}
    for at, key in enumerate(_page_set_hashes(prototypes)):
        if len(alike := np.flatnonzero(keys == key)):
            apart = np.nan_to_num(abs(sessions.starts[alike] - prototypes.starts[at]))
            found.setdefault(int(alike[apart.argmin()]), clustering.potentials[at])
    if not found:
        return None
    chosen = np.array(list(found))
    return replace(
        clustering,
        prototypes=chosen,
        potentials=np.array(list(found.values())),
        popularity=page_popularity(sessions, chosen, similarity, clustering.gamma),
    )


def _page_set_hashes(sessions: Sessions) -> Ints:
    """A number for each session that depends only on which pages it has."""
    viewed = sessions.weights
    hashes = scrambled(sessions.pages.digests.view(np.uint64))[viewed.indices]
    return np.diff(offsets_of(hashes.view(np.int64))[viewed.indptr])
