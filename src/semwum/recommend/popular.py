"""The baseline: whatever most sessions view."""

from semwum.arrays import largest
from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.ranking import popularity_reason
from semwum.sessions import Visit

KEPT = 2_000


class Popular:
    def __init__(self, usage: Usage) -> None:
        counts = usage.sessions.session_counts
        pages = largest(counts, KEPT)
        self.scores = Scores(
            pages,
            counts[pages] / len(usage.sessions),
            lambda chosen: [popularity_reason(count) for count in counts[pages[chosen]].tolist()],
        )

    def score(self, visit: Visit, goal: Goal) -> Scores:
        return self.scores
