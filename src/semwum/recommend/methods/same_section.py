"""What many sites show by hand: popular pages from the same section."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from semwum.recommend.base import NO_SCORES, Goal, Scores, Usage
from semwum.recommend.baselines import positive_scores, row_sum
from semwum.recommend.config import MethodConfig, option
from semwum.sessions import Visit


@dataclass(frozen=True)
class SameSectionConfig(MethodConfig):
    popularity: float = option(0.01, least=0, most=10)
    """A page e times as popular gains so many shared concepts. The default only breaks ties."""


class SameSection:
    """The pages that share most concepts with the last one, the most popular first."""

    Config = SameSectionConfig
    summary = "Popular pages from the last page's section."
    is_baseline = reads_content = True
    grid: ClassVar = {"popularity": (0.01, 0.25, 0.5, 1, 2)}

    def __init__(self, usage: Usage, config: SameSectionConfig) -> None:
        self.hierarchy, self.members = usage.hierarchy, usage.hierarchy.ancestry.T.tocsr()
        self.prior = config.popularity * np.log1p(usage.sessions.session_counts)

    def score(self, visit: Visit, goal: Goal) -> Scores:
        if not visit.urls:
            return NO_SCORES
        concepts = self.hierarchy.concepts_of(visit.urls[-1])[1:]  # all pages share the root
        pages, shared = row_sum(self.members, concepts, np.ones(len(concepts)))
        reason = "In the same section as the last page"
        return positive_scores(pages, shared + self.prior[pages], reason)


METHOD = SameSection
