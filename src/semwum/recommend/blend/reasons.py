"""A sentence for each recommendation, about the kind of estimate that adds most to its score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from semwum.core.arrays import Ints
from semwum.recommend.base import Evidence
from semwum.recommend.blend.attribute_stats import AttributeStat
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.constants import CO_VISIT_SESSIONS
from semwum.recommend.blend.index import NONE
from semwum.recommend.blend.lookups import ColdStartLookup, NextLookup, RelatedLookup, UsageLookup
from semwum.recommend.blend.page_pairs import PairStat
from semwum.recommend.blend.queries import LAST
from semwum.recommend.blend.statistics import PageStat
from semwum.recommend.ranking import popularity_reason, publishable_count, visits

# Of the viewed pages, the one with the clearest tie to a candidate is named. No score uses these.
_CLARITY = {
    PairStat.FORWARD: 4,
    PairStat.BACKWARD: 2,
    PairStat.CO_VISIT: 0.5,
    PairStat.WALK: 1e-4,
}
_CLARITY_WEIGHTS = np.array([_CLARITY.get(stat, 0) for stat in PairStat], np.float32)
_CITED_PAGE_STATS = np.array([PageStat.DEPARTURES, PageStat.SESSIONS])
_CITED_PAIR_STATS = np.array([PairStat.FORWARD, PairStat.BACKWARD, PairStat.CO_VISIT])
_FORWARD_PREFERENCE = _CLARITY[PairStat.FORWARD] / _CLARITY[PairStat.BACKWARD]


@dataclass(frozen=True, eq=False)
class Explainer:
    """Each public method is a `Reason`: sentences for the `chosen` candidates of one query."""

    attributes: PageAttributes
    profile_labels: list[str]
    visit_counts: Ints  # of each page

    def pair(self, c: UsageLookup, chosen: list[int]) -> list[str]:
        pairs = c.pairs.take(chosen, 1)
        positions = (pairs @ _CLARITY_WEIGHTS * c.weights).argmax(0)
        names = [self._name(page) for page in c.viewed_pages.ravel().tolist()]
        page_stats = c.viewed_stats.take(_CITED_PAGE_STATS, 0)[..., 0].T.tolist()
        cited = pairs[positions, np.arange(len(chosen))].take(_CITED_PAIR_STATS, 1).tolist()
        return [
            _pair_reason(names[position], page_stats[position], pair)
            for position, pair in zip(positions.tolist(), cited, strict=True)
        ]

    def trigram(self, c: NextLookup, chosen: list[int]) -> list[str]:
        last, before = self._name(c.viewed_pages.item(LAST)), c.view_before.item()
        rates, total = c.trigram, c.context_count.item()
        if not publishable_count(self.visit_counts[c.viewed_pages.item(LAST)]):
            return [f"Goes with {last}"] * len(chosen)
        path = f"straight after {last} in at least"
        if before != NONE:
            path = f"next after {self._name(before)} then {last} in"
        counts = (publishable_count(rates.item(at) * total) for at in chosen)
        return [f"Viewed {path} {visits(n)}" if n else f"Goes with {last}" for n in counts]

    def profile(self, c: RelatedLookup, chosen: list[int]) -> list[str]:
        labels = (self.profile_labels[c.by_profile[at].argmax()] for at in chosen)
        return [f'Viewed by the audience "{label}"' for label in labels]

    def after_attribute(self, c: ColdStartLookup, chosen: list[int]) -> list[str]:
        attributes = _strongest_attributes(c, chosen, AttributeStat.FORWARD)
        return self._of_attributes(c, chosen, attributes, "Visitors come here from pages")

    def same_attribute(self, c: ColdStartLookup, chosen: list[int]) -> list[str]:
        attributes = _strongest_attributes(c, chosen, AttributeStat.MEMBER)
        return self._of_attributes(c, chosen, attributes, "Another page")

    def after_topic(self, c: NextLookup, chosen: list[int]) -> list[str]:
        topics = c.topics[LAST].repeat(len(chosen))
        return self._of_attributes(c, chosen, topics, "Visitors come here from pages")

    def same_topic(self, c: Candidates, chosen: list[int]) -> list[str]:
        topics = self.attributes.topics[c.pages[chosen]]
        return self._of_attributes(c, chosen, topics, "Another page")

    def after_similar(self, c: Candidates, chosen: list[int]) -> list[str]:
        viewed = self._viewed(c, chosen, PairStat.SIMILAR_FORWARD, PairStat.TEXT_FORWARD)
        return [f"Visitors come here from pages like {name}" for name in viewed]

    def similar(self, c: Candidates, chosen: list[int]) -> list[str]:
        viewed = self._viewed(c, chosen, PairStat.SIMILAR, PairStat.TEXT)
        return [f"Similar to {name}" for name in viewed]

    def link(self, c: Candidates, chosen: list[int]) -> list[str]:
        viewed = self._viewed(c, chosen, PairStat.LINK)
        return [f"Linked or mentioned on {name}" for name in viewed]

    def viewed(self, c: Candidates, chosen: list[int]) -> list[str]:
        return ["Viewed earlier in this visit"] * len(chosen)

    def url_order(self, c: ColdStartLookup, chosen: list[int]) -> list[str]:
        sides = ("after" if c.url_after[at] else "before" for at in chosen)
        return [f"Its URL sorts just {side} the one viewed" for side in sides]

    def popularity(self, c: Candidates, chosen: list[int]) -> list[str]:
        return list(map(popularity_reason, self.visit_counts[c.pages[chosen]].tolist()))

    def _of_attributes(
        self, c: Candidates, chosen: list[int], attributes: Ints, opening: str
    ) -> list[str]:
        return [
            self.popularity(c, [at])[0]
            if attribute == NONE or self.attributes.is_sitewide(attribute)
            else f"{opening} {self.attributes.name(attribute)}"
            for at, attribute in zip(chosen, attributes.tolist(), strict=True)
        ]

    def _viewed(self, c: Candidates, chosen: list[int], *stats: PairStat) -> list[str]:
        """For each candidate, the viewed page that has the most of these statistics with it."""
        positions = c.found[0].take(chosen, 1).take(stats, 2).sum(axis=2).argmax(axis=0)
        return [self._name(page) for page in c.viewed_pages[positions, 0].tolist()]

    def _name(self, page: int) -> str:
        return (page != NONE and self.attributes.hierarchy.pages.urls[page]) or "a page just viewed"


Reason = Callable[[Explainer, Any, list[int]], list[str]]
EVIDENCE_OF: dict[Reason, Evidence] = {
    Explainer.pair: "paths",
    Explainer.trigram: "paths",
    Explainer.profile: "audience",
    Explainer.after_attribute: "topic",
    Explainer.same_attribute: "topic",
    Explainer.after_topic: "topic",
    Explainer.same_topic: "topic",
    Explainer.after_similar: "similar",
    Explainer.similar: "similar",
    Explainer.link: "link",
    Explainer.viewed: "return",
    Explainer.url_order: "url",
    Explainer.popularity: "popular",
}


def _strongest_attributes(c: ColdStartLookup, chosen: list[int], stat: AttributeStat) -> Ints:
    return c.attributes[c.by_attribute[:, chosen, stat].argmax(axis=0), 0]


def _pair_reason(viewed: str, page: list[float], pair: list[float]) -> str:
    """A sentence from the cited statistics of the viewed `page`, and of the `pair`."""
    departures, sessions = page
    forward_rate, backward_rate, co_visit = pair
    if not publishable_count(sessions):  # however many steps those few visits took
        return f"Goes with {viewed}"
    forward, backward = (
        publishable_count(forward_rate * departures),
        publishable_count(backward_rate * sessions),
    )
    if forward and _FORWARD_PREFERENCE * forward >= backward:
        return f"Viewed straight after {viewed} in {visits(forward)}"
    if backward:
        return f"Led to {viewed} in {visits(backward)}"
    if together := publishable_count(co_visit * min(sessions, CO_VISIT_SESSIONS + 1)):
        return f"Viewed within a few pages of {viewed} in {visits(together)}"
    return f"Goes with {viewed}"
