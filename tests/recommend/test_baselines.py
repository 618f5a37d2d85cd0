from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from semwum import Sessions
from semwum.recommend import MethodSpec
from semwum.sessions import Visit

random = np.random.default_rng(0)
PATHS = [[f"/{n}" for n in random.integers(0, 9, random.integers(1, 7))] for _ in range(80)]
SESSIONS = Sessions.of(PATHS)


def scores(method, urls, goal, **options):
    recommender = MethodSpec(method, options).build(SimpleNamespace(sessions=SESSIONS))
    found = recommender.score(Visit.of(SESSIONS.pages, urls), goal)
    pages = (SESSIONS.pages.urls[page] for page in found.pages)
    return {
        page: value for page, value in zip(pages, found.values, strict=True) if page not in urls
    }


def test_markov_gives_the_chance_of_each_step():
    steps = Counter(after for path in PATHS for before, after in pairwise(path) if before == "/2")
    expected = {page: n / steps.total() for page, n in steps.items() if page not in ("/1", "/2")}
    assert scores("markov", ["/2", "/1", "/2", "/new"], "next") == pytest.approx(expected)


def test_ease_is_a_ridge_regression_of_each_page_on_the_others():
    urls, expected = SESSIONS.pages.urls, {}
    for page in set(urls) - {"/1", "/2"}:
        others = [url for url in urls if url != page]
        viewed = [[url in path for url in others] for path in PATHS]
        ridge = Ridge(5, fit_intercept=False).fit(viewed, [page in path for path in PATHS])
        expected[page] = ridge.predict([[url in ("/1", "/2") for url in others]])[0]
    positive = {page: value for page, value in expected.items() if value > 0}
    assert scores("ease", ["/1", "/2"], "related", penalty=5) == pytest.approx(positive, abs=1e-5)


def test_ease_keeps_to_the_most_viewed_pages():
    counts = Counter(page for path in PATHS for page in set(path))
    first, *rest = [page for page, _ in counts.most_common(3)]
    assert set(scores("ease", [first], "next", max_pages=3)) == set(rest)


@pytest.mark.parametrize("recent", [3, 1000])
def test_knn_sums_the_similarity_of_the_neighbours(recent):
    expected, usable = Counter(), [set(path) for path in PATHS if len(set(path)) > 1]
    for viewed, weight in (("/2", 1), ("/1", np.exp(-1))):
        for pages in [pages for pages in usable if viewed in pages][-recent:]:
            expected.update(dict.fromkeys(pages - {"/1", "/2"}, weight / len(pages) ** 0.5))
    assert scores("knn", ["/1", "/2"], "next", recent=recent) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["markov", "ease", "knn"])
@pytest.mark.parametrize("urls", [[], ["/new"]])
def test_an_unknown_visit_gets_no_scores(method, urls):
    assert scores(method, urls, "next") == scores(method, urls, "related") == {}
