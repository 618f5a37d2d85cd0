"""What the baselines share. None of them reads dwell times."""

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, offsets_of, spans
from semwum.recommend.base import Goal, Scores
from semwum.sessions import UNKNOWN, Sessions, Visit


def weighted_pages(visit: Visit, goal: Goal, decay: float = 1.0) -> tuple[Ints, Floats]:
    """A visit's known pages, latest first. For `next`, each step back weighs exp(-decay)."""
    age_of: dict[int, int] = {}
    for age, page in enumerate(page for page in visit.views[::-1].tolist() if page != UNKNOWN):
        age_of.setdefault(page, age)
    pages, ages = np.array([list(age_of), list(age_of.values())], np.int64)
    return pages, np.exp(-decay * ages) if goal == "next" else np.ones(len(ages))


def window_matrix(sessions: Sessions, places: Ints, gaps: Ints, weights: Floats) -> csr_array:
    """For each of some positions in `sessions.views`, a row over the pages.

    The view at each gap from that position adds the gap's weight, if it is in the same session.
    """
    own = sessions.rows[places, None]
    near = places[:, None] + gaps
    inside = (sessions.offsets[own] <= near) & (near < sessions.offsets[own + 1])
    values = np.broadcast_to(weights.astype(np.float32), inside.shape)[inside]
    cells = values, sessions.views[near[inside]], offsets_of(inside.sum(axis=1))
    return csr_array(cells, (len(places), len(sessions.pages)))


def row_sum(
    matrix: csr_array, rows: Ints, weights: Floats, width: int | None = None
) -> tuple[Ints, Floats]:
    """The columns and values of a weighted sum of rows, each cut to its first `width` entries."""
    starts = matrix.indptr[rows]
    lengths = np.minimum(matrix.indptr[rows + 1] - starts, min(width or matrix.nnz, matrix.nnz))
    entries = spans(starts, lengths)
    columns, amounts = matrix.indices[entries], matrix.data[entries] * weights.repeat(lengths)
    if matrix.shape[1] < 8 * len(entries) + 2_000:  # a pass over all columns beats sorting these
        sums = np.bincount(columns, amounts)
        found = np.flatnonzero(sums != 0)
        return found, sums[found].astype(float)
    found, column_of = np.unique(columns, return_inverse=True)
    return found, np.bincount(column_of, amounts).astype(float)


def positive_scores(pages: Ints, values: Floats, reason: str) -> Scores:
    """The pages with a positive value, all with the same reason."""
    positive = values > 0
    return Scores(pages[positive], values[positive], lambda chosen: [reason] * len(chosen))
