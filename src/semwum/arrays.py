"""Array types, and small steps on arrays that NumPy and SciPy lack."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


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


def largest(values: Floats, count: int) -> Ints:
    """The positions of the largest values, largest first; the earlier of any that are equal."""
    cut = len(values) - count
    if cut < 500:  # sorting so few is quicker than selecting first
        return (-values).argsort(kind="stable")[:count]
    contenders = np.flatnonzero(values >= np.partition(values, cut)[cut])
    return contenders[(-values[contenders]).argsort(kind="stable")[:count]]


def scaled(
    matrix: csr_array, rows: Floats | Mask | None = None, columns: Floats | Mask | None = None
) -> csr_array:
    """A single-precision copy with each row and each column multiplied by its factor."""
    matrix = matrix.tocsr().astype(np.float32)
    if rows is not None:
        matrix.data *= rows.repeat(np.diff(matrix.indptr))
    if columns is not None:
        matrix.data *= columns[matrix.indices]
    matrix.eliminate_zeros()
    return matrix
