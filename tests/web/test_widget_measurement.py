"""A scripted audience in Chromium, behind nginx, measured from nginx's own log."""

from collections import Counter
from random import Random

import polars as pl
import pytest
from playwright.sync_api import expect

import semwum
from browsing import CHROME, PAGES, SEARCH, log_of, visits
from log_lines import paths, save
from nginx_site import SERVED_TAGS, STATIC_TAG, proxy_to, with_attributes
from semwum.web.widget import write_widget

pytestmark = pytest.mark.slow
MENU = "".join(f'<a href="{page}">{page}</a>' for page in PAGES)
# All the visitors share one browser, whose cache stands for a CDN's.
CACHED = "location /trees/ { expires 1h; try_files /page.html =404; }"
SEEDED_RANDOM = """Math.random = () => {
    const state = localStorage.state = (localStorage.state ?? 20240314) * 48271 % 2147483647;
    return state / 2147483647;
}"""


@pytest.fixture(scope="module")
def earlier_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    semwum.mine(save(folder / "log", log_of(visits(120)))).save(folder / "site.semwum")
    return folder / "site.semwum"


def run_audience(browser, site, count, extra_pages):
    """Gives each visit's pages, and the clicks at each position of the widget.

    A visitor reads one or two pages; one who sees links reads `extra_pages` more on average, up to
    twice that. Every tenth blocks scripts.
    """
    random, truth, clicks = Random(0), [], Counter()
    options = {"user_agent": CHROME, "viewport": {"width": 600, "height": 900}}
    with (
        browser.new_context(**options) as scripted,
        browser.new_context(**options, java_script_enabled=False) as blocking,
    ):
        scripted.add_init_script(SEEDED_RANDOM)
        tabs, recorded = [scripted.new_page(), blocking.new_page()], 0
        for number in range(count):
            tab = tabs[blocks := number % 10 == 9]
            tab.set_extra_http_headers({"X-Visitor": f"198.18.{number}.1"})
            choices = PAGES[:4] if blocks else PAGES  # the log cannot show their cached pages
            path, length = [random.choice(choices)], 1 if blocks else random.randint(1, 2)
            tab.goto(site.url + path[0], referer=SEARCH)
            while not blocks:
                site.viewed(recorded := recorded + 1)
                if has_links := not tab.evaluate("JSON.parse(sessionStorage.semwum).heldOut"):
                    expect(tab.locator("nav a")).to_have_count(3)
                    length += random.randint(0, 2 * extra_pages) * (len(path) == 1)
                if len(path) == length:
                    assert tab.locator("nav").count() == has_links
                    tab.evaluate("sessionStorage.clear(); Storage.prototype.setItem = () => {}")
                    break
                if has_links and random.random() < 0.7:
                    clicks[position := random.choice([1, 1, 2])] += 1
                    link = tab.locator("nav a").nth(position - 1)
                else:
                    link = tab.get_by_text(random.choice(sorted({*PAGES} - {*path})))
                path.append(link.evaluate("link => link.pathname"))
                with tab.expect_navigation():
                    link.dispatch_event("click")
            truth.append(path)
    return truth, clicks


@pytest.mark.parametrize(("way", "extra_pages"), [("served", 1), ("static", 0)])
def test_an_effect_is_measured_within_its_interval_and_none_gets_no_verdict(
    browser, start_site, start_server, earlier_model, cli, tmp_path, way, extra_pages
):
    if way == "served":
        server = start_server(earlier_model, "--allow-host", "127.0.0.1")
        site, tags = start_site(CACHED + proxy_to(server)), SERVED_TAGS
    else:
        site, tags = start_site(CACHED), STATIC_TAG
        write_widget(semwum.load(earlier_model), site.root / "semwum")
    site.show(MENU + with_attributes(tags, holdout=0.5, top=3))
    truth, clicks = run_audience(browser, site, 70, extra_pages)

    model = semwum.mine(site.log, pl.DataFrame({"page": PAGES, "concept": "All"}), blend=False)
    assert sum(url.startswith("/trees/") for url in site.requests()) < 10
    assert sorted(paths(model.sessions)) == sorted(truth)
    assert model.sessions.via_widget.sum() == clicks.total()
    model.save(tmp_path / "site.semwum")
    found = cli("analyze", "widget", tmp_path / "site.semwum", "--json").json
    positions = {
        int(row["value"]): row["clicks"] for row in found["clicks"] if row["by"] == "position"
    }
    assert positions == {3: 0, **clicks}
    effect = found["effect"]
    assert effect["visits_with"] + effect["visits_without"] == 63
    assert min(effect["visits_with"], effect["visits_without"]) >= 20
    assert effect["difference_low"] < extra_pages < effect["difference_high"]
    assert effect["verdict"] == ("more" if extra_pages else None)
    assert (effect["visits_needed"] > 0) == (not extra_pages)
