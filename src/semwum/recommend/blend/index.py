"""The top-k index that all of blend's statistics are kept in, and helpers for sparse counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, offsets_of, scaled, spans, top_n
from semwum.sessions import UNKNOWN

# No page: padding, an unknown page, or what comes before a session. It is -1 and has no entries,
# so arrays that it indexes have a last element for it.
NONE = UNKNOWN


class Postings(NamedTuple):
    """The entries that a lookup returned. Each array has one row for each."""

    positions: Ints  # which of its query's keys returned it
    queries: Ints
    targets: Ints
    values: Floats  # entries by columns


@dataclass(frozen=True, eq=False)
class TopKIndex:
    """For each key, its strongest targets in falling order, each with a row of values.

    A target here is a page that a key leads to. In training it is a query's right answer.
    """

    offsets: Ints  # key k has the entries from offsets[k] up to offsets[k + 1]
    targets: Ints
    values: Floats  # entries by columns

    @classmethod
    def of(cls, strength: csr_array, k: int | Ints, columns: Iterable[csr_array]) -> "TopKIndex":
        """Index the `k` largest entries of each row of `strength`, a matrix of keys by targets.

        Each matrix in `columns` has the same shape, and gives one column of the values.
        """
        top = top_n(strength, int(np.max(k, initial=1)))
        kept = np.minimum(np.diff(top.indptr), k)
        targets = top.indices[spans(top.indptr[:-1], kept)].astype(np.int32)
        rows = np.arange(len(kept), dtype=np.int32).repeat(kept)
        found = [entries(column, rows, targets) for column in columns]
        values = np.array(found, np.float32).reshape(len(found), len(rows)).T.copy()
        return cls(offsets_of(kept), targets, values)

    @cached_property
    def lengths(self) -> Ints:
        """The number of entries of each key."""
        return np.append(np.diff(self.offsets), [0])

    def lookup(self, keys: Ints, limits: Ints | None = None) -> Postings:
        """The entries of `keys` (positions by queries), and at most `limits` for each."""
        lengths = self.lengths[keys]
        lengths = (lengths if limits is None else np.minimum(lengths, limits)).ravel()
        at = spans(self.offsets[keys].ravel(), lengths)
        positions, queries = _grid(*keys.shape)
        targets, values = self.targets.take(at), self.values.take(at, 0)
        return Postings(positions.repeat(lengths), queries.repeat(lengths), targets, values)


@lru_cache(64)
def _grid(positions: int, queries: int) -> tuple[Ints, Ints]:
    return np.divmod(np.arange(positions * queries), queries)


def grouped_order(groups: Ints, values: Floats) -> Ints:
    """The order by group, then by falling value. Positive floats sort as their bits do."""
    bits = values.astype(np.float32).view(np.int32)
    return ((groups.astype(np.int64) << 32) - bits).argsort(kind="stable")


def count_matrix(
    rows: Ints, columns: Ints, shape: tuple[int, int], weights: Floats | float = 1
) -> csr_array:
    """The total weight of each (row, column)."""
    values = np.broadcast_to(np.asarray(weights, np.float32), len(rows))
    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def entries(matrix: csr_array, rows: Ints, columns: Ints) -> Floats:
    """The value at each (row, column)."""
    matrix.sum_duplicates()  # sorted rows are searched, not scanned
    return matrix[rows, columns] if len(rows) else np.zeros(0)


def row_rates(counts: csr_array) -> csr_array:
    """Each count over its row's total plus one."""
    return scaled(counts, 1 / (counts.sum(axis=1) + 1))
