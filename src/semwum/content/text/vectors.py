"""Term counts as vectors: TF-IDF and latent semantic analysis."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np
from scipy.sparse import csr_array

from semwum.content.text.terms import Language, count_terms
from semwum.core.arrays import Floats, scaled, unit_rows, unit_vectors

DIMENSIONS = 200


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


def lsa_vectors(
    pages: Sequence[str], descriptions: Sequence[str], language: Language
) -> tuple[Floats, Floats]:
    """Unit vectors of pages, and of other texts in the pages' space. Zeros where no word counts."""
    counts, vocabulary = count_terms([*pages, *descriptions], language)
    counts = scaled(counts, columns=vocabulary.is_word & ~vocabulary.is_stop_word)
    linking = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) > 1)
    counts = counts[:, linking]
    rows = tf_idf(counts, idf(counts[: len(pages)]))
    vectors = unit_vectors(rows @ lsa_axes(rows[: len(pages)], DIMENSIONS))
    return vectors[: len(pages)], vectors[len(pages) :]


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread: more gain little on thin matrices, and stall a busy machine."""
    import scipy.linalg  # noqa: F401  (it brings a BLAS of its own, which must be loaded first)
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")
