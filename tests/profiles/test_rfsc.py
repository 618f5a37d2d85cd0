import logging
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from profiles.planted import mined, planted
from semwum.core.errors import SemwumError
from semwum.hierarchy import place
from semwum.profiles import RfscSettings
from semwum.profiles.potentials import TASK
from semwum.profiles.rfsc import rfsc
from semwum.sessions import Sessions
from semwum.similarity import SessionVectors, dissimilarity, page_similarity, session_similarity
from similarity.plain import PAGE_MEASURES, SESSION_MEASURES, random_site


def plain_rfsc(distances, accept, reject):
    """On the whole matrix, with identical sessions kept apart and Chiu's middle test."""
    others = [np.delete(row, at) for at, row in enumerate(distances)]
    gamma = np.median([np.median(row) for row in others])
    if not gamma:
        medians = [np.median(row[row > 0]) for row in others if row.any()]
        if not medians:
            return 0, [0], np.ones((1, len(distances)))
        gamma = np.median(medians)
    closeness = np.exp(-4 / gamma**2 * distances**2)
    potential = closeness.sum(axis=1)
    first, prototypes = potential.max(), []
    while True:
        best = np.argmax(potential >= potential.max() - 1e-5 * first)
        ratio = potential[best] / first
        if ratio < reject:
            return gamma, prototypes, closeness[prototypes]
        if ratio > accept or distances[prototypes, best].min() / gamma + ratio >= 1:
            prototypes.append(best)
            potential = potential - potential[best] * closeness[best]
        else:
            potential[best] = 0


@given(
    st.integers(),
    st.integers(1, 2),
    st.sampled_from(PAGE_MEASURES),
    st.sampled_from(SESSION_MEASURES),
    st.sampled_from([(0.5, 0.15), (0.9, 0.05), (0.3, 0.3)]),
)
def test_rfsc_equals_the_plain_algorithm(seed, most_parents, page_name, name, ratios):
    site = random_site(seed, most_parents, session_count=45)
    long = np.flatnonzero(site.sessions.distinct >= 3)
    distances = 1 - site.session_matrix(page_name, name)[np.ix_(long, long)]
    gamma, prototypes, memberships = plain_rfsc(distances * (distances > 1e-5), *ratios)

    found = rfsc(site.sessions, site.measures(page_name, name)[1], RfscSettings(*ratios))
    assert found.gamma == pytest.approx(gamma, abs=1e-5)
    assert found.prototypes.tolist() == long[prototypes].tolist()
    popularity = memberships @ site.sessions.weights[long].toarray() / len(long)
    assert found.popularity == pytest.approx(popularity, abs=1e-4)


def test_a_log_of_several_tasks_equals_the_plain_algorithm():
    site = random_site(5, session_count=1500)
    long, measure = np.flatnonzero(site.sessions.distinct >= 3), site.measures()[1]
    vectors = SessionVectors.of(site.sessions.take(long))
    assert len(vectors.distinct()[0]) > TASK
    distances = dissimilarity(measure, vectors, vectors).astype(float)
    gamma, prototypes, _ = plain_rfsc(distances, 0.1, 0.05)
    found = rfsc(site.sessions, measure, RfscSettings(0.1, 0.05))
    assert found.gamma == pytest.approx(gamma, abs=1e-5)
    assert found.prototypes.tolist() == long[prototypes].tolist()
    assert found.potentials[0] == pytest.approx(
        np.exp(-4 * (distances / gamma) ** 2).sum(1).max(), rel=1e-5
    )


@pytest.mark.parametrize("name", SESSION_MEASURES)
def test_measures_can_be_sent_to_a_cluster(name):
    site = random_site(5)
    measure = site.measures(name=name)[1]
    here, sent = (
        rfsc(site.sessions, m, RfscSettings())
        for m in (measure, pickle.loads(pickle.dumps(measure)))
    )
    assert (here.popularity == sent.popularity).all()


def test_the_ratios_chosen_from_the_data_give_the_same_clusters_again():
    paths = planted(12, 900)[0]
    chosen = mined(paths).clustering
    again = mined(paths, accept=chosen.accept, reject=chosen.reject).clustering
    assert again.prototypes.tolist() == chosen.prototypes.tolist()
    assert len(chosen.prototypes) > len(mined(paths, accept=0.5).clustering.prototypes)


def test_gamma_when_most_sessions_are_identical():
    paths = [["/a", "/b", "/c"]] * 9 + [["/a", "/b", "/d"]]
    assert mined(paths, session_sim="jaccard").clustering.gamma == 0.5


def test_a_measure_that_cannot_tell_sessions_apart_says_so(caplog):
    found = mined(planted(3, 60, folder="/{}-")[0], session_sim="bss")
    assert (found.clustering.gamma, len(found.clustering.prototypes)) == (0, 1)
    assert "cannot tell the sessions apart" in caplog.text


def test_sampling_is_announced_and_keeps_memberships_exact(caplog):
    caplog.set_level(logging.INFO, "semwum")
    sessions = Sessions.of(planted(4, 900)[0])
    tree = place(None, sessions)
    cosine = session_similarity("cosine", tree, page_similarity("url", tree))
    exact = rfsc(sessions, cosine, RfscSettings(sample=300, exact=True))
    assert not exact.sampled
    assert not caplog.text

    sampled = rfsc(sessions, cosine, RfscSettings(sample=300))
    assert f"sample of 300 of {exact.sessions} sessions" in caplog.text
    assert sampled.gamma == pytest.approx(exact.gamma, abs=0.03)
    weights = sessions.weights.toarray()
    unit, long = weights / np.linalg.norm(weights, axis=1, keepdims=True), sessions.distinct >= 3
    memberships = np.exp(-4 * ((1 - unit[sampled.prototypes] @ unit[long].T) / sampled.gamma) ** 2)
    assert sampled.popularity == pytest.approx(memberships @ weights[long] / long.sum(), abs=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {"accept": 0.1, "reject": 0.2},
        {"accept": 1.5},
        {"reject": -1},
        {"accept": float("nan")},
        {"max_profiles": 0},
        {"sample": 0},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(SemwumError):
        RfscSettings(**settings)
