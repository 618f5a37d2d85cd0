"""What blend takes from the page similarity and the site's pages, its returns, and its updates."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semwum
from semwum import Sessions
from semwum.content import Language, Site, SitePage, first_mentions
from semwum.model import Settings, fit
from semwum.recommend import EVIDENCE
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.page_pairs import PairStat
from semwum.recommend.blend.training import TrainingData
from semwum.similarity import nearest, nearest_pages, page_similarities

WORDS = {"vet": "newt frog pond tadpole", "garden": "fern moss soil compost"}


class Dense:
    def __init__(self, matrix):
        self.matrix = matrix

    def multiply(self, block):
        return self.matrix @ block.toarray()


def best(model, *pages, **options):
    return model.recommend(pages, top=1, **options)[0]


@pytest.fixture(scope="module")
def worded():
    """Only the text tells which of two pages follows a page. Nobody has viewed `/q…`."""
    topics = [*WORDS] * 20
    pages = [SitePage(f"/p{n}", text=WORDS[topic]) for n, topic in enumerate(topics)]
    pages += [SitePage(f"/q{n}", text=words) for n, words in enumerate(WORDS.values())]
    pages += [
        SitePage("/q2", "Opening hours", "Closed on Mondays", text_links=("/q3",)),
        SitePage("/q3", "Price list", "Cheap"),
        SitePage("/q4", "News", "We have changed our opening hours."),
    ]
    paths = [[f"/p{n}", f"/{topic}"] for n, topic in enumerate(topics)]
    return fit(Sessions.of(paths * 4), site=Site.of(pages))


@given(st.integers(1, 12), st.integers(1, 5), st.integers(0, 99))
def test_nearest_pages_equal_a_plain_search(size, count, seed):
    values = np.triu(np.random.default_rng(seed).permutation(size**2).reshape(size, size) + 1, 1)
    matrix = (values + values.T) / (size**2 + 1) + np.eye(size)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nearest, "_CELLS_AT_ONCE", 30)
        found = nearest_pages(Dense(matrix), np.ones(size, int), count).toarray()
    others = matrix - np.eye(size)
    least = np.sort(others)[:, -min(count, size), None]
    assert found == pytest.approx(others * (others >= least), rel=2e-3)


def test_a_large_site_searches_its_most_viewed_pages(monkeypatch):
    monkeypatch.setattr(nearest, "MAX_COMPARISONS", 7)
    found = nearest_pages(Dense(np.ones((4, 4))), np.array([1, 9, 2, 8]), 3)
    assert set(found.indices) == {1, 3}


def test_mentions_are_whole_names_in_any_case_and_ending():
    names = ["Planet", "New York", "York", "The 1990", "C#", "planets"]
    texts = [
        "The PLANETS, seen from New York in 1990",
        "Yorkshire",
        "York, a planet, York, vitamin C",
        "",
    ]
    assert first_mentions(texts, names, Language("english")).toarray().tolist() == [
        [1, 2, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0],
        [2, 0, 1, 0, 0, 0],
        [0, 0, 0, 0, 0, 0],
    ]


def test_borrowed_transitions_equal_a_plain_average(worded):
    graphs, sessions = TrainingData.of(worded.usage, (), 0).site.graphs, worded.sessions
    counted = FirstViews.of(sessions, np.arange(len(sessions))).counts
    found = graphs.columns(counted, sessions.pages.public, 9)[PairStat.TEXT_FORWARD].toarray()
    counts = counted.transitions.toarray()
    weights = graphs.text.toarray() * np.sqrt(counts.sum(axis=1))
    rates = counts / (counts.sum(axis=1, keepdims=True) + 1)
    expected = weights @ rates / weights.sum(axis=1, keepdims=True).clip(1e-9)
    assert expected.any()
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_page_with_no_views_borrows_from_those_with_its_words(worded):
    assert [best(worded, f"/q{n}").page for n in range(2)] == ["/vet", "/garden"]
    assert best(worded, "/q0").reason == "Visitors come here from pages like /q0"


@pytest.mark.parametrize(("page", "target"), [("/q2", "/q3"), ("/q4", "/q2")])
def test_a_page_with_no_views_is_recommended_where_it_is_linked_or_named(worded, page, target):
    found = {one.page: one for one in worded.recommend(page, top=3)}[target]
    assert (found.reason, found.evidence) == (f"Linked or mentioned on {page}", "link")


@pytest.mark.parametrize(("shift", "expected"), [(0, "/vet"), (1, "/garden")])
def test_a_similarity_of_ones_own_decides_what_a_page_borrows(worded, shift, expected, monkeypatch):
    def by_parity(hierarchy):
        urls = hierarchy.pages.urls
        groups = [int(u[2:]) % 2 if u.startswith("/p") else 2 + at for at, u in enumerate(urls)]
        groups[urls.index("/q3")] = shift
        return Dense(np.equal.outer(groups, groups) * 1.0)

    monkeypatch.setitem(page_similarities.factories, "parity", by_parity)
    site = Site.of([SitePage("/q3")])
    model = fit(worded.sessions, settings=Settings(page_sim="parity"), site=site)
    assert best(model, "/q3").page == expected
    monkeypatch.undo()  # as in a process that lacks the plug-in
    assert best(replace(model, blend=None), "/p0").page == "/vet"


def test_the_chance_of_a_return_is_learned():
    paths = [[f"/a{n}", f"/b{n}", f"/a{n}" if n % 2 else "/end"] for n in range(6)]
    model = fit(Sessions.of(paths * 40))
    back = best(model, "/a1", "/b1", revisits=True)
    assert (back.page, back.evidence) == ("/a1", "return")
    assert back.score > 0.8
    assert best(model, "/a2", "/b2", revisits=True).page == "/end"
    assert "/a1" not in [one.page for one in model.recommend(["/a1", "/b1"], top=20)]


def test_revisits_list_no_page_twice_and_no_unknown_one(example_model):
    visit = [*[one.page for one in example_model.recommend([], top=20)], "/not/a/page"]
    found = example_model.recommend(visit, top=200, revisits=True)
    assert len({one.page for one in found}) == len(found)
    assert set(visit) - {one.page for one in found} == {"/not/a/page"}
    assert 0.5 < sum(one.score for one in found) <= 1.001


@pytest.mark.parametrize(
    ("goal", "method"), [("next", "blend"), ("related", "blend"), ("next", "knn")]
)
def test_many_pages_at_once_get_the_lists_that_each_gets_alone(example_model, goal, method):
    pages = [*filter(None, example_model.sessions.pages.urls), "/courses/new.html"]
    lists = example_model.recommend_each(pages, 5, goal, method)
    for page, found in zip(pages, lists, strict=True):
        alone = example_model.recommend(page, 5, goal, method)
        assert [one.score for one in found] == pytest.approx([one.score for one in alone], abs=1e-4)
        assert (found[0].page, found[0].evidence) == (alone[0].page, alone[0].evidence)
        assert {one.evidence for one in found} <= set(EVIDENCE)


def test_an_update_counts_again_and_trains_only_once_enough_has_changed():
    def visits(first, count, target):
        rows = [
            (f"visit-{n:04}", 1_700_000_000 + 3600 * n + at, page)
            for n in range(first, first + count)
            for at, page in enumerate([f"/from-{target[1:]}", target])
        ]
        return pl.DataFrame(rows, ["session", "time", "page"], orient="row")

    model = semwum.mine(visits(0, 100, "/old"))
    soon, _ = semwum.update(model, visits(100, 6, "/new"))
    assert soon.blend.networks is model.blend.networks
    assert (
        best(soon, "/from-new").reason.startswith("Viewed")
        and best(soon, "/from-new").page == "/new"
    )
    later, _ = semwum.update(soon, visits(106, 6, "/new"))
    assert later.blend.networks is not model.blend.networks
    assert later.recommend("/from-new") == replace(later, blend=None).recommend("/from-new")
