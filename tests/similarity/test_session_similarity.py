from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semwum.hierarchy import place
from semwum.sessions import Sessions, Visit
from semwum.similarity import SessionVectors, page_similarity, session_similarity
from semwum.similarity.sessions import Cosine, MeanPageSimilarity, WeightedSimilarity
from similarity.plain import PAGE_MEASURES, SESSION_MEASURES, random_site, trails_of
from similarity.thesis import DEPARTMENT, nodes, ontology, tree

A = {5: 0.45, 7: 0.78, 9: 0.98}


def test_the_worked_example_of_significance():
    sessions = Sessions.of([["/a", "/b", "/a", "/c", "/c", "/d"]])
    sizes = np.array([2500, 4000, 1000, 5000.0])
    seconds = np.array([100, 100, 50, 30, 70, 150.0])
    sessions = replace(sessions, pages=replace(sessions.pages, sizes=sizes), seconds=seconds)
    assert sessions.weights.toarray()[0] == pytest.approx([0.75, 0.3333, 1, 0.375], abs=5e-5)


@pytest.mark.parametrize(
    ("a", "b", "wss1", "wss2"),
    [
        ({7: 0.811, 10: 0.756}, {7: 0.291, 10: 0.619}, 0.9283, 0.8987),
        ({7: 0.672, 9: 0.521}, {10: 0.431, 11: 0.542}, 0, 0.8),
        ({7: 0.672, 9: 0.521}, {3: 0.811, 4: 0.289}, 0, 0.3964),
        ({2: 0.491, 7: 0.845}, {3: 0.639, 4: 0.599, 7: 0.825}, 0.5928, 0.5438),
        ({7: 0.439, 9: 0.72, 12: 0.639}, {7: 0.819, 10: 0.563}, 0.3419, 0.7816),
        (A, {5: 0.98, 7: 0.78, 9: 0.65, 12: 0.87}, 0.7643, 0.7795),
        (A, {7: 0.64, 9: 0.89, 10: 0.45}, 0.8696, 0.8318),
    ],
)
def test_the_worked_examples_of_wss(a, b, wss1, wss2):
    site = tree(DEPARTMENT)
    pages, pair = page_similarity("url", site), [trails_of(site.pages, nodes(s)) for s in (a, b)]
    found = [
        m.between(*pair).item()
        for m in (Cosine(), MeanPageSimilarity(pages), WeightedSimilarity(pages))
    ]
    assert found == pytest.approx([wss1, wss2, max(wss1, wss2)], abs=5e-5)


def test_the_worked_example_of_semantic_wss():
    site = ontology()
    a = trails_of(site.pages, {"/profile": 1, "/notes": 0.5})
    b = trails_of(site.pages, {"/syllabus": 0.8, "/apply": 0.4})
    wss = session_similarity("wss", site, page_similarity("sesm", site))
    assert wss.between(a, b).item() == pytest.approx(0.7319, abs=5e-5)


@pytest.mark.parametrize("name", SESSION_MEASURES)
@given(st.integers(), st.integers(1, 2), st.sampled_from(PAGE_MEASURES))
def test_blocks_equal_the_plain_formula(name, seed, most_parents, page_name):
    site = random_site(seed, most_parents, session_count=10)
    trails, few = SessionVectors.of(site.sessions), np.array([7, 2, 3])
    found = site.measures(page_name, name)[1].between(trails, trails.take(few))
    assert found == pytest.approx(site.session_matrix(page_name, name)[:, few], abs=1e-4)


def test_only_ordered_tells_a_path_from_its_reverse():
    sessions = Sessions.of([["/a", "/b", "/c"], ["/c", "/b", "/a"]] * 2)  # so the pages are public
    site = place(None, sessions)
    visit = SessionVectors.of_visit(Visit.of(site.pages, ["/a", "/unknown", "/b", "/c"]))
    for name in ("wss", "bss", "cosine", "jaccard", "ordered"):
        measure = session_similarity(name, site, page_similarity("url", site))
        expected = [1, 0.5 if name == "ordered" else 1] * 2
        assert measure.between(SessionVectors.of(sessions), visit)[:, 0] == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SESSION_MEASURES)
def test_an_empty_session_is_like_no_other(name):
    site = random_site(3)
    empty = SessionVectors.of_visit(Visit.of(site.sessions.pages, []))
    assert not site.measures(name=name)[1].between(SessionVectors.of(site.sessions), empty).any()


def test_identical_sessions_are_counted_together():
    paths = [["/a", "/b"], ["/c"], ["/a", "/b"], ["/a", "/b", "/b"], ["/c"], ["/a", "/b"]]
    firsts, counts = SessionVectors.of(Sessions.of(paths)).distinct()
    assert (firsts.tolist(), counts.tolist()) == ([0, 1, 3], [3, 2, 1])
