"""A sentence for each recommendation, about the source that adds most to its score."""

from dataclasses import dataclass

import numpy as np

from semwum.arrays import Floats, Ints
from semwum.recommend.blend.candidates import Candidates, Source
from semwum.recommend.blend.evidence import Evidence, Fact
from semwum.recommend.blend.kin import Kin
from semwum.recommend.blend.links import Link
from semwum.recommend.blend.table import NONE
from semwum.recommend.blend.traits import Traits
from semwum.recommend.ranking import popularity_reason, visits

SOURCES, OF_SOURCE = list(Source), np.eye(len(Source), dtype=np.float32)
TELLING = np.zeros(len(Link), np.float32)  # which viewed page's link is the one to cite
TELLING[[Link.ONWARD, Link.BACK, Link.TOGETHER, Link.HOP]] = 4, 2, 0.5, 1e-3
TELLING[[Link.AFTER, Link.BEFORE]] = 1e-6
TOTALS = np.array([Fact.DEPARTURES, Fact.SESSIONS, Fact.SESSIONS])  # of the first three columns


@dataclass(frozen=True, eq=False)
class Explainer:
    evidence: Evidence
    traits: Traits
    labels: list[str]  # of the profiles

    def reasons(self, found: Candidates, terms: Floats, chosen: Ints) -> list[str]:
        """For the chosen slots of a single case."""
        totals = OF_SOURCE.take([part.source for part in found.parts], 1) @ terms.take(chosen, 1)
        sources = [SOURCES[source] for source in totals.argmax(0).tolist()]
        reasons = self._linked(found, chosen) if Source.LINKS in sources else [""] * len(chosen)
        for at, (source, slot) in enumerate(zip(sources, chosen.tolist(), strict=True)):
            if source is not Source.LINKS:
                reasons[at] = self._other(source, found, slot)
        return reasons

    def _linked(self, found: Candidates, chosen: Ints) -> list[str]:
        links, pages = found.grounds["links"].take(chosen, 1), found.grounds["pages"][:, 0]
        places = (links @ TELLING * found.grounds["fading"]).argmax(0)
        totals = self.evidence.background.facts[TOTALS, pages[places, None]]
        cited = links[places, np.arange(len(chosen))]
        counts = (cited[:, : len(TOTALS)] * totals + 0.5).astype(int).tolist()
        names = [self._name(page) for page in pages.tolist()]
        return [
            _link_reason(names[place], onward, back, near, hop)
            for place, (onward, back, near), hop in zip(
                places.tolist(), counts, cited[:, Link.HOP].tolist(), strict=True
            )
        ]

    def _other(self, source: Source, found: Candidates, slot: int) -> str:
        grounds = found.grounds
        if source is Source.ROUTE:
            last, previous = grounds["pages"].item(0), grounds["before"].item()
            count = visits(round(grounds["route"].item(slot)))
            if previous == NONE:
                return f"Viewed next after {self._name(last)} in {count} that began there"
            return f"Viewed next after {self._name(previous)} then {self._name(last)} in {count}"
        if source is Source.NEIGHBOURS:
            return f"Viewed in {visits(np.count_nonzero(grounds['voted'] == slot))} like this one"
        if source is Source.AUDIENCE:
            return f'Viewed by the audience "{self.labels[grounds["tastes"][slot].argmax()]}"'
        if source is Source.SERIES:
            side = "after" if grounds["after"][slot] else "before"
            return f"Its URL sorts just {side} the one viewed"
        column = Kin.NEXT if source is Source.KIN_NEXT else Kin.MEMBER
        trait = grounds["traits"].item(grounds["kin"][:, slot, column].argmax())
        if source is Source.POPULARITY or self.traits.is_sitewide(trait):
            facts = self.evidence.background.facts
            return popularity_reason(int(facts[Fact.SESSIONS, found.slots.pages[slot]]) - 1)
        if source is Source.KIN_NEXT:
            return f"Visitors come here from other pages {self.traits.name(trait)}"
        return f"Another page {self.traits.name(trait)}"

    def _name(self, page: int) -> str:
        return self.traits.hierarchy.pages.urls[page] or "a page just viewed"


def _link_reason(viewed: str, onward: int, back: int, together: int, hop: float) -> str:
    if onward and 2 * onward >= back:
        return f"Viewed straight after {viewed} in {visits(onward)}"
    if back:
        return f"Led to {viewed} in {visits(back)}"
    if together:
        return f"Viewed within a few pages of {viewed} in {visits(together)}"
    if hop:
        return f"Two steps from {viewed} along visitors' paths"
    return f"Its URL sorts close to {viewed}"
