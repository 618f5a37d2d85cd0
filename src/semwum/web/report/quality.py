"""How often the recommendations are right, beside simpler methods, on the site's own sessions."""

from dataclasses import dataclass

import numpy as np

from semwum.errors import SemwumError
from semwum.evaluate import Result, compare
from semwum.model import Model
from semwum.wording import counted

METHODS = {
    "blend": "the default",
    "profiles": "the visitor's audience",
    "markov": "what usually comes next",
    "knn": "what similar sessions viewed",
    "popular": "the most visited pages",
}
TOP, CASES = 10, 1_000
LATEST_SESSIONS = 20_000
MIN_CASES = 30  # with fewer, the methods cannot be told apart


@dataclass(frozen=True)
class Quality:
    """The results of testing the methods on this many sessions, or why there are none."""

    results: list[Result]  # best first; empty if it could not be measured
    sessions: int
    obstacle: str = ""

    def of(self, method: str) -> Result:
        return next(result for result in self.results if result.method == method)


def measure_quality(model: Model) -> Quality:
    """Predict the next page in the newest fifth of the latest sessions, from the rest of them."""
    sessions = model.sessions.take(np.arange(len(model.sessions))[-LATEST_SESSIONS:])
    try:
        results = compare(
            sessions,
            model.base_hierarchy,
            model.settings,
            "next",
            list(METHODS),
            top=TOP,
            cases=CASES,
            site=model.site,
        )
    except SemwumError as error:
        return Quality([], len(sessions), str(error))
    if (cases := results[0].cases) < MIN_CASES:
        obstacle = (
            f"The newest sessions give only {counted(cases, 'test case')}. Give a longer log."
        )
        return Quality([], len(sessions), obstacle)
    return Quality(sorted(results, key=lambda result: -result.recall), len(sessions))
