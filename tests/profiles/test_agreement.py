import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from semwum.profiles.agreement import adjusted_rand_index, contingency, jaccard, recurrence


@pytest.mark.parametrize("seed", range(20))
def test_the_adjusted_rand_index_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    first = rng.integers(1 + seed % 4, size=50)
    second = np.where(rng.random(50) < seed / 20, first, rng.integers(1 + seed % 3, size=50))
    found = adjusted_rand_index(contingency(first, second, (4, 5)))
    assert found == pytest.approx(adjusted_rand_score(first, second))


def test_a_group_recurs_in_parts_but_not_inside_a_larger_one():
    table = np.array([[5, 5, 0], [0, 0, 2], [0, 0, 8]])
    assert jaccard(table).max(axis=1).tolist() == [0.5, 0.2, 0.8]
    assert recurrence(table).tolist() == [1.0, 0.2, 0.8]
