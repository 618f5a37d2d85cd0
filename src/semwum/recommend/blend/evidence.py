"""Everything that blend counts in a set of sessions."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, descending
from semwum.recommend.blend.history import History
from semwum.recommend.blend.kin import trait_links
from semwum.recommend.blend.links import page_links
from semwum.recommend.blend.neighbours import Neighbours
from semwum.recommend.blend.routes import Routes
from semwum.recommend.blend.table import NONE, Table, tally
from semwum.recommend.blend.traits import Traits

POPULAR = 20
LATEST = 8  # views of a visit that decide whether it is on known ground


class Fact(IntEnum):
    """The rows of `Background.facts`."""

    SESSIONS = 0  # plus one
    DEPARTURES = 1  # plus one
    POPULARITY = 2
    TREND = 3  # recent popularity over overall popularity
    ENTRY = 4  # the share of its sessions that begin there
    STAY = 5  # steps onward for each session
    SIGNIFICANCE = 6
    SOURCES = 7  # different pages that lead to it, for each session


@dataclass(frozen=True, eq=False)
class Background:
    """What is known whichever pages a visit has. It is all that a brand-new page can use."""

    facts: Floats  # Fact by page; the last column stands for NONE
    always: Mask  # the most popular pages, and NONE: they have a slot in every case
    kin: Table

    @classmethod
    def of(cls, history: History, traits: Traits, members: csr_array) -> "Background":
        pages, support = history.pages, history.support
        recent = history.count(pages, history.recency)
        expected = support * recent.sum() / max(len(pages), 1)
        facts = {
            Fact.SESSIONS: support + 1,
            Fact.DEPARTURES: history.departures + 1,
            Fact.POPULARITY: (support + 0.01) / (len(history.sessions) + 1),
            Fact.TREND: (recent + 0.2) / (expected + 0.2),
            Fact.ENTRY: (history.count(pages[history.opening]) + 0.3) / (support + 1),
            Fact.STAY: (history.departures + 0.5) / (support + 1),
            Fact.SIGNIFICANCE: (history.count(pages, history.significance) + 0.5) / (support + 1),
            Fact.SOURCES: (history.count(history.onward.indices) + 1) / (support + 1),
        }
        table = np.array([np.append(facts[fact], [1]) for fact in Fact], np.float32)
        order = descending(support)
        always = np.zeros(history.width + 1, bool)
        always[[*order[history.sessions.pages.recommendable[order]][:POPULAR], NONE]] = True
        return cls(table, always, trait_links(history, traits, members))


@dataclass(frozen=True, eq=False)
class Evidence:
    background: Background
    links: Table
    routes: Routes
    neighbours: Neighbours
    audiences: csr_array  # pages by profiles: the sessions of each that view each

    @classmethod
    def of(cls, history: History, traits: Traits, members: csr_array, profile: Ints) -> "Evidence":
        """`profile` is the position of each session's profile."""
        shape = (history.width + 1, int(profile.max(initial=0)) + 1)
        return cls(
            Background.of(history, traits, members),
            page_links(history, traits.series),
            Routes.of(history),
            Neighbours.of(history),
            tally(history.pages, profile[history.rows], shape),
        )

    def knows(self, views: list[int]) -> bool:
        """Whether usage links any of a visit's latest pages to another."""
        return any(self.links.lengths[page] for page in views[: -LATEST - 1 : -1])

    @cached_property
    def audience_sizes(self) -> Floats:
        return self.audiences.sum(axis=0) + 1

    @cached_property
    def tastes(self) -> Floats:
        """Pages by profiles: the page's share of the profile's views."""
        return self.audiences.toarray() / self.audience_sizes

    @cached_property
    def _leanings(self) -> Floats:
        """Pages by profiles: how far viewing the page speaks for the profile, tempered."""
        return np.sqrt(self.tastes / (self.tastes.sum(axis=1, keepdims=True) + 1e-9) + 1e-3)

    def membership(self, pages: Ints) -> Floats:
        """Cases by profiles, from the pages of each case (places by cases)."""
        odds = self._leanings.take(pages, 0).prod(axis=0)
        odds *= self.audience_sizes
        return odds / odds.sum(axis=1, keepdims=True)
