import re
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import polars as pl
import pytest
from playwright.sync_api import expect

import semwum
from semwum.hierarchy import make_hierarchy
from semwum.web.report import write_report
from semwum.web.widget import write_widget

expect.set_options(timeout=30_000)


class SitePage(BaseHTTPRequestHandler):
    """Any path is a page that holds the site's script tag; `/files/` is a folder."""

    def do_GET(self):
        html = f"<!doctype html><link rel=icon href=data:,><h1>A page</h1>{self.server.tag}"
        body, kind = html.encode(), "text/html"
        if self.path.startswith("/files/"):
            body = (self.server.folder / self.path.removeprefix("/files/")).read_bytes()
            kind = "text/javascript"
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), SitePage) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def server(start_server, model_file, site):
    return start_server(model_file, "--allow-origin", site.url, "--no-quality")


def open_offline(page, path):
    page.context.set_offline(True)
    page.goto(path.as_uri())
    assert [request.url for request in page.requests] == [path.as_uri()]


def test_the_report_works_offline_by_keyboard_on_a_phone_in_the_dark(page, example_model, tmp_path):
    write_report(example_model, path := tmp_path / "report.html")
    page.set_viewport_size({"width": 360, "height": 740})
    open_offline(page, path)
    assert page.locator(".chart svg:visible").count() == 2 + len(example_model.profiles)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    shown = page.locator(".breadcrumb:visible strong")
    page.locator(".level:visible .rows").focus()
    page.keyboard.press("Tab")
    first = page.locator(":focus").inner_text()
    page.keyboard.press("Enter")
    expect(shown).to_have_text(first)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(shown).to_have_text("Department of Computing")
    page.locator("a.box:visible").first.click()
    expect(shown).to_have_text(first)

    column = page.locator("#depth rect").first
    light = column.evaluate("column => getComputedStyle(column).fill")
    page.emulate_media(color_scheme="dark")
    expect(column).not_to_have_css("fill", light)
    page.emulate_media(media="print")
    expect(column).to_have_css("fill", light)


def test_on_paper_nothing_is_folded_cut_off_or_tiny(page, tmp_path):
    rows = [
        (f"{s}-{n}", f"/s{s}/{(n + p) % 5}") for s in range(16) for n in range(40) for p in range(4)
    ]
    model = semwum.mine(pl.DataFrame(rows, ["session", "page"], orient="row"), blend=False)
    write_report(model, path := tmp_path / "report.html", quality=False)
    open_offline(page, path)
    assert page.locator(".card:visible").count() == 9 < len(model.profiles)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1016})  # A4 within its margins
    assert page.evaluate("document.documentElement.scrollWidth") == 688
    assert page.locator(".card").evaluate_all("all => all.every(card => card.checkVisibility())")
    sizes = "all => all.map(one => parseFloat(getComputedStyle(one).fontSize))"
    assert min(page.locator("main *").evaluate_all(sizes)) * 0.75 >= 7.5  # in points
    assert b"/FontName" in page.pdf(format="A4")  # which blank pages lack


def test_every_large_box_of_the_map_has_a_name(page, example_model, tmp_path):
    write_report(example_model, path := tmp_path / "report.html", quality=False)
    open_offline(page, path)
    names = """boxes => boxes.filter(box => box.offsetWidth > 40 && box.offsetHeight > 24)
        .map(box => box.firstChild?.checkVisibility() && box.firstChild.textContent)"""
    for level in page.locator(".level").evaluate_all("levels => levels.map(level => level.id)"):
        page.goto(f"{path.as_uri()}#{level}")
        assert all(found := page.locator(f"#{level} .box").evaluate_all(names)) and found


def test_markup_in_urls_stays_text_in_the_report(page, odd_model, tmp_path):
    events = odd_model.to_frame().select("session", "page")
    site = make_hierarchy({"urn:x:all": "All"})  # it claims no page, so all hang by their URLs
    write_report(
        semwum.mine(events, hierarchy=site, blend=False),
        path := tmp_path / "report.html",
        quality=False,
    )
    open_offline(page, path)
    expect(page.locator("#profiles")).to_contain_text("<img src=x onerror=alert(1)>")
    page.locator(".level:visible .rows").get_by_text("shop/").click()
    expect(page.locator(".boxes:visible")).to_contain_text("<img")
    assert page.locator("img, a:not([href^='#'])").count() == 0


def test_the_report_on_clusters(page, cli, example_site, tmp_path):
    path, given = tmp_path / "clusters.html", ("--clusters", 6, "--seeds", 2)
    inputs = ("--text", example_site / "pages.jsonl", "--labels", example_site / "labels.csv")
    found = cli(
        "clicks",
        "cluster",
        example_site / "clicks.csv",
        *inputs,
        *given,
        "--report",
        path,
        "--json",
    )
    open_offline(page, path)
    expect(page.locator(".card h3")).to_contain_text([c["name"] for c in found.json["clusters"]])
    expect(page.locator(".scatter circle")).to_have_count(76)
    expect(page.locator("#scores")).to_contain_text(
        f"{found.json['evaluation']['mean']['nmi']:.3f}"
    )


def test_the_explorer(page, server, example_model):
    page.goto(server)
    page.get_by_label("Page", exact=True).fill("/courses/cs340/")
    page.keyboard.press("Enter")
    expect(page.locator("#membership li").first).to_contain_text("Databases")
    for method in ("blend", "item"):
        page.get_by_label("Method").select_option(method)
        reasons = [r.reason for r in example_model.recommend("/courses/cs340/", method=method)]
        expect(page.locator("#recommendations li")).to_contain_text(reasons)
    page.locator("#recommendations button").first.click()
    expect(page.locator("#session li")).to_have_count(2)

    page.get_by_label("Bundled query").select_option("profiles-for-concept")
    page.get_by_label("$concept", exact=True).fill("Databases")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#answer td:nth-child(2)")).to_have_text(["Databases"])
    page.locator("textarea").fill("SELECT ('<b>bold</b>' AS ?text) {}")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer td")).to_have_text(["<b>bold</b>"])

    page.get_by_role("link", name="Report", exact=True).click()
    expect(page.locator(".boxes").first).to_be_visible()


def documented_tags(server):
    manual = (Path(__file__).parents[2] / "docs/widget.md").read_text()
    return re.search(r"^<script id.*\n.*", manual, re.M)[0].replace('"/semwum/', f'"{server}/')


def test_a_server_that_hangs_does_not_delay_the_page(page, site):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        site.tag = documented_tags(f"http://127.0.0.1:{silent.getsockname()[1]}")
        site.tag += "<script type=module>document.title = 'started'</script>"
        with page.expect_request("**/widget.js"):
            page.goto(site.url, wait_until="load")
        assert page.title() == "started"
        page.close()


def test_the_widget_never_offers_the_current_page(page, site, start_server, tmp_path):
    urls = ["/a.html", "/b/", "/show?id=1", "/show?id=2"]
    events = pl.DataFrame(
        [(n, url) for n in range(9) for url in urls], ["session", "page"], orient="row"
    )
    (model := semwum.mine(events)).save(tmp_path / "site.semwum")
    write_widget(model, tmp_path)
    site.folder, server = (
        tmp_path,
        start_server(tmp_path / "site.semwum", "--allow-origin", site.url),
    )
    spellings = {"/a?from=x": urls[0], "/b/index.html?x": urls[1], "/show?x=2&id=1": urls[2]}
    for site.tag in (
        f'<script src="{server}/widget.js" defer></script>',
        '<script src="/files/widget.js" data-json="recommendations.json" defer></script>',
    ):
        for spelling, url in spellings.items():
            page.goto(site.url + spelling)
            expect(links := page.locator("nav.semwum a")).to_have_count(3)
            offered = links.evaluate_all("links => links.map(a => a.pathname + a.search)")
            assert set(offered) == set(urls) - {url}
            page.evaluate("sessionStorage.clear(); Storage.prototype.setItem = () => {}")


def test_the_widget_follows_a_visit(page, site, server, example_model):
    site.tag = documented_tags(server)
    visit, links = ["/courses/cs480/"], page.locator("nav.semwum a")
    page.goto(site.url + visit[0])
    for _ in range(3):
        expect(links).to_have_count(5)
        asked = [r.post_data_json for r in page.requests if r.method == "POST"][-1]
        assert asked["pages"] == visit
        assert len(asked["seconds"]) == len(visit) - 1
        assert all(seconds >= 0.1 for seconds in asked["seconds"])
        best = example_model.recommend(visit, seconds=asked["seconds"])[0].page
        title = example_model.hierarchy.titles[example_model.sessions.pages.find([best])[0]]
        expect(links.first).to_have_text(title)
        page.wait_for_timeout(150)
        links.first.click()
        page.wait_for_url(site.url + best)
        visit.append(best)
    page.reload()
    expect(links).to_have_count(5)
    assert len(page.evaluate("JSON.parse(sessionStorage.semwum).views")) == len(visit)
    assert page.context.cookies() == []
    assert page.evaluate("localStorage.length") == 0


def test_the_widget_reads_the_static_export(page, site, odd_model, tmp_path):
    write_widget(odd_model, tmp_path)
    site.folder = tmp_path
    site.tag = (
        '<script src="/files/widget.js" data-json="recommendations.json" data-top=9></script>'
    )
    links = page.locator("nav.semwum a")

    page.goto(f"{site.url}/a/%31/index.html?utm_source=mail")
    expect(links.first).to_have_attribute("href", f"{site.url}/a/2")
    links.first.click()
    expect(links.first).to_have_attribute("href", f"{site.url}/a/3")
    assert page.locator("a[href$='/a/1']").count() == 0

    expect(page.locator("nav.semwum")).to_contain_text("<img")
    assert page.locator("img").count() == 0
    assert set(links.evaluate_all("links => links.map(link => link.origin)")) == {site.url}


def test_the_static_widget_keeps_to_one_language_and_knows_copies(page, site, tmp_path):
    urls = [f"/{language}/{name}" for language in ("en", "de") for name in "abc"]
    events = [(n, url) for n in range(9) for url in urls]
    pages = pl.DataFrame({"page": [*urls, "/de/a?view=1"], "text": "words"})
    log = pl.DataFrame(events, ["session", "page"], orient="row")
    write_widget(semwum.mine(log, site=pages, blend=False), tmp_path, top=1)
    site.folder = tmp_path
    site.tag = '<script src="/files/widget.js" data-json="recommendations.json"></script>'
    page.goto(f"{site.url}/de/a?view=1")
    expect(links := page.locator("nav.semwum a")).to_have_count(2)
    assert set(links.evaluate_all("links => links.map(a => a.pathname)")) == {"/de/b", "/de/c"}
