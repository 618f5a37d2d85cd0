"""The simplest baseline: whatever most sessions view."""

from dataclasses import dataclass

from semwum.core.arrays import largest
from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.config import MethodConfig, option
from semwum.recommend.ranking import popularity_reason
from semwum.sessions import Visit


@dataclass(frozen=True)
class PopularConfig(MethodConfig):
    max_pages: int = option(2_000, least=1)
    """How many pages get a score, which bounds the time. The others follow with score 0."""


class Popular:
    Config = PopularConfig
    summary = "What most sessions view, whatever this visitor viewed."
    is_baseline = is_simple = True

    def __init__(self, usage: Usage, config: PopularConfig) -> None:
        counts, visits = usage.sessions.session_counts, usage.visit_counts
        pages = largest(counts, config.max_pages)
        self.scores = Scores(
            pages,
            counts[pages] / len(usage.sessions),
            lambda chosen: list(map(popularity_reason, visits[pages[chosen]].tolist())),
        )

    def score(self, visit: Visit, goal: Goal) -> Scores:
        return self.scores


METHOD = Popular
