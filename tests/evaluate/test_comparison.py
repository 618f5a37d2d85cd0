import csv
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import semwum
from semwum.content import Site, SitePage
from semwum.evaluate import compare, plot, variants
from semwum.hierarchy import load_hierarchy, place
from semwum.model import Settings, fit
from semwum.recommend import METHOD_NAMES, MethodSpec, Scores
from semwum.sessions.reading import read_sessions
from semwum.sessions.splits import split_at_random, split_by_time
from semwum.similarity import session_similarities
from semwum.similarity.sessions import Cosine


class Alphabetical:
    def __init__(self, usage):
        order = np.argsort(usage.sessions.pages.urls)
        self.scores = Scores(order, 1 / np.arange(1, len(order) + 1), lambda at: ["A-Z"] * len(at))

    def score(self, visit, goal):
        return self.scores


@pytest.fixture(scope="module")
def sessions(example_site):
    return read_sessions(example_site / "access.log")[0].take(np.arange(300)).recounted()


@pytest.fixture(scope="module")
def events(sessions, tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "events.csv"
    pages = np.array(sessions.pages.urls)[sessions.views]
    pl.DataFrame({"session": sessions.rows, "page": pages}).write_csv(path)
    return path


def untimed(results):
    return [replace(result, time=0, time_p90=0) for result in results]


def test_a_worked_comparison():
    paths = [["/a", "/b", "/c", "/d"]] * 8 + [["/b", "/d", "/a"], ["/a", "/never-seen"]]
    one, two = compare(semwum.Sessions.of(paths), methods=Alphabetical, top=(1, 2))
    # After /b comes /d, third of /a /c /d; after /b /d comes /a, first; the new page is missed.
    assert (one.method, one.cases, one.hits, two.hits, two.mrhr) == ("Alphabetical", 3, 1, 1, 1 / 3)
    (three,) = compare(semwum.Sessions.of(paths), methods=Alphabetical, top=3)
    assert (three.hits, three.mrhr) == (2, pytest.approx((1 / 3 + 1) / 3))


def test_a_given_test_set_keeps_repeated_and_rare_targets(cli, tmp_path):
    tables = {
        "train.csv": [["/a", "/b", "/c"]] * 3,
        "test.csv": [["/a", "/a", "/b", "/new"], ["/c", "/b", "/c"]],
    }
    for name, paths in tables.items():
        rows = [(session, page) for session, path in enumerate(paths) for page in path]
        pl.DataFrame(rows, ["session", "page"], orient="row").write_csv(tmp_path / name)
    job = [tmp_path / "train.csv", "--test", tmp_path / "test.csv", "--top", 3, "--json"]
    job += ["--method", f"{__name__}:Alphabetical"]
    (every,) = cli("evaluate", *job, "--revisits").json  # each list is /a /b /c
    assert (every["cases"], every["mrhr"]) == (5, pytest.approx((1 + 1 / 2 + 1 / 2 + 1 / 3) / 5))
    (unseen,) = cli("evaluate", *job).json
    assert (unseen["cases"], unseen["mrhr"]) == (3, pytest.approx((1 + 1 / 2) / 3))
    (common,) = cli("evaluate", *job, "--revisits", "--min-support", 3).json
    assert (common["cases"], common["hits"]) == (4, 4)
    assert "is also an input" in cli("evaluate", *job, "-o", tmp_path / "test.csv").err


def test_the_latest_sessions_are_trained_on_for_the_same_cases():
    paths = [["/a", "/old"]] * 12 + [["/a", "/new"]] * 4 + [["/a", "/new"]] * 3 + [["/a", "/old"]]
    job = {"methods": "markov", "top": 1, "latest": [4, 0.5, 1000], "min_support": 3}
    results = compare(semwum.Sessions.of(paths), **job)
    assert [(r.latest, r.cases, r.hits) for r in results] == [(4, 4, 3), (10, 4, 1), (16, 4, 1)]


@pytest.mark.parametrize("method", ["blend", "hybrid"])
def test_it_measures_what_recommend_answers(sessions, method):
    train, test = split_by_time(sessions, 0.9)
    model, reciprocals = fit(train, blend=method == "blend"), []
    for session in range(len(test)):
        path = [test.pages.urls[page] for page in test.path(session)]
        seconds = test.seconds[test.offsets[session] :].tolist()
        for at in (at for at in range(1, len(path)) if path[at] not in path[:at]):
            answer = model.recommend(path[:at], 5, method=method, seconds=seconds[: at - 1])
            found = [r.page for r in answer]
            reciprocals.append(1 / (found.index(path[at]) + 1) if path[at] in found else 0)
    (result,) = compare(sessions, methods=method, train=0.9, top=5, cases=None)
    assert (result.cases, result.mrhr) == (len(reciprocals), pytest.approx(np.mean(reciprocals)))


@pytest.mark.parametrize("protocol", ["next", "random"])
def test_nothing_of_the_test_sessions_reaches_training(example_site, protocol):
    """Two logs that differ only in their test sessions give a method the same to learn from."""
    numbered = semwum.Sessions.of([["/"]] * 40)
    held_out = (split_by_time if protocol == "next" else split_at_random)(numbered, 0.5)[1].visitors
    rare = min(set(range(40)) - set(held_out))
    usual = ["/courses/", "/courses/cs101/", "/unlisted", "/help/"]

    def learned_from(test_path, test_size):
        rows = [
            (session, 1e9 + session * 1000 + step * (5 + session), page, size)
            for session in range(40)
            for size in [test_size if session in held_out else 1000 + session]
            for step, page in enumerate(
                test_path if session in held_out else usual + ["/rare"] * (session == rare)
            )
        ]
        sessions, _ = read_sessions(
            pl.DataFrame(rows, ["session", "time", "page", "bytes"], orient="row")
        )
        gone = np.array([url in test_path for url in sessions.pages.urls])
        sessions = sessions.over(replace(sessions.pages, gone=gone))
        seen = []

        def spy(usage):
            seen.append(usage)
            return Alphabetical(usage)

        hierarchy = place(load_hierarchy(example_site / "site.ttl"), sessions)
        compare(sessions, hierarchy, protocol=protocol, methods=spy, train=0.5)
        (usage,) = seen
        pages = usage.sessions.pages
        columns = (pages.sizes.astype(str), pages.public, pages.gone, usage.hierarchy.views)
        by_page = dict(zip(pages.digests.tolist(), zip(*columns, strict=True), strict=True))
        counts = dict(zip(usage.hierarchy.iris, usage.hierarchy.counts, strict=True))
        return by_page, counts, sorted(usage.sessions.weights.data), "/rare" in pages.urls

    plain = learned_from(usual, 1000)
    assert plain == learned_from(["/rare", "/courses/", "/news/", "/only-in-tests"], 90_000)
    assert not plain[-1]
    assert any(size != "nan" for size, *_ in plain[0].values())


@pytest.mark.parametrize("protocol", ["next", "new-page"])
def test_a_models_topics_and_site_carry_nothing_of_the_test_sessions(protocol):
    """Its automatic topics and its public pages were found from all its sessions."""
    usual = ["/tea/", "/tea/green", "/tea/black", "/cups/"]
    hidden = [f"/jam/{fruit}-jam" for fruit in ("fig", "plum", "lime")]
    site = Site.of(SitePage(url, text="some words", listed=url in usual) for url in usual + hidden)

    def learned_from(test_path):
        seen = []

        def spy(usage):
            seen.append(usage)
            return Alphabetical(usage)

        paths = [usual] * 19 + [hidden] + [test_path] * 20
        model = fit(semwum.Sessions.of(paths), site=site, blend=False)
        compare(model, protocol=protocol, methods=spy, train=0.5)
        usage = seen[0]
        topics = sorted(zip(usage.hierarchy.labels, usage.hierarchy.counts.tolist(), strict=True))
        labels = [profile.label for profile in usage.audiences.profiles]
        return topics, labels, usage.sessions.pages.urls, [page.url for page in usage.site.pages]

    busy = learned_from([*usual, *hidden, "/only/in-tests"])
    assert busy == learned_from(usual)
    assert "jam" not in str(busy).lower()


def test_a_new_page_is_unseen_in_training_and_found_by_its_section():
    paths = [[f"/{topic}/{n}" for n in range(4)] for topic in "abcde"] * 20
    job = {"protocol": "new-page", "methods": ["markov", "same_section"], "min_support": 3}
    markov, section = compare(semwum.Sessions.of(paths), top=3, **job)
    assert (section.recall, section.peer, section.ratio) == (1, "same_section", 1)
    assert markov.recall < 0.5


def test_a_view_that_the_widget_caused_is_no_case():
    sessions = semwum.Sessions.of([["/a", "/b", "/offered"]] * 10)
    clicked = replace(sessions, via_widget=np.arange(30) % 3 == 2)
    assert [compare(s, methods="markov", top=1)[0].cases for s in (sessions, clicked)] == [4, 2]


def test_ratios_can_be_to_any_row_which_then_runs_once(sessions):
    measures = [Settings(page_sim=name) for name in ("url", "lin")]
    job = {"methods": ["model", "item"], "against": "item", "top": 5, "cases": 40}
    url, item, lin = compare(sessions, settings=measures, **job)
    assert [url.ratio, lin.ratio] == pytest.approx([url.mrhr / item.mrhr, lin.mrhr / item.mrhr])


def test_a_page_that_is_rare_in_training_is_unknown_as_it_would_be_live():
    usual = [["/top", "/other"]] * 6
    sessions = semwum.Sessions.of(
        [*usual, *[["/rare", "/x"]] * 2, *[["/x"]] * 2, *[["/rare", "/x"]] * 10]
    )
    (result,) = compare(sessions, methods="markov", train=0.5, top=1)
    assert (result.cases, result.hits) == (10, 0)


def test_a_saved_model_with_private_pages_can_be_evaluated(tmp_path):
    paths = [[f"/reset/{n}", "/a", "/b", f"/done/{n}"] for n in range(15)] + [["/", "/c"]] * 15
    sessions = semwum.Sessions.of(paths[n // 2 + 15 * (n % 2)] for n in range(30))
    fit(sessions, blend=False).save(tmp_path / "site.semwum")
    model = semwum.load(tmp_path / "site.semwum")
    assert "" in model.sessions.pages.urls
    saved = compare(model.sessions, model.hierarchy, model.settings, top=(1, 5))
    assert {result.method for result in saved} == set(METHOD_NAMES)
    assert all(result.recall == 0.75 for result in saved if result.top == 5)  # /done is private
    first = {result.method: result.hits for result in saved if result.top == 1}
    assert first["markov"] == compare(sessions, methods="markov", top=1)[0].hits


def test_every_combination_is_run_and_baselines_only_once(sessions):
    session_similarities.register("my-cosine", lambda hierarchy, pages: Cosine())
    results = compare(
        sessions,
        settings=[Settings(session_sim=name) for name in ("cosine", "my-cosine")],
        protocol=["next", "random"],
        methods=["knn", *variants("hybrid", neighbours=[1, 50])],
        train=[0.7, 0.9],
        top=10,
        cases=15,
    )
    assert len(results) == 2 * 2 * (1 + 2 * 2)

    def mrhr(measure, neighbours):
        wanted = (measure, {"neighbours": neighbours})
        return [r.mrhr for r in results if (r.session_sim, r.options) == wanted]

    assert mrhr("my-cosine", 50) == mrhr("cosine", 50) != mrhr("cosine", 1)


def test_baselines_alone_say_that_they_compare_no_measures(sessions, caplog):
    settings = [Settings(session_sim=name) for name in ("wss", "cosine")]
    few = sessions.take(np.arange(100))
    assert len(compare(few, settings=settings, methods="markov", top=5, cases=5)) == 1
    assert "No measures are compared" in caplog.text and "Measure 1" not in caplog.text


@pytest.mark.slow
def test_a_cluster_gives_the_local_result(sessions):
    from distributed import LocalCluster

    job = {"methods": ["blend", "hybrid", MethodSpec("ease", {"penalty": 5.0})], "cases": 30}
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, semwum.scheduler(cluster.scheduler_address):
        remote = compare(sessions, **job)
        assert "run_method" in cluster.scheduler.task_prefixes
    assert untimed(remote) == untimed(compare(sessions, **job))


def test_the_command_with_no_options_names_the_best_method(cli, events):
    shown = cli("evaluate", events, "--cases", 50)
    assert "a seeded sample of 50 of the" in shown.err
    assert all(f"\n{name} " in shown.out for name in METHOD_NAMES)
    assert "has the page in its top 20" in shown.out


def test_the_command_saves_a_table_and_a_plot(cli, events, tmp_path):
    table, picture = tmp_path / "results.csv", tmp_path / "plot.svg"
    options = ["--protocol", "random", "--subsets", "--top", 5, "--overlap", "on,off", "--json"]
    methods = ["--method", "model", "--method", "semwum.recommend.methods.markov:Markov"]
    rows = cli("evaluate", events, *options, *methods, "-o", table, "--plot", picture).json
    assert [(row["method"], row["options"]) for row in rows if row["subset"] == "high-rank"] == [
        ("model", {"overlap": True}),
        ("model", {"overlap": False}),
        ("Markov", {}),
    ]
    with table.open() as file:
        assert [int(row["hits"]) for row in csv.DictReader(file)] == [row["hits"] for row in rows]
    assert "model overlap=False" in picture.read_text()


def test_the_command_takes_a_model_with_its_settings(cli, sessions, tmp_path):
    settings, path = Settings(session_sim="cosine"), tmp_path / "site.semwum"
    fit(replace(sessions, sizes=None), None, settings, blend=False).save(path)
    job = ["--method", "hybrid", "--top", 5, "--cases", 40, "--json"]
    (row,) = cli("evaluate", path, *job).json
    (direct,) = compare(
        replace(sessions, sizes=None), None, settings, "next", "hybrid", top=5, cases=40
    )
    assert (row["session_sim"], row["mrhr"]) == ("cosine", pytest.approx(direct.mrhr))
    assert cli("evaluate", path, *job, "--session-sim", "wss").json[0]["session_sim"] == "wss"
    assert "already read" in cli("evaluate", path, "--exclude", "/news/**").err
    assert "no other input" in cli("evaluate", path, path).err


def test_an_ablation_is_one_option(cli, events):
    job = ["--method", "blend", "--option", "without=,*forward*", "--top", 5, "--json"]
    whole, ablated = cli("evaluate", events, *job).json
    assert (whole["options"], ablated["options"]) == ({"without": ""}, {"without": "*forward*"})
    assert whole["mrhr"] != ablated["mrhr"]


def test_a_plot_is_returned_with_a_bar_for_each_method(sessions):
    results = compare(sessions, methods=["markov", "popular"], top=5, cases=50)
    recall, _ = plot(results).axes
    assert sorted(bar.get_width() for bar in recall.patches) == sorted(r.recall for r in results)


def test_the_command_does_not_write_over_its_input(cli, events):
    assert "is also an input" in cli("evaluate", events, "-o", events).err


def test_the_thesis_option_runs_its_whole_protocol(cli, events):
    rows = pl.DataFrame(cli("evaluate", events, "--thesis", "--cases", 2, "--json").json)
    cells = rows.filter(subset="all", method="hybrid")
    assert cells.n_unique(["protocol", "train", "session_sim", "page_sim", "top"]) == 2 * 3 * 7 * 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--method psychic", "no method named 'psychic'"),
        ("--method no_such_module:Mine", "Cannot load"),
        ("--method json:loads", "is no recommender"),
        ("--protocol last", "no protocol 'last'"),
        ("--train 80", "between 0 and 1"),
        ("--latest 1.5", "a number of sessions"),
        ("--latest 0", "a number of sessions"),
        ("--test later.csv --train 0.5", "Leave --train out"),
        ("--revisits --protocol related", "only the protocol next"),
        ("--method markov --against ease", "Choose 'markov'"),
        ("--min-support 9999", "nothing to test on"),
        ("--top five", "--top cannot take 'five'"),
        ("--top 0", "1 or more"),
        ("--seed -1", "from 0 up"),
        ("--method hybrid --k 0", "from 1 up"),
        ("--method knn --dsr 0.2", "takes --dsr. Add --method hybrid"),
        ("--option colour=red", "option 'colour'"),
        ("--option penalty", "NAME=VALUE"),
        ("--option without=nothing", "no feature 'nothing'"),
        ("--option without=*", "nothing to score by"),
        ("--session-sim wss,psychic", "no session similarity"),
        ("-o results.xlsx", ".csv"),
        ("--plot plot.bmp", ".png"),
        ("--thesis --train 0.5", "--thesis fixes"),
    ],
)
def test_a_bad_option_gets_its_cause(cli, events, options, cause):
    refused = cli("evaluate", events, *options.split())
    assert (refused.status, refused.out) == (1, "")
    assert cause in refused.err
