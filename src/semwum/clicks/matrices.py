"""Small matrix operations for clustering and search."""

from contextlib import AbstractContextManager

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import TINY, Floats, Ints, largest, scaled


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread: more gain little on thin matrices, and stall a busy machine."""
    import scipy.linalg  # noqa: F401  (it brings a BLAS of its own, which must be loaded first)
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def l1_normalised(matrix: csr_array) -> csr_array:
    """Each row scaled to sum 1."""
    return scaled(matrix, rows=1 / np.maximum(matrix.sum(axis=1), TINY))


def l2_normalised(vectors: Floats) -> Floats:
    """Each row scaled to length 1. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, TINY)[:, None]


def indicator(groups: Ints) -> csr_array:
    """Groups by items: 1 where an item is in a group."""
    size = len(groups)
    shape = (int(groups.max()) + 1, size)
    return csr_array((np.ones(size, np.float32), (groups, np.arange(size))), shape=shape)


def top_positive(scores: Floats, top: int) -> Ints:
    """The places of the highest scores above zero, highest first. Ties go by place."""
    places = largest(scores, top)
    return places[scores[places] > 0]
