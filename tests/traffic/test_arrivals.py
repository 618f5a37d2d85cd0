"""How sessions began, and which missing URLs people met."""

from collections import Counter
from dataclasses import replace

import pytest

import semwum
from browsing import CHROME, PAGES, SAFARI, SEARCH, Visit, log_of, visits
from log_lines import line, save
from semwum.sessions import read as read_log

VISITS = visits(60)
ENTRIES = {
    ("", SEARCH): ("search", "Google", None),
    ("", "https://t.co/abc"): ("social", "X", None),
    ("", "https://gemini.google.com/"): ("AI assistant", "Gemini", None),
    ("?utm_source=chatgpt.com", "-"): ("AI assistant", "ChatGPT", None),
    ("?utm_source=Letter&utm_campaign=Spring%20sale", SEARCH): (
        "campaign",
        "letter",
        "Spring sale",
    ),
    ("?utm_source=ann%40example.org", "-"): ("campaign", "(other)", None),
    ("", "https://friend.example/links?id=7"): ("other site", "friend.example", None),
    ("", "-"): ("direct", None, None),
}


def arrive(number, query, referrer, agent=CHROME):
    visit = Visit(f"192.0.2.{number}", agent, PAGES[:1], [100 * number])
    return [visit.line(PAGES[0] + query, 100 * number, referrer), visit.lines()[1]]


def test_each_session_has_a_channel_a_source_and_a_device(read):
    lines = [one for n, entry in enumerate([*ENTRIES] * 3) for one in arrive(n, *entry)]
    lines += arrive(99, "", "https://wiki.acme.example/team", SAFARI)
    found = Counter(read(lines)[0].arrivals.to_frame().rows())
    expected = {(*values, "desktop"): 3 for values in ENTRIES.values()}
    assert found == expected | {("other site", "(other)", None, "mobile"): 1}


def test_a_pause_makes_no_new_arrival(read):
    arrivals = read(Visit("192.0.2.1", CHROME, PAGES[:2], [0, 900]).lines())[0].arrivals
    assert arrivals.to_frame()["channel"].to_list() == ["search", "search"]


def missing(url, people, source=PAGES[0]):
    return [v.line(url, v.times[-1] + 9, source, status=404) for v in people]


def broken_in(tmp_path, lines):
    links = read_log(save(tmp_path / "log", lines)).broken_links()
    return [(link.url, link.linked_from, link.visitors) for link in links]


@pytest.mark.parametrize("status", [200, 404])
def test_a_link_that_redirects_to_an_error_page_is_broken(tmp_path, status):
    lines = [
        v.line(url, v.times[-1] + 30, PAGES[0], status=code)
        for v in VISITS[:4]
        for url, code in (("/%C3%A9quipe", 302), ("/404.html", status))
    ]
    assert broken_in(tmp_path, log_of(VISITS) + lines) == [("/équipe", PAGES[0], 4)]


def test_an_outside_link_to_a_bare_error_is_broken_but_a_scanners_guess_is_not(tmp_path):
    outsiders = visits(3, seed=1)
    lines = missing("/old", outsiders, "https://forum.example/t/1")
    lines += missing("/guess", VISITS[:3], "/guess")
    assert broken_in(tmp_path, log_of(VISITS) + lines) == [("/old", "forum.example", 3)]


def test_missing_urls_in_a_log_with_no_referrers(tmp_path):
    lines = log_of(VISITS) + missing("/old", VISITS[:5])
    lines += [line("/scanned", n, f"192.0.2.{n}", status=404) for n in range(5)]
    common = [one.rsplit(' "', 2)[0] for one in lines]
    assert broken_in(tmp_path, common) == [("/old", None, 5)]


def test_broken_links_survive_updates_and_name_nothing_private(tmp_path):
    lines = missing("/old-shop", VISITS[:4]) + missing("/old-shop", VISITS[4:5], PAGES[1])
    lines += missing("/logo.png", VISITS[:9]) + missing(
        "/guide", VISITS[:3], "https://friend.example/"
    )
    lines += missing("/secret-typo", VISITS[:2]) + missing("/account/7", VISITS[:5])
    lines += [*missing("/mended", VISITS[:5]), VISITS[9].line("/mended", 50_000, PAGES[0])]
    lines += [line("/wp-admin/x", n, f"192.0.2.{n}", status=404, referrer=SEARCH) for n in range(9)]
    model = semwum.mine(save(tmp_path / "a", log_of(VISITS) + lines), blend=False)
    expected = [("/logo.png", "file", PAGES[0], 1, 9), ("/old-shop", "page", PAGES[0], 2, 5)]
    expected.append(("/guide", "page", "friend.example", 0, 3))
    assert [tuple(vars(link).values())[:5] for link in model.broken_links] == expected

    model.save(tmp_path / "model")
    later, _ = semwum.update(
        semwum.load(tmp_path / "model"), save(tmp_path / "b", log_of(visits(3, 1, 90_000)))
    )
    assert later.broken_links == model.broken_links
    assert Counter(later.sessions.arrivals.to_frame()["source"]) == {"Google": 64}
    assert not later.history.unpacked().urls["text"].str.contains("typo|account").any()
    stricter = later.withholding(["/old-*", PAGES[0]]).broken_links
    assert stricter == [model.broken_links[2]]
    assert later.withholding(PAGES[0]).broken_links[0] == replace(
        model.broken_links[1], linked_from=PAGES[1], also_linked_from=[]
    )
    assert [link.also_linked_from for link in later.broken_links] == [[], [PAGES[1]], []]
    assert later.withholding([PAGES[1]]).broken_links[1].also_linked_from == []


def test_chosen_pages_keep_their_broken_links_to_elsewhere(tmp_path):
    lines = missing("/old", VISITS[:30]) + missing("/old", VISITS[30:], PAGES[1])
    lines += missing("/older", VISITS, PAGES[1]) + missing("/unwanted", VISITS)
    reading = semwum.LogSettings(include=[PAGES[0]], exclude=["/unwanted"])
    log = save(tmp_path / "log", log_of(VISITS) + lines)
    (link,) = semwum.mine(log, reading=reading, blend=False).broken_links
    assert (link.url, link.linked_from, link.linking_pages) == ("/old", PAGES[0], 1)


def test_a_site_that_leads_only_to_pages_under_never_is_not_named(tmp_path):
    entries = [("client", PAGES[0])] * 4 + [("client", PAGES[1])]
    entries += [("friend", PAGES[0])] * 2 + [("friend", PAGES[1])] * 4
    lines = log_of(VISITS)
    for number, (site, page) in enumerate(entries):
        visit = Visit(f"192.0.2.{number}", CHROME, [page, PAGES[2]], [number, number + 900])
        lines += [visit.line(page, number, f"https://{site}.example/"), *visit.lines()[1:]]
    log = save(tmp_path / "log", lines)
    whole = semwum.mine(log, blend=False)
    assert Counter(whole.sessions.arrivals.to_frame()["source"])["client.example"] == 10
    for model in (semwum.mine(log, never=PAGES[0], blend=False), whole.withholding(PAGES[0])):
        found = Counter(model.sessions.arrivals.to_frame()["source"])
        assert found == {"Google": 60, "friend.example": 12, "(other)": 10}
