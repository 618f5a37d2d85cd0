"""Is it a person? All the logs are synthetic."""

from dataclasses import replace
from random import Random

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

import semwum
from browsing import CHROME, PAGES, SEARCH, Visit, log_of, truth, visits
from log_lines import FIREFOX, line, paths, save
from recording import records
from semwum.sessions import read as read_all

PEOPLE = visits(90)
OLD = "Mozilla/5.0 (Windows NT 6.1; WOW64) AppleWebKit/537.36 Chrome/51.0.2704.103 Safari/537.36"
NEWS = "https://news.ycombinator.com/"


def single_pages(count, page, referrer="-", agent=CHROME, first=0):
    """Visits of one request, each from a network of its own."""
    return [
        line(page, 97 * n, f"100.{n % 250}.{n // 250}.7", referrer=referrer, agent=agent)
        for n in range(first, first + count)
    ]


def scanners(count):
    return [line("/.env", 50 * n, f"203.0.{n}.9", status=404, agent=OLD) for n in range(count)]


def without_assets(lines):
    return [one for one in lines if "/site.css" not in one]


def mixed_log(seed):
    """People, scanners and idle visitors, of whom some share networks and addresses."""
    random = Random(seed)
    others = [
        line(
            random.choice(["/", *PAGES[:3]]),
            random.randrange(40_000),
            f"203.0.{random.randrange(30)}.{random.randrange(3)}",
            referrer=random.choice(["-", SEARCH, NEWS]),
            agent=random.choice([OLD, CHROME, FIREFOX]),
        )
        for _ in range(200)
    ]
    return log_of(PEOPLE) + log_of(PEOPLE[:20], records) + scanners(20) + others


@pytest.fixture
def judged(tmp_path):
    return lambda lines: read_all(save(tmp_path / "log", lines)).traffic


def test_the_prior_is_the_likeliest_share_of_people(judged):
    found = judged(log_of(PEOPLE) + scanners(20) + single_pages(150, "/")).log.visits.concat()
    ratios = np.exp(found.filter(pl.col("views") > 0)["evidence"].to_numpy())

    def loss(share):  # as if one more robot had come, and 5 + 240 / 20 people
        return -np.log(share * ratios + 1 - share).sum() - 17 * np.log(share) - np.log(1 - share)

    best = minimize_scalar(loss, bounds=(0.001, 0.999), method="bounded").x
    assert found["prior"][0] == pytest.approx(logit(best), abs=0.02)


@pytest.mark.parametrize("count", [5, 20, 90])
@pytest.mark.parametrize("assets", [list, without_assets])
def test_the_size_of_a_log_and_its_assets_change_no_verdict(read, count, assets):
    robots = scanners(count) + single_pages(2 * count, "/", agent=OLD)
    assert paths(read(assets(log_of(PEOPLE[:count])) + robots)[0]) == truth(PEOPLE[:count])


@pytest.mark.parametrize(("count", "searchers"), [(1, 0), (30, 3), (400, 0), (400, 3)])
def test_a_plain_log_with_one_old_browser_keeps_its_people(read, count, searchers):
    lines = single_pages(count, "/", agent=OLD) + single_pages(searchers, "/a", SEARCH, OLD, count)
    assert len(read(lines)[0]) == count + searchers


def test_people_who_do_little_stay_where_no_robot_shows_itself(read):
    agent = "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101"  # of no known age
    lines = single_pages(100, "/a", agent=agent) + single_pages(9, "/b", NEWS, agent, 100)
    assert len(read(lines)[0]) == 109


def test_a_few_scanners_do_not_make_robots_of_the_rest(read):
    probes = [one.replace(OLD, FIREFOX) for one in scanners(2)]
    assert len(read(single_pages(100, "/a", agent=OLD) + probes)[0]) == 100


def test_a_crawler_with_no_agent_logged_is_known_between_its_reads_of_robots_txt(read):
    crawls = [line(PAGES[n], 7200 * n, "192.0.2.9") for n in range(12)]
    crawls += [line("/robots.txt", 7200 * n, "192.0.2.9") for n in range(0, 12, 3)]
    common = [one.rsplit(' "', 2)[0] for one in log_of(PEOPLE) + crawls]
    assert paths(read(common)[0]) == truth(PEOPLE)


def test_returning_readers_have_the_assets_in_their_cache(read):
    cached = single_pages(40, PAGES[0], NEWS) + single_pages(40, "/a?utm_source=letter", first=40)
    assert len(read(log_of(PEOPLE) + cached)[0]) == 170


def test_a_blog_on_a_cdn_is_read_one_post_at_a_time(read):
    readers = [one for n in range(20) for one in single_pages(9, f"/blog/{n}", SEARCH, first=9 * n)]
    assert len(read(without_assets(log_of(PEOPLE)) + scanners(20) + readers)[0]) == 270


def test_a_visit_is_not_held_against_its_address_for_ever(read):
    campus = [
        replace(
            one, address="192.0.2.50", agent=CHROME, times=[4 * 3600 * n + t for t in one.times]
        )
        for n, one in enumerate(PEOPLE[:30], 1)
    ]
    robot = [line(url, 0, "192.0.2.50", agent=CHROME) for url in ("/robots.txt", "/")]
    sessions, audit = read(log_of(campus) + robot)
    assert (paths(sessions), audit.dropped["robot: read robots.txt"]) == (truth(campus), 1)


def test_many_tabs_may_open_at_once(read):
    assert read([line(f"/{n}") for n in range(15)])[1].kept == 15


def test_a_network_speaks_for_a_visitor_or_against(judged):
    neighbours = [replace(one, address=f"192.0.2.{n}") for n, one in enumerate(PEOPLE[:10])]
    probes = [line("/.env", n, f"192.0.3.{n}", status=404) for n in range(10)]
    alike = [line("/alike", 0, f"192.0.{network}.99") for network in (2, 4, 3)]
    lines = log_of(neighbours + PEOPLE[10:]) + probes + alike + single_pages(100, "/")
    traffic = judged(lines)
    requests = traffic.log.requests.concat()
    requests = requests.filter(traffic.urls["text"][requests["url"]] == "/alike")
    found = traffic.log.visits.concat()[requests.sort("order")["visit"]]
    with_people, alone, with_robots = found["by_subnet"]
    assert with_people > 0 > with_robots and alone == pytest.approx(0)
    assert found["probability"].is_sorted(descending=True)


def test_the_widgets_records_show_a_browser_at_work(read):
    cached = [Visit(f"192.0.{n}.9", CHROME, ["/"], [30_000 + 100 * n]) for n in range(30)]
    typed = [one.line("/", one.times[0], "-") for one in cached]
    assert len(read(log_of(PEOPLE) + typed)[0]) == 90
    sessions, audit = read(log_of(PEOPLE) + typed + log_of(cached, records))
    assert (len(sessions), audit.restored) == (120, 0)


def test_sessions_that_could_be_either_are_counted(cli, judged, tmp_path):
    lines = mixed_log(0)
    in_doubt = (
        judged(lines)
        .log.visits.concat()
        .filter(pl.col("probability").is_between(0.2, 0.8), views=1)
    )
    assert in_doubt["probability"].min() < 0.5 < in_doubt["probability"].max()
    log = save(tmp_path / "mixed", lines)
    unsure = cli("sessions", log, "--json").json["unsure"]
    assert len(in_doubt) <= unsure <= len(in_doubt) + 5  # a few visits have two views
    assert f"{unsure} sessions could be" in cli("sessions", log).out
    semwum.mine(log, blend=False).save(tmp_path / "model")
    assert semwum.load(tmp_path / "model").audit.unsure == unsure
    assert cli("sessions", save(tmp_path / "clean", log_of(PEOPLE)), "--json").json["unsure"] == 0


def test_an_address_is_explained_by_terms_that_add_up(cli, judged, tmp_path):
    lines = log_of(PEOPLE) + single_pages(20, "/") + [line("/", 9, "2001:DB8::1", agent=FIREFOX)]
    told = cli(
        "sessions", save(tmp_path / "mixed", lines), "--explain", "2001:db8::1", "--json"
    ).json
    assert told["visits"] == {"robot: fleet": 1}
    terms = told["terms"]["robot: fleet"]
    assert terms["loads no assets"] < 0 < terms["has a current browser"]
    visit = judged(lines).log.visits.concat().filter(client="Firefox", loads=False)
    assert expit(sum(terms.values())) == pytest.approx(visit["probability"].item(), abs=0.01)
    assert (
        "comes from a search"
        in cli("sessions", tmp_path / "mixed", "--explain", PEOPLE[0].address).out
    )
    assert "no visit" in cli("sessions", tmp_path / "mixed", "--explain", "192.0.2.77").out
