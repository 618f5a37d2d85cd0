"""SLIST: one ridge regression for co-visits and for transitions (Choi et al. 2021)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array, vstack

from semwum.core.arrays import TINY, largest, scaled
from semwum.recommend.base import Goal, Scores, Usage
from semwum.recommend.baselines import positive_scores, row_sum, weighted_pages, window_matrix
from semwum.recommend.config import MethodConfig, option
from semwum.sessions import UNKNOWN, Sessions, Visit

WINDOW = 10  # views on each side of a step
PIECE = 50  # a longer session counts as several, which bounds its pairs of pages


@dataclass(frozen=True)
class SlistConfig(MethodConfig):
    alpha: float = option(0.2, least=0, most=1)
    """The weight of whole sessions (SLIS). Steps from past to future (SLIT) have the rest."""
    penalty: float = option(10.0, least=0.001)
    """The L2 penalty."""
    train_decay: float = option(1.0, least=0, most=20)
    """A view that is one further from a step weighs exp(-train_decay) as much."""
    decay: float = option(1.0, least=0, most=20)
    """For `next`, likewise for each step back in the visit."""
    normalize: bool = True
    """Whether each input adds up to 1, so that long sessions count no more than short ones."""
    max_pages: int = option(2_000, least=1)
    """How many of the most viewed pages are solved jointly. Memory grows with its square."""


class Slist:
    """A linear map from the pages so far to the pages that come with them and after them.

    Where either page of a pair is not among the most viewed, only the diagonal of the Gram matrix
    is used, which keeps those weights sparse. Sessions of all ages weigh the same.
    """

    Config = SlistConfig
    summary = "Predicts what comes with and after these pages, by linear regression (SLIST)."
    is_baseline = True
    grid: ClassVar = {
        "decay": (0.25, 0.5, 1, 2, 4),
        "train_decay": (0.5, 1, 3, 8),
        "alpha": (0, 0.2, 0.5, 0.8),
        "normalize": (False, True),
        "penalty": (2, 10, 50, 200),
    }

    def __init__(self, usage: Usage, config: SlistConfig) -> None:
        from scipy.linalg import cho_factor, cho_solve

        self.decay, counts = config.decay, usage.sessions.session_counts
        inputs, targets = _examples(usage.sessions, config)
        self.pages = largest(counts, min(config.max_pages, int(np.count_nonzero(counts))))
        self.rows = np.full(len(counts), UNKNOWN)  # of each page in `dense`
        self.rows[self.pages] = np.arange(len(self.pages))
        products, chosen = (inputs.T @ targets).tocsr(), inputs[:, self.pages]
        gram = (chosen.T @ chosen).toarray()
        gram[np.diag_indices_from(gram)] += config.penalty
        block = products[self.pages][:, self.pages].toarray()
        self.dense = np.ascontiguousarray(cho_solve(cho_factor(gram, overwrite_a=True), block))
        is_solved = self.rows != UNKNOWN
        rest = products - scaled(products, is_solved, is_solved)
        self.sparse = scaled(rest, rows=1 / (inputs.power(2).sum(axis=0) + config.penalty))

    def score(self, visit: Visit, goal: Goal) -> Scores:
        pages, weights = weighted_pages(visit, goal, self.decay)
        values, solved = np.zeros(len(self.rows)), self.rows[pages] != UNKNOWN
        values[self.pages] = weights[solved] @ self.dense[self.rows[pages[solved]]]
        others, amounts = row_sum(self.sparse, pages, weights)
        values[others] += amounts
        reason = "Predicted from the pages of this visit and their order"
        return positive_scores(np.arange(len(values)), values, reason)


def _examples(sessions: Sessions, config: SlistConfig) -> tuple[csr_array, csr_array]:
    """The regression's inputs and targets: a row for each session, then one for each step."""
    positions = np.arange(len(sessions.views)) - sessions.offsets[sessions.rows]
    pieces = np.cumsum(positions % PIECE == 0) - 1
    cells = np.ones(len(pieces), bool), (pieces, sessions.views)
    whole = csr_array(cells, (pieces.max(initial=0) + 1, len(sessions.pages))).astype(np.float32)
    steps, gaps = np.flatnonzero(positions > 0), np.arange(WINDOW)
    weights = np.exp(-config.train_decay * gaps)
    past = window_matrix(sessions, steps, -1 - gaps, weights)
    future = window_matrix(sessions, steps, gaps, weights)
    inputs, targets = (vstack(pair, format="csr") for pair in ([whole, past], [whole, future]))
    shares = np.sqrt([config.alpha, 1 - config.alpha]).repeat([whole.shape[0], len(steps)])
    sums = np.maximum(inputs.sum(axis=1), TINY) if config.normalize else 1
    return scaled(inputs, shares / sums), scaled(targets, shares)


METHOD = Slist
