"""Sequential rules (Ludewig and Jannach 2018)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from semwum.core.arrays import TINY, scaled
from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.baselines import positive_scores, row_sum, weighted_pages, window_matrix
from semwum.recommend.config import MethodConfig, option
from semwum.sessions import Visit


@dataclass(frozen=True)
class SequentialRulesConfig(MethodConfig):
    steps: int = option(10, least=1, most=100)
    """How far after a page another may come. One that is n steps on counts 1/n."""
    decay: float = option(2.0, least=0, most=20)
    """For `next`, each step back in the visit weighs exp(-decay). The paper uses the last alone."""


class SequentialRules:
    """A page scores its share of what came soon after the pages of the visit."""

    Config = SequentialRulesConfig
    summary = "What visitors opened within a few steps after these pages."
    is_baseline = True
    grid: ClassVar = {"steps": (2, 4, 10, 20), "decay": (0.5, 1, 2, 4, 20)}

    def __init__(self, usage: Usage, config: SequentialRulesConfig) -> None:
        self.decay, everywhere = config.decay, np.arange(len(usage.sessions.views))
        gaps = np.arange(1, config.steps + 1)
        viewed = window_matrix(usage.sessions, everywhere, np.zeros(1, int), np.ones(1))
        rules = viewed.T @ window_matrix(usage.sessions, everywhere, gaps, 1 / gaps)
        self.rules = scaled(rules, rows=1 / np.maximum(rules.sum(axis=1), TINY))

    def score(self, visit: Visit, goal: Goal) -> Scores:
        following = row_sum(self.rules, *weighted_pages(visit, goal, self.decay))
        return positive_scores(*following, "Viewed soon after a page of this visit")


METHOD = SequentialRules
