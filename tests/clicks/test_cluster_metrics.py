from dataclasses import astuple

import numpy as np
import pytest
from sklearn.metrics import silhouette_score

from semwum.clicks.clusters.consensus import silhouette
from semwum.clicks.clusters.metrics import evaluate, score
from semwum.clicks.weighting import kernel_alignment
from semwum.core.arrays import unit_vectors


def test_worked_scores():
    clusters, labels = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 0, 1, 1, -1])
    expected = (4 / 5, (3 / 4 + 1) / 2, (3 / 4 + 1) / 2, (1 + 1 / 2) / 2, (6 / 7 + 2 / 3) / 2)
    assert astuple(score(clusters, labels))[:5] == pytest.approx(expected)


def test_seeds_are_averaged_beside_the_baseline():
    labels = np.array([0, 0, 0, 1])
    result = evaluate([labels, np.array([0, 0, 1, 1])], labels)
    assert (result.mean.purity, result.deviation.purity) == (0.875, 0.125)
    assert (result.baseline.purity, result.baseline.recall, result.baseline.nmi) == (0.75, 1, 0)


def test_worked_nmi():
    """Two bits in the clusters and one in the labels, of which they share one."""
    assert score(np.array([0, 1, 2, 3, 3]), np.array([0, 0, 1, 1, -1])).nmi == pytest.approx(2 / 3)


def test_silhouette_agrees_with_scikit_learn():
    vectors = unit_vectors(np.random.default_rng(0).normal(size=(40, 5)))
    clusters = np.r_[vectors[:-1, :3].argmax(axis=1), 3]
    expected = silhouette_score(vectors, clusters, metric="cosine")
    assert silhouette(vectors, clusters) == pytest.approx(expected)


def test_alignment_is_the_cosine_of_centred_pairwise_products():
    one, noise = np.random.default_rng(0).normal(size=(2, 30, 4))
    centred = [vectors - vectors.mean(axis=0) for vectors in (one, one + noise)]
    pairs = unit_vectors(np.array([(x @ x.T)[np.triu_indices(30, 1)] for x in centred]))
    assert kernel_alignment(one, one + noise) == pytest.approx(pairs[0] @ pairs[1])
