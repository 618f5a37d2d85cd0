"""The widget in a browser, on a site behind nginx."""

import json
import socket
import subprocess

import polars as pl
import pytest
from playwright.sync_api import expect

import semwum
from browsers import accessibility_faults
from nginx_site import SERVED_TAGS, STATIC_TAG, proxy_to, wait_for, with_attributes
from semwum.web.widget import write_widget

pytestmark = pytest.mark.slow
DEFERRED_TAG = '<script src="/semwum/widget.js" defer></script>'
STARTS = "<script type=module>document.title = 'started'</script>"
START = "/courses/cs480/"


def model_of(*paths, visitors=9, **options):
    rows = [
        (f"{n}-{at}", url) for at, path in enumerate(paths) for n in range(visitors) for url in path
    ]
    return semwum.mine(
        pl.DataFrame(rows, ["session", "page"], orient="row"), blend=False, **options
    )


def offered(page, count):
    expect(links := page.locator("nav.semwum a")).to_have_count(count)
    return links.evaluate_all("links => links.map(a => a.pathname + a.search + a.hash)")


def arrive(page, url):
    """Begin a new visit."""
    if page.url.startswith("http"):
        page.evaluate("sessionStorage.clear(); Storage.prototype.setItem = () => {}")
    page.goto(url)


@pytest.fixture(scope="module")
def server(start_server, model_file):
    return start_server(model_file, "--allow-host", "127.0.0.1")


@pytest.fixture
def served(start_site, server):
    site = start_site(proxy_to(server))
    site.show(SERVED_TAGS)
    return site


@pytest.fixture
def static(start_site, example_model):
    site = start_site()
    write_widget(example_model, site.root / "semwum")
    site.show(STATIC_TAG)
    return site


@pytest.fixture(params=["served", "static"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def hung():
    """A server that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield f"http://127.0.0.1:{silent.getsockname()[1]}"


# It never delays the page


def test_a_server_that_hangs_does_not_delay_the_page(page, start_site, hung):
    site = start_site(proxy_to(hung))
    site.show(SERVED_TAGS + STARTS)
    with page.expect_request("**/widget.js"):
        page.goto(site.url, wait_until="load")
    assert page.title() == "started"
    page.close()


def test_tabs_that_wait_for_a_hung_server_leave_the_site_its_connections(browser, start_site, hung):
    site = start_site(proxy_to(hung))
    site.show(SERVED_TAGS + STARTS)
    with browser.new_context() as context:
        tabs = [context.new_page() for _ in range(8)]
        for at, tab in enumerate(tabs):
            tab.goto(f"{site.url}/{at}")
        assert [tab.title() for tab in tabs] == ["started"] * 8
        wait_for(lambda: site.log.read_text().count('widget.js HTTP/1.1" 504') == 8)


def test_a_deferred_tag_waits_for_no_server_if_nginx_has_the_script(
    page, start_site, hung, example_model
):
    patient = proxy_to(hung).replace("timeout 1s", "timeout 60s")
    site = start_site(patient + "location = /semwum/widget.js { }")
    write_widget(example_model, site.root / "semwum")
    site.show(DEFERRED_TAG + STARTS)
    with page.expect_request("**/recommend?semwum"):
        page.goto(site.url, wait_until="load")
    assert page.title() == "started"
    # Nor do the hanging requests use up the page's six connections.
    for step in range(8):
        page.evaluate(f"history.pushState(0, '', '/{step}'); void semwum.view()")
    assert page.evaluate("fetch('/site.css', {signal: AbortSignal.timeout(8000)}).then(r => r.ok)")
    page.close()


def test_a_deferred_tag_asks_the_server_for_the_script_only_once(page, served):
    served.show(DEFERRED_TAG + STARTS)
    for url in (START, "/news/"):
        page.goto(served.url + url)
        offered(page, 5)
    assert served.requests().count("/semwum/widget.js") == 1


# What it offers


def test_the_widget_follows_a_visit(page, served, example_model):
    visit, links = [START], page.locator("nav.semwum a")
    page.goto(served.url + START)
    for _ in range(3):
        expect(links).to_have_count(5)
        asked = [r.post_data_json for r in page.requests if r.method == "POST"][-1]
        assert asked["pages"] == visit
        assert len(asked["seconds"]) == len(visit) - 1
        assert all(seconds >= 0.1 for seconds in asked["seconds"])
        best = example_model.recommend(visit, seconds=asked["seconds"])[0]
        expect(links.first).to_have_text(best.title)
        page.wait_for_timeout(150)
        links.first.click()
        page.wait_for_url(served.url + best.page)
        visit.append(best.page)
    page.reload()
    expect(links).to_have_count(5)
    assert len(page.evaluate("JSON.parse(sessionStorage.semwum).views")) == len(visit)
    assert page.context.cookies() == []
    assert page.evaluate("localStorage.length") == 0
    assert accessibility_faults(page) == []


def test_the_main_path_in_firefox(firefox, either, example_model):
    best = example_model.recommend(START)[0]
    firefox.goto(either.url + START)
    link = firefox.find("nav.semwum a")
    assert link.text == best.title
    link.click()
    assert either.viewed(2) == [START, best.page]
    firefox.driver.go_back()
    assert either.viewed(3) == [START, best.page, START]
    firefox.until(lambda: len(titles := firefox.texts("nav a")) == 5 and best.title not in titles)
    assert [(one["page"], one["position"]) for one in either.records("click")] == [(best.page, "1")]


@pytest.mark.parametrize(("attributes", "wanted"), [({}, ["/c", "/d"]), ({"menus": ""}, None)])
def test_the_widget_leaves_out_what_the_menus_link_to(page, start_site, attributes, wanted):
    site, others = start_site(), ["/a", "/b", "/c", "/d"]
    write_widget(model_of(["/", *others]), site.root / "semwum", method="popular")
    site.show(
        '<header><a href="/a/?from=menu">A</a></header>'
        '<article><header><a href="/c">C</a></header></article>'
        f'<footer><a href="/b">B</a>{with_attributes(STATIC_TAG, **attributes)}</footer>'
    )
    page.goto(site.url + "/")
    assert sorted(offered(page, len(wanted or others))) == (wanted or others)
    page.evaluate("semwum.view()")
    assert sorted(offered(page, len(wanted or others))) == (wanted or others)


def test_the_widget_keeps_to_some_pages(page, served, start_site, example_model):
    served.show(with_attributes(SERVED_TAGS, only="/news/**", top=2))
    static = start_site()
    write_widget(example_model, static.root / "semwum", only="/news/**")
    static.show(with_attributes(STATIC_TAG, top=2))
    wanted = [r.page for r in example_model.recommend(START, top=2, only="/news/**")]
    for site in (served, static):
        page.goto(site.url + START)
        assert offered(page, 2) == wanted


def test_the_widget_never_offers_the_current_page(page, start_site, start_server, tmp_path):
    urls = ["/a.html", "/b/", "/show?id=1", "/show?id=2"]
    (model := model_of(urls)).save(tmp_path / "site.semwum")
    write_widget(model, (site := start_site()).root / "semwum", method="markov")
    server = start_server(
        tmp_path / "site.semwum", "--allow-origin", site.url, "--method", "markov"
    )
    spellings = {
        "/a?from=x": urls[0],
        "/%61.html;jsessionid=1#part": urls[0],
        "/b/index.html?x": urls[1],
        "/show?x=2&id=1": urls[2],
    }
    for tag in (f'<script src="{server}/widget.js" defer></script>', STATIC_TAG):
        site.show(tag)
        for spelling, url in spellings.items():
            arrive(page, site.url + spelling)
            assert set(offered(page, 3)) == set(urls) - {url}


@pytest.mark.parametrize("way", ["served", "static"])
def test_a_site_under_a_sub_path_that_its_log_lacks(page, start_site, server, example_model, way):
    site = start_site(proxy_to(server).replace("/semwum/", "/dept/semwum/") * (way == "served"))
    write_widget(example_model, site.root / "dept/semwum")
    tags = SERVED_TAGS if way == "served" else STATIC_TAG
    site.show(tags.replace('"/semwum/', '"/dept/semwum/'))
    page.goto(f"{site.url}/dept{START}")
    expected = [one.page for one in example_model.recommend(START, top=5)]
    assert offered(page, 5) == [f"/dept{url}" for url in expected]
    page.locator("nav a").first.click()
    assert site.viewed(2) == [START, expected[0]]
    assert {f"/dept{START}", f"/dept{expected[0]}"}.isdisjoint(offered(page, 5))


def test_a_sub_path_that_the_log_has_is_left_alone_and_one_can_be_given(page, start_site):
    write_widget(model_of(["/v2/a", "/v2/b"]), (site := start_site()).root / "v2/semwum")
    tag = STATIC_TAG.replace('"/semwum/', '"/v2/semwum/')
    site.show(tag)
    page.goto(f"{site.url}/v2/a")
    assert offered(page, 1) == ["/v2/b"]
    site.show(with_attributes(tag, base="/mirror/"))
    arrive(page, f"{site.url}/mirror/v2/a")
    assert offered(page, 1) == ["/mirror/v2/b"]


def test_markup_stays_text_and_links_stay_on_the_site(page, start_site, odd_model):
    write_widget(odd_model, (site := start_site()).root / "semwum")
    site.show(with_attributes(STATIC_TAG, top=9))
    links = page.locator("nav.semwum a")

    page.goto(f"{site.url}/a/%31/index.html?utm_source=mail")
    expect(links.first).to_have_attribute("href", f"{site.url}/a/2")
    links.first.click()
    expect(links.first).to_have_attribute("href", f"{site.url}/a/3")
    assert page.locator("a[href$='/a/1']").count() == 0

    expect(page.locator("nav.semwum")).to_contain_text("<img")
    assert page.locator("img").count() == 0
    assert set(links.evaluate_all("links => links.map(link => link.origin)")) == {site.url}


def test_the_static_widget_keeps_to_one_language_and_knows_copies(page, start_site):
    urls = [f"/{language}/{name}" for language in ("en", "de") for name in "abc"]
    pages = pl.DataFrame({"page": [*urls, "/de/a?view=1"], "text": "words"})
    write_widget(model_of(urls, site=pages), (site := start_site()).root / "semwum", top=1)
    site.show(STATIC_TAG)
    page.goto(f"{site.url}/de/a?view=1")
    assert set(offered(page, 2)) == {"/de/b", "/de/c"}


# A large static export

SOURCES = [
    "/plain/",
    "/café/ü.html",
    "/a%20b/index.php",
    "/app/#/route/é",
    "/few?x=a+b",
    *(f"/index.php?view=article&id={n}" for n in range(300)),
]


@pytest.fixture(scope="module")
def large_model():
    """Each of SOURCES leads to a page of its own."""
    return model_of(*([url, f"/after/{n}"] for n, url in enumerate(SOURCES)), visitors=4)


def test_a_page_fetches_only_its_own_shards(page, start_site, large_model):
    write_widget(large_model, (site := start_site()).root / "semwum", top=2, method="markov")
    # This is the tag that earlier releases gave.
    site.show('<script src="/semwum/widget.js" data-json="recommendations.json" defer></script>')
    shards = list(site.root.glob("semwum/recommendations/*"))
    assert len(shards) == 16
    assert max(len(json.loads(one.read_text())["pages"]) for one in shards) < 130
    views = dict(enumerate(SOURCES[:6])) | {12: "/index.php?utm_source=x&id=7&view=article"}
    for number, url in views.items():
        page.requests.clear()
        arrive(page, site.url + url)
        expect(page.locator("nav a").first).to_have_attribute("href", f"{site.url}/after/{number}")
        assert sum("/recommendations/" in one.url for one in page.requests) <= 1 + ("id=" in url)


def test_a_visitor_during_an_export_gets_the_right_links(page, start_site, large_model):
    folder = (site := start_site()).root / "semwum"
    write_widget(large_model, folder, top=1, method="markov")
    site.show(STATIC_TAG)

    def export_first(route):
        write_widget(large_model, folder, top=1, method="markov", max_pages=310)
        route.continue_()

    page.route("**/recommendations/*", export_first, times=1)
    page.goto(site.url + SOURCES[2])
    expect(page.locator("nav a").first).to_have_attribute("href", f"{site.url}/after/2")
    assert len(page.errors) == 1 and "404" in page.errors.pop()


# Its records


def test_what_was_shown_and_clicked_is_in_the_log(page, either, example_model):
    expected = example_model.recommend(START, top=5)
    page.goto(either.url + START, referer="https://www.google.com/search?q=words")
    with page.context.expect_page():
        page.locator("nav a").nth(2).click(button="middle")
    assert either.viewed(2) == [START, expected[2].page]
    first, second = either.records("view")
    assert (first["from"], second["from"]) == ("https://www.google.com", START)
    shown = [one["reasons"] for one in either.records("shown") if one["id"] == first["id"]]
    assert shown == [",".join(one.evidence for one in expected)]
    (click,) = either.records("click")
    assert (click["id"], click["page"], click["position"]) == (first["id"], expected[2].page, "3")


def test_a_list_is_recorded_once_it_is_in_sight_and_records_can_be_turned_off(page, static):
    static.show(f"<p style='height: 3000px'></p>{STATIC_TAG}")
    page.goto(static.url + START)
    offered(page, 5)
    page.wait_for_timeout(200)
    assert static.records("shown") == []
    page.locator("nav").scroll_into_view_if_needed()
    wait_for(lambda: static.records("shown"))

    static.show(with_attributes(STATIC_TAG, record=""))
    page.goto(static.url + "/news/")
    offered(page, 5)
    assert static.viewed(1) == [START]


def test_a_single_page_application_records_each_route_once(page, static):
    page.goto(static.url + START)
    for count, step in enumerate(
        [
            "semwum.view(); location.hash = 'part'",
            "history.pushState(0, '', '/news/'); semwum.view(); semwum.view()",
            "addEventListener('popstate', semwum.view); history.back()",
        ]
    ):
        static.viewed(max(count, 1))
        page.evaluate(step)
    static.viewed(3)
    assert START not in offered(page, 5)
    assert static.viewed(3) == [START, "/news/", START]


def test_a_page_from_the_back_forward_cache_is_a_view_with_fresh_links(page, served):
    served.show(SERVED_TAGS + "<script>onpageshow = (event) => restored = event.persisted</script>")
    page.goto(served.url + START)
    first = offered(page, 5)[0]
    page.locator("nav a").first.click()
    served.viewed(2)
    page.evaluate("history.back()")
    assert served.viewed(3) == [START, first, START]
    tab = page.context.new_cdp_session(page)  # Playwright loses sight of a page that is restored

    def value(expression):
        return tab.send("Runtime.evaluate", {"expression": expression})["result"]["value"]

    assert value("restored") is True
    assert served.requests().count(START) == 1
    wait_for(lambda: value("document.querySelector('nav a').pathname") != first)


def test_a_prerendered_page_sends_nothing_until_it_is_shown(static, chromium_path, tmp_path):
    """Chromium prerenders nothing while it is automated, so here the pages drive themselves."""
    rules = {"prerender": [{"source": "list", "urls": ["/news/", START]}]}
    static.show(
        f"""<script type=speculationrules>{json.dumps(rules)}</script><script>
        setInterval(async () => (await fetch('/go.json')).ok && location.assign('/news/'), 200)
        </script>""",
        "first.html",
    )
    static.show(
        f"{STATIC_TAG}<script>onload = () => fetch(`/ahead-${{document.prerendering}}`)</script>"
    )
    options = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}"]
    options += ["--disable-background-networking"]
    command = [chromium_path, *options, f"{static.url}/first.html"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as chromium:
        try:
            wait_for(lambda: static.requests().count("/ahead-true") == 2)
            polls = static.requests().count("/go.json")
            wait_for(lambda: static.requests().count("/go.json") >= polls + 3)
            assert not any("?semwum" in url for url in static.requests())
            (static.root / "go.json").write_text("{}")
            wait_for(lambda: static.records("shown"))
        finally:
            chromium.terminate()
    assert static.viewed(1) == ["/news/"]
    assert static.requests().count("/news/") == 1
