"""A test of `next` on the newest sessions, which its statistics and its network have not seen."""

from dataclasses import dataclass

import numpy as np

from semwum.core.arrays import Floats, Ints, Mask, batches
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.feature_set import FeatureSet
from semwum.recommend.blend.lookups import NextLookup
from semwum.recommend.blend.network import GatingNetwork
from semwum.recommend.blend.page_pairs import PairStat
from semwum.recommend.blend.queries import Queries
from semwum.recommend.blend.samples import BLOCK_QUERIES, next_queries
from semwum.recommend.blend.scoring import ScoredCandidates
from semwum.recommend.blend.statistics import PageStat, Statistics
from semwum.sessions import Sessions


@dataclass(frozen=True, eq=False)
class HoldoutTest:
    """Each case is a step to a page that its session had not yet viewed."""

    sessions: Ints  # of each case
    hits: dict[str, Mask]  # for blend, markov and popular: whether that page was in the list
    top: int  # the length of a list

    @classmethod
    def of(
        cls, tested: Sessions, stats: Statistics, features: FeatureSet, network: GatingNetwork
    ) -> "HoldoutTest | None":
        """None if there are too few cases to tell the methods apart."""
        cases = next_queries(tested)
        sessions = np.arange(len(tested)).repeat(tested.distinct - 1)
        usable = np.flatnonzero(tested.pages.recommendable[cases.targets])
        if len(usable) < const.MIN_TEST_CASES:
            return None
        hits: dict[str, list[Mask]] = {"blend": [], "markov": [], "popular": []}
        for views, targets in map(cases.take, batches(usable, BLOCK_QUERIES)):
            c = NextLookup(stats, Queries.of_views(views))
            popularity = c.page_stats[PageStat.POPULARITY]
            scores = (
                ScoredCandidates(c, features, network).chances,
                c.last[PairStat.FORWARD],
                popularity,
            )
            for found, values in zip(hits.values(), scores, strict=True):
                found.append(_hits(c, views, targets, values, popularity))
        joined = {method: np.concatenate(found) for method, found in hits.items()}
        return cls(sessions[usable], joined, const.TEST_TOP)


def _hits(c: NextLookup, views: Ints, targets: Ints, scores: Floats, popularity: Floats) -> Mask:
    """Whether each query's target is among its best unviewed pages. Popularity breaks a tie."""
    order = np.lexsort((-popularity, -scores, c.queries))
    order = order[(~c.is_none & (c.pages != c.per_query(views)).all(axis=0))[order]]
    queries = c.queries[order]
    is_listed = np.arange(len(order)) - queries.searchsorted(queries) < const.TEST_TOP
    return np.bincount(queries, is_listed & (c.pages[order] == targets[queries]), len(targets)) > 0
