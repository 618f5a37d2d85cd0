"""How often the recommendations are right, beside simple rules, on the site's own sessions."""

from dataclasses import dataclass

from semwum.core.intervals import Interval, rate_interval
from semwum.model import Model
from semwum.recommend import MethodSpec


@dataclass(frozen=True)
class HitRate:
    """How often a method's list held the next page."""

    summary: str
    recall: float
    interval: Interval


@dataclass(frozen=True)
class Quality:
    """The results of so many cases, each with a list of `top` links."""

    default: HitRate
    rules: list[HitRate]  # best first
    cases: int
    top: int


def measured_quality(model: Model) -> Quality | None:
    """The test that was made when `blend` was learned. None if the log was too short for one."""
    if not ((blend := model.trained().blend) and (test := blend.test)):
        return None
    default, *rules = (
        HitRate(MethodSpec(method).summary, hits.mean(), rate_interval(hits * 1.0, test.sessions))
        for method, hits in test.hits.items()
    )
    rules.sort(key=lambda rule: -rule.recall)
    return Quality(default, rules, len(test.sessions), test.top)
