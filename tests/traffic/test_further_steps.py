"""Steps that are no page views: to a file, or to a page that the user left out. All synthetic."""

from collections import Counter

import polars as pl
import pytest

import semwum
from browsing import CRAWLER
from log_lines import line, save
from semwum.analysis import landing_pages, sources

SITE, SEARCH = "https://example.org", "https://www.google.com/"


def visit(at, *steps, referrer=SEARCH):
    """A person from another site, who asks for each (URL, seconds later, bytes) in turn."""
    who, time = f"{20 + at}.1.2.3", 3000 * at
    for url, pause, size in steps:
        time += pause
        yield line(url, time, who, referrer=referrer, size=size)
        if "." not in url:
            referrer = SITE + url
            yield line("/site.css", time + 1, who, referrer=referrer)


def mined(tmp_path, visits, **reading):
    lines = [one for at, steps in enumerate(visits) for one in visit(at, *steps)]
    log = save(tmp_path / "log", lines)
    return semwum.mine(log, reading=semwum.LogSettings(**reading), blend=False)


def bounces(model):
    return dict(landing_pages(model).select("page", "bounces").rows())


def test_a_file_that_a_person_opens_is_a_step_but_a_slow_image_or_script_is_not(tmp_path):
    gallery, post = [("/gallery", 0, 900), ("/small.jpg", 2, 300)], [("/post", 0, 900)]
    visits = [gallery] * 8 + [[*gallery, (f"/{n % 2}.jpg", 30, 7000 + n % 2)] for n in range(12)]
    visits += [[*post, ("/figure.png", pause, 500)] for pause in [2] * 10 + [25] * 5]
    visits += [[*post, ("/chat.js", 30, 600)]] * 5
    model = mined(tmp_path, visits)
    assert bounces(model) == {"/gallery": 8, "/post": 20}
    model.save(tmp_path / "model")
    assert bounces(semwum.load(tmp_path / "model")) == bounces(model)


@pytest.mark.parametrize("reading", [{"include": ["/docs/**"]}, {"exclude": ["/", "/shop"]}])
def test_pages_that_are_left_out_still_show_the_source_and_the_next_step(tmp_path, reading):
    home, shop, guide = (("/", 0, 900), ("/shop", 40, 900), ("/docs/guide", 40, 900))
    visits = [[home, shop, guide]] * 6 + [[guide, shop]] * 5 + [[guide]] * 4
    model = mined(tmp_path, visits, **reading)
    assert sources(model).select("channel", "source", "sessions").rows() == [
        ("search", "Google", 15)
    ]
    assert bounces(model) == {"/docs/guide": 10}
    assert model.to_frame().filter(pl.col("page") != "/docs/guide").is_empty()


@pytest.mark.parametrize(
    ("reading", "blog"),
    [
        ({"include": ["/docs/**"]}, "blog.example"),
        ({"exclude": ["/inner"]}, "blog.example"),
        ({"exclude": ["/inner", "/shop"]}, "(other)"),
    ],
)
def test_a_site_that_leads_to_a_private_page_is_not_named_when_that_page_is_left_out(
    tmp_path, reading, blog
):
    inner, shop, guide, more = (
        (url, 40, 900) for url in ("/inner", "/shop", "/docs/guide", "/docs/more")
    )
    visits = [(SEARCH, [shop])] * 4 + [(SEARCH, [guide, more])] * 12
    visits += [("https://blog.example/", [shop, guide])] * 4
    visits += [("https://client.example/", [inner, guide])] * 5
    lines = [
        one for at, (site, steps) in enumerate(visits) for one in visit(at, *steps, referrer=site)
    ]
    lines.append(line("/docs/guide", 0, "192.0.2.1", agent=CRAWLER))
    log = save(tmp_path / "log", lines)
    model = semwum.mine(log, reading=semwum.LogSettings(**reading), blend=False)
    for one in (model, semwum.remine(model, blend=False)):
        found = one.sessions.arrivals.to_frame().filter(pl.col("channel") != "search")
        assert set(found["channel"]) == {"other site"}
        assert Counter(found["source"]) == Counter(["(other)"] * 5 + [blog] * 4)
        assert "client.example" not in one.history.names
