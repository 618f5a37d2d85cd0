"""The shape that all of blend's evidence has: for each cue, some pages and figures about each."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, offsets_of, scaled, spans

NONE = -1  # the cue that calls up nothing
SORTED_ROWS = 10_000  # at a time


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
    def of(cls, strength: csr_array, keep: int | Ints, columns: Iterable[csr_array]) -> "Table":
        """The `keep` strongest entries of each row, with their value in each column's matrix."""
        strength.eliminate_zeros()
        kept = np.minimum(np.diff(strength.indptr), keep)
        targets = np.concatenate(
            [
                _strongest(strength[start : start + SORTED_ROWS], kept[start : start + SORTED_ROWS])
                for start in range(0, len(kept) + 1, SORTED_ROWS)
            ],
            dtype=np.int32,
        )
        rows = np.arange(len(kept), dtype=np.int32).repeat(kept)
        found = [entries(column, rows, targets) for column in columns]
        values = np.array(found, np.float32).reshape(len(found), len(rows)).T.copy()
        return cls(offsets_of(kept), targets, values)

    @cached_property
    def lengths(self) -> Ints:
        """Of each row, and last of NONE's."""
        return np.append(np.diff(self.offsets), [0])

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


def _strongest(strength: csr_array, kept: Ints) -> Ints:
    rows = np.arange(len(kept)).repeat(np.diff(strength.indptr))
    return strength.indices[strongest_first(rows, strength.data)[spans(strength.indptr[:-1], kept)]]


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


def shares(counts: csr_array) -> csr_array:
    """Each count over its row's total plus one, so that a thin row claims less."""
    return scaled(counts, 1 / (counts.sum(axis=1) + 1))
