"""A table's columns, and the sources, devices, robots and facets that they give."""

import json
import logging
from collections import Counter
from random import Random

import polars as pl
import pytest

import semwum
from browsing import CHROME, CRAWLER, SAFARI, SEARCH
from log_lines import NOON, dropped, line, paths
from semwum.analysis import sources
from semwum.core.errors import SemwumError
from semwum.logs import LogSettings
from semwum.sessions.reading import read_sessions

SITE = "https://shop.example"
ENTRIES = {
    ("", SEARCH): ("search", "Google", None),
    ("", "https://go.bsky.app/redirect"): ("social", "Bluesky", None),
    ("?utm_source=letter&utm_campaign=may", None): ("campaign", "letter", "may"),
    ("", None): ("direct", None, None),
}


def shop(people=60, first=0):
    """Two views by each person, and the arrival that each was given."""
    random, rows, truth = Random(first), [], []
    for person in range(first, first + people):
        (query, referrer), agent = random.choice([*ENTRIES]), random.choice([CHROME, SAFARI])
        country = random.choice(["FI", "SE", None])
        pages = [f"{SITE}/{name}" for name in random.sample("abcd", 2)]
        views = [(pages[0] + query, referrer), (pages[1], pages[0])]
        rows += [
            (NOON + 100 * person + 30 * at, f"p{person}", *view, agent, country)
            for at, view in enumerate(views)
        ]
        truth.append(
            (*ENTRIES[query, referrer], "desktop" if agent == CHROME else "mobile", country)
        )
    names = ["time", "client_id", "url", "referrer", "ua", "country"]
    return pl.DataFrame(rows, names, orient="row"), truth


def test_a_table_gives_the_arrivals_that_its_log_would(read):
    table, truth = shop()
    lines = [
        line(url.removeprefix(SITE), at - NOON, f"192.0.2.{who[1:]}", referrer=by or "-", agent=ua)
        for at, who, url, by, ua, _ in table.rows()
    ]
    logged = read(lines, keep_robots=True)[0].arrivals.to_frame().rows()
    assert read_sessions(table)[0].arrivals.to_frame().rows() == logged == [t[:4] for t in truth]


def test_declared_robots_are_dropped_and_three_visitors_still_make_a_page_public():
    rows = [("bot", "/a", CRAWLER), ("bot", "/rare", CRAWLER), ("0", "/rare", CHROME)]
    rows += [(str(n), "/b", CHROME) for n in range(3)]
    table = pl.DataFrame(rows, ["visitor", "page", "client software"], orient="row")
    sessions, audit = read_sessions(table)
    assert dropped(audit) == {"robot": 2}
    assert dict(zip(sessions.pages.urls, sessions.pages.shared, strict=True)) == {
        "/b": True,
        "/rare": False,
    }
    assert len(read_sessions(table, LogSettings(keep_robots=True))[0]) == 4


def test_hosts_tags_and_devices_in_columns_of_their_own(read):
    rows = ["google.de,,,laptop", "$direct,Letter,May,Smartphone", ",(direct),(not set),tablet"]
    header = "session,page,referrer_domain,utm_source,utm_campaign,device"
    sessions, _ = read([header, *(f"{n},/a,{row}" for n, row in enumerate(rows * 3))])
    assert sessions.arrivals.to_frame().rows() == 3 * [
        ("search", "Google", None, "desktop"),
        ("campaign", "letter", "May", "mobile"),
        ("direct", None, None, "tablet"),
    ]


def test_searches_and_links_among_google_analytics_tags_are_no_campaigns(read):
    rows = ["google,organic,(organic)", "t.co,referral,(referral)", "(direct),(none),(direct)"]
    rows += ["google,cpc,boots", ",,"]
    header = "session,page,first_referrer,session_source,session_medium,session_campaign"
    sessions, _ = read([header, *(f"{n},/a,{SEARCH},{row}" for n, row in enumerate(rows * 3))])
    assert sessions.arrivals.to_frame().drop("device").rows() == 3 * [
        ("search", "Google", None),
        ("social", "X", None),
        ("direct", None, None),
        ("campaign", "Google", "boots"),
        (None, None, None),
    ]


def test_a_table_of_paths_learns_its_host_from_its_referrers():
    table, _ = shop()
    table = table.with_columns(pl.col("url").str.strip_prefix(SITE))
    sessions, audit = read_sessions(table, LogSettings(gap_minutes=0.1))
    assert audit.host == "shop.example"
    assert "other site" not in sessions.arrivals.values["channel"]


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("page,path", ["1,/a", "2,/b"], ["/a", "/b"]),
        (
            "page 1 (category),page 2 (model),location,page",
            ["1,A13,5,1", "1,B4,6,2"],
            ["A13", "B4"],
        ),
        ("location,href,previous", ["Oslo,/a,/x", "Oslo,/b,/a"], ["/a", "/b"]),
        ("url,current_url", [",/a", ",/b", "/shared,/c"], ["/a", "/b", "/c"]),
        ("page,image", ["Home,/a.png", "Cart,/b.png"], ["Home", "Cart"]),
        ("page,price", ["1,30", "2,45"], ["1", "2"]),
    ],
)
def test_the_page_is_chosen_by_its_values(read, header, rows, expected):
    assert paths(read([f"session,{header}", *(f"7,{row}" for row in rows)])[0]) == [expected]


def test_the_chosen_columns_are_told(read, caplog):
    caplog.set_level(logging.INFO, "semwum")
    sessions, _ = read(["year,month,day,user_id,cookie_id,ref,path", "2024,3,14,,c,17,/a"])
    assert "page: path, visitor: cookie_id, date: day." in caplog.text
    assert sessions.starts.tolist() == [NOON - 12 * 3600]


def test_a_facet_splits_and_chooses_sessions_and_outlasts_an_update(tmp_path, cli):
    (early, one), (late, other) = shop(), shop(first=60)
    semwum.mine(early, reading=LogSettings(facets="country"), blend=False).save(tmp_path / "m")
    model, _ = semwum.update(semwum.load(tmp_path / "m"), late)
    expected = Counter((row[4] or "(none)", row[0]) for row in one + other)
    found = sources(model, by="country")["country", "channel", "sessions"].rows()
    assert {(country, channel): n for country, channel, n in found} == expected
    in_finland = sum(row[4] == "FI" for row in one + other)
    assert sources(model, where="country=fi")["sessions"].sum() == in_finland
    printed = cli("analyze", "sources", tmp_path / "m", "--by", "country", "--json").json
    assert {row["country"] for row in printed} == {"FI", "SE", "(none)"}


def test_rare_values_and_secrets_of_a_facet_are_pooled_and_not_stored():
    values = ["gold"] * 3 + ["jane's plan"] * 2 + ["ann@example.org"] * 3 + ["203.0.113.9"] * 3
    table = pl.DataFrame({"session": range(len(values)), "page": "/a", "channel": values})
    reading = semwum.sessions.read(table, LogSettings(facets="channel"))
    assert reading.sessions.arrivals.values["channel_column"] == ["(other)", "gold"]
    assert reading.stored(reading.sessions.arrivals).names == ["(other)", "gold"]
    assert (
        reading.history.requests.distinct("facet:channel").len() == 3
    )  # the secrets share a digest


def test_a_facet_or_an_event_that_spells_a_url_is_not_named():
    plain = ["Europe/Berlin", "cpc / brand", "(direct)/(none)", "https://partner.example/"]
    urls = ["/account/bills", "Viewed /account/bills", "https://a.example/x", "a.example:80/x"]
    values = [*plain, *urls] * 3
    views = pl.DataFrame({"session": range(len(values)), "page": "/a", "entry": values})
    table = pl.concat(views.with_columns(event=name) for name in (pl.lit("pageview"), "entry"))
    model = semwum.mine(table, reading=LogSettings(facets="entry"), blend=False)
    for names in (model.sessions.arrivals.values["entry"], model.conversions.names):
        assert set(names) == {*plain, "(other)"}
    assert set(model.history.names) == {*plain, "(other)"}


def test_an_update_adds_a_facet_to_the_rows_that_it_reads_again(tmp_path):
    table, truth = shop()
    model = semwum.mine(table, blend=False)
    model, _ = semwum.update(model, table, reading=LogSettings(facets="country"))
    assert model.sessions.arrivals.to_frame().rows() == truth


@pytest.mark.parametrize(("facet", "message"), [("city", "no `city` column"), ("ua", "agent")])
def test_a_facet_must_be_another_column(facet, message):
    with pytest.raises(SemwumError, match=message):
        read_sessions(shop()[0], LogSettings(facets=facet))


def test_an_export_with_more_columns_repeats_no_row(tmp_path):
    table, _ = shop()
    model = semwum.mine(table.drop("referrer", "ua")[:80], blend=False)
    assert len(semwum.update(model, table[40:])[0].sessions.views) == len(table)


def test_nested_columns_give_sources_and_facets(read):
    def event(n):
        parameters = {"page_location": f"{SITE}/a", "page_referrer": SEARCH, "plan": "gold"}
        return {
            "user_pseudo_id": n,
            "event_params": [
                {"key": k, "value": {"string_value": v}} for k, v in parameters.items()
            ],
            "device": {"category": "mobile"},
            "geo": {"country": "Chile"},
        }

    sessions, _ = read([json.dumps(event(n)) for n in range(3)], facets=["geo.country", "plan"])
    expected = ("search", "Google", None, "mobile", "Chile", "gold")
    assert sessions.arrivals.to_frame().rows() == [expected] * 3


def test_matomo_writes_an_empty_record_as_a_list(read):
    visits = [
        {
            "idVisit": n,
            "referrerUrl": SEARCH,
            "customVariables": {"1": {"a": "b"}} if n else [],
            "actionDetails": [{"type": "action", "url": f"{SITE}/a", "timestamp": NOON}],
        }
        for n in range(3)
    ]
    assert read([json.dumps(visits)])[0].arrivals.to_frame()["source"].to_list() == ["Google"] * 3


def test_a_custom_event_does_not_decide_which_rows_are_views(read):
    header = "session_id,visit_id,url_path,event_type,event_name"
    assert paths(read([header, "s,v,/a,1,", "s,v,/a,2,scroll", "s,v,/b,1.0,"])[0]) == [["/a", "/b"]]
