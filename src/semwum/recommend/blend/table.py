"""The shape that all of blend's evidence has: for each cue, some pages and figures about each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, offsets_of, spans

NONE = -1  # the cue that calls up nothing


class Hits(NamedTuple):
    """The entries that a block of cues calls up."""

    places: Ints  # which of its case's cues called it
    cases: Ints
    targets: Ints
    values: Floats


@dataclass(frozen=True, eq=False)
class Table:
    """Ragged rows, each with its strongest entry first."""

    offsets: Ints
    targets: Ints
    values: Floats  # entries by columns

    @classmethod
    def of(cls, strength: csr_array, keep: int | Ints, columns: Sequence[csr_array]) -> "Table":
        """The `keep` strongest entries of each row, with their value in each column's matrix."""
        strength.eliminate_zeros()
        lengths = np.diff(strength.indptr)
        rows = np.arange(len(lengths)).repeat(lengths)
        kept = np.minimum(lengths, keep)
        chosen = strongest_first(rows, strength.data)[spans(strength.indptr[:-1], kept)]
        rows, targets = rows[chosen], strength.indices[chosen].astype(np.int32)
        values = np.zeros((len(chosen), len(columns)), np.float32)
        for at, column in enumerate(columns):
            values[:, at] = entries(column, rows, targets)
        return cls(offsets_of(kept), targets, values)

    @cached_property
    def lengths(self) -> Ints:
        """Of each row, and last of NONE's."""
        return np.append(np.diff(self.offsets), 0)

    def hits(self, cues: Ints, limits: Ints | None = None) -> Hits:
        """The rows of `cues` (places by cases), each cut to its limit."""
        lengths = self.lengths[cues]
        lengths = (lengths if limits is None else np.minimum(lengths, limits)).ravel()
        at = spans(self.offsets[cues].ravel(), lengths)
        places, cases = _grid(*cues.shape)
        targets, values = self.targets.take(at), self.values.take(at, 0)
        return Hits(places.repeat(lengths), cases.repeat(lengths), targets, values)


@lru_cache(64)
def _grid(places: int, cases: int) -> tuple[Ints, Ints]:
    return np.divmod(np.arange(places * cases), cases)


def strongest_first(groups: Ints, strengths: Floats) -> Ints:
    """The order by group, then by falling strength. Positive floats sort as their bits do."""
    bits = strengths.astype(np.float32).view(np.int32)
    return ((groups.astype(np.int64) << 32) - bits).argsort(kind="stable")


def tally(
    rows: Ints, columns: Ints, shape: tuple[int, int], weights: Floats | float = 1
) -> csr_array:
    """The total weight of each (row, column)."""
    values = np.broadcast_to(np.asarray(weights, np.float32), len(rows))
    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def entries(matrix: csr_array, rows: Ints, columns: Ints) -> Floats:
    matrix.sum_duplicates()  # sorted rows are searched, not scanned
    return matrix[rows, columns] if len(rows) else np.zeros(0)


def scaled(
    matrix: csr_array, rows: np.ndarray | None = None, columns: np.ndarray | None = None
) -> csr_array:
    """The matrix with its rows and columns multiplied by these factors."""
    result = matrix.tocsr(copy=True).astype(np.float32, copy=False)
    if rows is not None:
        result.data *= rows.repeat(np.diff(result.indptr))
    if columns is not None:
        result.data *= columns[result.indices]
    return result


def shares(counts: csr_array) -> csr_array:
    """Each count over its row's total plus one, so that a thin row claims less."""
    return scaled(counts, 1 / (counts.sum(axis=1) + 1))
