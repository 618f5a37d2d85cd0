"""Array types, and small steps on arrays that NumPy and SciPy lack."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy  # its `sparse` loads on first use, which reading logs never comes to
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]

TINY = 1e-20  # stands in for a divisor of zero


def offsets_of(lengths: Ints) -> Ints:
    """Where each of some rows starts when they are laid end to end, then where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start .. start + length`, joined."""
    ends = lengths.cumsum()
    shifts = (starts - ends + lengths).repeat(lengths)
    return shifts + np.arange(len(shifts))


def batches(items: Ints, size: int) -> Iterator[Ints]:
    return (items[start : start + size] for start in range(0, len(items), size))


def descending(values: Floats | Ints) -> Ints:
    """The positions of all the values, largest first; the earlier of any that are equal."""
    return (-values).argsort(kind="stable")


def largest(values: Floats | Ints, count: int) -> Ints:
    """The first `count` of `descending`, without sorting the others."""
    cut = len(values) - count
    if cut < 500:  # sorting so few is quicker than selecting first
        return descending(values)[:count]
    contenders = np.flatnonzero(values >= np.partition(values, cut)[cut])
    return contenders[descending(values[contenders])[:count]]


def largest_positive(values: Floats | Ints, count: int) -> Ints:
    """The positions of up to `count` of the largest values above 0, largest first."""
    top = largest(values, count)
    return top[values[top] > 0]


def first_places(rows: Ints, columns: Ints, width: int) -> Ints:
    """Where each distinct (row, column) first occurs, in order of row and then column."""
    return np.unique(rows * np.int64(width) + columns, return_index=True)[1]


def scrambled(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Numbers that look random, by the finaliser of SplitMix64. Models store what it gives."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def columns_of(matrix: scipy.sparse.csr_array, row: int) -> Ints:
    """The columns in which a row has entries."""
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def group_members(groups: Ints, count: int = 0) -> scipy.sparse.csr_array:
    """Groups by items: 1 where an item is in a group. There are at least `count` groups."""
    shape = max(count, int(groups.max(initial=-1)) + 1), len(groups)
    ones, offsets = np.ones(len(groups), np.float32), np.arange(len(groups) + 1, dtype=np.int32)
    columns = ones, groups.astype(np.int32, copy=False), offsets
    return scipy.sparse.csc_array(columns, shape).tocsr()


def scaled(
    matrix: scipy.sparse.csr_array,
    rows: np.ndarray | None = None,
    columns: np.ndarray | None = None,
) -> scipy.sparse.csr_array:
    """A single-precision copy with each row and each column multiplied by its factor."""
    matrix = matrix.tocsr().astype(np.float32)
    if rows is not None:
        matrix.data *= rows.repeat(np.diff(matrix.indptr))
    if columns is not None:
        matrix.data *= columns[matrix.indices]
    matrix.eliminate_zeros()
    return matrix


def unit_rows(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """Each row scaled to length 1."""
    return scaled(matrix, rows=np.maximum(matrix.power(2).sum(axis=1), TINY) ** -0.5)


def unit_vectors(vectors: Floats) -> Floats:
    """As `unit_rows`, for a dense array. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, TINY)[:, None]


def row_shares(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """Each row scaled to sum 1."""
    return scaled(matrix, rows=1 / np.maximum(matrix.sum(axis=1), TINY))


def top_n_product(
    left: scipy.sparse.csr_array,
    right: scipy.sparse.csr_array,
    top: int,
    floor: float = 0,
) -> scipy.sparse.csr_array:
    """The `top` largest entries above `floor` in each row of `left @ right`, largest first.

    The other entries are never formed.
    """
    from sparse_dot_topn import sp_matmul_topn

    from semwum.runtime.workers import CORES

    factors = (  # it takes only SciPy's older type, with one type of index
        scipy.sparse.csr_matrix((m.data, m.indices, m.indptr), m.shape)
        for m in (left.tocsr(), right.tocsr())
    )
    product = sp_matmul_topn(*factors, top, threshold=floor, sort=True, n_threads=CORES)
    return scipy.sparse.csr_array(product)


def top_n(matrix: scipy.sparse.csr_array, top: int) -> scipy.sparse.csr_array:
    """The `top` largest positive entries of each row, largest first."""
    return top_n_product(matrix, scipy.sparse.eye_array(matrix.shape[1], dtype=matrix.dtype), top)


def without_diagonal(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """The same matrix, changed in place to have no entry on its diagonal."""
    matrix.data[matrix.indices == np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))] = 0
    matrix.eliminate_zeros()
    return matrix
