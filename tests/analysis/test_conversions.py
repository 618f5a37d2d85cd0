"""Conversions, and goals through them, against plain counts of synthetic inputs."""

import csv
import json
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date
from zipfile import ZipFile

import polars as pl
import pytest

import semwum
from browsing import CHROME, CRAWLER, PAGES, SEARCH, Visit, log_of, visits
from log_lines import NOON, line, save
from semwum.analysis import compare, conversions, data_breaks, goal, goal_exits, sources
from semwum.web.report import report_html
from semwum_examples.shop import write_shop

VISITS, CONTACT, DAY = visits(40), "/contact/", 86_400
CRAWL = [line(page, 0, "203.0.113.1", agent=CRAWLER) for page in [*PAGES, CONTACT, "/checkout/"]]
pytestmark = pytest.mark.usefixtures("training_once")


@pytest.fixture
def mine(tmp_path):
    """The model of a table, or of the usual visits and some more lines."""

    def mined(given, **settings):
        if isinstance(given, list):
            given = save(tmp_path / "log", CRAWL + log_of(VISITS) + given)
        return semwum.mine(given, reading=semwum.LogSettings(**settings), blend=False)

    return mined


def sending(visit, url=CONTACT, page=CONTACT, after=40, **answer):
    """The visitor goes on to a page, and posts from it."""
    at = visit.times[-1] + 20
    post = visit.line(url, at + after, page, method="POST", **answer)
    return [visit.line(page, at, visit.pages[-1]), post]


def ordering(visit, number, away=60):
    """The visitor goes to the checkout, and comes back from paying to a page of their own."""
    at = visit.times[-1] + 20
    receipt = visit.line(f"/orders/{9100 + number}/", at + away, "https://pay.example/")
    return [visit.line("/checkout/", at, visit.pages[-1]), receipt]


def counts(model):
    return dict(conversions(model)["name", "count"].rows())


def table(*rows, **columns):
    """Rows of a visitor, their minute, an event and a page."""
    frame = pl.DataFrame(rows, ["visitor", "time", "event", "page"], orient="row")
    times = (NOON + 60 * pl.col("time")).cast(pl.Int64)
    return frame.with_columns(time=times, **{k: pl.Series(v) for k, v in columns.items()})


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    write_shop(path := tmp_path_factory.mktemp("shop") / "shop.csv")
    model = semwum.mine(path, reading=semwum.LogSettings(facets="country"), blend=False)
    with path.open() as file:
        return path, list(csv.DictReader(file)), model


def test_a_funnel_of_events_equals_a_plain_count(shop):
    _, rows, model = shop
    expected = defaultdict(lambda: [set(), 0, 0, 0])
    for row in rows:
        own = expected[row["country"]]
        own[0].add(row["client_id"])
        own[1] += row["event_name"] == "add_to_cart"
        own[2] += row["event_name"] == "purchase"
        own[3] += json.loads(row["event_data"] or "{}").get("revenue", 0)
    found = goal(model, ["/products/**", "add_to_cart", "Purchase"], by="country")
    assert found["country", "steps", "value"].rows() == [
        (country, [len(people), carts, orders], value)
        for country, (people, carts, orders, value) in sorted(expected.items())
    ]
    assert goal(model, ["purchase", "add_to_cart"])["reached"].sum() == 0
    assert goal(model, "add_to_cart")["value"].is_null().all()


@pytest.mark.parametrize("receipts", ["/checkout/", "/account/"])
def test_buyers_are_in_the_audience_of_what_they_read(shop, mine, receipts):
    path, rows, _ = shop
    model = mine(
        pl.read_csv(path).with_columns(pl.col("page_url").str.replace("/checkout/", receipts))
    )
    sections = {row["client_id"]: row["page_url"].split("/")[4:5] for row in reversed(rows)}
    bought = Counter(sections[r["client_id"]][0] for r in rows if r["event_name"] == "purchase")
    found = goal(model, "purchase").filter(pl.col("reached") > 0)
    assert {label.lower(): count for label, count in found["label", "reached"].rows()} == bought


def test_an_update_keeps_events_and_counts_each_once(shop, tmp_path):
    path, _, whole = shop
    rows = pl.read_csv(path)
    first = semwum.mine(rows[:2000], blend=False)
    first.save(tmp_path / "model")
    updated, _ = semwum.update(semwum.load(tmp_path / "model"), rows[1500:])
    assert conversions(updated).equals(conversions(whole))
    assert data_breaks(updated).equals(data_breaks(whole))


def test_a_table_that_is_read_again_for_a_facet_has_each_event_once(mine):
    steps = [(0, "page_view", "/a"), (3000, "purchase", None)]
    rows = table(*((who, *step) for who in "abc" for step in steps), plan=["gold"] * 6)
    updated, _ = semwum.update(mine(rows), rows, reading=semwum.LogSettings(facets="plan"))
    assert counts(updated) == {"purchase": 3}
    assert updated.audit.dropped["other event"] == 3


def test_compare_lists_what_moved_and_says_when_the_data_broke(shop, cli, tmp_path):
    _, rows, model = shop
    model.save(tmp_path / "model")
    spade = {
        (r["client_id"], r["timestamp"] >= "2026-03-09") for r in rows if "spade" in r["page_url"]
    }
    weeks = Counter(is_late for _, is_late in spade)
    done = cli("analyze", "compare", tmp_path / "model", "--json")
    (moved,) = (row for row in done.json if row["name"].endswith("/spade"))
    assert (moved["other_sessions"], moved["sessions"]) == (weeks[False], weeks[True])
    assert moved["change"] == pytest.approx(weeks[True] / weeks[False] - 1)
    assert any(row["difference"] is None for row in done.json)
    assert "On 2026-03-12, 0% of the views have a referrer" in done.err
    assert "purchase" in compare(model).filter(kind="conversion")["name"]


def test_days_without_ids_or_rows_are_told_from_quiet_weekends(mine):
    rows = [
        (None if number < (40 if day == 9 else 4) else f"v{day}-{number}", 1440 * day + number)
        for day in range(21)
        for number in range(0 if day in (15, 16) else 12 if day % 7 in (4, 5) else 100)
    ]
    found = data_breaks(mine(table(*((*row, "page_view", "/a") for row in rows))))
    assert found.drop("description").rows() == [
        (date(2024, 3, 23), date(2024, 3, 23), "missing ids", 0.4, 0.04),
        (date(2024, 3, 29), date(2024, 3, 30), "missing rows", 0, 1),
    ]


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("revenue", "$1,200.50"),
        ("event_data", '{"items": [{"value": 1}], "total": "1200.5"}'),
        ("properties", {"revenue": 1200.5, "value": 7.0}),
        ("ecommerce", {"purchase_revenue": 1200.5}),
        ("event_params", [{"key": "value", "value": {"double_value": 1200.5}}]),
    ],
)
def test_a_value_is_found_wherever_exports_keep_it(mine, column, cell):
    rows = [(who, at, event, "/a") for who in "abc" for at, event in enumerate(["pageview", "buy"])]
    model = mine(table(*rows, **{column: [None, cell] * 3}))
    assert conversions(model)["name", "count", "value"].rows() == [("buy", 3, 3601.5)]


def test_rare_and_automatic_events_have_no_name(mine, tmp_path):
    rows = [(who, 0, event, "/a") for who in "abc" for event in ("page_view", "scroll")]
    model = mine(table(*rows, ("a", 1, "Wrote to Jane Doe", None), ("z", 1, "lost", None)))
    assert counts(model) == {"(other)": 1}
    assert model.history.names == []


def test_a_visitor_may_take_the_steps_in_several_sessions(mine):
    rows = [(who, 0, "page_view", "/a") for who in "abcde"] + [
        (who, 1, "cart", "/a") for who in "abcd"
    ]
    rows += [(who, 3000, event, "/b") for who in "abc" for event in ("page_view", "buy")]
    model, steps = mine(table(*rows)), ["cart", "buy"]
    totals = ["sessions", "reached"]
    assert goal(model, steps)[totals].sum().row(0) == (8, 0)
    assert goal(model, steps, per="visitor")[totals].sum().row(0) == (5, 3)
    assert model.sessions.visitor_numbers.tolist() == [0, 1, 2, 3, 4, 0, 1, 2]


def test_an_order_is_credited_to_the_visit_through_a_payment_site(mine):
    lines = [one for n, v in enumerate(VISITS[:12]) for one in ordering(v, n, 720 if n % 2 else 60)]
    lines += [v.line("/checkout/", v.times[-1] + 900, v.pages[-1]) for v in VISITS[12:20]]
    model = mine(lines, conversions="order=/orders/*")
    found = goal(model, ["/checkout/", "order"], by="source")
    assert found["source", "sessions", "steps"].rows() == [("Google", 40, [20, 12])]
    assert sources(model)["source", "sessions"].rows() == [("Google", 40 + 6 + 8)]
    exits = goal_exits(model, ["/checkout/", "order"]).filter(passed=1)
    assert exits["page", "sessions"].rows() == [("/checkout/", 8)]


def test_a_site_that_brings_new_visitors_stays_a_source(mine):
    forum = "https://forum.example/t/1"
    lines = [VISITS[0].line(PAGES[0], VISITS[0].times[-1] + 900, forum)]
    for visit in visits(4, seed=1):
        lines += [one.replace(SEARCH, forum) for one in visit.lines()]
    found = sources(mine(lines))["source", "sessions"].rows()
    assert found == [("Google", 40), ("forum.example", 5)]


def test_a_private_page_is_counted_through_updates_and_never_named(mine, tmp_path):
    model = mine(
        [one for n in range(5) for one in ordering(VISITS[n], n)],
        conversions={"order": "/orders/*", "none": "/x"},
    )
    model.save(tmp_path / "model")
    later = visits(3, seed=1, start=DAY)
    lines = log_of(later) + [one for n, visit in enumerate(later) for one in ordering(visit, 5 + n)]
    updated, _ = semwum.update(semwum.load(tmp_path / "model"), save(tmp_path / "later", lines))
    assert (counts(model), counts(updated)) == ({"order": 5}, {"order": 8})
    assert goal(updated, "none")["reached"].sum() == 0
    assert not updated.history.unpacked().urls["text"].str.contains("orders").any()
    assert b"/orders/9" not in ZipFile(tmp_path / "model").read("semwum.json")
    assert "/orders/" not in report_html(updated, quality=False)
    with pytest.raises(semwum.SemwumError, match="`conversions=` NAME=GLOB"):
        goal(updated, "/orders/*")


def test_forms_are_found_without_spam_logins_searches_and_scripts(mine):
    kinds = [
        {"status": 302},
        {"url": "/wp-json/forms/7", "size": 150},
        {"after": 1, "status": 302},
        {"url": "/search", "size": 9000},
        {"url": "/session", "page": "/login", "status": 302},
        {"status": 422},
    ]
    lines = [one for n, visit in enumerate(VISITS[:30]) for one in sending(visit, **kinds[n % 6])]
    lines += [
        v.line("/?refresh=1", v.times[0] + 3, v.pages[0], method="POST", size=90) for v in VISITS
    ]
    for number in range(10):  # they load no assets
        robot = Visit(f"192.0.2.{number}", CHROME, ["/"], [50 * number])
        lines += sending(robot, after=12, status=200)
    model = mine(lines)
    assert counts(model) == {"form from /contact/": 10}
    assert goal(model, [CONTACT, "form"])["reached"].sum() == 10


@pytest.mark.parametrize(
    ("glob", "expected"),
    [(CONTACT, ("form", 4)), (f"POST {CONTACT}", ("form", 4)), (f"GET {CONTACT}", ("page", 9))],
)
def test_a_named_url_that_takes_forms_counts_by_them(mine, glob, expected):
    lines = [one for visit in VISITS[:4] for one in sending(visit, status=302)]
    lines += [sending(visit)[0] for visit in VISITS[4:9]]
    found = conversions(mine(lines, conversions=f"enquiry={glob}"))
    assert found.filter(name="enquiry")["kind", "count"].rows() == [expected]


def test_a_form_that_fails_is_no_conversion_and_opens_the_report(mine):
    lines = [one for visit in VISITS[:3] for one in sending(visit, status=500)]
    model = mine(lines + sending(VISITS[3], status=302))
    assert conversions(model)["count", "failed"].rows() == [(1, 3)]
    assert goal(model, "form")["reached"].sum() == 1
    assert "A form failed in 3 sessions" in report_html(model, quality=False)


def test_a_form_does_not_name_a_page_under_never(tmp_path):
    lines = CRAWL + log_of(VISITS) + sending(VISITS[0], status=302)
    model = semwum.mine(save(tmp_path / "log", lines), never=CONTACT, blend=False)
    assert counts(model) == {f"form from {VISITS[0].pages[-1]}": 1}


def test_mistakes_get_a_remedy(mine):
    with pytest.raises(semwum.SemwumError, match="Give a name and a glob"):
        semwum.LogSettings(conversions="/thanks?a=1")
    model = mine([])
    with pytest.raises(semwum.SemwumError, match="Give session or visitor"):
        goal(model, PAGES[0], per="day")
    older = replace(model, conversions=None, sessions=replace(model.sessions, visitor_numbers=None))
    assert goal(older, PAGES[0]).equals(goal(model, PAGES[0]))
    for question in (lambda: conversions(older), lambda: goal(older, PAGES[0], per="visitor")):
        with pytest.raises(semwum.SemwumError, match="earlier release"):
            question()
