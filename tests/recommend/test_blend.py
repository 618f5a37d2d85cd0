"""blend's counts, gradients and reasons against plain versions, and what it learns."""

import re
from collections import Counter
from dataclasses import astuple, replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semwum import Sessions
from semwum.evaluate import compare
from semwum.hierarchy import make_hierarchy
from semwum.model import fit
from semwum.recommend.blend import Blend, feature_sets
from semwum.recommend.blend.feature_set import FeatureSet
from semwum.recommend.blend.features import TABLES
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.index import NONE
from semwum.recommend.blend.network import GatingNetwork, Samples
from semwum.recommend.blend.page_pairs import PairStat, pair_index, usage_columns
from semwum.recommend.blend.queries import Queries

logs = st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=8), min_size=1, max_size=9)


def numbered(log):
    sessions = Sessions.of([[f"/{page}" for page in path] for path in log] * 3)
    return sessions, [sessions.path(at).tolist() for at in range(len(sessions))]


def steps(paths):
    """(the pages so far, the next), wherever the next is new to the session."""
    return [(p[:at], p[at]) for p in paths for at in range(1, len(p)) if p[at] not in p[:at]]


def top(model, visit, count=1, **options):
    return [r.page for r in model.recommend(visit, top=count, **options)]


@given(logs)
def test_pair_statistics_equal_plain_counts(log):
    sessions, paths = numbered(log)
    views, limits = (
        FirstViews.of(sessions, np.arange(len(sessions))),
        np.full(len(sessions.pages), 9),
    )
    table, moves = pair_index(usage_columns(views, limits), limits, limits > 0), steps(paths)
    for page in range(len(sessions.pages)):
        row = slice(*table.offsets[page : page + 2])
        links = dict(zip(table.targets[row].tolist(), table.values[row], strict=True))
        with_page = [path for path in paths if page in path]
        leaving = [(seen, target) for seen, target in moves if seen[-1] == page]
        assert links.keys() >= {other for path in with_page for other in path} - {page}
        for other, values in links.items():
            went = sum(target == other for _, target in leaving)
            before = sum(other in path[: path.index(page)] for path in with_page)
            came = sum(seen[-1] == other and target == page for seen, target in moves)
            both = sum(other in path for path in with_page)
            assert values[
                [PairStat.FORWARD, PairStat.FORWARD_UNSEEN, PairStat.BACKWARD, PairStat.CO_VISIT]
            ] == pytest.approx(
                [
                    went / (len(leaving) + 1),
                    min(went / (len(leaving) + 1) / (1 - before / (len(with_page) + 1)), 1),
                    came / (len(with_page) + 1),
                    both / (len(with_page) + 1),
                ],
                rel=1e-4,
            )


def test_a_log_that_is_counted_in_blocks_gives_the_plain_co_visits():
    paths = np.random.default_rng(0).random((15_000, 30)).argsort()[:, :5]
    sessions = Sessions.of([[f"/{page}" for page in path] for path in paths.tolist()])
    views = FirstViews.of(sessions, np.arange(len(sessions)))
    viewed = sessions.viewed.toarray()
    expected = viewed.T @ viewed / (viewed.sum(axis=0)[:, None] + 1) * (1 - np.eye(30))
    found = usage_columns(views, np.full(30, 30))[PairStat.CO_VISIT]
    assert found.toarray() == pytest.approx(expected)


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    is_target, weights = np.arange(20) % 4 == 0, 1 + rng.random(20)
    samples = Samples(
        np.full(5, 4), is_target, weights, rng.random((20, 3)), rng.normal(size=(20, 6))
    )
    network = GatingNetwork(
        *(rng.normal(size=shape) / 2 for shape in [(7, 6), (7, 1), (3, 7), (3, 1)])
    )

    def loss(moved):
        terms = moved.gated(samples.estimates.T, samples.inputs.T)
        scores = terms.sum(axis=0).reshape(5, 4)
        return -np.log(scores[:, 0] / (scores * weights.reshape(5, 4)).sum(axis=1)).sum()

    names = ["hidden_weights", "hidden_bias", "output_weights", "output_bias"]
    for name, value, gradient in zip(
        names, astuple(network), network.gradients(samples), strict=True
    ):
        nudge = 1e-6 * rng.normal(size=value.shape)
        change = loss(replace(network, **{name: value + nudge})) - loss(network)
        assert change == pytest.approx((gradient * nudge).sum(), rel=1e-3)


@pytest.fixture(scope="module")
def visits(example_model):
    sessions = example_model.sessions
    paths = [sessions.path(at).tolist() for at in range(0, len(sessions), len(sessions) // 25)]
    urls = ([sessions.pages.urls[page] for page in path] for path in paths)
    return [example_model.visit(path) for path in urls if all(path)]


@pytest.mark.parametrize("task", TABLES)
def test_training_in_blocks_sees_what_one_answer_sees(example_model, visits, task):
    blend, features = example_model.blend, feature_sets()[task]
    latest = np.array([[*visit.views[::-1], *[NONE] * 40][:40] for visit in visits]).T
    queries = Queries.of_views(latest, [visit.urls[-1] for visit in visits])
    block = blend.scored(task, queries).candidates
    together = features.arrays(block)[1]
    assert np.isfinite(together).all()
    for at, visit in enumerate(visits):
        alone = features.arrays(blend.scored(task, Queries.of(visit)).candidates)[1]
        assert together[:, block.queries == at] == pytest.approx(alone, abs=1e-3)


@pytest.mark.parametrize("task", TABLES)
def test_each_feature_has_its_own_name_and_can_be_left_out(example_model, visits, task):
    whole, candidates = (
        feature_sets()[task],
        example_model.blend.scored(task, Queries.of(visits[0])).candidates,
    )
    estimates, inputs = whole.arrays(candidates)
    assert len(set(whole.names)) == len(inputs)
    for at, name in enumerate(whole.names):
        fewer = FeatureSet(TABLES[task], [name]).arrays(candidates)
        np.testing.assert_array_equal(fewer[1], np.delete(inputs, at, 0))
        np.testing.assert_array_equal(fewer[0], estimates[np.arange(len(estimates)) != at])


def test_an_ablated_blend_does_without_that_evidence():
    paths = [["/a", "/hub", "/x"], ["/b", "/hub", "/y"]] * 25
    model = fit(Sessions.of([*paths, *[["/z"]] * 99]))
    others = [name for name in feature_sets()["next"].names if name != "popularity"]
    assert top(model, ["/a", "/hub"], options={"without": others}) == ["/z"]
    assert top(model, ["/a", "/hub"], options={"without": "popularity"}) == ["/x"]


def test_quick_training_is_only_for_the_next_page(example_model):
    networks = Blend.learn(example_model.usage, quick=True).networks
    assert [task for task, one in networks.items() if one.output_weights.any()] == ["next"]


def test_the_counts_in_reasons_are_true(example_model):
    everyones, paths = (
        [[sessions.pages.urls[p] for p in sessions.path(at)] for at in range(len(sessions))]
        for sessions in (example_model.sessions, example_model.usage.sessions)
    )
    moves = steps(paths)
    one_step = Counter((seen[-1], target) for seen, target in moves)
    routes = Counter((*seen[-2:], target) for seen, target in moves)

    def nearby(a, b):
        orders = (list(dict.fromkeys(path)) for path in paths if a in path and b in path)
        return sum(abs(order.index(a) - order.index(b)) <= 10 for order in orders)

    claims = {
        r"Viewed straight after (/\S*) in ([\d,]+) visit": lambda a, page: one_step[a, page],
        r"Led to (/\S*) in ([\d,]+) visit": lambda a, page: one_step[page, a],
        r"Viewed within a few pages of (/\S*) in ([\d,]+) visit": nearby,
        r"Viewed next after (/\S*) then (/\S*) in ([\d,]+) visit": lambda *route: routes[route],
        r"Viewed in ([\d,]+) visits? across": lambda page: sum(page in path for path in everyones),
    }
    checked = Counter()
    for visit in [path for path in paths if all(path)][:: len(paths) // 30]:
        for goal in ("next", "related"):
            for found in example_model.recommend(visit, top=25, goal=goal):
                for pattern, count in claims.items():
                    if claim := re.match(pattern, found.reason):
                        *cited, number = claim.groups()
                        assert set(cited) <= set(visit)
                        assert int(number.replace(",", "")) == count(*cited, found.page), found
                        checked[pattern] += 1
    assert len(checked) >= 4


def test_learns_from_two_page_sessions():
    model = fit(Sessions.of([[f"/from{n}", f"/to{n * 7 % 10}"] for n in range(10)] * 5))
    assert [top(model, [f"/from{n}"]) for n in range(10)] == [
        [f"/to{n * 7 % 10}"] for n in range(10)
    ]


def test_remembers_the_page_before_the_last():
    model = fit(Sessions.of([["/a", "/hub", "/x"], ["/b", "/hub", "/y"]] * 25))
    assert top(model, ["/a", "/hub"]) == ["/x"]
    assert top(model, ["/b", "/hub"]) == ["/y"]


def test_follows_a_change_in_habit():
    model = fit(Sessions.of([["/home", "/old"]] * 260 + [["/home", "/new"]] * 240))
    assert top(model, ["/home"]) == ["/new"]


def test_related_finds_the_missing_link_in_any_order():
    chain = [f"/step{n}" for n in range(12)]
    model = fit(Sessions.of([chain[n : n + 3] for n in range(10)] * 20))
    for a, b in pairwise(chain[::2]):
        between = [chain[chain.index(a) + 1]]
        assert top(model, [a, b], goal="related") == top(model, [b, a], goal="related") == between


def test_a_new_page_behaves_like_its_directory():
    paths = [[f"/{shop}/item{n}x", f"/help/{shop}"] for shop in ("toys", "food") for n in range(30)]
    model = fit(Sessions.of(paths * 4))
    assert top(model, ["/toys/kite"]) == ["/help/toys"]
    assert top(model, ["/food/figs"]) == ["/help/food"]
    assert set(top(model, ["/toys/item1x", "/food/figs"], 2)) == {"/help/toys", "/help/food"}


def test_a_new_page_behaves_like_its_concept():
    paths = [[f"/p{n}", "/vet" if n % 2 else "/garden"] for n in range(60)]
    plants, animals = concepts = ["urn:plants", "urn:animals"]
    claims = [
        ("/fern", plants),
        ("/newt", animals),
        *((f"/p{n}", concepts[n % 2]) for n in range(60)),
    ]
    hierarchy = make_hierarchy({plants: "Plants", animals: "Animals"}, claims=claims)
    model = fit(Sessions.of(paths * 4), hierarchy)
    assert top(model, ["/fern"]) == ["/garden"]
    assert top(model, ["/newt"]) == ["/vet"]
    assert "Animals" in model.recommend(["/newt"], top=1)[0].reason


def test_a_page_that_the_hierarchy_lacks_falls_back_on_its_directory(example_model):
    found = top(example_model, ["/courses/cs480/boosting.html"], 3)
    assert all(page.startswith("/courses/cs480/") for page in found)


def test_a_thin_log_is_not_led_astray_by_pages_with_next_to_no_evidence(real_data):
    events = pl.read_csv(real_data / "wikispeedia/events.csv").filter(pl.col("session") < 1500)
    results = compare(events, protocol="random", methods=["blend", "ease"], top=20, tune=False)
    mrhr = {result.method: result.mrhr for result in results}
    assert mrhr["blend"] > 1.1 * mrhr["ease"]
