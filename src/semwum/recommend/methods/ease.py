"""EASE: a ridge regression of each page on the others (Steck 2019)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, largest
from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.baselines import positive_scores, weighted_pages
from semwum.recommend.config import MethodConfig, option
from semwum.sessions import UNKNOWN, Visit


def ease_weights(
    viewed: csr_array, penalty: float, invert: Callable[[Floats], Floats] = np.linalg.inv
) -> Floats:
    """Pages by pages, from sessions by pages. The diagonal, which is never used, is -1."""
    gram = (viewed.T @ viewed).toarray()
    gram[np.diag_indices_from(gram)] += penalty
    weights = np.ascontiguousarray(invert(gram))
    weights /= -weights.diagonal()
    return weights


@dataclass(frozen=True)
class EaseConfig(MethodConfig):
    penalty: float = option(50.0, least=0.001)
    """The L2 penalty."""
    max_pages: int = option(5_000, least=1)
    """How many of the most viewed pages are covered. Memory grows with its square."""


class Ease:
    Config = EaseConfig
    summary = "Predicts each page from the others viewed, by linear regression (EASE)."
    is_baseline = True
    grid: ClassVar = {"penalty": (2, 10, 50, 200, 1000)}

    def __init__(self, usage: Usage, config: EaseConfig) -> None:
        from scipy.linalg import inv  # in single precision: half the time and memory of NumPy's

        counts = usage.sessions.session_counts
        self.pages = largest(counts, min(config.max_pages, int(np.count_nonzero(counts))))
        self.rows = np.full(len(counts), UNKNOWN)  # of each page in `weights`
        self.rows[self.pages] = np.arange(len(self.pages))
        viewed = usage.sessions.viewed[:, self.pages]
        self.weights = ease_weights(viewed, config.penalty, partial(inv, overwrite_a=True))
        np.fill_diagonal(self.weights, 0)  # or a viewed page would count against its own return

    def score(self, visit: Visit, goal: Goal) -> Scores:
        pages, weights = weighted_pages(visit, goal)
        covered = self.rows[pages] != UNKNOWN
        values = weights[covered] @ self.weights[self.rows[pages[covered]]]
        return positive_scores(self.pages, values, "Predicted from the pages of this visit")


METHOD = Ease
