from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semwum.clicks import ClickIndex, cluster, induce
from semwum.clicks.clusters import consensus, paper_features
from semwum.core.errors import SemwumError


def test_topics_are_counted_found_and_named(shop):
    clicks, text, labels = shop()
    result = cluster(clicks, text)
    topics = [{labels[page] for page in found.members} for found in result.clusters]
    assert sorted(map(sorted, topics)) == [["fruit"], ["music"], ["space"]]
    for found in result.clusters:
        words = " ".join(text[page] for page in found.members).split()
        assert all(words.count(word) > 10 and word != "the" for word in found.name.split(", "))
        assert set(np.array(result.items)[result.assignment == found.id]) == set(found.members)
    assert sum(found.clicks for found in result.clusters) == clicks["clicks"].sum()
    assert result.coordinates.shape == (60, 2)


@pytest.mark.parametrize(("click_purity", "text_purity"), [(0.85, 0), (0, 0.85)])
def test_the_weight_leans_away_from_noise(shop, click_purity, text_purity):
    clicks, text, labels = shop(click_purity, text_purity)
    result = cluster(clicks, text, clusters=3, labels=labels, seeds=2)
    assert (result.weight > 0.3) == (click_purity > text_purity)
    assert result.evaluation.mean.nmi > 0.9
    assert result.sweep[-1 if text_purity else 0].scores.nmi < 0.2


def test_sources_that_know_different_things_are_both_heard():
    random, pages = np.random.default_rng(0), [f"/p{at}" for at in range(180)]

    def tokens(group, count):
        groups = np.where(random.random(count) < 0.7, group, random.integers(3, size=count))
        return [f"g{group}x{random.integers(30)}" for group in groups]

    rows = [(query, page) for at, page in enumerate(pages) for query in tokens(at % 3, 25)]
    text = {page: " ".join(tokens(at // 60, 150)) for at, page in enumerate(pages)}
    labels = {page: f"{at % 3} {at // 60}" for at, page in enumerate(pages)}
    clicks = pl.DataFrame(rows, ["query", "page"], orient="row")
    assert cluster(clicks, text, clusters=9, labels=labels, seeds=1).evaluation.mean.nmi > 0.95


def test_labels_change_nothing(shop):
    clicks, text, labels = shop(0.5, 0.5)
    plain, scored = cluster(clicks, text), cluster(clicks, text, labels=labels, seeds=1)
    assert (plain.clusters, plain.weight) == (scored.clusters, scored.weight)


def test_the_order_of_rows_changes_nothing(shop):
    clicks, text, _ = shop(0.5, 0.5)
    backwards = cluster(clicks.reverse(), dict(reversed(text.items())))
    assert cluster(clicks, text).clusters == backwards.clusters


@pytest.mark.parametrize("features", ["default", *paper_features.FEATURES])
@pytest.mark.parametrize("side", ["pages", "queries"])
def test_every_feature_set_finds_clear_topics(shop, features, side):
    clicks, text, labels = shop(1, 1)
    if side == "queries":
        labels = {query: labels[page] for query, page, _ in clicks.rows()}
    result = cluster(clicks, text, of=side, clusters=3, features=features)
    assert [len({labels[item] for item in c.members}) for c in result.clusters] == [1, 1, 1]


def test_lexical_features_are_stems_without_stop_words():
    clicks = pl.DataFrame({"query": "x", "page": ["/a", "/b", "/c", "/d"]})
    stops = "the of and which their"
    text = {"/a": f"running {stops}", "/b": "runs", "/c": f"jumping {stops}", "/d": "jumps jumps"}
    result = cluster(clicks, text, clusters=2, features="l")
    assert sorted(found.members for found in result.clusters) == [["/a", "/b"], ["/c", "/d"]]


def test_pages_without_text_follow_their_clicks(shop):
    clicks, text, labels = shop()
    half = dict(list(text.items())[:30]) | {"/never-clicked": "apple"}
    result = cluster(clicks, half, clusters=3, weight=0.1, labels=labels, seeds=1)
    assert len(result.items) == 60
    assert result.evaluation.mean.purity == 1


def test_items_past_the_sample_join_their_cluster(shop, monkeypatch):
    monkeypatch.setattr(consensus, "SAMPLE", 25)
    clicks, _, labels = shop()
    assert cluster(clicks, clusters=3, labels=labels, seeds=2).evaluation.mean.purity == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"clusters": 0}, "1 to 60"),
        ({"clusters": 61}, "1 to 60"),
        ({"weight": float("nan")}, "weight="),
        ({"weight": 0}, "need the pages' text"),
        ({"features": "C2"}, "need the pages' text"),
        ({"features": "R1", "weight": 0.5}, "one source"),
        ({"features": "R9"}, "R0, R1"),
        ({"of": "people"}, "of="),
        ({"seed": -1}, "seed="),
        ({"text": {"/elsewhere": "words"}}, "None of the texts"),
        ({"labels": {"/elsewhere": "fruit"}}, "labels name none"),
    ],
)
def test_mistakes_get_their_cause(shop, options, cause):
    with pytest.raises(SemwumError, match=cause):
        cluster(shop()[0], **options)


words = st.sampled_from(["tea", "the", "pots tea", "7", "?", "ü"])
pages = st.sampled_from(["/", "/a", "/b", "/c", "/1", "/2", "x", "http://h.example/a"])


@settings(max_examples=25)
@given(
    st.lists(st.tuples(words, pages), min_size=1, max_size=14),
    st.dictionaries(pages, words),
    st.sampled_from(["pages", "queries"]),
    st.sampled_from(["default", "default", "R0", "L", "C2"]),
)
@pytest.mark.filterwarnings("error")
def test_any_tiny_input_gets_an_answer_or_a_message(rows, text, side, features):
    clicks = pl.DataFrame(rows, ["query", "page"], orient="row")
    with suppress(SemwumError):
        result = cluster(clicks, text, of=side, features=features)
        assert sorted(item for c in result.clusters for item in c.members) == sorted(result.items)
        assert np.isfinite(result.coordinates).all()
    with suppress(SemwumError):
        index = ClickIndex(clicks, text)
        matches = index.search(rows[0][0]) + index.similar(rows[0][0]) + index.similar(rows[0][1])
        assert matches and all(0 < match.score <= 1.0001 for match in matches)
    with suppress(SemwumError):
        assert induce(text, clicks).hierarchy.claimed.all()


def test_the_command_writes_scores_and_draws(cli, example_site, tmp_path):
    out, points, sweep = (tmp_path / name for name in ("out.csv", "points.png", "sweep.svg"))
    done = cli(
        *("clicks", "cluster", example_site / "clicks.csv", "--text", example_site / "pages.jsonl"),
        *("--labels", example_site / "labels.csv", "--clusters", 6, "--seeds", 2, "-o", out),
        *("--plot", points, "--plot-sweep", sweep),
    )
    assert "76 pages in 6 clusters" in done.out and "one cluster" in done.out
    table = pl.read_csv(out)
    assert (table.columns, len(table), table["cluster"].n_unique()) == (["page", "cluster"], 76, 6)
    assert points.read_bytes().startswith(b"\x89PNG")
    assert "NMI" in set(ElementTree.parse(sweep).getroot().itertext())


def test_queries_stay_text(cli, tmp_path):
    clicks = pl.DataFrame({"query": ["=1+1", "tea\x1b[2J"], "page": ["/a", "/b"]})
    clicks.write_csv(path := tmp_path / "in.csv")
    done = cli("clicks", "cluster", path, "--of", "queries", "-o", tmp_path / "out.csv")
    assert "tea" in done.out and "\x1b" not in done.out
    assert (tmp_path / "out.csv").read_text().startswith("query,cluster\n'=1+1,")


@pytest.mark.parametrize(("with_text", "target"), [(False, 0.35), (True, 0.55)])
def test_quality_on_wikispeedia(real_data, with_text, target):
    folder = real_data / "wikispeedia"
    text = folder / "pages.jsonl.gz" if with_text else None
    result = cluster(
        folder / "clicks-1000.csv", text, clusters=14, labels=folder / "page-labels.csv", seeds=3
    )
    assert result.evaluation.mean.nmi >= target
