"""Many robots that look like one person each, and many people who look like one robot."""

from dataclasses import replace
from random import Random

import pytest

from browsing import CHROME, PAGES, SEARCH, Visit, log_of, truth, visits
from log_lines import dropped, line, paths
from semwum.core.errors import SemwumError

VISITS = visits(90)


def without_assets(lines):
    return [one for one in lines if "/site.css" not in one]


def fleet(size, page):
    return [
        line(page(n), 37 * n, f"100.{64 + n % 50}.{n // 50}.7", agent=CHROME, referrer=SEARCH)
        for n in range(size)
    ]


def test_a_fleet_that_claims_a_search_and_loads_nothing(read):
    sessions, audit = read(log_of(VISITS) + fleet(400, lambda n: PAGES[n % 12]))
    assert (paths(sessions), dropped(audit)["robot: fleet"]) == (truth(VISITS), 400)


def test_a_fleet_where_a_cdn_serves_the_assets(read):
    scanners = [line("/.env", n, f"100.{64 + n}.0.9", status=404) for n in range(30)]
    idle = [one.replace(SEARCH, "-") for one in fleet(300, lambda n: f"/archive/{n % 40}")]
    old = [one.replace("Chrome/124", "Chrome/90") for one in idle]
    assert paths(read(without_assets(log_of(VISITS)) + scanners + old)[0]) == truth(VISITS)


def test_a_popular_page_that_is_read_and_left_is_no_fleet(read):
    agents = [v.agent for v in VISITS]
    left = [
        one.replace(CHROME, agents[n % 90]) for n, one in enumerate(fleet(300, lambda n: "/hit"))
    ]
    assert len(read(without_assets(log_of(VISITS)) + left)[0]) == 390


def test_people_who_come_for_a_document_are_no_fleet(read):
    assert len(read(log_of(VISITS) + fleet(200, lambda n: "/guide.pdf"))[0]) == 290


def with_one_asset(lines):
    first = next(one for one in lines if "/site.css" in one)
    return [one for one in lines if "/site.css" not in one or one is first]


@pytest.mark.parametrize("logged", [list, without_assets, with_one_asset])
def test_a_class_behind_one_address_is_told_apart(read, logged):
    room = [
        replace(
            v,
            address="192.0.2.50",
            agent=CHROME,
            times=[30_000 + 2 * n + 30 * step for step in range(len(v.pages))],
        )
        for n, v in enumerate(visits(40, seed=1))
    ]
    found = paths(read(logged(log_of(VISITS + room)))[0])
    assert len(found) == 130
    assert sorted(page for path in found[90:] for page in path) == sorted(
        p for v in room for p in v.pages
    )
    assert all(len({page.split("/")[1] for page in path}) == 1 for path in found)


def test_a_browser_that_checks_one_page_all_day_is_still_a_robot(read):
    checks = [Visit("192.0.2.50", CHROME, PAGES[:1], [300 * n]) for n in range(80)]
    assert paths(read(log_of(VISITS + checks))[0]) == truth(VISITS)


def through_cdn(visits, random):
    return [f"203.0.113.{random.randrange(40)} {one.partition(' ')[2]}" for one in log_of(visits)]


def test_any_cdn_that_hides_most_visitors_is_noticed(read):
    lines = through_cdn(VISITS[:70], Random(0)) + log_of(VISITS[70:])
    with pytest.raises(SemwumError, match="X-Forwarded-For"):
        read(lines)
    assert len(read(lines, allow_proxy=True)[0]) > 90


@pytest.mark.parametrize("pattern", ["198.18.{}.7", "2001:db8:{}::7"])
def test_so_is_one_whose_addresses_share_no_network(read, pattern):
    random, lines = Random(0), without_assets(log_of(VISITS))
    lines = [f"{pattern.format(random.randrange(250))} {one.partition(' ')[2]}" for one in lines]
    with pytest.raises(SemwumError, match="X-Forwarded-For"):
        read(lines)


def test_the_few_that_a_cdn_hides_make_no_false_sessions(read):
    sessions, audit = read(through_cdn(VISITS[:25], Random(0)) + log_of(VISITS[25:]))
    assert paths(sessions) == truth(VISITS[25:])
    assert dropped(audit)["proxy"] == sum(len(v.pages) for v in VISITS[:25])


@pytest.mark.parametrize("network", ["203.0.113.", "2001:db8::"])
def test_one_network_of_real_visitors_is_no_cdn(read, network):
    campus = [replace(v, address=f"{network}{n % 60}") for n, v in enumerate(VISITS)]
    assert paths(read(log_of(campus))[0]) == truth(campus)


def test_spammers_who_arrive_from_the_page_itself_follow_no_link(read):
    spammers = [Visit(f"192.0.{n}.50", CHROME, PAGES[:2], [0, 20]) for n in range(5)]
    lines = [one.line(page, at, PAGES[0]) for one in spammers for page, at, _ in one.steps()]
    assert paths(read(log_of(VISITS) + lines)[0]) == truth(VISITS)
