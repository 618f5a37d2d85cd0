"""The top-k index that blend's statistics are kept in, and helpers for sparse counts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, Mask, offsets_of, scaled, spans
from semwum.sessions import UNKNOWN

# No page: padding, an unknown page, or what comes before a session. It is -1 and has no entries,
# so arrays that it indexes have a last element for it.
NONE = UNKNOWN

_BLOCK_ITEMS = 500_000  # counted at once, which bounds the memory for a large log


class Postings(NamedTuple):
    """The entries that some keys have in an index, key after key."""

    lengths: Ints  # positions by queries: the entries of each key
    targets: Ints
    entries: Ints  # their rows in `values`
    values: Floats


@dataclass(frozen=True, eq=False)
class TopKIndex:
    """For each key, its strongest targets in falling order, each with a row of values.

    A target here is a page that a key leads to. In training it is a query's right answer.
    """

    offsets: Ints  # key k has the entries from offsets[k] up to offsets[k + 1]
    targets: Ints
    values: Floats  # entries by columns

    @classmethod
    def of(
        cls, columns: Sequence[csr_array], weights: Sequence[float], k: Ints, allowed: Mask
    ) -> "TopKIndex":
        """Index the `k[key]` targets of each key that are `allowed` and strongest.

        Each of `columns` is keys by targets. A strength is their sum with these `weights`.
        """
        sizes = np.diff(sum(column.indptr.astype(np.int64) for column in columns))
        most, offsets = np.minimum(sizes, k).sum(), np.zeros(len(sizes) + 1, np.int64)
        # Filling these in place takes half the memory of joining blocks.
        targets, values = np.empty(most, np.int32), np.empty((most, len(columns)), np.float32)
        for start, end in blocks(sizes):
            keys, found, table = _table([column[start:end] for column in columns])
            strengths = table @ np.array(weights, np.float32) * allowed[found]
            kept = strongest(keys, strengths, k[start:end])
            lengths = np.bincount(keys[kept], minlength=end - start)
            offsets[start : end + 1] = offsets[start] + offsets_of(lengths)
            filled = slice(offsets[start], offsets[end])
            targets[filled], values[filled] = found[kept], table.take(kept, 0)
        return cls(offsets, targets[: offsets[-1]], values[: offsets[-1]])

    @cached_property
    def lengths(self) -> Ints:
        """The number of entries of each key."""
        return np.append(np.diff(self.offsets), [0])

    def lookup(self, keys: Ints, limits: Ints | int) -> Postings:
        """The entries of `keys` (positions by queries), and at most `limits` for each."""
        lengths = np.minimum(self.lengths[keys], limits)
        entries = spans(self.offsets[keys].ravel(), lengths.ravel())
        return Postings(lengths, self.targets.take(entries), entries, self.values)


def _table(matrices: Sequence[csr_array]) -> tuple[Ints, Ints, Floats]:
    """The row and column of each cell that any matrix fills, and its value in each of them."""
    parts, width = [matrix.tocoo() for matrix in matrices], matrices[0].shape[1]
    cells, numbers = numbered(np.concatenate([p.row * np.int64(width) + p.col for p in parts]))
    values = np.zeros((len(cells), len(parts)), np.float32)
    part_of = np.arange(len(parts)).repeat([part.nnz for part in parts])
    values[numbers, part_of] = np.concatenate([part.data for part in parts])
    return *np.divmod(cells, width), values


def blocks(sizes: Ints) -> Iterator[tuple[int, int]]:
    """The start and end of one or more runs of rows, each small enough to count at once."""
    starts = np.flatnonzero(np.diff(sizes.cumsum() // _BLOCK_ITEMS)) + 1
    return pairwise([0, *starts.tolist(), len(sizes)])


def joined(parts: Iterable[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """The first arrays of all the parts as one, then the second arrays, and so on."""
    return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]


def numbered(cells: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with the inverse, but quicker: each cell is sorted with its place in it."""
    bits = len(cells).bit_length()
    packed = (cells << bits) + np.arange(len(cells))
    packed.sort()
    ordered = packed >> bits
    is_first = np.empty(len(cells), bool)
    is_first[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    numbers = np.empty(len(cells), np.intp)
    numbers[packed & (1 << bits) - 1] = is_first.cumsum() - 1
    return ordered[is_first], numbers


def strongest(groups: Ints, values: np.ndarray, counts: Ints) -> Ints:
    """Where each group's `counts[group]` largest positive values are, by group, largest first."""
    bits = values.astype(np.float32).view(np.int32)  # positive floats sort as their bits do
    order = ((groups.astype(np.int64) << 32) - bits).argsort(kind="stable")
    starts = offsets_of(np.bincount(groups, minlength=len(counts)))[:-1]
    positive = np.bincount(groups[values > 0], minlength=len(counts))
    return order[spans(starts, np.minimum(positive, counts))]


def count_matrix(
    rows: Ints, columns: Ints, shape: tuple[int, int], weights: Floats | float = 1
) -> csr_array:
    """The total weight of each (row, column)."""
    values = np.broadcast_to(np.asarray(weights, np.float32), len(rows))
    cells = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return csr_array((values, cells), shape=shape)


def row_rates(counts: csr_array) -> csr_array:
    """Each count over its row's total plus one."""
    return scaled(counts, 1 / (counts.sum(axis=1) + 1))
