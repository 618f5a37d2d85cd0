"""Sessions as sparse vectors over pages, in the forms that the session similarities need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array

from semwum.core.arrays import Floats, Ints, first_places, offsets_of, spans
from semwum.core.wording import counted
from semwum.sessions import UNKNOWN, Sessions, Visit
from semwum.similarity.unique_rows import equal_rows


class InvertedIndex:
    """A sparse matrix of sessions by integer keys, stored key by key for fast inner products."""

    def __init__(self, sessions: Ints, keys: Ints, values: Floats, count: int) -> None:
        self.keys, key_at = np.unique(keys, return_inverse=True)
        at = (sessions.astype(np.int32), key_at.astype(np.int32))
        self.matrix = csc_array((values.astype(np.float32), at), (count, len(self.keys)))

    def dot(self, few: "InvertedIndex") -> Floats:
        """The inner product of each of these sessions with each of a few others."""
        at = self.keys.searchsorted(few.keys)
        found = at < len(self.keys)
        found[found] = self.keys[at[found]] == few.keys[found]
        return self.matrix[:, at[found]] @ few.matrix.toarray().T[found]


@dataclass(frozen=True, eq=False)
class SessionVectors:
    """The sessions that a session similarity is given.

    Attributes
    ----------
    weights : scipy.sparse.csr_array
        Sessions by pages: the significance of each viewed page.
    turns : numpy.ndarray
        The order of first views, laid out as `weights.data`: 0 for a session's first page.

    Examples
    --------
    >>> from semwum import Sessions
    >>> vectors = SessionVectors.of(Sessions.of([["/a", "/b"], ["/b", "/a", "/b"]]))
    >>> vectors, vectors.turns.tolist()
    (<SessionVectors of 2 sessions>, [0, 1, 1, 0])
    """

    weights: csr_array
    turns: Ints

    @classmethod
    def of(cls, sessions: Sessions) -> "SessionVectors":
        return cls._from_views(sessions.weights, sessions.rows, sessions.views)

    @classmethod
    def of_visit(cls, visit: Visit) -> "SessionVectors":
        views = visit.views[visit.views != UNKNOWN]
        return cls._from_views(visit.weights, np.zeros_like(views), views)

    @classmethod
    def _from_views(cls, weights: csr_array, rows: Ints, views: Ints) -> "SessionVectors":
        firsts = first_places(rows, views, weights.shape[1])
        is_first = np.zeros(len(views), bool)
        is_first[firsts] = True
        turns = is_first.cumsum()[firsts] - 1 - weights.indptr[rows[firsts]]
        return cls(weights, turns.astype(np.int32))

    def __repr__(self) -> str:
        return f"<SessionVectors of {counted(len(self), 'session')}>"

    def __len__(self) -> int:
        return self.weights.shape[0]

    def take(self, chosen: Ints) -> "SessionVectors":
        lengths = self.lengths[chosen]
        at = spans(self.weights.indptr[chosen], lengths)
        rows = (self.weights.data[at], self.weights.indices[at], offsets_of(lengths))
        return SessionVectors(csr_array(rows, (len(chosen), self.weights.shape[1])), self.turns[at])

    def distinct(self) -> tuple[Ints, Ints]:
        """The first of each set of identical sessions, and the size of that set."""
        weights = self.weights
        firsts, sets = equal_rows(weights.indptr, weights.indices, weights.data, self.turns)
        return firsts, np.bincount(sets)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.weights.indptr)

    @cached_property
    def rows(self) -> Ints:
        """The session of each entry."""
        return np.arange(len(self)).repeat(self.lengths)

    def row_sums(self, values: Floats) -> Floats:
        """Each session's sum of some values that are laid out as `weights.data`."""
        return np.bincount(self.rows, values, len(self)).astype(float)

    @cached_property
    def sums(self) -> Floats:
        return self.row_sums(self.weights.data)

    @cached_property
    def norms(self) -> Floats:
        return np.sqrt(self.row_sums(self.weights.data**2))

    @cached_property
    def proportions(self) -> csr_array:
        """Each session's weights, scaled to sum 1."""
        return self._with_values((self.weights.data / self.sums[self.rows]).astype(np.float32))

    @cached_property
    def unit_vectors(self) -> InvertedIndex:
        """Each session's weights, scaled to length 1."""
        values = self.weights.data / self.norms[self.rows]
        return InvertedIndex(self.rows, self.weights.indices, values, len(self))

    @cached_property
    def viewed(self) -> InvertedIndex:
        """1 for each page of a session."""
        return InvertedIndex(self.rows, self.weights.indices, np.ones(self.weights.nnz), len(self))

    @cached_property
    def unweighted(self) -> "SessionVectors":
        return SessionVectors(self._with_values(np.ones(self.weights.nnz)), self.turns)

    @cached_property
    def transitions(self) -> InvertedIndex:
        """Each session's steps from one new page to the next, scaled to length 1."""
        path = np.empty(self.weights.nnz, np.int64)
        path[self.weights.indptr[self.rows] + self.turns] = self.weights.indices
        within = np.flatnonzero(self.rows[1:] == self.rows[:-1])
        rows, keys = self.rows[within], path[within] * self.weights.shape[1] + path[within + 1]
        return InvertedIndex(rows, keys, (self.lengths[rows] - 1) ** -0.5, len(self))

    def _with_values(self, values: Floats) -> csr_array:
        return csr_array((values, self.weights.indices, self.weights.indptr), self.weights.shape)
