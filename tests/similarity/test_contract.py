"""A plug-in similarity that breaks its contract is refused, and one that keeps it is not."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array

from profiles.planted import mined, planted
from semwum.core.errors import SemwumError
from semwum.similarity import page_similarities, session_similarities
from semwum.similarity.sessions import Cosine

PATHS = planted(2, 100, pages=6)[0]
FAULTS = {
    "shape": lambda values: values[1:],
    "NumPy array": csr_array,
    "NaN": lambda values: np.where(values == 0, np.nan, values),
    "between 0 and 1": lambda values: 2 * values - 0.5,
    "not symmetric": lambda values: values + np.triu(1 - values, 1) / 2,
    "0 to itself": lambda values: 1 - values,
    "0.5 to itself": lambda values: values / 2,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_page_similarity_is_refused(monkeypatch, fault):
    def factory(hierarchy):
        matrix = FAULTS[fault](np.eye(len(hierarchy.pages)))
        return SimpleNamespace(multiply=lambda block: matrix @ block)

    monkeypatch.setitem(page_similarities.factories, "mine", factory)
    with pytest.raises(SemwumError, match=f"page similarity 'mine' .*{fault}"):
        mined(PATHS, page_sim="mine")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_session_similarity_is_refused(monkeypatch, fault):
    measure = SimpleNamespace(between=lambda a, b: FAULTS[fault](Cosine().between(a, b).round(4)))
    monkeypatch.setitem(session_similarities.factories, "mine", lambda hierarchy, pages: measure)
    with pytest.raises(SemwumError, match=f"session similarity 'mine' .*{fault}"):
        mined(PATHS, session_sim="mine")


def test_a_measure_without_its_method_is_refused(monkeypatch):
    monkeypatch.setitem(page_similarities.factories, "mine", lambda hierarchy: np.eye(2))
    with pytest.raises(SemwumError, match="`multiply` is missing from the ndarray"):
        mined(PATHS, page_sim="mine")


@pytest.mark.parametrize(
    ("option", "registry", "name"),
    [("page_sim", page_similarities, name) for name in sorted(page_similarities.built_in)]
    + [("session_sim", session_similarities, n) for n in sorted(session_similarities.built_in)],
)
def test_each_built_in_measure_passes_as_a_plug_in(monkeypatch, option, registry, name):
    monkeypatch.setitem(registry.factories, "mine", registry[name])
    assert mined(PATHS, **{option: "mine"}).profiles == mined(PATHS, **{option: name}).profiles
