"""The scored candidates of some queries, and each query's `Scores` with its reasons."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from semwum.core.arrays import TINY, Ints, offsets_of
from semwum.recommend.base import Evidence, Scores
from semwum.recommend.blend.candidates import Candidates, total
from semwum.recommend.blend.feature_set import FeatureSet
from semwum.recommend.blend.index import strongest
from semwum.recommend.blend.network import GatingNetwork
from semwum.recommend.blend.reasons import EVIDENCE_OF, Explainer

Text = TypeVar("Text", bound=str)
Describe = Callable[[Ints], list[Text]]


class ScoredCandidates:
    """`chances` are each candidate's estimated chance of being the page wanted by its query."""

    def __init__(self, candidates: Candidates, features: FeatureSet, network: GatingNetwork):
        self.candidates, self.features = candidates, features
        self._terms = network.gated(*features.arrays(candidates))
        self.chances = candidates.normalised(total(self._terms) * candidates.eligible)

    def by_query(self) -> list[slice]:
        """Each query's candidates, but for its last, which is NONE."""
        ends = offsets_of(np.bincount(self.candidates.queries)).tolist()
        return [slice(start, end - 1) for start, end in pairwise(ends)]

    def scores(self, own: slice, explainer: Explainer) -> Scores:
        """The scores of one query. Only a query that is alone can be explained."""

        def evidence(chosen: Ints) -> list[Evidence]:
            reasons = self.features.reasons
            return [EVIDENCE_OF[reasons[at]] for at in self._reasons[own][chosen].tolist()]

        def explain(chosen: Ints) -> list[str]:
            reasons = self._reasons[own][chosen].tolist()
            groups: dict[int, list[int]] = {}
            for reason, candidate in zip(reasons, chosen.tolist(), strict=True):
                groups.setdefault(reason, []).append(candidate)
            sentences = {
                reason: iter(self.features.reasons[reason](explainer, self.candidates, group))
                for reason, group in groups.items()
            }
            return [next(sentences[reason]) for reason in reasons]

        return Scores(self.candidates.pages[own], self.chances[own], explain, evidence)

    @cached_property
    def _reasons(self) -> Ints:
        """For each candidate, the reason whose estimates add most to its score."""
        return (self._terms.T @ self.features.by_reason.T).argmax(axis=1)


def mixture(first: Scores, weight: float, second: Scores, second_weight: float) -> Scores:
    """The weighted sum of two scores. A page's reason is from the one that adds more."""
    terms = np.concatenate([weight * first.values, second_weight * second.values])
    pages, page_of = np.unique(np.concatenate([first.pages, second.pages]), return_inverse=True)
    sources, count = strongest(page_of, terms + TINY, np.ones(len(pages), int)), len(first.pages)

    def describe(of_first: Describe[Text], of_second: Describe[Text], chosen: Ints) -> list[Text]:
        at = sources[chosen]
        found = iter(of_first(at[at < count])), iter(of_second(at[at >= count] - count))
        return [next(found[source >= count]) for source in at.tolist()]

    explain = partial(describe, first.explain, second.explain)
    evidence = partial(describe, first.evidence, second.evidence)
    return Scores(pages, np.bincount(page_of, terms).astype(float), explain, evidence)
