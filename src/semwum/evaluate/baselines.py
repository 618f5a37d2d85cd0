"""Well-known recommenders to measure against. None of them reads the hierarchy or dwell times."""

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, largest, spans
from semwum.recommend import Goal, Scores, Usage
from semwum.sessions import Sessions, Visit
from semwum.sessions.pages import UNKNOWN


class Markov:
    """What directly followed the last page; for `related`, any of the pages."""

    def __init__(self, usage: Usage) -> None:
        views, rows = usage.sessions.views, usage.sessions.rows
        steps = np.flatnonzero(rows[1:] == rows[:-1])
        before, after = views[steps], views[steps + 1]
        chances = 1 / np.bincount(before)[before]
        self.table = csr_array((chances, (before, after)), (len(usage.sessions.pages),) * 2)

    def score(self, visit: Visit, goal: Goal) -> Scores:
        pages = _weighted(visit, goal)[0][: 1 if goal == "next" else None]
        return _scores(*_row_sum(self.table, pages, np.ones(len(pages))), "often viewed next")


class Ease:
    """A ridge regression of each page on the others (Steck 2019), over the most viewed pages."""

    def __init__(self, usage: Usage, *, penalty: float = 50.0, max_pages: int = 5_000) -> None:
        from scipy.linalg import inv

        counts = usage.sessions.session_counts
        self.pages = largest(counts, min(max_pages, int(np.count_nonzero(counts))))
        self.places = np.full(len(counts), UNKNOWN)
        self.places[self.pages] = np.arange(len(self.pages))
        viewed = _viewed(usage.sessions)[:, self.pages]
        gram = (viewed.T @ viewed).toarray()
        gram[np.diag_indices_from(gram)] += penalty
        self.table = np.ascontiguousarray(inv(gram, overwrite_a=True))
        self.table /= -self.table.diagonal()

    def score(self, visit: Visit, goal: Goal) -> Scores:
        pages, weights = _weighted(visit, goal)
        kept = self.places[pages] != UNKNOWN
        values = weights[kept] @ self.table[self.places[pages[kept]]]
        return _scores(self.pages, values, "often viewed with these pages")


class SessionKnn:
    """The pages of the sessions most like the visit, after V-SKNN (Ludewig and Jannach 2018)."""

    def __init__(self, usage: Usage, *, k: int = 200, recent: int = 2_000) -> None:
        """Each viewed page leads to no more than its `recent` latest sessions."""
        self.k, self.recent = k, recent
        newest_first = np.flatnonzero(usage.sessions.distinct > 1)[::-1]
        self.viewed = _viewed(usage.sessions)[newest_first]
        self.by_page = self.viewed.T.tocsr()
        self.norms = np.sqrt(np.diff(self.viewed.indptr))

    def score(self, visit: Visit, goal: Goal) -> Scores:
        sessions, overlap = _row_sum(self.by_page, *_weighted(visit, goal), self.recent)
        similarity = overlap / self.norms[sessions]
        nearest = largest(similarity, self.k)
        votes = _row_sum(self.viewed, sessions[nearest], similarity[nearest])
        return _scores(*votes, "viewed in similar sessions")


BASELINES = {"markov": Markov, "ease": Ease, "knn": SessionKnn}


def _viewed(sessions: Sessions) -> csr_array:
    return (sessions.weights > 0).astype(np.float32)


def _weighted(visit: Visit, goal: Goal) -> tuple[Ints, Floats]:
    """A visit's known pages, latest first. For `next`, each step back weighs 1/e as much."""
    latest_first = visit.views[visit.views != UNKNOWN][::-1]
    ages = np.sort(np.unique(latest_first, return_index=True)[1])
    return latest_first[ages], np.exp(-ages) if goal == "next" else np.ones(len(ages))


def _row_sum(
    matrix: csr_array, rows: Ints, weights: Floats, width: int | None = None
) -> tuple[Ints, Floats]:
    """The columns and values of a weighted sum of rows, each cut to its first `width` entries."""
    starts = matrix.indptr[rows]
    lengths = (matrix.indptr[rows + 1] - starts).clip(0, width)
    entries = spans(starts, lengths)
    columns, column_of = np.unique(matrix.indices[entries], return_inverse=True)
    sums = np.bincount(column_of, matrix.data[entries] * weights.repeat(lengths))
    return columns, sums.astype(float)


def _scores(pages: Ints, values: Floats, reason: str) -> Scores:
    positive = values > 0
    return Scores(pages[positive], values[positive], lambda chosen: [reason] * len(chosen))
