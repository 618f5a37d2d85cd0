"""A site's subdomains, between which visitors move, are one site."""

import polars as pl
import pytest

from browsing import CRAWLER, SEARCH
from log_lines import NOON, dropped, line
from semwum.logs import LogSettings
from semwum.sessions.reading import read_sessions

MAIN = "https://www.shop.co.uk"


def steps(next_url, movers=3):
    """The visitor, time, URL and referrer of each view. Some go on from the main site."""
    for n in range(9):
        yield n, 100 * n, f"{MAIN}/tents", SEARCH
        yield n, 100 * n + 20, f"{MAIN}/stoves", f"{MAIN}/tents"
        if n < movers:
            yield n, 100 * n + 50, next_url, f"{MAIN}/stoves"


def table(views):
    rows = [(who, NOON + at, url, referrer) for who, at, url, referrer in views]
    return pl.DataFrame(rows, ["visitor", "time", "url", "referrer"], orient="row")


def logged(who, at, url, referrer="-", **fields):
    host, path = url.removeprefix("https://").split("/", 1)
    return f"{host}:443 " + line(f"/{path}", at, f"192.0.2.{who}", referrer=referrer, **fields)


@pytest.mark.parametrize(
    ("url", "movers", "others"),
    [
        ("https://pay.shop.co.uk/basket", 3, 0),
        ("https://pay.shop.co.uk/basket", 2, 2),
        ("https://bank.co.uk/basket", 3, 3),
        ("https://staging.shop.co.uk/tents", 3, 3),
    ],
)
def test_tables_and_logs_agree_on_what_is_one_site(read, url, movers, others):
    views = list(steps(url, movers))
    for _, audit in read_sessions(table(views)), read([logged(*one) for one in views]):
        assert (audit.host, dropped(audit).get("other host", 0)) == ("shop.co.uk", others)


def test_a_tool_that_the_staff_switch_to_is_another_site(read):
    views = steps(tool := "https://crm.shop.co.uk/users")
    lines = [logged(*one[:3]) if one[2] == tool else logged(*one) for one in views]
    assert dropped(read(lines)[1]) == {"other host": 3}


def test_a_named_host_stands_alone():
    views = table(steps("https://pay.shop.co.uk/basket"))
    assert dropped(read_sessions(views, LogSettings(host="shop.co.uk"))[1]) == {"other host": 3}


def test_a_subdomains_page_has_its_host_and_its_answers_count_for_no_other(read):
    lines = [logged(*one) for one in steps("https://help.shop.co.uk/sizes")]
    for at, status, urls in (
        (1000, 200, [f"{MAIN}/tents", f"{MAIN}/stoves", "https://help.shop.co.uk/sizes"]),
        *((days * 86_400, 404, ["https://help.shop.co.uk/tents"]) for days in range(1, 5)),
    ):
        lines += [logged(99, at, url, agent=CRAWLER, status=status) for url in urls]
    pages = read(lines)[0].pages
    assert dict(zip(pages.urls, pages.recommendable & pages.public, strict=True)) == {
        "/stoves": True,
        "/tents": True,
        "https://help.shop.co.uk/sizes": False,
    }
