"""Pages that moved, and spellings that a server treats alike."""

import json
from dataclasses import replace
from itertools import chain

import pytest

import semwum
from browsing import PAGES, SEARCH, log_of, size_of, truth, visits
from log_lines import paths, save
from semwum.urls import covered

EARLIER, LATER = visits(), visits(seed=1, start=50_000)


@pytest.fixture(autouse=True)
def without_blend(monkeypatch):
    monkeypatch.setattr("semwum.recommend.Blend.learn", lambda *given, **named: None)


def renamed(visits, old, new):
    return [replace(v, pages=[page.replace(old, new) for page in v.pages]) for v in visits]


def moved_log(redirected):
    """The birds move to another folder, and some of their old URLs lead there."""
    after = renamed(LATER, "/birds/", "/fowl/")
    redirects = [
        v.line(old.pages[0], v.times[0], SEARCH, status=301)
        for old, v in zip(LATER, after, strict=True)
        if old.pages[0] in redirected
    ]
    return log_of(EARLIER), redirects + log_of(after)


@pytest.mark.parametrize("redirected", [PAGES[:4], PAGES[:1]], ids=["all", "one"])
def test_a_page_that_moved_is_one_page_under_its_new_url(read, redirected):
    before, after = moved_log(redirected)
    sessions, _ = read(before + after)
    assert paths(sessions) == truth(renamed(EARLIER + LATER, "/birds/", "/fowl/"))
    assert not sessions.pages.gone.any()
    assert read(before + after, include="/fowl/**")[1].kept == sum(
        page.startswith("/birds/") for v in EARLIER + LATER for page in v.pages
    )


def test_a_move_holds_through_updates_and_the_old_url_still_finds_the_page(tmp_path):
    before, after = moved_log(PAGES[:1])
    model = semwum.mine(save(tmp_path / "a", before), blend=False)
    for name, lines in (
        ("b", after),
        ("c", log_of(renamed(visits(3, 2, 90_000), "birds", "fowl"))),
    ):
        model.save(tmp_path / "model")
        model, _ = semwum.update(semwum.load(tmp_path / "model"), save(tmp_path / name, lines))
    pages = model.sessions.pages
    assert sorted(pages.urls) == sorted(page.replace("birds", "fowl") for page in PAGES)
    assert pages.urls[pages.resolve(["/birds/east/"])[0]] == "/fowl/east/"


@pytest.mark.parametrize("option", ["--never", "--exclude"])
@pytest.mark.parametrize("is_nightly", [False, True])
def test_a_glob_of_the_old_urls_hides_the_pages_for_good(cli, tmp_path, option, is_nightly):
    before, after = moved_log(PAGES[:1])
    later = log_of(renamed(visits(9, 2, 90_000), "birds", "fowl"))
    first, *others = [before, after, later] if is_nightly else [before + after, later]
    cli("mine", save(tmp_path / "first", first), "-o", model := tmp_path / "m", option, "/bir*/*")
    for lines in others:
        cli("update", model, save(tmp_path / "next", lines))
        assert set(semwum.load(model).sessions.pages.urls) - {""} == set(PAGES[4:])


@pytest.mark.parametrize("glob", ["/birds/**", "/birds/*", "/birds/north/"])
def test_a_glob_of_the_old_urls_acts_on_a_saved_model(tmp_path, glob):
    semwum.mine(save(tmp_path / "log", chain(*moved_log(PAGES[:1])))).save(tmp_path / "m")
    assert b"birds" not in (tmp_path / "m").read_bytes()
    model = semwum.load(tmp_path / "m")
    hidden = {page.replace("birds", "fowl") for page in covered(PAGES, [glob])}
    shown = set(model.sessions.pages.urls) - hidden
    assert {one.page for one in model.recommend([], 99, method="popular", never=glob)} == shown
    for stricter in (model.withholding(glob), semwum.remine(model, never=glob)):
        assert set(stricter.sessions.pages.urls) - {""} == shown


def test_a_deleted_page_that_redirects_to_another_has_not_moved(read):
    last = LATER[-1]
    lines = [last.line(PAGES[0], 99_000, SEARCH, status=301), last.line(PAGES[1], 99_000, SEARCH)]
    pages = read(log_of(EARLIER) + lines)[0].pages
    assert pages.gone[pages.urls.index(PAGES[0])]


def test_deleted_products_that_redirect_to_a_category_have_not_moved(read):
    reader, products = LATER[0], ["/product/1", "/product/2"]
    lines = [reader.line(url, 60 * n, SEARCH) for n, url in enumerate(products)]
    for at, url in zip((9000, 9900), products, strict=True):
        lines += [reader.line(url, at, SEARCH, status=301), reader.line("/category/3", at, SEARCH)]
    pages = read(lines)[0].pages
    assert (pages.urls, pages.gone.tolist()) == (["/category/3", *products], [False, True, True])


@pytest.mark.parametrize(
    "spell", [str.title, lambda page: page[:-1] + ".html", "/index.php{}".format]
)
@pytest.mark.parametrize("sized", [True, False])
def test_spellings_that_the_server_treats_alike_are_one_page(read, spell, sized):
    others = visits(20, start=50_000)
    lines = [
        v.line(spell(page) if v in others else page, at, SEARCH, size=size_of(page) * sized)
        for v in EARLIER + others
        for page, at, _ in v.steps()
    ]
    assert paths(read(lines)[0]) == truth(EARLIER + others)


def test_the_widget_knows_a_page_by_its_lower_case_spelling(cli, tmp_path):
    lines = log_of(visits(20, start=50_000))
    lines += [
        v.line(page.title(), at, SEARCH, size=size_of(page))
        for v in EARLIER
        for page, at, _ in v.steps()
    ]
    semwum.mine(save(tmp_path / "log", lines), blend=False).save(tmp_path / "model")
    cli("widget", tmp_path / "model", "-o", tmp_path / "widget", "--method", "popular")
    pages = json.loads((tmp_path / "widget/recommendations.json").read_text())["pages"]
    assert {page["href"]: page.get("copies") for page in pages}["/Trees/North/"] == [
        "/trees/north/"
    ]


def test_spellings_that_differ_in_size_are_two_pages(read):
    other = LATER[0].line(PAGES[0].title(), 0, SEARCH, size=99_000)
    assert len(read([*log_of(EARLIER), other])[0].pages) == len(PAGES) + 1


def test_urls_are_shown_as_a_browser_shows_them(read):
    shown = {
        "/%D1%87%D0%B0%D0%B9/": "/чай/",
        "/a%20b%2Fc": "/a%20b%2Fc",
        "/caf%E9": "/caf%E9",  # not UTF-8
        "/x%E2%80%AEy": "/x%E2%80%AEy",  # it would reverse the text
    }
    lines = [LATER[0].line(url, 30 * n, SEARCH) for n, url in enumerate(shown)]
    assert paths(read(lines)[0]) == [list(shown.values())]
