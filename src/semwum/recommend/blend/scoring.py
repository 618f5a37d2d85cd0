"""The scored candidates of some queries, and each query's `Scores` with its reasons."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from semwum.core.arrays import Floats, Ints, offsets_of
from semwum.recommend.base import Evidence, Scores
from semwum.recommend.blend.candidates import Candidates, total
from semwum.recommend.blend.feature_set import FeatureSet
from semwum.recommend.blend.network import GatingNetwork
from semwum.recommend.blend.reasons import EVIDENCE_OF, RETURN_REASON, Explainer

Text = TypeVar("Text", bound=str)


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
            strongest = self._reasons[own][chosen].tolist()
            groups: dict[int, list[int]] = {}
            for reason, candidate in zip(strongest, chosen.tolist(), strict=True):
                groups.setdefault(reason, []).append(candidate)
            sentences = {
                reason: iter(self.features.reasons[reason](explainer, self.candidates, group))
                for reason, group in groups.items()
            }
            return [next(sentences[reason]) for reason in strongest]

        return Scores(self.candidates.pages[own], self.chances[own], explain, evidence)

    @cached_property
    def _reasons(self) -> Ints:
        """For each candidate, the reason whose estimates add most to its score."""
        return (self._terms.T @ self.features.by_reason.T).argmax(axis=1)


def with_returns(new: Scores, viewed: Ints, chances: Floats) -> Scores:
    """Scores of new pages joined with the `chances` of a return to `viewed` ones."""
    count = len(viewed)
    others = np.flatnonzero((new.pages[:, None] != viewed).all(axis=1))

    def joined(
        describe: Callable[[Ints], list[Text]], of_return: Text
    ) -> Callable[[Ints], list[Text]]:
        def describe_all(chosen: Ints) -> list[Text]:
            found = iter(describe(others[chosen[chosen >= count] - count]))
            return [next(found) if at >= count else of_return for at in chosen.tolist()]

        return describe_all

    return Scores(
        np.concatenate([viewed, new.pages[others]]),
        np.concatenate([chances, (1 - chances.sum()) * new.values[others]]),
        joined(new.explain, RETURN_REASON),
        joined(new.evidence, "return"),
    )
