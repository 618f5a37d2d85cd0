"""Which lines are people's views of the site's pages."""

import polars as pl
import pytest
from crawleruseragents import CRAWLER_USER_AGENTS_DATA

from log_lines import FIREFOX, dropped, line, paths
from semwum.core.errors import SemwumError
from semwum.sessions.reading import read_sessions
from semwum.traffic.pages.kinds import classify
from semwum.traffic.requests.agents import describe_agents
from semwum.traffic.requests.schema import ROBOTS

KINDS = {
    None: "/ /a.html /docs/api/ /api/index.html /wiki/Atom /people/ann.lee /v1.2/ /notes.pdf "
    "/images/ /feeding /?p=1 /search?q=a.css /health/ /blog/login-tips /cgi-bin/wiki.pl?Topic "
    "/wiki/Node.js /wiki/File:Cat.png /tags/vue.js /tag/rss /dotfiles/.gitconfig /?view=logins "
    "/page/404 /500/ /docs/errors/404 /blog/not-found /errors/",
    "error": "/404.html /de/404/ /errors/500.html /page-not-found/ /Error.aspx?aspxerrorpath=/a",
    "probe": "/.env /.git/config /wp-config.php.bak /phpinfo.php",
    "asset": "/a.css?ver=3 /A.PNG /app.js;jsessionid=1 /static/3f2a /_next/a /w/load.php?a "
    "/resume.xsl /wiki/logo.png /js/tags/a.js /file.php?avatar=1 /w/index.php?title=A&action=raw",
    "site file": "/robots.txt /sitemap_index.xml /.well-known/acme-challenge/x",
    "feed": "/feed/ /tag/a/feed/atom/ /?feed=rss2 /index.xml /blog?flav=rss20",
    "API or cron": "/api/users/1 /shop/api/v2/cart /wp-json/wp/v2 /wp-cron.php?a=1 /xmlrpc.php "
    "/wp-admin/admin-ajax.php /data.json /healthz",
    "login or admin": "/wp-login.php?action=x /blog/wp-admin/ /account/logout /sign-in/ "
    "/ucp.php?mode=login /wiki/Special:UserLogin /index.php?title=Special%3AUserLogout",
}
READER = [line("/a", 0), line("/b", 30)]


def other(url, at=0, **fields):
    return line(url, at, "203.0.113.9", **fields)


@pytest.mark.parametrize("kind", KINDS)
def test_kinds_of_url(kind):
    urls = KINDS[kind].split()
    found = classify(pl.Series(urls))
    assert dict(zip(urls, found, strict=True)) == dict.fromkeys(urls, kind)


def test_agents():
    robots = ["Mozilla/5.0 (compatible; Googlebot/2.1)", "curl/8.1", "Pingdom.com_bot_version_1.4"]
    robots += ["Mozilla/5.0+(compatible;+Yahoo!+Slurp)", "Mozilla/5.0 (+https://new.example/about)"]
    people = [FIREFOX, "Mozilla/5.0", "Mozilla/5.0 (Linux; Android 9; CUBOT X19) Chrome/99", None]
    found = describe_agents(pl.DataFrame({"agent": robots + people}))["client"].is_in(ROBOTS)
    assert found.to_list() == [True] * len(robots) + [False] * 3 + [None]


def test_every_example_on_the_robot_list_is_known():
    examples = [agent for robot in CRAWLER_USER_AGENTS_DATA for agent in robot["instances"]]
    found = describe_agents(pl.DataFrame({"agent": examples}))["client"].is_in(ROBOTS)
    assert len(examples) > 1000
    # The list takes one build of Android for a robot, and with it everyone who has that phone.
    assert all(" Build/" in agent for agent in pl.Series(examples).filter(~found))
    assert (~found).sum() <= 1


@pytest.mark.parametrize(
    ("agent", "year"),
    [
        (FIREFOX, 2024.14),
        ("Mozilla/5.0 (Linux; Android 9; wv) Version/4.0 Chrome/70.0 Mobile Safari/537", 2018.79),
        ("Mozilla/5.0 (Windows NT 10.0) Chrome/142.0.0.0 Safari/537.36", 2025.82),
        ("Mozilla/5.0 (iPhone; CPU iPhone OS 18_6) Version/26.0 Mobile/15E Safari/604.1", 2025.71),
        ("Mozilla/5.0 (iPhone; CPU iPhone OS 13_3 like Mac OS X) Mobile/15E [FBAN/FBIOS]", 2019.72),
        ("Mozilla/5.0 (Windows NT 6.1; Trident/7.0; rv:11.0) like Gecko", 2013.79),
        ("Lynx/2.8.9", None),
    ],
)
def test_the_year_of_a_browser(agent, year):
    found = describe_agents(pl.DataFrame({"agent": [agent]}))["released"][0]
    assert found == pytest.approx(year, abs=0.3)


def test_only_successful_gets_are_views(read):
    statuses = [line(f"/{status}", status=status) for status in (200, 304, 206, 301, 404, 500)]
    sessions, audit = read([*statuses, line("/a", method="HEAD"), line("/a", method="POST")])
    assert paths(sessions) == [["/200", "/304"]]
    assert dropped(audit) == {"no content": 1, "redirect": 1, "error": 2, "method": 2}


@pytest.mark.parametrize(
    ("reason", "lines"),
    [
        ("robot", [other("/c", agent="bingbot/2.0")]),
        ("robot: not a browser", [other("/c", agent="-")]),
        ("robot: read robots.txt", [other("/robots.txt", status=404), other("/c", 5)]),
        ("robot: probing", [other("/.env", status=404), other("/c", 5)]),
        ("robot: probing", [other("/c"), *(other(f"/{n}", n, status=404) for n in range(12))]),
        ("robot: probing", [other("/nonexistent-1f3a", status=404), other("/c", 5)]),
        ("robot: probing", [other("/.git/config"), other("/c", 5)]),
        ("robot: rate", [other(f"/{n}", 2 * n) for n in range(45)]),
        ("robot: rate", [other(f"/{n}", 5 * n) for n in range(100)]),
        ("robot: rate", [other(f"/{n}", 20 * n) for n in range(600)]),
        ("robot: polling", [other("/", 300 * n) for n in range(30)]),
    ],
)
def test_robots(read, reason, lines):
    sessions, audit = read(READER + lines)
    assert paths(sessions) == [["/a", "/b"]]
    assert reason in dropped(audit)
    assert len(read(READER + lines, keep_robots=True)[0]) > 1


def test_a_quick_reader_is_a_person(read):
    tabs = [line(f"/{n}", n) for n in range(12)] + [line(f"/{n}", 20 * n) for n in range(12, 80)]
    assert read([*tabs, line("/typo", 9, status=404)])[1].kept == 80


@pytest.mark.parametrize("missing", ["/does-not-exist", "/nonexistent", "/jobs/administrator/"])
def test_one_dead_link_makes_nobody_a_scanner(read, missing):
    assert read([*READER, line(missing, 40, status=404)])[1].kept == 2


def test_agents_that_are_all_missing_tell_nothing(read):
    assert read([line("/a", agent="-"), other("/a", agent="-")])[1].kept == 2


@pytest.mark.parametrize(("assets_logged", "kept"), [(True, 62), (False, 72)])
def test_loading_no_assets_counts_only_where_people_load_them(read, assets_logged, kept):
    site, lines = "https://example.org", []
    for n in range(60):
        lines.append(line("/a", who=f"192.0.2.{n}", referrer="https://www.google.com/"))
        lines += [line("/s.css", who=f"192.0.2.{n}", referrer=f"{site}/a")] * assets_logged
    with_cache = [line("/a"), line("/b", 30, referrer=f"{site}/a")]
    idle = [line("/", who=f"203.0.{n}.9") for n in range(10)]
    assert read([*lines, *with_cache, *idle])[1].kept == kept


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({"include": "/docs/**"}, ["/docs/", "/docs/a?v=1"]),
        ({"exclude": ["/docs/a", "/b"]}, ["/docs/"]),
        ({"as_pages": ["/wiki/*"], "exclude": "/docs/**"}, ["/b", "/wiki/npm.js"]),
        ({"since": "2024-03-14 12:01", "drop_params": ["V"]}, ["/docs/a", "/b"]),
        ({"until": "2024-03-14T13:00:30+01:00"}, ["/docs/"]),
        ({"since": "2024-03-14", "until": "2024-03-14"}, ["/docs/", "/docs/a?v=1", "/b"]),
        ({"exclude_addresses": ["198.51.100.0/24,::1"]}, ["/b"]),
    ],
)
def test_filters(read, settings, kept):
    lines = [line("/docs/"), line("/docs/a?v=1", 60), other("/b", 90), other("/wiki/npm.js", 99)]
    sessions, audit = read(lines, **settings)
    assert [url for path in paths(sessions) for url in path] == kept
    assert sum(dropped(audit).values()) == 4 - len(kept)


def test_a_date_with_no_zone_goes_by_the_logs_own_clock(read):
    late = line("/a").replace("12:00:00 +0000", "23:00:00 -0500")
    assert read([late], until="2024-03-14")[1].kept == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"since": "yesterday"},
        {"until": "2024"},
        {"exclude_addresses": ["staff"]},
        {"gap_minutes": 0},
        {"session_minutes": float("nan")},
        {"date_order": "ydm"},
    ],
)
def test_bad_settings(read, settings):
    with pytest.raises(SemwumError):
        read(READER, **settings)


def test_pages_are_shown_as_their_commonest_spelling(read):
    urls = ["/a", "/a/?utm_source=x", "/a/?sid=1", "/s?sid=1", "/s?sid=2"]
    lines = [line(url, 9 * at) for at, url in enumerate(urls)]
    assert read(lines)[0].pages.urls == ["/a/", "/s"]
    sessions, _ = read(lines[3:], keep_params=["sid"])
    assert sessions.pages.urls == ["/s?%73id=1", "/s?%73id=2"]


def test_pages_that_are_gone(read):
    answers = {
        "/deleted": [200, 404],
        "/moved": [200, 301],
        "/back": [200, 404, 200],
        "/https": [301, 200, 301],
        "/https-moved": [301, 200, 301, 301, 301, 301],
        "/busy": [200, 503],
    }
    lines = [line(u, 60 * at, status=s) for u, row in answers.items() for at, s in enumerate(row)]
    lines += [line("/slash/"), line("/slash", 9, status=301)]
    lines += [line("/crawled"), other("/crawled", 9, status=410, agent="bingbot/2.0")]
    pages = read(lines)[0].pages
    gone = {url for url, is_gone in zip(pages.urls, pages.gone, strict=True) if is_gone}
    assert gone == {"/deleted", "/moved", "/https-moved", "/crawled"}


def test_several_hosts(read, caplog):
    views = [("www.a.example:443", "/1"), ("A.example:80", "/2"), ("b.example:443", "/3")]
    lines = [f"{host} {line(url)}" for host, url in views]
    lines += [f"b.example:443 {other('/3', agent='bingbot/2.0')}"] * 5
    sessions, audit = read(lines)
    assert (paths(sessions), audit.host) == ([["/1", "/2"]], "a.example")
    assert dropped(audit)["other host"] == 1
    assert "`host=` picks another (b.example)" in caplog.text
    assert paths(read(lines, host="https://www.b.example/")[0]) == [["/3"]]
    assert read(lines, host="all")[1].kept == 3
    with pytest.raises(SemwumError, match=r"one of: a\.example, b\.example"):
        read(lines, host="c.example")


def test_sites_with_no_host_field_are_told_apart_by_referrers(read):
    visits = [("a.example", "/a")] * 2 + [("mirror.example", "/a"), ("b.example", "/b")]
    lines = [other("/b", 99)]  # loads nothing, but only one site has this page
    for n, (site, url) in enumerate(visits):
        for page in ("/", url):
            lines.append(line(page, n, f"192.0.2.{n}"))
            lines.append(line("/s.css", n, f"192.0.2.{n}", referrer=f"https://{site}{page}"))
    sessions, audit = read(lines)
    assert (paths(sessions), audit.host) == ([["/", "/a"]] * 3, "a.example")
    assert paths(read(lines, host="b.example")[0]) == [["/", "/b"], ["/b"]]


@pytest.mark.parametrize(
    ("address", "agents"), [("10.0.0.{}", 20), ("172.70.{}.9", 1), ("127.0.0.1", 1)]
)
def test_proxies_that_hide_everyone_are_refused(read, address, agents):
    def log(rest):
        for n in range(240):
            proxy = address.format(n % (2 if agents > 1 else 99))
            agent = f"{FIREFOX}.{n % agents}"
            yield line(f"/{n}", 30 * n, proxy, agent=agent, rest=rest.format(n))

    with pytest.raises(SemwumError, match=r"\$http_x_forwarded_for"):
        read(log(""))
    assert read(log(""), allow_proxy=True)[1].kept == 240
    assert len(read(log(' "198.51.100.{}"'))[0]) == 240


def test_no_machine_traffic_is_left_on_a_real_blog(real_data):
    sessions, audit = read_sessions(real_data / "blogs" / "wordpress-2016.log.gz")
    assert audit.host == "agilemobiledeveloper.com"
    assert len(sessions) > 800
    pages = [url for url in sessions.pages.urls if not url.endswith(".pdf")]
    assert not [url for url in pages if "wp-" in url or "xmlrpc" in url]
