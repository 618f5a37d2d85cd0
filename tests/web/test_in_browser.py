import re
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import polars as pl
import pytest
from playwright.sync_api import expect

import semwum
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
