"""Each analysis against a plain computation, on synthetic sessions."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from inspect import signature
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semwum
from semwum import analysis

DAY = 86_400
MONDAY = datetime(2025, 3, 3, tzinfo=UTC).timestamp()
each_analysis = pytest.mark.parametrize("name", analysis.ANALYSES)


def model_of(paths, groups=None):
    """A model of these sessions, with the profile of each set by its position in `groups`."""
    rows = [(at, page) for at, path in enumerate(paths) for page in path]
    model = semwum.mine(pl.DataFrame(rows, ["session", "page"], orient="row"), blend=False)
    return regrouped(model, [0] * len(paths) if groups is None else groups)


def regrouped(model, groups, **session_fields):
    profiles = [replace(model.profiles[0], id=at + 1) for at in range(max(groups) + 1)]
    audiences = replace(model.audiences, assignment=np.array(groups), profiles=profiles)
    return replace(model, audiences=audiences, sessions=replace(model.sessions, **session_fields))


@pytest.fixture(scope="module")
def timed():
    """A model whose sessions start at the given times, in the given profiles."""
    model = model_of([["/"]])
    return lambda starts, groups: regrouped(model, groups, starts=np.array(starts, float))


@each_analysis
def test_a_frame_has_the_same_columns_however_small_the_model(name, example_model):
    function = getattr(analysis, name)
    given = ["/"] * ("steps" in signature(function).parameters or name == "page_paths")
    small = model_of([["/"]] * (3 if given else 1))
    expected = function(example_model, *given).schema
    if name in ("sources", "broken", "compare") or "crawl" in name:
        with pytest.raises(semwum.SemwumError, match="Mine"):  # it says which input would do
            function(small)
    else:
        assert function(small, *given).schema == expected
    assert all(f"{part}\n" in function.__doc__ for part in ("Parameters", "Returns", "Examples"))


def test_lines_and_sessions_are_all_accounted_for(example_model, example_site):
    lines = len((example_site / "access.log").read_text().splitlines())
    assert analysis.line_outcomes(example_model)["lines"].sum() == lines
    model = model_of([["/a", "/a"], ["/a", "/b", "/a"], ["/b"], ["/b"]])
    assert analysis.session_depths(model).rows() == [(1, 3, 0.75), (2, 1, 0.25)]
    assert analysis.profile_sizes(model).select("sessions", "single_page").row(0) == (4, 3)


def test_lift_is_by_sessions(example_model):
    sessions, ids = example_model.sessions, [profile.id for profile in example_model.profiles]
    viewed = [{sessions.pages.urls[p] for p in sessions.path(s)} for s in range(len(sessions))]
    groups = [ids[position] for position in example_model.audiences.assignment]
    found = analysis.profile_pages(example_model)
    assert set(found["profile"]) == {one.id for one in example_model.profiles if one.pages}
    for profile, page, count, _, lift in found.iter_rows():
        own = [
            page in pages for pages, group in zip(viewed, groups, strict=True) if group == profile
        ]
        assert count == sum(own)
        assert lift == pytest.approx(np.mean(own) / np.mean([page in pages for pages in viewed]))


def test_concepts_agree_with_the_profiles(example_model):
    found = analysis.profile_concepts(example_model)
    for profile in (one for one in example_model.profiles if one.is_named):
        concept = profile.concepts[0]
        row = found.filter(profile=profile.id, rank=1).row(0, named=True)
        assert (row["iri"], row["share"]) == (concept.iri, pytest.approx(concept.weight))
        assert row["site_share"] == pytest.approx(concept.weight / concept.lift, rel=0.02)


def test_views_are_counted_up_the_tree():
    paths = [["/tea/", "/tea/green/1", "/tea/green/2", "/jam"]] * 3 + [["/tea/mine"]]
    found = analysis.concept_views(model_of(paths))
    views = {label: row for label, *row in found["label", "views", "own_views"].rows()}
    assert views == {"Whole site": [13, 3], "Tea": [10, 3], "Green": [6, 6]}


def test_a_path_is_the_common_one_without_reloads():
    common, rare = ["/a", "/b", "/b", "/c"], ["/a", "/b", "/d"]
    model = model_of([common] * 6 + [rare] * 3 + [["/d", "/a"]] * 4, [0] * 9 + [1] * 4)
    assert analysis.profile_paths(model).rows() == [
        (1, ["/a", "/b", "/c"], 6, 6 / 9),
        (2, ["/d", "/a"], 4, 1),
    ]


@settings(max_examples=20)
@given(st.lists(st.text("abcde", min_size=1, max_size=7), min_size=1))
def test_paths_are_counted_as_a_plain_search_counts_them(paths):
    found = analysis.profile_paths(model_of([[f"/{page}" for page in path] for path in paths]))
    moves = ["".join(b for a, b in pairwise(["", *path]) if a != b) for path in paths]
    steps = Counter(step for move in moves for step in set(pairwise(move)))
    assert len(found) == any(count >= 3 for count in steps.values())
    for pages, sessions in found["pages", "sessions"].rows():
        assert sessions == sum("".join(pages).replace("/", "") in move for move in moves) >= 3


DETOUR = [["/tea/1", "/", "/jam/1"]] * 10
OTHERS = [["/tea/1"], ["/tea/2"], ["/jam/1"], ["/jam/2"]] * 3
OTHERS += [["/c/1", "/c/2"], ["/d/1", "/d/2"]] * 100


def test_the_habit_of_two_people_is_no_path_flow_or_link():
    model = model_of(DETOUR + OTHERS, groups := [0] * len(DETOUR) + [1] * len(OTHERS))
    for people, shown in ((3, True), (2, False)):
        visitors = np.arange(len(groups), dtype=np.uint64)
        visitors[: len(DETOUR)] %= people
        habit = regrouped(model, groups, visitors=visitors)
        assert (1 in analysis.profile_paths(habit)["profile"]) == shown
        assert ("Tea" in analysis.flows(habit)["concept"]) == shown
        assert (["/", "/jam/1"] in analysis.page_paths(habit, "/tea/1")["pages"].to_list()) == shown
        assert shown or analysis.links(habit).is_empty()


def test_periods_count_their_sessions_and_know_when_they_are_partial(timed):
    starts = MONDAY + np.arange(12 * 60, 20 * 24 * 60, 12) * 60  # from noon, 120 a day
    starts = starts[(starts - MONDAY) // DAY != 5]
    groups = (np.arange(len(starts)) % 4 == 0).astype(int)
    found = analysis.sessions_over_time(timed(starts, groups))
    assert found["start", "period"].row(1) == (datetime(2025, 3, 4, tzinfo=UTC), "day")
    assert found["sessions"].to_list() == [60] + [120] * 4 + [0] + [120] * 14
    assert found["complete"].to_list() == [False] + [True] * 19
    shares = analysis.profiles_over_time(timed(starts, groups)).filter(profile=2)["share"]
    assert shares.to_list() == [0.25] * 5 + [None] + [0.25] * 14
    starts[0] = 30_000 * DAY  # one wrong clock does not stretch the time line
    assert len(analysis.sessions_over_time(timed(starts, groups))) == 20


@pytest.mark.parametrize(
    ("shares", "directions"),
    [
        pytest.param([0.1] * 14 + [0.3] * 14, ["falling", "rising"], id="a change"),
        pytest.param([0.1] * 7 + [0.3] * 7, ["falling", "rising"], id="in two weeks"),
        pytest.param([0.1, 0.1, 0.5], [], id="a weekend and a Monday"),
        pytest.param(([0.1] * 5 + [0.6] * 2) * 3, [None] * 2, id="weekends"),
        pytest.param([0.1] * 27 + [0.9], [None] * 2, id="one odd day"),
        pytest.param([0.45] * 14 + [0.5] * 14, [None] * 2, id="a slight change"),
    ],
)
def test_a_trend_compares_like_with_like(timed, shares, directions):
    random, each = np.random.default_rng(0), 2000
    starts = MONDAY + np.arange(len(shares) * each) * DAY / each
    groups = (random.random(len(starts)) < np.repeat(shares, each)).astype(int)
    found = analysis.profile_trends(timed(starts, groups))
    assert found["direction"].to_list() == directions
    if len(found) and len(shares) % 14 == 0:
        halves = groups.reshape(2, -1).mean(axis=1)
        assert found["earlier", "later"].row(1) == pytest.approx(tuple(halves))


def test_chance_alone_rarely_makes_a_trend(timed):
    random, named = np.random.default_rng(0), 0
    for _ in range(100):
        starts = np.sort(MONDAY + random.random(600) * 30 * DAY)
        found = analysis.profile_trends(timed(starts, random.integers(8, size=600)))
        named += found["direction"].count() > 0
    assert named <= 3


def test_concept_pages_are_the_most_viewed_public_ones():
    model = model_of([["/a/1", "/a/2", "/a/1"]] * 4 + [["/b/1"]] * 3 + [["/b/own"] * 20])
    found = analysis.concept_pages(model)
    assert found.select("page", "views").unique(maintain_order=True).rows() == [
        ("/a/1", 8),
        ("/a/2", 4),
        ("/b/1", 3),
    ]
    assert found["weight"].sum() == pytest.approx(15)
    assert set(analysis.concept_pages(model, top=1)["page"]) == {"/a/1"}
