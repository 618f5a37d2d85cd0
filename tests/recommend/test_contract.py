"""What every method promises, whichever is chosen."""

import math
from itertools import product

import pytest

import semwum
from semwum import Sessions
from semwum.model import Settings, fit
from semwum.recommend import METHOD_NAMES, recommenders
from semwum_examples import RESET_TOKENS

VISIT = ["/courses/", "/courses/cs101/"]


@pytest.fixture(params=METHOD_NAMES)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def reloaded(example_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "site.semwum"
    example_model.save(path)
    return semwum.load(path)


def pages(found):
    return [r.page for r in found]


@pytest.mark.parametrize("goal", ["next", "related"])
def test_gives_distinct_unseen_pages_best_first_with_reasons(example_model, method, goal):
    found = example_model.recommend(VISIT, top=12, goal=goal, method=method)
    scores = [r.score for r in found]
    assert len(set(pages(found)) - set(VISIT)) == 12
    assert scores == sorted(scores, reverse=True)
    assert all(math.isfinite(score) for score in scores) and scores[0] > 0
    assert all(len(r.reason.split()) > 2 for r in found)


def test_a_shorter_list_begins_a_longer_one(example_model, method):
    short, long = (example_model.recommend(VISIT, top=top, method=method) for top in (3, 30))
    assert short == long[:3]


def test_spellings_of_a_page_are_one_page(example_model, method):
    spelled = ["https://cs.university.example/courses", "/courses/cs101/index.html?utm_source=x"]
    assert example_model.recommend(spelled, method=method) == example_model.recommend(
        VISIT, method=method
    )


@pytest.mark.parametrize(("visit", "said"), [([], "no page"), (["/courses/cs999/"], "unknown")])
@pytest.mark.parametrize("goal", ["next", "related"])
def test_an_empty_or_unknown_visit_is_answered_and_told(example_model, method, goal, visit, said):
    found = example_model.recommend(visit, top=5, goal=goal, method=method)
    assert len(found) == 5
    assert all(said in r.reason for r in found)


@pytest.mark.parametrize("goal", ["next", "related"])
def test_unknown_pages_repeats_and_dwell_times_mix(example_model, method, goal):
    visit = ["/nowhere", *VISIT, VISIT[0], "/elsewhere"]
    found = example_model.recommend(visit, goal=goal, method=method, seconds=[0, 5, math.nan, 900])
    assert len(set(pages(found)) - set(visit)) == 10


def test_a_saved_model_answers_the_same(example_model, reloaded, method):
    for visit in (VISIT, ["/courses/cs999/"]):
        assert reloaded.recommend(visit, method=method) == example_model.recommend(
            visit, method=method
        )


def test_never_names_a_private_page(example_model, method):
    for visit in (VISIT, ["/reset/someone-else"], [f"/reset/{RESET_TOKENS[0]}"]):
        found = example_model.recommend(visit, top=10_000, method=method)
        assert all(pages(found))
        assert not any(token in str(found) for token in RESET_TOKENS)


PRIVATE = ["/docs/qx1", "/docs/a/qx1", "/secret/qx1", "/shop/own/qx1"]


@pytest.fixture(scope="module")
def with_private_pages():
    paths = [["/docs/", "/docs/a", "/docs/b"], ["/shop/", "/shop/c", "/shop/d"]] * 6
    paths += [[page, "/shop/d", "/docs/a"] for page in PRIVATE] + [["/shop/qx1", "/docs/b"]] * 9
    return fit(Sessions.of(paths), settings=Settings(never=("/shop/qx1",)))


@pytest.fixture(scope="module")
def with_draft():
    return fit(Sessions.of([["/docs/draft", "/docs/a", "/docs/b"], ["/docs/draft"]] * 6))


@pytest.mark.parametrize("goal", ["next", "related"])
def test_a_private_page_is_answered_like_a_made_up_one_beside_it(with_private_pages, method, goal):
    """Each pair of URLs shares its words and its place in order, so only the log differs."""
    model = with_private_pages
    for page in [*PRIVATE, "/shop/qx1"]:
        for visit in ([page], ["/docs/", page], [page, "/shop/d"]):
            made_up = [url.replace("qx1", "qx2") for url in visit]
            found = model.recommend(visit, goal=goal, method=method)
            assert found == model.recommend(made_up, goal=goal, method=method)
            assert not any(word in str(found) for word in ("qx", "secret", "own/"))


@pytest.mark.parametrize("goal", ["next", "related"])
def test_no_reason_names_a_page_that_was_left_out(with_draft, method, goal):
    for visit in (["/docs/new"], ["/docs/a"]):
        found = with_draft.recommend(visit, goal=goal, method=method, never="/docs/draft")
        assert found and "draft" not in str(found)


def test_the_never_list_is_obeyed_and_the_list_refilled(example_model, method):
    assert any(
        p.startswith("/courses/") for p in pages(example_model.recommend(VISIT, 30, method=method))
    )
    found = example_model.recommend(VISIT, top=30, method=method, never="/courses/**")
    assert len(found) == 30
    assert not any(page.startswith("/courses/") for page in pages(found))


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ([["/a"]], []),
        ([["/a", "/b", "/c"]], []),
        ([["/a"], ["/b"]] * 3, ["/b"]),
        ([["/a", "/b"]] * 3, ["/b"]),
        ([["/a", "/b", "/c"]] * 5, ["/b", "/c"]),
    ],
)
def test_tiny_logs_give_what_there_is(paths, expected):
    model = fit(Sessions.of(paths))
    for goal, method in product(["next", "related"], METHOD_NAMES):
        known, unknown = (model.recommend(page, goal=goal, method=method) for page in ("/a", "/z"))
        assert sorted(pages(known)) == expected, (goal, method)
        assert len(unknown) == len(expected) + bool(expected), (goal, method)


def test_an_option_that_it_lacks_is_refused(example_model, method):
    with pytest.raises(semwum.SemwumError, match="colour"):
        example_model.recommend(VISIT, method=method, options={"colour": "red"})


def test_a_registered_method_is_served_by_name(example_model, monkeypatch):
    monkeypatch.setattr(recommenders, "factories", dict(recommenders.factories))
    recommenders.register("mine", recommenders["markov"])
    mine, markov = (example_model.recommend(VISIT, method=name) for name in ("mine", "markov"))
    assert mine == markov


def test_the_command_takes_any_option_of_a_method(cli, example_model, tmp_path):
    example_model.save(path := tmp_path / "site.semwum")
    given = cli("recommend", path, *VISIT, "--method", "knn", "--option", "k=3", "--json").json
    few, usual = (example_model.recommend(VISIT, method="knn", options=o) for o in ({"k": 3}, {}))
    assert [row["score"] for row in given] == [r.score for r in few] != [r.score for r in usual]
