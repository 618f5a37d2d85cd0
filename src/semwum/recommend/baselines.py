"""What `markov`, `ease` and `knn` share. None of them reads the hierarchy or dwell times."""

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, spans
from semwum.recommend.base import Goal, Scores
from semwum.sessions import UNKNOWN, Sessions, Visit


def binary_matrix(sessions: Sessions) -> csr_array:
    """Sessions by pages: 1 where the session views the page."""
    return (sessions.weights > 0).astype(np.float32)


def weighted_pages(visit: Visit, goal: Goal) -> tuple[Ints, Floats]:
    """A visit's known pages, latest first. For `next`, each step back weighs 1/e as much."""
    latest_first = visit.views[visit.views != UNKNOWN][::-1]
    ages = np.sort(np.unique(latest_first, return_index=True)[1])
    return latest_first[ages], np.exp(-ages) if goal == "next" else np.ones(len(ages))


def row_sum(
    matrix: csr_array, rows: Ints, weights: Floats, width: int | None = None
) -> tuple[Ints, Floats]:
    """The columns and values of a weighted sum of rows, each cut to its first `width` entries."""
    starts = matrix.indptr[rows]
    lengths = (matrix.indptr[rows + 1] - starts).clip(0, width)
    entries = spans(starts, lengths)
    columns, column_of = np.unique(matrix.indices[entries], return_inverse=True)
    sums = np.bincount(column_of, matrix.data[entries] * weights.repeat(lengths))
    return columns, sums.astype(float)


def positive_scores(pages: Ints, values: Floats, reason: str) -> Scores:
    """The pages with a positive value, all with the same reason."""
    positive = values > 0
    return Scores(pages[positive], values[positive], lambda chosen: [reason] * len(chosen))
