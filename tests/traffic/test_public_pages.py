"""Which pages the log shows to be public, and which are pages to read."""

import polars as pl
import pytest

from browsing import CHROME, CRAWLER, PAGES, SAFARI, SEARCH, Visit, log_of, visits
from log_lines import FIREFOX, line, save
from semwum import LogSettings
from semwum.sessions import read, read_sessions
from semwum.urls import holds_secret

VISITS = visits(90)
THREE = [("192.0.2.1", CHROME), ("198.51.100.2", FIREFOX), ("203.0.113.3", SAFARI)]


def viewers(url, people=THREE, start=50_000):
    """Each of the people comes to the site, and follows a link to the URL."""
    times = (start + 4000 * n for n in range(len(people)))
    return log_of(
        Visit(*who, [PAGES[0], url], [at, at + 20]) for who, at in zip(people, times, strict=True)
    )


@pytest.fixture
def reasons(tmp_path):
    """Why each page of the site, with these lines added, is withheld."""

    def of(lines, **settings):
        reading = read(save(tmp_path / "log", log_of(VISITS) + lines), LogSettings(**settings))
        found, pages = dict(reading.withheld()["page", "reason"].rows()), reading.sessions.pages
        offered = {url for url, may in zip(pages.urls, pages.recommendable, strict=True) if may}
        assert offered == set(pages.urls) - set(found) >= set(PAGES)
        return found

    return of


def test_three_people_make_an_ordinary_page_public(reasons):
    assert reasons(viewers("/notes")) == {}
    assert reasons(viewers("/notes", THREE[:2])) == {"/notes": "few visitors"}


@pytest.mark.parametrize(
    "one",
    [
        [(f"2001:db8:1:2::{n}:9", agent) for n, (_, agent) in enumerate(THREE)],
        [("192.0.2.1", CHROME.replace("124", str(version))) for version in (124, 125, 126)],
        [(address, SAFARI + " Rare/1") for address, _ in THREE],
        [(f"10.0.{n}.5", agent) for n, (_, agent) in enumerate(THREE)],
    ],
    ids=["an IPv6 network", "browser updates", "a phone", "the staff"],
)
def test_one_person_is_not_three(reasons, one):
    assert reasons(viewers("/notes", one)) == {"/notes": "few visitors"}


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("/people/ann%40example.org", "e-mail address"),
        ("/s/Zq8Lm2Xv9Rt4Kp7Wd1Ns", "secret"),
        ("/files/0b1c2d3e-4f5a-6b7c-8d9e-0f1a2b3c4d5e.pdf", "secret"),
        ("/account/orders/7", "personal"),
        ("/node/18/edit", "personal"),
        ("/basket/clear", "action"),
        ("/basket?do=empty", "action"),
        ("/Cart/RemoveItem/4", "action"),
        ("/warenkorb/leeren", "action"),
        ("/set-currency/eur", "action"),
        ("/MyAccount/Orders.aspx", "personal"),
        ("/?route=account/logout", "personal"),
        ("/search?q=boots", "action"),
    ],
)
def test_what_a_name_suggests(reasons, url, reason):
    assert reasons(viewers(url)) == {url: reason}


@pytest.mark.parametrize("url", ["/admin/careers", "/s/Zq8Lm2Xv9Rt4Kp7Wd1Ns", "/git/remove"])
def test_a_search_engine_outranks_the_name(reasons, url):
    searchers = [Visit(f"192.0.2.{n}", CHROME, [url], [n]) for n in (98, 99)]
    assert reasons(viewers(url) + log_of(searchers)) == {}


@pytest.mark.parametrize(
    "once",
    [
        Visit("192.0.2.99", CHROME, ["/account/orders/48213"], [9]).lines(),
        [line("/account/orders/48213", 9, "192.0.2.98", agent=CRAWLER)],
    ],
    ids=["a search referrer", "a crawler that is served the login form"],
)
def test_one_request_does_not_publish_a_record(reasons, once):
    assert reasons(viewers("/account/orders/48213") + once) == {"/account/orders/48213": "personal"}


def test_a_record_that_one_agent_opens_from_several_addresses(reasons):
    phone = [(address, SAFARI) for address, _ in THREE]
    assert reasons(viewers("/trips/55123", phone)) == {"/trips/55123": "few visitors"}
    assert reasons(viewers("/trips/55123")) == {}


@pytest.mark.parametrize("url", ["/s/Xk3pQ9vTz2", "/trips/55123", "/sms?to=%2B447700900123"])
def test_a_link_that_was_only_sent_round(reasons, url):
    visits = [Visit(*who, [url], [7]) for who in THREE]
    lines = [one.replace(SEARCH, "-") for one in log_of(visits)]
    assert reasons(lines) == {url: "unlinked"}


def test_a_catalogue_may_have_random_ids(reasons):
    lines = []
    for n in range(6):
        people = [(f"192.0.{n + 3}.{k}", THREE[k % 3][1]) for k in range(5)]
        lines += viewers(f"/story/{n:08x}-1111-2222-3333-444455556666", people)
    assert reasons(lines) == {}


@pytest.mark.parametrize("url", ["/docs/admin/delete", "/wiki/Delete"])
def test_such_words_are_subjects_in_a_manual(reasons, url):
    assert reasons(viewers(url)) == {}


@pytest.mark.parametrize("status", [302, 401, 403])
def test_a_page_that_turns_others_away_is_private(reasons, status):
    lines = [*viewers("/board/minutes"), line("/board/minutes", 9, "192.0.2.99", status=status)]
    assert reasons(lines) == {"/board/minutes": "behind a login"}
    assert reasons([*lines, line("/board/minutes", 9, "192.0.2.98", agent=CRAWLER)]) == {}


def test_a_redirect_to_the_same_page_turns_nobody_away(reasons):
    visit = Visit("192.0.2.99", CHROME, ["/notes"], [10])
    lines = [visit.line("/notes", 9, "-", status=302), visit.line("/notes", 10, "-")]
    assert reasons(viewers("/notes") + lines) == {}


def test_a_template_whose_pages_each_have_their_own_visitor(reasons):
    others = [
        v.line(f"/results/{n}", v.times[-1] + 20, v.pages[-1]) for n, v in enumerate(VISITS[:9])
    ]
    assert reasons(viewers("/results/77") + others)["/results/77"] == "one of a kind"


def test_a_page_that_only_private_pages_lead_to(reasons):
    pages = ["/", "/admin/", "/pay-rises", "/bonuses", "/pay-rises", PAGES[1]]
    lines = log_of(Visit(*who, pages, range(7, 120, 20)) for who in THREE)
    linked = dict.fromkeys(["/pay-rises", "/bonuses"], "linked privately")
    assert reasons(lines) == {"/admin/": "personal", **linked}


def test_a_forms_result_is_not_recommended(reasons):
    lines = []
    for who in THREE:
        visit = Visit(*who, PAGES[:1], [7])
        lines += [*visit.lines(), visit.line("/write", 60, PAGES[0], method="POST", status=303)]
        lines.append(visit.line("/all-done", 61, PAGES[0]))
    assert reasons(lines) == {"/all-done": "action"}


def test_the_owner_sees_what_is_withheld_and_overrules_it(cli, tmp_path, reasons):
    lines = viewers("/account/help") + viewers("/tools/clear", start=90_000)
    assert reasons(lines, public="/account/help", as_pages=["/tools/*", "/account/help"]) == {}
    listed = cli("sessions", tmp_path / "log", "--withheld", "--json").json
    assert listed[0] == {"page": "/account/help", "views": 3, "people": 3, "reason": "personal"}
    assert "--public" in cli("sessions", tmp_path / "log", "--withheld").err


def test_written_sessions_do_not_turn_one_person_into_three(cli, tmp_path, reasons):
    reasons(viewers("/notes", [("192.0.2.1", agent) for _, agent in THREE]))
    cli("sessions", tmp_path / "log", "-o", tmp_path / "events.csv")
    assert read(tmp_path / "events.csv").withheld()["page"].to_list() == ["/notes"]


def test_a_tables_items_may_have_random_ids():
    items = [f"/item/{n:08x}-1111-2222-3333-444455556666" for n in range(6)]
    rows = [(visitor, page) for visitor in range(3) for page in [*items, "/u/ann@example.org"]]
    pages = read_sessions(pl.DataFrame(rows, ["session", "page"], orient="row"))[0].pages
    assert pages.public.tolist() == [True] * 6 + [False]


@pytest.mark.parametrize(
    "text",
    [
        "/Windows10Enterprise2016",
        "/tv-samsung-ue55-tu7020-4k",
        "/npm/react@18.2.0",
        SEARCH,
        "/2024/03/14/",
    ],
)
def test_names_are_not_secrets(text):
    assert not holds_secret(text)


def test_redirects_from_http_remove_no_page(reasons):
    bounced = [
        line(page, 90_000 + n, "192.0.2.9", status=301, agent=CRAWLER)
        for n, page in enumerate(PAGES * 5)
    ]
    assert reasons(bounced) == {}
    visit = Visit("192.0.2.99", CHROME, PAGES[:1], [95_001])
    moved = [*viewers("/notes"), visit.line("/notes", 95_000, "-", status=301), *visit.lines()]
    assert reasons(bounced + moved) == {"/notes": "gone"}
