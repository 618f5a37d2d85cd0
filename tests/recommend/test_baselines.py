from collections import Counter
from itertools import combinations, pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from semwum import Sessions
from semwum.content import Site, SitePage
from semwum.model import fit
from semwum.recommend import MethodSpec
from semwum.sessions import Visit

random = np.random.default_rng(0)
PATHS = [[f"/{n}" for n in random.integers(0, 9, random.integers(1, 7))] for _ in range(80)]
SESSIONS = Sessions.of(PATHS)
VISITS = [["/4"], ["/1", "/2"], ["/7", "/0", "/7", "/5"]]


def scores(method, urls, goal, **options):
    recommender = MethodSpec(method, options).build(SimpleNamespace(sessions=SESSIONS))
    found = recommender.score(Visit.of(SESSIONS.pages, urls), goal)
    pages = (SESSIONS.pages.urls[page] for page in found.pages)
    return {
        page: value for page, value in zip(pages, found.values, strict=True) if page not in urls
    }


def unseen(values, urls):
    return {page: value for page, value in values.items() if page not in urls and value > 0}


def decayed(urls, decay):
    """Each page's weight, by its latest view."""
    return {url: np.exp(-decay * (len(urls) - 1 - at)) for at, url in enumerate(urls)}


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


@pytest.mark.parametrize("visit", VISITS)
def test_sequential_rules_weigh_a_page_by_how_soon_it_followed(visit):
    expected = Counter()
    for viewed, weight in decayed(visit, 0.5).items():
        rules = Counter()
        for path in PATHS:
            for a, b in combinations(range(len(path)), 2):
                rules[path[b]] += (path[a] == viewed and b - a <= 3) / (b - a)
        expected.update({page: weight * n / rules.total() for page, n in rules.items()})
    found = scores("sequential_rules", visit, "next", steps=3, decay=0.5)
    assert found == pytest.approx(unseen(expected, visit), rel=1e-5)


@pytest.mark.parametrize("visit", VISITS)
@pytest.mark.parametrize("goal", ["next", "related"])
def test_vstan_agrees_with_a_plain_version(visit, goal):
    weights = decayed(visit, 0.7 * (goal == "next"))
    usable, neighbours = [path for path in PATHS if len(set(path)) > 1][::-1], []
    for age, path in enumerate(usable):
        overlap = sum(weights.get(page, 0) for page in set(path))
        cosine = overlap / (len(set(path)) * sum(w * w for w in weights.values())) ** 0.5
        neighbours.append((cosine * np.exp(-2 * age / len(usable)), path))
    expected = Counter()
    for similarity, path in sorted(neighbours, reverse=True)[:12]:
        last = {page: at for at, page in enumerate(path)}
        anchor = max(at for page, at in last.items() if page in visit)
        vote = similarity * max(weights.get(page, 0) for page in path)
        for page, at in last.items():
            idf = np.log(len(usable) / sum(page in other for other in usable))
            expected[page] += vote * np.exp(-abs(at - anchor) / 3) * (1 + 0.5 * idf)
    found = scores("vstan", visit, goal, k=12, decay=0.7, spread=3, idf=0.5, ageing=2)
    assert found == pytest.approx(unseen(expected, visit))


def slist_examples(alpha, normalize):
    """Inputs, targets and the weight of each row."""
    rows = [(dict.fromkeys(path, 1), dict.fromkeys(path, 1), alpha) for path in PATHS]
    for path in PATHS:
        for cut in range(1, len(path)):
            past, future = Counter(), Counter()
            for side, pages in ((past, path[:cut][::-1]), (future, path[cut:])):
                for gap, page in enumerate(pages):
                    side[page] += np.exp(-0.5 * gap)
            rows.append((past, future, 1 - alpha))
    inputs, targets = (
        np.array([[row[side].get(url, 0) for url in SESSIONS.pages.urls] for row in rows])
        for side in (0, 1)
    )
    inputs = inputs / inputs.sum(axis=1, keepdims=True) if normalize else inputs
    return inputs, targets, np.array([row[2] for row in rows])


@pytest.mark.parametrize("visit", VISITS)
@pytest.mark.parametrize(("alpha", "normalize"), [(0, True), (0.3, True), (0.3, False), (1, False)])
def test_slist_is_one_ridge_regression_on_sessions_and_steps(visit, alpha, normalize):
    urls, weights = SESSIONS.pages.urls, decayed(visit, 2)
    ridge = Ridge(3, fit_intercept=False).fit(*slist_examples(alpha, normalize))
    expected = dict(zip(urls, ridge.predict([[weights.get(u, 0) for u in urls]])[0], strict=True))
    options = {"alpha": alpha, "normalize": normalize, "penalty": 3, "train_decay": 0.5, "decay": 2}
    found = scores("slist", visit, "next", **options)
    assert found == pytest.approx(unseen(expected, visit), abs=1e-4)


def test_slist_regresses_on_a_less_viewed_page_alone():
    urls, rare = SESSIONS.pages.urls, SESSIONS.session_counts.argmin()
    inputs, targets, weights = slist_examples(0.2, True)
    ridge = Ridge(10, fit_intercept=False).fit(inputs[:, [rare]], targets, weights)
    expected = unseen(dict(zip(urls, ridge.predict([[1]])[0], strict=True)), [urls[rare]])
    found = scores("slist", [urls[rare]], "next", train_decay=0.5, max_pages=3)
    assert found == pytest.approx(expected, abs=1e-4)


def test_same_section_prefers_the_nearest_folder_and_then_the_popular_page():
    views = {"/a/x/rare": 3, "/a/x/usual": 5, "/a/y/busy": 9, "/b/busiest": 20}
    model = fit(Sessions.of([[url] for url, n in views.items() for _ in range(n)]), blend=False)
    found = model.recommend("/a/x/new", method="same_section")
    assert [r.page for r in found] == ["/a/x/usual", "/a/x/rare", "/a/y/busy", "/b/busiest"]
    assert [round(r.score) for r in found] == [2, 2, 1, 0]


@pytest.mark.parametrize("viewed", ["/3", "/oak-tea"])
def test_more_like_this_is_the_tf_idf_cosine_times_a_power_of_popularity(viewed):
    words, urls = ["oak", "elm", "tea", "fig", "ash", "yew"], SESSIONS.pages.urls
    draw = np.random.default_rng(1).choice
    texts = {url: " ".join(draw(words, 5)) for url in urls}
    site = Site.of(SitePage(url, text=text) for url, text in texts.items())
    vectors = TfidfVectorizer(sublinear_tf=True).fit(texts.values())
    own = vectors.transform([texts.get(viewed, "oak tea")])
    cosines = (vectors.transform(texts.values()) @ own.T).toarray()[:, 0]
    expected = dict(zip(urls, cosines * (1 + SESSIONS.session_counts) ** 0.5, strict=True))
    found = fit(SESSIONS, site=site, blend=False).recommend(viewed, method="more_like_this")
    scored = {r.page: r.score for r in found if r.score}
    assert scored == pytest.approx(unseen(expected, [viewed]), rel=1e-4)


@pytest.mark.parametrize("method", ["markov", "ease", "knn", "sequential_rules", "slist", "vstan"])
@pytest.mark.parametrize("urls", [[], ["/new"]])
def test_an_unknown_visit_gets_no_scores(method, urls):
    assert scores(method, urls, "next") == scores(method, urls, "related") == {}
