"""Which query parameters name a page, in the log and in a live visit."""

from dataclasses import replace
from random import Random

import pytest

import semwum
from browsing import PAGES, SEARCH, log_of, truth, visits
from log_lines import paths, save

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
