"""A trained blend: what a model file stores, and how it scores a visit."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.blend import constants
from semwum.recommend.blend.attribute_stats import AttributeStat
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.features import feature_sets
from semwum.recommend.blend.holdout import HoldoutTest
from semwum.recommend.blend.index import NONE
from semwum.recommend.blend.lookups import LOOKUPS, ColdStartLookup
from semwum.recommend.blend.network import GatingNetwork
from semwum.recommend.blend.page_pairs import PairStat
from semwum.recommend.blend.queries import Queries
from semwum.recommend.blend.reasons import Explainer
from semwum.recommend.blend.scoring import ScoredCandidates, mixture
from semwum.recommend.blend.statistics import PageStat, Statistics
from semwum.recommend.blend.training import TrainingData, train
from semwum.runtime.workers import each
from semwum.sessions import Visit

_ALL_BUT_NONE = slice(-1)


@dataclass(frozen=True, eq=False)
class Blend:
    attributes: PageAttributes
    statistics: Statistics
    networks: dict[str, GatingNetwork]  # by task
    without: tuple[str, ...]  # globs of the features that were left out
    test: HoldoutTest | None = None  # from when the networks were trained

    def __repr__(self) -> str:
        return f"<Blend of {len(self.statistics.pages.by_page.targets):,} page pairs>"

    @classmethod
    def learn(
        cls, usage: Usage, without: tuple[str, ...] = (), seed: int = 0, quick: bool = False
    ) -> "Blend":
        data = TrainingData.of(usage, without, seed)
        networks, test = train(data, quick)  # first, so that the two never need memory together
        return cls(data.site.attributes, _statistics(data), networks, without, test)

    def updated(self, usage: Usage, seed: int = 0) -> "Blend":
        """The blend of the same site's later sessions: counted again, with the same networks."""
        data = TrainingData.of(usage, self.without, seed)
        return replace(self, attributes=data.site.attributes, statistics=_statistics(data))

    @staticmethod
    def signature() -> dict[str, Any]:
        """What shapes a trained blend, as JSON. One that was stored with another is not used."""
        signature = {
            **{task: features.names for task, features in feature_sets().items()},
            "priors": [features.priors.ravel().tolist() for features in feature_sets().values()],
            "columns": [list(enum.__members__) for enum in (PageStat, PairStat, AttributeStat)],
            "constants": {name: value for name, value in vars(constants).items() if name.isupper()},
        }
        return json.loads(json.dumps(signature))

    def score(self, visit: Visit, goal: Goal, explainer: Explainer) -> Scores:
        """Each candidate's estimated chance of being the page wanted, for a visit with a page."""
        queries, task = Queries.of(visit), self._task(visit, goal)

        def scores_of(task: str) -> Scores:
            return self.scored(task, queries).scores(_ALL_BUT_NONE, explainer)

        scores = scores_of(task)
        if task == "next" and not self.statistics.has_usage[visit.views[-1]]:
            scores = mixture(scores, 0.5, scores_of("cold_start"), 0.5)  # the last page is new
        if visit.revisits:
            returns = scores_of("return")
            scores = mixture(returns, 1, scores, 1 - returns.values.sum())
        return scores

    def score_each(self, visits: Sequence[Visit], goal: Goal, explainer: Explainer) -> list[Scores]:
        """As `score`, but many times quicker, for visits of one page and with no sentences."""
        tasks = [self._task(visit, goal) for visit in visits]
        found = {}
        for task in set(tasks):
            own = [visit for visit, one in zip(visits, tasks, strict=True) if one == task]
            views = np.array([(visit.views[-1], NONE) for visit in own]).T
            scored = self.scored(task, Queries.of_views(views, [visit.urls[-1] for visit in own]))
            found[task] = iter([scored.scores(part, explainer) for part in scored.by_query()])
        return [next(found[task]) for task in tasks]

    def scored(self, task: str, queries: Queries) -> ScoredCandidates:
        stats = self.statistics
        candidates: Candidates = (
            ColdStartLookup(stats.pages, self.attributes, queries)
            if task == "cold_start"
            else LOOKUPS[task](stats, queries)
        )
        return ScoredCandidates(candidates, feature_sets(self.without)[task], self.networks[task])

    def _task(self, visit: Visit, goal: Goal) -> str:
        latest = visit.views[-len(constants.PAIRS_BY_POSITION) :]
        return goal if any(self.statistics.has_usage[latest].tolist()) else "cold_start"


def _statistics(data: TrainingData) -> Statistics:
    """The statistics of all the sessions. A worker counts them, since that takes much memory."""
    return each(TrainingData.statistics, data, [None], "Counting the sessions")[0]
