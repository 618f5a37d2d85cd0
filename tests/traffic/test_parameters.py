"""Which query parameters name a page, in the log and in a live visit."""

from dataclasses import replace
from random import Random

import polars as pl
import pytest

import semwum
from browsing import PAGES, SEARCH, log_of, truth, visits
from log_lines import NOON, paths, save
from semwum.sessions import read_sessions

VISITS = visits(90)


def with_positions(visit):
    random = Random(visit.address)
    return visit.lines(lambda page: f"{page}?slot={random.randrange(5)}&box={random.choice('ab')}")


def test_a_sites_own_tracking_names_no_page(read):
    assert paths(read(log_of(VISITS, with_positions))[0]) == truth(VISITS)


def test_also_where_all_pages_have_one_size(read):
    lines = [
        " ".join([*(parts := one.split(" "))[:9], "5000", *parts[10:]])
        for one in log_of(VISITS, with_positions)
    ]
    assert paths(read(lines)[0]) == truth(VISITS)


def test_the_user_can_keep_a_parameter(read):
    urls = read(log_of(VISITS, with_positions), keep_params="slot")[0].pages.urls
    assert any("slot=" in url for url in urls) and not any("box=" in url for url in urls)


@pytest.mark.parametrize("name", ["seite", "ref"])
def test_a_parameter_that_changes_the_response_names_a_page(read, name):
    extra = [
        v.line(f"/list?{name}={n % 4}", v.times[-1] + 30, v.pages[-1], size=2000 + 900 * (n % 4))
        for n, v in enumerate(VISITS)
    ]
    assert len(read(log_of(VISITS) + extra)[0].pages) == len(PAGES) + 4


def test_ids_stay_apart_though_their_pages_are_alike(read):
    items = [
        v.line(f"/item?id={n}", v.times[0] - 30, SEARCH, size=5000) for n, v in enumerate(VISITS)
    ]
    assert len(read(log_of(VISITS) + items)[0].pages) == len(PAGES) + len(VISITS)


def test_one_size_says_nothing_where_a_script_fills_in_every_page(read):
    lines = [
        v.line(url, v.times[0] + at, SEARCH, size=5000)
        for n, v in enumerate(VISITS)
        for url, at in (("/item", 0), ("/about", 30), (f"/item?id={n}", 60))
    ]
    assert len(read(lines)[0].pages) == 2 + len(VISITS)


def table_of(visits):
    rows = [(v.address, page, NOON + at) for v in visits for page, at, _ in v.steps()]
    return pl.DataFrame(rows, ["visitor", "page", "time"], orient="row")


@pytest.mark.parametrize("tag", ["partner={}", "partner_id={}", "a_aid={}&a_bid=7", "shop{}"])
def test_affiliate_tags_do_not_split_a_product_in_a_table_with_no_sizes(tag):
    tagged = [
        replace(v, pages=[f"/tent?{tag.format(n % 3)}" if n % 5 else "/tent", *v.pages[1:]])
        for n, v in enumerate(visits(600))
    ]
    assert set(read_sessions(table_of(tagged))[0].pages.urls) == {*PAGES, "/tent"}


@pytest.mark.parametrize("name", ["p", "seite"])
def test_in_a_table_a_parameter_that_people_step_through_names_pages(name):
    pages = ["/", f"/?{name}=2", f"/?{name}=3"]
    stepping = [
        replace(v, pages=pages, times=[v.times[0] + 9 * n for n in range(3)]) for v in VISITS
    ]
    assert read_sessions(table_of(stepping))[0].pages.urls == pages


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({"drop_params": "*"}, "/list"),
        ({"drop_params": "*", "keep_params": "id"}, "/list?id=1"),
        ({"keep_params": "*", "drop_params": "id"}, "/list?filter[size]=9&page=2"),
        ({"drop_params": "filter[*]"}, "/list?id=1&page=2"),
    ],
)
def test_the_user_can_drop_parameters_by_a_wildcard(read, settings, shown):
    lines = [VISITS[0].line("/list?id=1&filter[size]=9&page=2", 0, SEARCH)]
    assert read(lines, **settings)[0].pages.urls == [shown]


def test_the_terms_of_a_parameter_are_explained(cli, tmp_path):
    log = save(tmp_path / "log", log_of(VISITS, with_positions))
    found = cli("sessions", log, "--explain", PAGES[0] + "?slot=1", "--json").json
    terms = found["terms"]["Does `slot` name a page?"]
    assert terms["it is added to many pages that exist without it"] == -3.5 * 12 / (12 + 3)


def test_a_live_visit_is_read_as_the_log_was(tmp_path):
    listed = [
        replace(v, pages=[*v.pages, f"/list?seite={n % 2}"], times=[*v.times, v.times[-1] + 20])
        for n, v in enumerate(VISITS)
    ]
    model = semwum.mine(save(tmp_path / "log", log_of(listed)), blend=False)

    def offered(url):
        return [r.page for r in model.recommend([url], top=50, method="popular")]

    assert offered(PAGES[0] + "?lang=en") == offered(PAGES[0])
    assert PAGES[0] not in offered(PAGES[0] + "?lang=en")
    assert {"/list?seite=0", "/list?seite=1"} - set(offered("/list?x=9&seite=1")) == {
        "/list?seite=1"
    }
