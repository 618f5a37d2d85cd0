"""Measuring the widget: seeded simulations whose true values are known."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
import scipy.stats

import semwum
from browsing import log_of, visits
from log_lines import save
from recording import recorded
from semwum.analysis import widget_clicks, widget_effect
from semwum.sessions import WidgetVisits
from semwum.traffic import name_digests

RUNS = 200
CLICK_RATE = 0.1


def audience(seed, people, share=0.5, effect=0.0):
    """Visits of 2.5 pages on average, and `effect` more with links.

    People come back, and differ widely in how much they read and click.
    """
    random = np.random.default_rng(seed)
    clients = np.arange(people).repeat(random.geometric(0.6, people))
    held_out = random.random(len(clients)) < share
    appetite = random.gamma(2, 0.5, people)[clients] * (1.5 + effect * ~held_out)
    columns = {"clients": clients, "pages": random.geometric(1 / (1 + appetite))}
    keenness = random.beta(1, 1 / CLICK_RATE - 1, people)[clients]
    return pl.DataFrame(columns | {"held_out": held_out, "keenness": keenness}).with_columns(
        holdouts=share
    )


def measured(visits, seed=0):
    """As a model, in which each page of a visit with links showed one."""
    lists = visits["pages"].to_numpy() * ~visits["held_out"].to_numpy()
    sessions = np.arange(len(visits)).repeat(lists)
    found = WidgetVisits(
        **{column.name: column.to_numpy() for column in visits.drop("keenness")},
        sessions=sessions,
        positions=np.ones(len(sessions), int),
        evidence=name_digests(pl.Series(["paths"])).to_numpy().repeat(len(sessions)),
        clicked=np.random.default_rng([1, seed]).random(len(sessions))
        < visits["keenness"].to_numpy()[sessions],
    )
    return SimpleNamespace(widget_visits=found)


def effects(runs=RUNS, **options):
    return pl.concat(widget_effect(measured(audience(seed, **options))) for seed in range(runs))


def coverage(found, name, truth):
    return ((found[f"{name}_low"] <= truth) & (truth <= found[f"{name}_high"])).mean()


@pytest.mark.parametrize(("people", "share", "effect"), [(300, 0.1, 0.0), (1000, 0.3, 0.5)])
def test_the_intervals_cover_the_truth(people, share, effect):
    found = effects(people=people, share=share, effect=effect)
    truths = {"difference": effect, "pages_with": 2.5 + effect, "pages_without": 2.5}
    for name, truth in truths.items():
        assert 0.9 <= coverage(found, name, truth) <= 0.995, name
    if effect:
        assert set(found["verdict"]) == {"more", None}
    else:
        assert found["verdict"].count() <= 0.02 * RUNS


def test_looking_every_night_seldom_gives_a_false_verdict():
    months = (audience(seed, 1500, share=0.2) for seed in range(20))
    false = [
        any(
            widget_effect(measured(month.head(len(month) * night // 15)))["verdict"].count()
            for night in range(1, 16)
        )
        for month in months
    ]
    assert sum(false) <= 1


def test_the_interval_of_a_click_rate_allows_for_keen_visitors():
    found = pl.concat(
        widget_clicks(measured(audience(seed, 300), seed)).filter(by="position")
        for seed in range(RUNS)
    )
    assert 0.9 <= coverage(found, "rate", CLICK_RATE) <= 0.995
    as_if_independent = [
        scipy.stats.binomtest(clicks, shown).proportion_ci(method="wilson")
        for clicks, shown in found.select("clicks", "shown").rows()
    ]
    plain = np.mean([low <= CLICK_RATE <= high for low, high in as_if_independent])
    assert plain < coverage(found, "rate", CLICK_RATE) - 0.03


def test_so_many_more_visits_do_give_a_verdict():
    early = effects(60, people=500, effect=0.4).filter(pl.col("verdict").is_null())
    visits = early["visits_with"] + early["visits_without"] + early["visits_needed"]
    needed = (visits * (early["sought_difference"] / 0.4) ** 2).median()  # for the true difference
    later = effects(100, people=int(0.6 * needed), effect=0.4)
    assert 0.7 <= (later["verdict"] == "more").sum() / 100 <= 0.95


@pytest.mark.parametrize("held_out", [False, True])
@pytest.mark.parametrize(("count", "pages"), [(2000, 1), (2000, 90), (1, 5000)])
def test_one_client_neither_makes_a_verdict_nor_spoils_one(held_out, count, pages):
    forged = {"clients": 9999, "pages": pages, "held_out": held_out, "keenness": 1.0}
    forged = pl.DataFrame([forged | {"holdouts": 0.5}] * count)
    for seed in range(5):
        for effect, verdict in ((0, None), (1.2, "more")):
            model = measured(pl.concat([forged, audience(seed, 1500, effect=effect)]))
            assert widget_effect(model)["verdict"].item() == verdict
    assert widget_clicks(model)["rate_low"][0] < 1.2 * CLICK_RATE


def test_a_keen_readers_visits_lists_and_clicks_are_counted_in_full():
    keen = {"clients": 9999, "pages": 40, "held_out": False, "keenness": 1.0, "holdouts": 0.5}
    people = pl.concat([pl.DataFrame([keen] * 20), audience(0, 40)])
    model, with_links = measured(people), people.filter(~pl.col("held_out"))
    expected = len(with_links), with_links["pages"].sum(), model.widget_visits.clicked.sum()
    assert widget_clicks(model).select("visits", "shown", "clicks").row(0) == expected
    assert widget_effect(model)["visits_with"].item() == len(with_links)


def test_visits_are_compared_only_with_those_of_the_same_holdout():
    """The site became better to read just as the holdout was cut, and later ended."""
    periods = [
        audience(seed, 2000, share).with_columns(
            pl.col("pages") + seed, pl.col("clients") + 2000 * seed
        )
        for seed, share in enumerate([0.5, 0.1, 0.0])
    ]
    found = widget_effect(measured(pl.concat(periods))).row(0, named=True)
    assert found["difference_low"] < 0 < found["difference_high"]
    counted = found["visits_with"] + found["visits_without"]
    assert counted == pytest.approx(len(periods[0]) + len(periods[1]), abs=10)


def test_the_command_says_what_is_missing_and_what_it_found(cli, tmp_path):
    def answer(lines):
        semwum.mine(save(tmp_path / "log", log_of(visits(), lines)), blend=False).save(
            tmp_path / "m"
        )
        outcome = cli("analyze", "widget", tmp_path / "m")
        assert outcome.status == 0
        return outcome.out + outcome.err

    assert "no record" in answer(lambda visit: visit.lines())
    assert cli("analyze", "widget", tmp_path / "m", "--json").json == {"clicks": [], "effect": None}
    assert "data-holdout" in answer(recorded)
    text = answer(lambda visit: recorded(visit, holdout=0.5, links="no" * (len(visit.pages) < 3)))
    assert "Verdict: people view more pages" in text and "popular" in text
