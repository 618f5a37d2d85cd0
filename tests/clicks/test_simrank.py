from itertools import product

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.sparse import csr_array

from semwum.clicks import simrank as module
from semwum.clicks.clusters import paper_features
from semwum.clicks.simrank import simrank
from semwum.core.errors import SemwumError

WORKED = csr_array([[3, 1, 0], [0, 2, 0], [0, 1, 4]])
PAIRS = np.triu_indices(3, 1)
graphs = arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.integers(0, 3))


def skewed(seed, shape=(120, 70)):
    random = np.random.default_rng(seed)
    chances = np.outer(*(np.arange(1, size + 1) ** -0.5 for size in shape))
    return csr_array((random.random(shape) < chances) * random.integers(1, 9, shape))


def plain_method_two(counts):
    def step(matrix, other):
        result = np.eye(len(matrix))
        for s, t in product(range(len(matrix)), repeat=2):
            pairs = list(product(np.flatnonzero(matrix[s]), np.flatnonzero(matrix[t])))
            if s != t and pairs:
                weights = [matrix[s, i] + matrix[t, j] for i, j in pairs]
                result[s, t] = 0.7 * np.average([other[pair] for pair in pairs], weights=weights)
        return result

    pages = np.eye(counts.shape[1])
    for _ in range(14):
        queries = step(counts, pages)
        pages = step(counts.T, queries)
    return queries, pages


@pytest.mark.parametrize(
    ("weighted", "of_queries", "of_pages"),
    [
        (False, [0.5033, 0.3742, 0.5033], [0.4381, 0.2619, 0.4381]),
        (True, [0.4325, 0.2632, 0.4129], [0.3885, 0.1842, 0.3847]),
    ],
)
def test_worked_example(weighted, of_queries, of_pages):
    queries, pages = simrank(WORKED, weighted=weighted, tolerance=1e-6)
    assert queries[PAIRS] == pytest.approx(of_queries, abs=5e-5)
    assert pages[PAIRS] == pytest.approx(of_pages, abs=5e-5)


def test_worked_features():
    naive, _, weighted = (
        paper_features.click_features(WORKED.T.tocsr(), method) for method in range(3)
    )
    assert pytest.approx(np.array([[1, 0.25, 0], [0, 0.5, 0], [0, 0.25, 1]])) == naive.toarray().T
    assert weighted.T[0] == pytest.approx([1, 0.5320, 0.2632], abs=1e-4)


def test_features_drop_similarities_under_a_hundredth():
    chain = csr_array(np.eye(12) + np.eye(12, k=1))
    similarity = simrank(chain)[1]
    assert 0 < similarity[0, 6] < 0.01 < similarity[0, 2]
    features = paper_features.click_features(chain, 1)
    assert features[0, 8] == 0 and features[0, 2] > 0


@given(graphs)
def test_method_one_agrees_with_networkx(counts):
    size = len(counts)
    graph = networkx.empty_graph(sum(counts.shape))
    graph.add_edges_from((int(q), size + int(p)) for q, p in np.argwhere(counts))
    answer = networkx.simrank_similarity(graph, importance_factor=0.7, tolerance=1e-7)
    expected = np.array([list(row.values()) for row in answer.values()])
    queries, pages = simrank(csr_array(counts), tolerance=1e-6)
    assert queries == pytest.approx(expected[:size, :size], abs=5e-5)
    assert pages == pytest.approx(expected[size:, size:], abs=5e-5)


@given(arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=4), elements=st.integers(0, 5)))
def test_method_two_agrees_with_its_plain_formula(counts):
    found = simrank(csr_array(counts), weighted=True, tolerance=1e-6)
    for ours, expected in zip(found, plain_method_two(counts), strict=True):
        assert ours == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_pruning_is_sparse_and_errs_little_and_only_downwards(weighted, seed):
    counts = skewed(seed)
    exact = simrank(counts, weighted=weighted)[0]
    roomy, tight = (simrank(counts, weighted=weighted, neighbours=n)[0] for n in (120, 30))
    assert np.abs(roomy - exact).max() < 0.01
    assert np.diff(tight.indptr).max() <= 31
    assert (tight - exact).max() < 1e-3
    assert np.abs(tight - exact).mean() < 0.02


def test_a_large_graph_is_pruned_unasked(monkeypatch):
    counts = skewed(0)
    exact = paper_features.click_features(counts, 2)
    monkeypatch.setattr(module, "EXACT_NODES", 100)
    pruned = paper_features.click_features(counts, 2)
    assert isinstance(pruned, csr_array)
    assert pruned.toarray() == pytest.approx(exact, abs=0.02)


def test_a_hub_does_not_fill_the_matrix():
    queries, _ = simrank(csr_array(np.ones((9000, 1))), neighbours=5)
    assert queries.nnz <= 6 * 9000
    assert np.unique(queries.data) == pytest.approx([0.7, 1])


@pytest.mark.parametrize("options", [{"decay": 1}, {"tolerance": 0}, {"neighbours": 0}])
def test_bad_settings_are_refused(options):
    with pytest.raises(SemwumError):
        simrank(WORKED, **options)
