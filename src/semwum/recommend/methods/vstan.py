"""VSTAN: session-based nearest neighbours that heed order and age (Ludewig et al. 2021)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from semwum.core.arrays import first_places, largest, offsets_of, spans
from semwum.recommend.base import NO_SCORES, Goal, Scores, Usage
from semwum.recommend.baselines import positive_scores, row_sum, weighted_pages
from semwum.recommend.config import MethodConfig, option
from semwum.sessions import Visit


@dataclass(frozen=True)
class VstanConfig(MethodConfig):
    k: int = option(500, least=1)
    """How many sessions vote."""
    decay: float = option(1.0, least=0, most=20)
    """For `next`, each step back in the visit weighs exp(-decay) as much."""
    spread: float = option(2.0, least=0.01)
    """A vote falls by 1/e in so many steps from the neighbour's last page that the visit has."""
    idf: float = option(0.0, least=0)
    """A page's votes are multiplied by 1 + idf times its inverse document frequency."""
    ageing: float = option(0.0, least=0, most=20)
    """The oldest session's similarity is cut to exp(-ageing). Age counts sessions, not days."""
    recent: int = option(5_000, least=1)
    """How many of each viewed page's latest sessions are searched, which bounds the time."""


class Vstan:
    """Similar sessions vote for the pages that they viewed near the visit's latest ones."""

    Config = VstanConfig
    summary = "The pages that similar sessions viewed at this point (VSTAN)."
    is_baseline = True
    grid: ClassVar = {
        "spread": (0.5, 1, 2, 4, 16),
        "decay": (0.25, 0.5, 1, 2, 4),
        "k": (100, 200, 500, 1500),
        "idf": (0, 1),
        "ageing": (0, 1, 4),
    }

    def __init__(self, usage: Usage, config: VstanConfig) -> None:
        self.config = config
        sessions = usage.sessions.take(np.flatnonzero(usage.sessions.distinct > 1)[::-1])
        self.by_page = sessions.viewed.T.tocsr()  # the newest session first
        ages = np.arange(len(sessions)) / max(len(sessions), 1)
        self.scale = np.exp(-config.ageing * ages) / np.sqrt(sessions.distinct)
        # Each session's pages, and where it last viewed each.
        backwards = first_places(sessions.rows[::-1], sessions.views[::-1], len(sessions.pages))
        self.positions = len(sessions.views) - 1 - backwards
        self.pages, self.offsets = sessions.views[self.positions], offsets_of(sessions.distinct)
        rarity = np.log(max(len(sessions), 1) / np.maximum(sessions.session_counts, 1))
        self.boost = 1 + config.idf * rarity

    def score(self, visit: Visit, goal: Goal) -> Scores:
        pages, weights = weighted_pages(visit, goal, self.config.decay)
        sessions, overlap = row_sum(self.by_page, pages, weights, self.config.recent)
        if not len(sessions):
            return NO_SCORES
        similarity = overlap * self.scale[sessions] / np.linalg.norm(weights)
        nearest = largest(similarity, self.config.k)
        starts = self.offsets[sessions[nearest]]
        lengths = self.offsets[sessions[nearest] + 1] - starts
        entries, heads = spans(starts, lengths), offsets_of(lengths)[:-1]
        voted, positions = self.pages[entries], self.positions[entries]

        in_visit = np.full(len(self.boost), -1.0)  # the weight of each page, or -1
        in_visit[pages] = weights
        shared = in_visit[voted]
        anchors = np.maximum.reduceat(positions * (shared >= 0), heads)
        votes = similarity[nearest] * np.maximum.reduceat(shared, heads)
        closeness = np.exp(-np.abs(positions - anchors.repeat(lengths)) / self.config.spread)
        totals = np.bincount(voted, votes.repeat(lengths) * closeness)
        found = np.flatnonzero(totals)
        values = totals[found] * self.boost[found]
        return positive_scores(found, values, "Viewed at this point of visits like this one")


METHOD = Vstan
