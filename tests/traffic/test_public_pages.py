"""Which pages the log proves to be public, and which are pages to read."""

import re

import polars as pl
import pytest

import semwum
from browsing import CHROME, CRAWLER, PAGES, SAFARI, SEARCH, SITE, Visit, log_of, visits
from log_lines import FIREFOX, line, save
from semwum import LogSettings
from semwum.hierarchy import make_hierarchy
from semwum.sessions import read, read_sessions
from semwum.sessions.withheld import folder_globs
from semwum.urls import holds_secret

DAY = 86_400
VISITS = visits(90)
THREE = [("192.0.2.1", CHROME), ("198.51.100.2", FIREFOX), ("203.0.113.3", SAFARI)]
TOKEN = "Zq8Lm2Xv9Rt4Kp7Wd1Ns"


def viewers(url, people=THREE, start=50_000, by_way_of=PAGES[:1]):
    """Each of the people comes from a search, and follows links to the URL."""
    pages = [*by_way_of, url]
    return log_of(
        Visit(*who, pages, [start + 4000 * n + 20 * step for step in range(len(pages))])
        for n, who in enumerate(people)
    )


def arrivals(url, referrer, people=THREE, start=50_000):
    """Each of the people opens the URL from outside."""
    return [one.replace(SEARCH, referrer) for one in viewers(url, people, start, by_way_of=[])]


def crawl(*urls, at=9, agent=CRAWLER, status=200):
    return [
        line(url, at + n, "192.0.2.98", agent=agent, status=status) for n, url in enumerate(urls)
    ]


def refusals(url, status, start, count=3):
    """People who come to the site, and are turned away from the URL."""
    people = [Visit(f"198.51.7.{n}", CHROME, PAGES[:1], [start + 900 * n]) for n in range(count)]
    return log_of(
        people, lambda v: [*v.lines(), v.line(url, v.times[0] + 30, PAGES[0], status=status)]
    )


def with_user(lines):
    return [one.replace(" - - [", " - ann [") for one in lines]


@pytest.fixture
def reading(tmp_path):
    """The site's log, with these lines added."""
    return lambda lines, **settings: read(
        save(tmp_path / "log", log_of(VISITS) + lines), LogSettings(**settings)
    )


@pytest.fixture
def reasons(reading):
    """Why each page is withheld. Unless the lines have one, no crawler is in the log."""

    def of(lines, **settings):
        result = reading(lines, **settings)
        found, pages = dict(result.withheld()["page", "reason"].rows()), result.sessions.pages
        offered = {url for url, may in zip(pages.urls, pages.recommendable, strict=True) if may}
        assert offered == set(pages.urls) - set(found) >= set(PAGES)
        return found

    return of


@pytest.fixture
def crawled(reasons):
    """The same, on a site whose ordinary pages a search engine has read."""
    return lambda lines, **settings: reasons(crawl(*PAGES) + lines, **settings)


def test_where_crawlers_come_people_alone_prove_nothing(crawled):
    many = [(f"192.0.2.{n}", THREE[n % 3][1]) for n in range(20)]
    assert crawled(viewers("/fleet", many)) == {"/fleet": "no proof"}


@pytest.mark.parametrize("agent", [CRAWLER, "Mozilla/5.0 (compatible; AhrefsBot/7.0)"])
def test_a_crawled_page_is_named_however_few_viewed_it(crawled, agent):
    assert crawled(viewers("/notes", THREE[:1]) + crawl("/notes", agent=agent)) == {}


@pytest.mark.parametrize(
    "agent",
    ["Slackbot-LinkExpanding 1.0", "Mozilla/5.0 (compatible; ChatGPT-User/1.0)", "curl/8.5"],
)
def test_a_previewer_or_a_fetcher_proves_nothing(crawled, agent):
    assert crawled(viewers("/notes") + crawl("/notes", agent=agent)) == {"/notes": "no proof"}


def test_three_searchers_prove_a_page(crawled):
    assert crawled(arrivals("/notes", SEARCH)) == {}
    assert crawled(arrivals("/notes", SEARCH, THREE[:2])) == {"/notes": "no proof"}


def test_a_search_that_is_redirected_proves_nothing(crawled):
    hops = [
        Visit(*who, [], []).line("/", 50_000 + 4000 * n - 1, SEARCH, status=302)
        for n, who in enumerate(THREE)
    ]
    assert crawled(hops + arrivals("/fleet", SEARCH)) == {"/fleet": "no proof"}


def test_a_linked_page_of_a_proven_template(crawled):
    new = "/birds/new/"
    assert crawled(viewers(new, THREE[:1])) == {}
    assert crawled(arrivals(new, "https://mail.example.com/")) == {new: "no proof"}
    assert crawled(viewers(new, by_way_of=["/admin/"])) == {
        "/admin/": "signed in",
        new: "signed in",
    }


def test_neither_the_root_nor_a_search_form_makes_a_template(crawled):
    public = ["/a", "/b", "/c", "/d", *(f"/search?q={word}" for word in "wxyz")]
    lines = [one for n, url in enumerate(public) for one in viewers(url, THREE[:1], n * DAY)]
    lines += crawl(*public) + viewers("/fleet") + viewers("/search?q=my+illness")
    found = crawled(lines, keep_params="q")
    assert found["/fleet"] == found["/search?q=my+illness"] == "no proof"


def test_with_no_crawler_three_people_prove_a_linked_page(reasons):
    assert reasons(viewers("/notes")) == {}
    assert reasons(viewers("/notes", THREE[:2])) == {"/notes": "no proof"}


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
    assert reasons(viewers("/notes", one)) == {"/notes": "no proof"}


@pytest.mark.parametrize("referrer", ["-", "https://mail.example.com/"])
def test_a_link_that_was_only_sent_round(reasons, referrer):
    lines = [one.replace(SEARCH, referrer) for one in viewers("/draft/2", by_way_of=["/draft"])]
    assert reasons(lines) == {"/draft": "no proof", "/draft/2": "no proof"}


def test_a_return_from_another_site_is_a_link(reasons):
    lines = [
        one.replace(SITE + PAGES[0], "https://bank.example.com/") if "GET /paid" in one else one
        for one in viewers("/paid")
    ]
    assert reasons(lines) == {}


@pytest.mark.parametrize("form", ["/login", "/gate"])
def test_those_who_signed_in_prove_nothing(reasons, form):
    forms = [
        Visit(*who, [], []).line(form, 49_000, PAGES[0], method="POST", status=302) for who in THREE
    ]
    assert set(reasons(forms + viewers("/circle"))) == {"/circle"}


def test_a_page_that_only_private_pages_lead_to(reasons):
    found = reasons(viewers("/bonuses", by_way_of=[PAGES[0], "/admin/"]))
    assert found == {"/admin/": "signed in", "/bonuses": "signed in"}


@pytest.mark.parametrize(
    "url", ["/people/ann%40example.org", f"/s/{TOKEN}", "/account/orders/48213"]
)
def test_a_secret_outranks_a_crawler(crawled, url):
    assert crawled(viewers(url) + crawl(url)) == {url: "secret"}


def test_a_token_in_a_parameter_that_names_no_page_hides_none(crawled):
    assert crawled(arrivals(f"{PAGES[0]}?adid={TOKEN}", SEARCH), drop_params="adid") == {}


def test_a_catalogue_may_have_random_ids(crawled):
    stories = [f"/story/{n:08x}-1111-2222-3333-444455556666" for n in range(6)]
    lines = [one for n, url in enumerate(stories) for one in viewers(url, THREE[:1], 5000 * n)]
    assert crawled(lines + crawl(*stories)) == {}


def test_a_user_name_outranks_a_crawler(crawled):
    lines = with_user(viewers("/partners")) + crawl("/partners")
    assert crawled(lines) == {"/partners": "user name"}


@pytest.mark.parametrize("status", [302, 401, 403, 451])
def test_the_latest_answers_to_strangers_decide(crawled, status):
    lines = viewers("/notes") + crawl("/notes")
    assert crawled(lines + refusals("/notes", status, 2 * DAY)) == {"/notes": "refused"}
    assert crawled(lines + refusals("/notes", status, 30_000)) == {}
    assert "refused" not in crawled(lines + refusals("/notes", status, 2 * DAY, count=1)).values()


def test_a_page_that_closes_to_search_engines_while_members_read_on(crawled):
    lines = crawl("/notes") + crawl("/notes", at=DAY, status=403) + viewers("/notes", start=2 * DAY)
    assert crawled(lines) == {"/notes": "refused"}


def test_blocked_robots_close_no_page(crawled):
    blocked = [line(PAGES[0], DAY + n, f"100.64.0.{n}", status=403) for n in range(9)]
    for agent in ("AhrefsBot/7.0", "YandexBot/3.0"):
        blocked += crawl(*PAGES, at=DAY, agent=agent, status=403)
    assert crawled(blocked) == {}


def test_people_do_not_prove_a_page_that_has_refused_others(reasons):
    lines = refusals("/minutes", 401, 30_000, count=1) + viewers("/minutes")
    assert set(reasons(lines)) == {"/minutes"}


def test_a_redirect_to_the_same_page_turns_nobody_away(reasons):
    visit = Visit("192.0.2.99", CHROME, ["/notes"], [10])
    lines = [visit.line("/notes", 9, "-", status=302), visit.line("/notes", 10, "-")]
    assert reasons(viewers("/notes") + lines) == {}


@pytest.mark.parametrize(
    "url",
    [
        *("/basket/clear", "/basket?do=empty", "/Cart/RemoveItem/4", "/warenkorb/leeren"),
        *("/set-currency/eur", "/search?q=boots", "/my-account/"),
    ],
)
def test_a_public_action_is_not_recommended(crawled, url):
    assert crawled(viewers(url) + crawl(url)) == {url: "action"}


def test_a_booking_form_and_a_portals_own_pages_are_recommended(crawled):
    assert crawled(viewers("/booking/") + crawl("/booking/")) == {}
    assert crawled(viewers("/dashboard"), public="/**") == {}


@pytest.mark.parametrize("url", ["/admin/careers", "/git/remove"])
def test_searchers_show_that_it_is_a_page_to_read(crawled, url):
    assert crawled(arrivals(url, SEARCH) + crawl(url)) == {}


@pytest.mark.parametrize("url", ["/docs/admin/delete", "/wiki/Delete"])
def test_such_words_are_subjects_in_a_manual(reasons, url):
    assert reasons(viewers(url)) == {}


def test_a_forms_result_is_not_recommended(crawled):
    lines = crawl("/all-done")
    for who in THREE:
        visit = Visit(*who, PAGES[:1], [7])
        lines += [*visit.lines(), visit.line("/write", 60, PAGES[0], method="POST", status=303)]
        lines.append(visit.line("/all-done", 61, PAGES[0]))
    assert crawled(lines) == {"/all-done": "action"}


def test_what_only_private_pages_lead_to_is_private(reading):
    lines = viewers("/admin/", by_way_of=[])
    lines = [one.replace(SEARCH, "https://webmail.example.com/") for one in lines]
    lines += arrivals(PAGES[1], "https://tickets.example.corp/", start=9)
    lines += arrivals(PAGES[1], "https://blog.example.net/", start=DAY)
    for n, who in enumerate(THREE):
        visit = Visit(*who, [], [])
        lines.append(visit.line("/case-of-bob.pdf", 50_030 + 4000 * n, "/admin/", status=404))
        lines.append(visit.line("/leaflet.pdf", DAY + 30 + 4000 * n, PAGES[1], status=404))
    result = reading(lines)
    assert [link.url for link in result.broken_links()] == ["/leaflet.pdf"]
    hosts = {name for name in result.stored(result.sessions.arrivals).names if "example" in name}
    assert hosts == {SITE.removeprefix("https://www."), "blog.example.net"}
    assert {"blog.example.net", "Google", "(other)"} == set(
        result.sessions.arrivals.values["source"]
    )


def test_the_owner_sees_what_is_withheld_and_overrules_it(cli, tmp_path, crawled):
    lines = viewers("/staff/rota") + viewers("/tools/clear", start=90_000) + crawl("/tools/clear")
    assert crawled(lines, public="/staff/**", as_pages="/tools/*") == {}
    listed = cli("sessions", tmp_path / "log", "--withheld", "--json").json
    wanted = {"page": "/staff/rota", "views": 3, "people": 3, "reason": "no proof"}
    assert listed[0] == wanted | {"folder": "/staff/**"}
    share = f"{3 / (12 + sum(len(visit.pages) for visit in VISITS)):.1%}"
    table = cli("sessions", tmp_path / "log", "--withheld").out
    note = cli("mine", tmp_path / "log", "-o", tmp_path / "model").err
    for text in (table, note):
        assert any(share in row and "--public '/staff/**'" in row for row in text.splitlines())


def test_a_folder_is_the_widest_with_no_public_page():
    withheld = {
        "/app/staff/rota/1": "/app/staff/**",
        "/app/staff/": "/app/staff/**",
        "/app/draft?id=2": "/app/*",
        "/dashboard": "/*",
        f"/app/{TOKEN}/view": "/app/**",
    }
    assert folder_globs(list(withheld), ["/", "/app/help"]) == list(withheld.values())


def test_signed_in_use_is_counted_and_shapes_no_recommendation(cli, tmp_path, crawled):
    staff = [(f"192.0.2.{n}", THREE[n % 3][1]) for n in range(30)]
    lines = viewers(PAGES[11], staff, by_way_of=["/admin/", PAGES[0]])
    assert crawled(lines) == {"/admin/": "signed in"}
    counts = cli("sessions", tmp_path / "log", "--json").json
    assert (counts["sessions"], counts["signed_in"]) == (120, 30)
    model = semwum.mine(tmp_path / "log", blend=False)
    assert (len(model.sessions), len(model.usage.sessions)) == (120, 90)
    assert PAGES[11] not in [r.page for r in model.recommend(PAGES[0], top=3, method="markov")]
    portal = semwum.mine(tmp_path / "log", reading=LogSettings(public="/**"), blend=False)
    assert portal.recommend(PAGES[0], top=1, method="markov")[0].page == PAGES[11]


def test_a_page_that_the_staff_view_often_and_others_once_is_no_private_section(crawled):
    staff = viewers("/quote", [("192.0.2.77", CHROME)] * 9, DAY, by_way_of=["/admin/"])
    assert crawled(staff + viewers("/quote")) == {"/admin/": "signed in", "/quote": "no proof"}


def test_a_customers_booking_is_withheld_and_is_no_signed_in_use(reading):
    result = reading(viewers("/booking/48213"))
    assert result.withheld()["page", "reason"].rows() == [("/booking/48213", "secret")]
    assert result.withheld()["folder"].count() == 0
    assert result.counts()["signed_in"] == 0


def test_a_log_of_only_signed_in_use(cli, tmp_path):
    log = save(tmp_path / "log", with_user(log_of(VISITS)))
    assert "--public" in cli("mine", log, "-o", tmp_path / "model").err
    assert cli("recommend", tmp_path / "model", PAGES[0], "--json").json == []
    assert cli("report", tmp_path / "model", "-o", tmp_path / "report.html").status == 0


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


def test_redirects_from_http_remove_no_page(crawled):
    bounced = crawl(*PAGES * 5, at=90_000, status=301)
    assert crawled(bounced) == {}
    visit = Visit("192.0.2.99", CHROME, PAGES[:1], [95_001])
    moved = [*viewers("/notes"), visit.line("/notes", 95_000, "-", status=301), *visit.lines()]
    assert crawled(bounced + moved + crawl("/notes")) == {"/notes": "gone"}


def test_private_pages_keep_their_numbers_and_concepts_when_mined_again(tmp_path):
    lines = crawl(*PAGES) + log_of(VISITS[:20]) + viewers("/about-us")
    lines += viewers("/a/rota", start=90_000)
    site = make_hierarchy({"urn:x:a": "A", "urn:x:b": "B"}, patterns=[("/a/**", "urn:x:a")])
    model = semwum.mine(save(tmp_path / "log", lines), site, blend=False)
    first, again = model.hierarchy, semwum.remine(model, site, blend=False).hierarchy
    assert first.pages.urls.count("") == 2
    assert first.pages.digests.tolist() == again.pages.digests.tolist()
    assert first.claimed.tolist() == again.claimed.tolist() and first.claimed.sum() == 1


def test_what_one_person_did_next_is_not_told(tmp_path):
    lines = crawl(*PAGES, "/rare") + viewers(PAGES[5], THREE[:1], by_way_of=[PAGES[0], "/rare"])
    model = semwum.mine(save(tmp_path / "log", log_of(VISITS) + lines))
    visits = ["/rare"], [PAGES[0], "/rare"], [PAGES[0]], [PAGES[5]]
    reasons = [
        one.reason
        for method in ("blend", "hybrid", "popular")
        for visit in visits
        for one in model.recommend(visit, 13, method=method)
    ]
    assert "Goes with /rare" in reasons
    assert [one for one in reasons if re.search(r"\b[12] (visit|of)", one)] == []
