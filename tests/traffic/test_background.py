"""Pages against what pages fetch by themselves, judged by evidence and not by name."""

import json
from dataclasses import replace

import pytest

from browsing import CHROME, PAGES, SEARCH, SITE, Visit, log_of, truth, visits
from log_lines import NOON, dropped, paths, save
from semwum.sessions import read_sessions

VISITS = visits()


@pytest.mark.parametrize(
    ("url", "delay", "size"),
    [
        (lambda page: "/basket/count", 1, 3000),
        (lambda page: f"/comments/load?post={PAGES.index(page)}", 2, 3000),
        (lambda page: f"{page}talk.html", 1, 3000),
        (lambda page: f"/picture{page}", 0, 90_000),
        (lambda page: f"{page}?widget=likes", 1, 3000),
        (lambda page: "/keep-alive", 9, 2),
        (lambda page: "/newsletter/popup", 8, 4000),
    ],
    ids=["one URL", "an id", "a leaf", "an image", "a parameter", "late and tiny", "on a timer"],
)
def test_what_every_page_fetches_is_no_view(read, url, delay, size):
    calls = [v.line(url(p), at + delay, p, size=size) for v in VISITS for p, at, _ in v.steps()]
    sessions, audit = read(log_of(VISITS) + calls)
    assert paths(sessions) == truth(VISITS)
    assert dropped(audit)["background call"] == len(calls)


def test_a_rare_url_is_judged_by_its_template(read):
    calls = [v.line(f"/badge/{n}", v.times[0] + 1, v.pages[0]) for n, v in enumerate(VISITS)]
    assert paths(read(log_of(VISITS) + calls)[0]) == truth(VISITS)


def test_a_busy_tracker_does_not_condemn_its_folder(read):
    calls = [v.line("/site/track", at + 1, p) for v in VISITS for p, at, _ in v.steps()]
    about = VISITS[0].line("/site/about", VISITS[0].times[-1] + 20, VISITS[0].pages[-1])
    assert paths(read([*log_of(VISITS), *calls, about])[0])[0] == [*VISITS[0].pages, "/site/about"]


def test_a_frame_is_no_page_though_it_loads_assets(read):
    frames = [
        one
        for v in VISITS
        for page, at, _ in v.steps()
        for one in (v.line("/map.html", at + 1, page), v.line("/map.js", at + 1, "/map.html"))
    ]
    assert paths(read(log_of(VISITS) + frames)[0]) == truth(VISITS)


def test_a_frame_is_no_page_though_it_polls(read):
    frames = [
        one
        for v in VISITS
        for page, at, _ in v.steps()
        for one in (v.line("/chat", at + 1, page), v.line("/chat/news", at + 8, "/chat", size=9))
    ]
    assert paths(read(log_of(VISITS) + frames)[0]) == truth(VISITS)


def test_a_frame_is_no_page_though_people_follow_its_links(read):
    def lines(visit):
        for page, at, before in visit.steps():
            yield visit.line(page, at, SEARCH if before == SEARCH else "/menu.html")
            yield visit.line("/menu.html", at + 1, page)
            yield visit.line("/menu.css", at + 1, "/menu.html")
            yield visit.line("/photo.jpg", at + 2, page)

    assert paths(read(log_of(VISITS, lines))[0]) == truth(VISITS)


def test_a_page_that_a_script_sends_everyone_to_is_no_frame(read):
    def lines(visit):
        start = visit.times[0] - 20
        yield visit.line("/", start, SEARCH)
        yield visit.line("/en/", start + 1, "/")
        yield visit.line("/site.css", start + 1, "/en/")
        yield visit.line(visit.pages[0], start + 20, "/en/")

    assert {path[1] for path in paths(read(log_of(VISITS, lines))[0])} == {"/en/"}


def test_a_font_with_a_pages_name(read):
    fonts = [v.line("/glyphs.html", v.times[0] + 3, "/site.css") for v in VISITS]
    assert paths(read(log_of(VISITS) + fonts)[0]) == truth(VISITS)


def test_suggestions_for_what_is_typed_are_no_pages(read):
    typed = [
        v.line(f"/places?q={n}-{key}", v.times[-1] + 40 + 2 * key, v.pages[-1])
        for n, v in enumerate(VISITS)
        for key in range(4)
    ]
    assert paths(read(log_of(VISITS) + typed)[0]) == truth(VISITS)


def test_a_social_site_that_links_to_the_home_page_is_not_this_site(read):
    social = "https://m.facebook.com/"
    home = Visit("192.0.2.1", CHROME, ["/"], [-50])
    lines = [one.replace(SEARCH, social) for one in log_of([home, *VISITS])]
    assert read([*lines, home.line("/preview.png", -40, social)])[1].restored == 0


@pytest.mark.parametrize("referrer", ["-", "/worker.js"])
def test_a_call_that_does_not_name_its_page(read, referrer):
    calls = [v.line("/menu", at + 1, referrer) for v in VISITS for _, at, _ in v.steps()]
    assert paths(read(log_of(VISITS) + calls)[0]) == truth(VISITS)


def test_a_last_page_that_nobody_goes_on_from_is_a_page(read):
    longer = [
        Visit(v.address, v.agent, [*v.pages, "/visit-us"], [*v.times, v.times[-1] + 30])
        for v in VISITS
    ]
    assert paths(read(log_of(longer))[0]) == truth(longer)


@pytest.mark.parametrize(
    "url", ["/api/limits", "/docs/api/v3/teams", "/poultry/feed", "/npm/left-pad.js", "/faq/login"]
)
def test_evidence_rescues_a_page_whose_name_misleads(read, url):
    visit = Visit("192.0.2.1", CHROME, [url], [0])
    assert paths(read(visit.lines())[0]) == [[url]]
    assert paths(read(visit.lines()[:1])[0]) == []


@pytest.mark.parametrize("url", ["/packages/chart.js", "/images/gallery"])
def test_a_page_with_an_assets_name_counts_alike_however_the_log_is_split(tmp_path, url):
    readers = [Visit(f"192.0.2.{n}", CHROME, [url], [900 * n]) for n in range(12)]
    first = save(tmp_path / "first", log_of(readers[:8]))
    cached = save(tmp_path / "cached", [v.lines()[0] for v in readers[8:]])
    assert paths(read_sessions([first, cached])[0]) == [[url]] * 12


def test_a_script_that_may_be_named_like_a_page_is_an_asset(read):
    scripts = [v.line("/menu.js", at, page) for v in VISITS for page, at, _ in v.steps()]
    sessions, audit = read(log_of(VISITS) + scripts)
    assert paths(sessions) == truth(VISITS)
    assert dropped(audit) == {"asset": len(VISITS) + len(scripts)}


def test_a_last_page_is_rescued_by_its_like_named_neighbours(read):
    docs = [
        replace(
            v,
            pages=[*("/api/" + p.replace("/", "") for p in v.pages), "/api/last"],
            times=[*v.times, v.times[-1] + 40],
        )
        for v in VISITS
    ]
    assert paths(read(log_of(docs))[0]) == truth(docs)


def test_an_error_page_is_no_page_though_it_is_served_and_left_by_a_link(read):
    lines = [
        one
        for v in VISITS
        for one in (
            v.line("/team", v.times[-1] + 20, v.pages[-1], status=302),
            v.line("/404.html", v.times[-1] + 20, v.pages[-1]),
            v.line("/site.css", v.times[-1] + 20, "/404.html"),
            v.line("/", v.times[-1] + 50, "/404.html"),
        )
    ]
    assert paths(read(log_of(VISITS) + lines)[0]) == [[*path, "/"] for path in truth(VISITS)]


def test_number_404_of_a_series_is_a_page(read):
    lines = [VISITS[n].line(f"/{400 + n}", 900 * n, "-") for n in range(9)]
    assert "/404" in read(lines, keep_robots=True)[0].pages.urls


def test_a_real_login_page_is_not_rescued(read):
    visit = Visit("192.0.2.1", CHROME, ["/login"], [0])
    assert read([*visit.lines(), visit.line("/login", 9, "/login", method="POST")])[1].kept == 0


def test_logged_headers_outrank_the_evidence(read):
    def request(url, destination, at):
        headers = {"User-Agent": [CHROME], "Referer": [SITE], "Sec-Fetch-Dest": [destination]}
        asked = {"remote_ip": "192.0.2.1", "method": "GET", "uri": url, "headers": headers}
        return json.dumps({"ts": NOON + at, "status": 200, "size": 900, "request": asked})

    kinds = {"/": "document", "/portrait": "image", "/map": "iframe", "/api/intro": "document"}
    lines = [request(url, kind, 20 * at) for at, (url, kind) in enumerate(kinds.items())]
    assert paths(read(lines)[0]) == [["/", "/api/intro"]]


def test_the_user_can_ask_why_and_overrule(cli, tmp_path):
    calls = [v.line("/basket/count", v.times[0] + 1, v.pages[0]) for v in VISITS]
    log = save(tmp_path / "log", log_of(VISITS) + calls)
    found = cli("sessions", log, "--explain", f"{SITE}/basket/count", "--json").json
    assert (found["is_page"], found["outcomes"]) == (False, {"background call": 60})
    terms = found["terms"]["Is it a page?"]
    assert terms["it comes at once after its referrer"] == round(-2 * (60 / 61) ** 2, 2)
    assert sum(terms.values()) < 0
    shown = cli("sessions", log, "--explain", "/basket/count")
    assert "is not a page" in shown.out and "--as-page" in shown.err
    overruled = ["--explain", "/basket/count", "--as-page", "/basket/*", "--json"]
    assert cli("sessions", log, *overruled).json["outcomes"] == {"view": 60}
    page = cli("sessions", log, "--explain", PAGES[0] + "?utm_source=" + SEARCH, "--json").json
    assert (page["page"], page["ignored_parameters"]) == (PAGES[0], ["utm_source"])
    assert "asset" in cli("sessions", log, "--explain", "/site.css").out


@pytest.mark.parametrize("referrer", [lambda visit, before: before, lambda visit, before: "/"])
def test_timing_shows_nothing_where_a_script_made_the_log(read, referrer):
    quick = [Visit(v.address, v.agent, ["/", *v.pages], [v.times[0]] * 5) for v in VISITS]
    lines = [v.line(page, at, referrer(v, before)) for v in quick for page, at, before in v.steps()]
    assert paths(read(lines)[0]) == truth(quick)


def test_results_that_people_return_from_are_pages(read):
    lines = [
        v.line(page, v.times[0] + 30 * step, "/list" if step else SEARCH)
        for v in VISITS
        for step, page in enumerate(["/list", *PAGES[:6]])
    ]
    assert read(lines)[1].kept == len(lines)
