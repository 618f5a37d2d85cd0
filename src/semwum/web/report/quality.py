"""How often the recommendations are right, beside simple rules, on the site's own sessions."""

from dataclasses import dataclass

import numpy as np

from semwum.core.errors import SemwumError
from semwum.evaluate import Result, compare
from semwum.model import Model
from semwum.recommend import DEFAULT_METHOD, METHOD_NAMES, MethodSpec

TOP, CASES, TRAIN = 10, 1_000, 0.8
LATEST_SESSIONS = 20_000
MIN_CASES = 100  # with fewer, the methods cannot be told apart
_TOO_FEW = "Too few of the newest sessions go on to a second page. A longer log may do."


@dataclass(frozen=True)
class Quality:
    """The results of testing the methods on this many sessions, or why there are none."""

    results: list[Result]  # the default method's, then the simple rules', best first
    sessions: int
    obstacle: str = ""

    @property
    def rules(self) -> list[tuple[str, Result]]:
        """Each simple rule in words, with its result."""
        return [(MethodSpec(result.method).summary, result) for result in self.results[1:]]


def measure_quality(model: Model) -> Quality:
    """Predict the next page in the newest fifth of the latest sessions, from the rest of them."""
    sessions = model.sessions.take(np.arange(len(model.sessions))[-LATEST_SESSIONS:])
    if (sessions.distinct[int(TRAIN * len(sessions)) :] - 1).sum() < MIN_CASES:
        return Quality([], len(sessions), _TOO_FEW)  # known without training
    rules = [name for name in METHOD_NAMES if MethodSpec(name).is_simple]
    try:
        results = compare(
            sessions,
            model.stated,
            model.settings,
            "next",
            [MethodSpec(DEFAULT_METHOD, {"quick": True}), *rules],
            train=TRAIN,
            tune=False,
            top=TOP,
            cases=CASES,
            site=model.site,
        )
    except SemwumError as error:
        return Quality([], len(sessions), str(error))
    if results[0].cases < MIN_CASES:
        return Quality([], len(sessions), _TOO_FEW)
    results.sort(key=lambda result: (result.method != DEFAULT_METHOD, -result.recall))
    return Quality(results, len(sessions))
