"""The paper's features, LSA and k-means, as published: nothing is normalised."""

import warnings
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from semwum.clicks.features import ItemFeatures
from semwum.clicks.simrank import simrank
from semwum.content import lsa_axes
from semwum.core.arrays import TINY, Floats, Ints, Mask, row_shares, top_n_product

FEATURES = ("R0", "R1", "R2", "L", "C0", "C1", "C2")
THRESHOLD = 0.01
_MAX_FEATURES = 500  # for each item, where SimRank was pruned

Matrix: TypeAlias = csr_array | Floats


def click_features(clicks: csr_array, method: int) -> Matrix:
    """R0, R1 or R2 for the rows of `clicks`: `W'`, or `W' S` with S from Method I or II."""
    naive = row_shares(clicks)
    if method == 0:
        return naive
    similarity = simrank(clicks, weighted=method == 2)[1]
    if isinstance(similarity, np.ndarray):
        return naive @ np.where(similarity >= THRESHOLD, similarity, 0)
    return top_n_product(naive, similarity * (similarity >= THRESHOLD), _MAX_FEATURES)


def lexical_features(features: ItemFeatures, stop: Mask) -> csr_array:
    """L: whether an item has each stem. A query also has those of the page it leads to most."""
    words = features.words
    if features.page_terms is not None:
        words = words + features.page_terms[features.clicks.argmax(axis=1)]
    return (words[:, ~stop] > 0).astype(np.float32)


def combined(clicks: Matrix, lexical: csr_array, weight: float) -> Matrix:
    """C: both side by side, scaled so that the clicks hold `weight` of the sum of squares."""
    parts = [
        part * float(share / max((part**2).sum(), TINY)) ** 0.5
        for part, share in ((clicks, weight), (lexical, 1 - weight))
    ]
    return hstack([part if issparse(part) else csr_array(part) for part in parts], format="csr")


def lsa(features: Matrix, dimensions: int) -> Floats:
    return features @ lsa_axes(features, dimensions)


def k_means(vectors: Floats, count: int, seed: int = 0) -> Ints:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(count, n_init=1, random_state=seed).fit_predict(vectors)
