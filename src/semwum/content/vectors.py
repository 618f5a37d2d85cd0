"""Term counts as vectors: TF-IDF and latent semantic analysis."""

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, scaled, unit_rows


def idf(counts: csr_array) -> Floats:
    """The smoothed inverse document frequency of each column of a count matrix."""
    texts = np.count_nonzero(np.diff(counts.indptr))
    return 1 + np.log((1 + texts) / (1 + np.bincount(counts.indices, minlength=counts.shape[1])))


def tf_idf(counts: csr_array, weights: Floats) -> csr_array:
    """L2-normalised rows of sublinear term frequency times `weights`."""
    weighted = counts.copy()
    weighted.data = 1 + np.log(weighted.data)
    return unit_rows(scaled(weighted, columns=weights))


def lsa_axes(matrix: csr_array | Floats, dimensions: int) -> Floats:
    """A matrix's leading right singular vectors, as its columns by `dimensions`."""
    from sklearn.utils.extmath import randomized_svd

    if not min(matrix.shape):
        return np.zeros((matrix.shape[1], 1), np.float32)
    dimensions = min(dimensions, *matrix.shape)
    return np.ascontiguousarray(randomized_svd(matrix, dimensions, n_iter=5, random_state=0)[2].T)
