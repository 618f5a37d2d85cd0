"""A trained blend: what a model file stores, and how it scores a visit."""

import json
from dataclasses import dataclass
from typing import Any

from semwum.arrays import Ints
from semwum.recommend.base import Evidence, Goal, Scores, Usage
from semwum.recommend.blend import constants
from semwum.recommend.blend.attribute_stats import AttributeStat
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.features import feature_sets
from semwum.recommend.blend.lookups import ColdStartLookup, NextLookup, RelatedLookup
from semwum.recommend.blend.neighbours import NeighbourStat
from semwum.recommend.blend.network import GatingNetwork
from semwum.recommend.blend.page_pairs import PairStat
from semwum.recommend.blend.queries import Query
from semwum.recommend.blend.reasons import EVIDENCE_OF, Explainer
from semwum.recommend.blend.statistics import PageStat, Statistics
from semwum.recommend.blend.training import TrainingData, train
from semwum.recommend.blend.trigrams import TrigramStat
from semwum.sessions import Visit


@dataclass(frozen=True, eq=False)
class Blend:
    attributes: PageAttributes
    statistics: Statistics
    networks: dict[str, GatingNetwork]  # by task. One with no samples has none, and gates of 1
    without: tuple[str, ...]  # globs of the features that were left out

    def __repr__(self) -> str:
        return f"<Blend with networks for {', '.join(self.networks) or 'no task'}>"

    @classmethod
    def learn(cls, usage: Usage, without: tuple[str, ...] = (), seed: int = 0) -> "Blend":
        attributes, members = PageAttributes.of(usage.hierarchy)
        profiles = usage.audiences.assignment
        data = TrainingData(usage.sessions, profiles, attributes, members, without, seed)
        return cls(attributes, *train(data), without)

    @staticmethod
    def signature() -> dict[str, Any]:
        """What shapes a trained blend, as JSON. One that was stored with another is not used."""
        enums = (PageStat, PairStat, AttributeStat, TrigramStat, NeighbourStat)
        signature = {
            **{task: features.names for task, features in feature_sets().items()},
            "priors": [features.priors.ravel().tolist() for features in feature_sets().values()],
            "columns": [list(enum.__members__) for enum in enums],
            "constants": {name: value for name, value in vars(constants).items() if name.isupper()},
        }
        return json.loads(json.dumps(signature))

    def score(self, visit: Visit, goal: Goal, explainer: Explainer) -> Scores:
        """Each candidate's estimated chance of being the page wanted, for a visit with a page."""
        query = Query(visit.views.tolist(), visit.seconds.tolist(), visit.urls[-1])
        task = goal if self.statistics.has_usage(query.views) else "cold_start"
        candidates, features = self.lookup(task, [query]), feature_sets(self.without)[task]
        terms, inputs = features.compute(candidates)
        if network := self.networks.get(task):
            terms = network.gated(terms, inputs)
        values = (terms.sum(axis=0) * candidates.eligible)[:-1]  # the last candidate is NONE
        values /= values.sum() or 1

        def reasons_of(chosen: Ints) -> list[int]:
            return (features.by_reason @ terms.take(chosen, 1)).argmax(0).tolist()

        def evidence(chosen: Ints) -> list[Evidence]:
            return [EVIDENCE_OF[features.reasons[reason]] for reason in reasons_of(chosen)]

        def explain(chosen: Ints) -> list[str]:
            strongest = reasons_of(chosen)
            groups: dict[int, list[int]] = {}
            for reason, candidate in zip(strongest, chosen.tolist(), strict=True):
                groups.setdefault(reason, []).append(candidate)
            sentences = {
                reason: iter(features.reasons[reason](explainer, candidates, group))
                for reason, group in groups.items()
            }
            return [next(sentences[reason]) for reason in strongest]

        return Scores(candidates.pages[:-1], values, explain, evidence)

    def lookup(self, task: str, queries: list[Query]) -> Candidates:
        if task == "cold_start":
            return ColdStartLookup(self.statistics.overall, self.attributes, queries)
        kind = NextLookup if task == "next" else RelatedLookup
        return kind(self.statistics, self.attributes, queries)
