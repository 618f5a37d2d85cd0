"""A sentence for each recommendation, about the part that adds most to its score."""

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

STRENGTH = np.zeros(len(Link), np.float32)
STRENGTH[[Link.ONWARD, Link.BACK, Link.TOGETHER, Link.HOP]] = 4, 2, 0.5, 0.001


@dataclass(frozen=True, eq=False)
class Explainer:
    evidence: Evidence
    traits: Traits
    labels: list[str]  # of the profiles

    def reasons(self, found: Candidates, terms: Floats, chosen: Ints) -> list[str]:
        """For the chosen slots of a single case."""
        sources = [found.parts[part].source for part in terms[:, chosen].argmax(axis=0).tolist()]
        linked = self._linked(found, chosen) if Source.LINKS in sources else []
        return [
            linked[at] if source is Source.LINKS else self._other(source, found, chosen[at])
            for at, source in enumerate(sources)
        ]

    def _linked(self, found: Candidates, chosen: Ints) -> list[str]:
        links, facts = found.grounds["links"][:, chosen], self.evidence.background.facts
        places = (links @ STRENGTH * found.grounds["fading"]).argmax(axis=0)
        pages = found.grounds["pages"][:, 0]
        about = [
            (self._name(page), *counts)
            for page, counts in zip(
                pages.tolist(), facts[: Fact.DEPARTURES + 1, pages].T.tolist(), strict=True
            )
        ]
        figures = links[places, np.arange(len(chosen)), : Link.TOGETHER + 1].tolist()
        reasons = []
        for place, (onward, back, together) in zip(places.tolist(), figures, strict=True):
            name, sessions, departures = about[place]
            if onward and 2 * onward * departures >= back * sessions:
                reasons.append(f"Viewed straight after {name} in {visits(onward * departures)}")
            elif back:
                reasons.append(f"Led to {name} in {visits(back * sessions)}")
            elif together:
                reasons.append(
                    f"Viewed within a few pages of {name} in {visits(together * sessions)}"
                )
            else:
                reasons.append(f"Two steps from {name} along visitors' paths")
        return reasons

    def _other(self, source: Source, found: Candidates, slot: int) -> str:
        grounds = found.grounds
        if source is Source.ROUTE:
            last, previous = grounds["pages"][:2, 0].tolist()
            count = visits(grounds["route"].item(slot))
            if previous == NONE:
                return f"Viewed next in {count} that began at {self._name(last)}"
            return f"Viewed next after {self._name(previous)} then {self._name(last)} in {count}"
        if source is Source.NEIGHBOURS:
            return (
                f"Viewed in {visits(np.count_nonzero(grounds['voted'] == slot))} much like this one"
            )
        if source is Source.AUDIENCE:
            return f'Viewed by the audience "{self.labels[grounds["tastes"][slot].argmax()]}"'
        if source is Source.SERIES:
            return (
                "Among the nearest URLs in order, "
                + ("after" if grounds["after"][slot] else "before")
                + " the one viewed"
            )
        if source is Source.POPULARITY:
            facts = self.evidence.background.facts
            return popularity_reason(int(facts[Fact.SESSIONS, found.slots.pages[slot]]) - 1)
        column = Kin.NEXT if source is Source.KIN_NEXT else Kin.MEMBER
        trait = self.traits.name(
            grounds["traits"].item(grounds["kin"][:, slot, column].argmax(), 0)
        )
        if source is Source.KIN_NEXT:
            return f"Visitors come here from pages {trait}, like one just viewed"
        return f"One of the pages {trait}, like one just viewed"

    def _name(self, page: int) -> str:
        return self.traits.hierarchy.pages.urls[page] or "a page just viewed"
