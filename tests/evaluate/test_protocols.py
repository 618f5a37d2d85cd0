from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from semwum import SemwumError, Sessions
from semwum.evaluate.protocols import Sampling, make_cases, make_folds
from semwum.evaluate.splits import without_pages
from semwum.sessions import Pages, Visit, split_at_random, split_by_time

paths = st.lists(st.lists(st.sampled_from([f"/{c}" for c in "abcdef"]), min_size=1, max_size=8))


def timed(path, seconds):
    """One session, over pages that are public."""
    session = Sessions.of([path] * 3).take(np.array([0]))
    return replace(session, seconds=np.array([*seconds, np.nan], float))


def asked(sessions, protocol, limit=None, seed=0, **options):
    public = Pages.of(sessions.pages.urls, listed=True)
    cases = make_cases(sessions, protocol, Sampling(limit, seed, **options)).cases(public)
    return [(case.urls, sessions.pages.urls[case.target]) for case in cases]


@given(paths)
def test_next_asks_about_each_step_to_a_new_page(paths):
    plain = [(p[:at], p[at]) for p in paths for at in range(1, len(p)) if p[at] not in p[:at]]
    assume(plain)
    assert asked(Sessions.of(paths), "next") == plain


@given(paths)
def test_with_revisits_every_prefix_is_a_case(paths):
    plain = [(p[:at], p[at]) for p in paths for at in range(1, len(p))]
    assume(plain)
    assert asked(Sessions.of(paths), "next", revisits=True) == plain


@given(paths)
def test_related_hides_a_page_of_every_session_with_two(paths):
    long = [path for path in paths if len(set(path)) >= 2]
    assume(long)
    for path, (shown, hidden) in zip(long, asked(Sessions.of(paths), "related"), strict=True):
        assert hidden in path
        assert sorted(shown) == sorted(page for page in path if page != hidden)


def test_related_shows_neither_order_nor_dwell():
    session = timed(["/a", "/b", "/c"], [10, 20]).take(np.zeros(60, int))
    cases = make_cases(session, "related", Sampling()).cases(session.pages)
    assert len({tuple(case.urls) for case in cases}) == 6
    assert all(np.isnan(case.seconds).all() for case in cases)


@pytest.mark.parametrize("min_support", [0, 3])
def test_new_page_asks_what_follows_each_deleted_page(min_support):
    urls = [f"/{n}" for n in range(30)]
    training = Sessions.of([[url] for n, url in enumerate(urls) for _ in range(30 - n)])
    paths = np.random.default_rng(0).choice(urls, (200, 5)).tolist()
    sampling = Sampling(min_support=min_support)
    folds = make_folds(training, Sessions.of(paths), ["new-page"], sampling)
    for first, fold in zip((1, 4, 7), folds, strict=True):
        deleted = urls[first::10]
        assert np.array(training.pages.urls)[fold.deleted].tolist() == deleted
        left = without_pages(training, fold.deleted).recounted()
        assert left.pages.urls == [url for url in urls if url not in deleted]
        steps = [(a, b) for path in paths for a, b in pairwise(path) if a != b]
        plain = [step for url in deleted for step in [s for s in steps if s[0] == url][:20]]
        too_rare = [*deleted, "/28", "/29"] if min_support else []
        cases = fold.case_sets["new-page"].cases(Pages.of(urls, listed=True))
        assert sorted((*case.urls, urls[case.target]) for case in cases) == sorted(
            step for step in plain if step[1] not in too_rare
        )


@given(paths, st.sampled_from(["random", "most-significant"]))
def test_a_hidden_page_loses_all_its_views(paths, protocol):
    long = [path for path in paths if len(set(path)) >= 3]
    assume(long)
    for path, (shown, hidden) in zip(long, asked(Sessions.of(paths), protocol), strict=True):
        assert hidden in path
        assert shown == [page for page in path if page != hidden]


def test_the_most_significant_page_is_hidden():
    session = timed(["/a", "/b", "/c", "/d"], [10, 90, 20])
    assert asked(session, "most-significant") == [(["/a", "/c", "/d"], "/b")]


def test_pages_of_equal_significance_are_hidden_equally_often():
    hidden = [
        page for _, page in asked(Sessions.of([["/a", "/b", "/c"]] * 600), "most-significant")
    ]
    assert all(160 < hidden.count(page) < 240 for page in ("/a", "/b", "/c"))


def test_what_is_shown_does_not_depend_on_the_hidden_page():
    """Wherever it stood, however long and often it was viewed, the visit is the same."""
    sessions = [
        timed(["/x", "/a", "/b", "/c"], [500, 10, 20]),
        timed(["/a", "/x", "/b", "/c"], [10, 90, 20]),
        timed(["/a", "/x", "/b", "/c", "/x"], [10, 300, 20, 7]),
    ]
    for session in sessions:
        (case,) = make_cases(session, "most-significant", Sampling()).cases(session.pages)
        visit, live = (
            case.visit(session.pages),
            Visit.of(session.pages, case.urls, [10, 20]),
        )
        assert visit.urls == ["/a", "/b", "/c"]
        np.testing.assert_array_equal(visit.seconds, [10, 20, np.nan])
        np.testing.assert_array_equal(visit.weights.toarray(), live.weights.toarray())
        assert visit.weights.max() == 1


def test_the_dwell_that_the_next_page_ends_is_unknown():
    session = timed(["/a", "/b", "/c"], [10, 20])
    first, second = make_cases(session, "next", Sampling()).cases(session.pages)
    np.testing.assert_array_equal(first.seconds, [np.nan])
    np.testing.assert_array_equal(second.seconds, [10, np.nan])
    np.testing.assert_array_equal(session.seconds, [10, 20, np.nan])


def test_subsets_follow_significance_and_rank():
    # Significance: /a 1, /b 0.67, /c 0.33, /d 0.18, /e 0.62.
    session = timed(["/a", "/b", "/c", "/d", "/e"], [100, 50, 20, 10]).take(np.zeros(60, int))
    cases = make_cases(session, "random", Sampling())
    hidden = np.array(session.pages.urls)[cases.targets]
    assert set(hidden[cases.subsets["high-rank"]]) == {"/a", "/b", "/e"}
    session = timed(["/a", "/b", "/c", "/d", "/e"], [100, 26, 24, 1]).take(np.zeros(60, int))
    cases = make_cases(session, "random", Sampling())  # now /b has 0.41, /c 0.39 and /e 0.55
    hidden = np.array(session.pages.urls)[cases.targets]
    assert set(hidden[cases.subsets["high-significance"]]) == {"/a", "/b", "/e"}


def test_a_sample_is_seeded():
    sessions = Sessions.of([[f"/{n}", f"/{n + 1}"] for n in range(100)])
    sample = asked(sessions, "next", 10)
    assert len(sample) == 10
    assert asked(sessions, "next", 10) == sample != asked(sessions, "next", 10, seed=1)


def test_splits_divide_the_sessions():
    sessions = Sessions.of([[f"/{n}"] for n in range(50)])
    train, test = split_by_time(sessions, 0.7)
    assert (train.visitors.tolist(), test.visitors.tolist()) == ([*range(35)], [*range(35, 50)])
    train, test = split_at_random(sessions, 0.9)
    assert sorted([*train.visitors, *test.visitors]) == [*range(50)]
    assert len(test) == 5
    assert test.visitors.min() < 45
    assert train.visitors.tolist() == sorted(train.visitors)


def test_too_little_to_test_on_is_refused():
    with pytest.raises(SemwumError, match="none to train or to test on"):
        split_by_time(Sessions.of([["/a", "/b"]]), 0.8)
    with pytest.raises(SemwumError, match="no test session views 3 different pages"):
        make_cases(Sessions.of([["/a", "/b", "/a"]]), "random", Sampling())
