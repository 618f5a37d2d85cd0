"""A trained blend: what a model file stores, and how it scores a visit."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.blend import constants
from semwum.recommend.blend.attribute_stats import AttributeStat
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.content_stats import ContentStat
from semwum.recommend.blend.features import feature_sets
from semwum.recommend.blend.lookups import LOOKUPS
from semwum.recommend.blend.network import GatingNetwork
from semwum.recommend.blend.page_pairs import PairStat
from semwum.recommend.blend.queries import Query
from semwum.recommend.blend.reasons import Explainer
from semwum.recommend.blend.scoring import ScoredCandidates, with_returns
from semwum.recommend.blend.statistics import PageStat, Statistics
from semwum.recommend.blend.training import TrainingData, train
from semwum.recommend.blend.trigrams import TrigramStat
from semwum.sessions import Visit

_ALL_BUT_NONE = slice(-1)


@dataclass(frozen=True, eq=False)
class Blend:
    attributes: PageAttributes
    statistics: Statistics
    networks: dict[str, GatingNetwork]  # by task
    without: tuple[str, ...]  # globs of the features that were left out

    def __repr__(self) -> str:
        return f"<Blend of {len(self.statistics.by_page.targets):,} page pairs>"

    @classmethod
    def learn(
        cls, usage: Usage, without: tuple[str, ...] = (), seed: int = 0, quick: bool = False
    ) -> "Blend":
        data = TrainingData.of(usage, without, seed)
        return cls(data.site.attributes, *train(data, quick), without)

    def updated(self, usage: Usage, seed: int = 0) -> "Blend":
        """The blend of the same site's later sessions: counted again, with the same networks."""
        data = TrainingData.of(usage, self.without, seed)
        return Blend(data.site.attributes, data.statistics(), self.networks, self.without)

    @staticmethod
    def signature() -> dict[str, Any]:
        """What shapes a trained blend, as JSON. One that was stored with another is not used."""
        enums = (PageStat, PairStat, ContentStat, AttributeStat, TrigramStat)
        signature = {
            **{task: features.names for task, features in feature_sets().items()},
            "priors": [features.priors.ravel().tolist() for features in feature_sets().values()],
            "columns": [list(enum.__members__) for enum in enums],
            "constants": {name: value for name, value in vars(constants).items() if name.isupper()},
        }
        return json.loads(json.dumps(signature))

    def score(self, visit: Visit, goal: Goal, explainer: Explainer) -> Scores:
        """Each candidate's estimated chance of being the page wanted, for a visit with a page."""
        query = Query.of(visit)
        scored = self.scored(self._task(query, goal), [query])
        scores = scored.scores(_ALL_BUT_NONE, explainer)
        if not visit.revisits:
            return scores
        returns = self.scored("return", [query]).scores(_ALL_BUT_NONE, explainer)
        return with_returns(scores, returns.pages, returns.values)

    def score_each(self, visits: Sequence[Visit], goal: Goal, explainer: Explainer) -> list[Scores]:
        """As `score`, but many times quicker, with no sentences and no revisits."""
        queries = list(map(Query.of, visits))
        tasks = [self._task(query, goal) for query in queries]
        found = {}
        for task in set(tasks):
            scored = self.scored(
                task, [q for q, own in zip(queries, tasks, strict=True) if own == task]
            )
            found[task] = iter([scored.scores(own, explainer) for own in scored.by_query()])
        return [next(found[task]) for task in tasks]

    def scored(self, task: str, queries: list[Query]) -> ScoredCandidates:
        candidates = LOOKUPS[task](self.statistics, self.attributes, queries)
        return ScoredCandidates(candidates, feature_sets(self.without)[task], self.networks[task])

    def _task(self, query: Query, goal: Goal) -> str:
        return goal if self.statistics.has_usage(query.views) else "cold_start"
