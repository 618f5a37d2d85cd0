"""Views that are not chosen, and chosen views that leave no line."""

from math import nan

import polars as pl
import pytest

from browsing import CHROME, PAGES, SITE, Visit, log_of, truth, visits
from log_lines import FIREFOX, dropped, paths
from semwum.sessions import event_table, read_sessions
from semwum.traffic.pages.frameworks import pages_of_data

VISITS = visits(90)
ONE = Visit("192.0.2.1", CHROME, PAGES[:3], [0, 40, 80])


def far_from(page):
    return PAGES[(PAGES.index(page) + 4) % len(PAGES)]


def test_one_browser_fetches_the_next_page_ahead(read):
    ahead = [
        v.line(far_from(page), at + 3, page)
        for v in VISITS
        if v.agent == FIREFOX
        for page, at, _ in v.steps()
    ]
    sessions, audit = read(log_of(VISITS) + ahead)
    assert paths(sessions) == truth(VISITS)
    assert dropped(audit)["prefetch"] == len(ahead)


def test_a_browser_that_fetches_every_link_is_no_robot(read):
    links = [*PAGES, *(f"/more/{letter}" for letter in "abcdefghijklmn")]
    ahead = [
        v.line(url, v.times[0] + 1, v.pages[0])
        for v in VISITS
        for url in links
        if url != v.pages[0]
    ]
    assert paths(read(log_of(VISITS) + ahead)[0]) == truth(VISITS)


def test_links_that_are_fetched_under_the_pointer(read):
    hovered = [
        v.line(far_from(page), at - 3, before)
        for v in VISITS
        for page, at, before in list(v.steps())[1:2]
    ]
    assert paths(read(log_of(VISITS) + hovered)[0]) == truth(VISITS)


def test_a_header_marks_a_prefetch_however_late(read):
    ahead = ONE.line(PAGES[5], 60, PAGES[1], rest=' "prefetch;prerender"')
    sessions, audit = read([one + ' "-"' for one in ONE.lines()] + [ahead])
    assert (paths(sessions), dropped(audit)["prefetch"]) == ([ONE.pages], 1)


def test_a_prefetched_page_counts_from_when_it_is_opened(read):
    lines = [*ONE.lines()[:2], ONE.line(PAGES[1], 1, PAGES[0], rest=' "prefetch"')]
    sessions, audit = read([*lines, ONE.line("/robin.jpg", 50, PAGES[1])])
    assert (paths(sessions), sessions.seconds[0]) == ([PAGES[:2]], 50)
    assert (audit.kept, audit.restored, dropped(audit)) == (2, 0, {"asset": 2})


def test_a_page_from_the_cache_is_restored_from_the_next_referrer(read):
    cached = [one for one in ONE.lines() if f"GET {PAGES[1]}" not in one]
    others = visits(30, start=1000)
    sessions, audit = read(cached + log_of(others))
    assert (paths(sessions), audit.restored) == ([ONE.pages, *truth(others)], 1)
    assert sessions.seconds[:3] == pytest.approx([80, nan, nan], nan_ok=True)
    table = event_table(sessions)
    assert table["time"].is_null().arg_true().to_list() == [1]
    assert read_sessions(table)[0].seconds == pytest.approx(sessions.seconds, nan_ok=True)


@pytest.mark.parametrize(("at", "expected"), [(70, [0, 1, 0, 2]), (41, [0, 1, 2])])
def test_going_back_is_restored_but_opening_tabs_is_not(read, at, expected):
    lines = [*ONE.lines()[:3], ONE.line(PAGES[2], at, PAGES[0])]
    assert paths(read(lines)[0]) == [[PAGES[n] for n in expected]]


def test_referrers_that_are_cut_to_the_origin_restore_nothing(read):
    home = Visit("192.0.2.1", CHROME, ["/"], [-50])
    lines = [one.replace(f'{SITE}{page}"', f'{SITE}/"') for page, one in _with_referrers(VISITS)]
    assert paths(read(home.lines() + lines)[0]) == [["/"], *truth(VISITS)]


def _with_referrers(visits):
    return [(one.split('"')[3].removeprefix(SITE), one) for one in log_of(visits)]


DATA = {
    "/a/b?_rsc=1x2y": "/a/b",
    "/a?tab=2&_rsc=1x2y": "/a?tab=2",
    "/a/b.txt?_rsc=9": "/a/b",
    "/a/b/__next.a.$d$slug.__PAGE__.txt?_rsc=9": "/a/b",
    "/__next._tree.txt?_rsc=9": "/",
    "/_next/data/Zk3/index.json": "/",
    "/shop/_next/data/Zk3/a/b.json?slug=b&page=2": "/shop/a/b?page=2",
    "/__data.json?x-sveltekit-trailing-slash=1&x-sveltekit-invalidated=01": "/",
    "/a/__data.json?q=tea&x-sveltekit-invalidated=01": "/a?q=tea",
    "/a/b/_payload.json?7f3a": "/a/b",
    "/_nuxt/static/1650/a/payload.js": "/a",
    "/page-data/index/page-data.json": "/",
    "/page-data/a/b/page-data.json": "/a/b/",
    "/a?_data=routes%2Fa&page=2": "/a?page=2",
    "/_root.data": "/",
    "/a/b.data?_routes=routes%2Fb": "/a/b",
    "/_next/data/Zk3/cat/2.json?page=2&id=2": "/cat/2?page=2",
    "/page-data/app-data.json": None,
    "/a/report.dataset": None,
}


def test_the_page_of_each_frameworks_data():
    assert dict(zip(DATA, pages_of_data(pl.Series(list(DATA))), strict=True)) == DATA


@pytest.mark.parametrize("form", ["{}?_rsc=a1", "{}__data.json", "/page-data{}page-data.json"])
def test_a_click_that_fetches_only_data_is_a_view(read, form):
    sessions, _ = read(log_of(VISITS, lambda visit: visit.lines(form.format)))
    assert paths(sessions) == truth(VISITS)


def test_a_site_that_prefetches_its_data_is_read_from_referrers_and_said_to_be(read, caplog):
    def lines(visit):
        ahead = [
            visit.line(f"{link}?_rsc=1", at + 1, page)
            for page, at, _ in visit.steps()
            for link in PAGES
        ]
        return visit.lines()[:2] + ahead

    caplog.set_level("INFO", "semwum")
    assert paths(read(log_of(VISITS, lines))[0]) == truth(VISITS)
    assert "the log cannot show" in caplog.text


def test_a_site_where_people_only_go_back_is_not_said_to_prefetch(read, caplog):
    lines = [
        v.line(far_from(v.pages[0]), v.times[-1] + 30, v.pages[0]) for v in VISITS if v.pages[1:]
    ]
    caplog.set_level("INFO", "semwum")
    assert read(log_of(VISITS) + lines)[1].restored == len(lines)
    assert "the log cannot show" not in caplog.text


def test_a_file_that_is_only_named_like_a_pages_data(read):
    files = [v.line("/sets/iris.data", v.times[-1] + 30, v.pages[-1]) for v in VISITS]
    assert paths(read(log_of(VISITS) + files)[0]) == truth(VISITS)
