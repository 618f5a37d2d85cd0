"""What a model hides stays hidden through updates, and in models of earlier formats."""

import re
from dataclasses import replace
from pathlib import Path
from random import Random

import polars as pl
import pytest

import semwum
from browsing import CHROME, CRAWLER, PAGES, Visit, log_of, visits
from log_lines import line, save
from semwum import LogSettings
from semwum.content import Site, SitePage
from semwum.traffic.requests.addresses import describe_addresses

DAY = 86_400
FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """The recommender plays no part in what is named."""
    monkeypatch.setattr("semwum.recommend.Blend.learn", lambda *given, **named: None)


@pytest.fixture
def night(tmp_path):
    """A day's log of 40 visits, with more lines."""
    return lambda day, more=(): save(
        tmp_path / f"{day}.log", [*log_of(visits(40, day, day * DAY)), *more]
    )


@pytest.fixture
def updated(tmp_path):
    """Update a model by way of its file."""

    def update(model, inputs, **options):
        model.save(tmp_path / "model")
        return semwum.update(semwum.load(tmp_path / "model"), inputs, **options)[0]

    return update


def named(model):
    pages = model.sessions.pages
    return {url for url, is_public in zip(pages.urls, pages.public, strict=True) if is_public}


def sections(model):
    return {url.split("/")[1] for url in named(model)}


def test_never_adds_up_until_it_is_reset(night, updated):
    model = updated(semwum.mine(night(0), never="/birds/**"), night(1), never="/trees/**")
    assert sections(model) == {"rocks"}
    assert sections(updated(model, night(2), never="/rocks/**", reset="never")) == {
        "birds",
        "trees",
    }


def test_exclude_adds_up_until_it_is_reset(night, updated):
    model = semwum.mine(night(0), reading=LogSettings(exclude="/birds/**"))
    model = updated(model, night(1), reading=LogSettings(exclude="/trees/**"))
    assert sections(model) == {"rocks"}
    assert len(sections(updated(model, night(2), reset="exclude"))) == 3


def test_a_hierarchy_does_not_bring_back_an_excluded_page(night):
    topics = pl.DataFrame({"page": PAGES, "concept": "All"})
    model = semwum.mine(night(0), hierarchy=topics, reading=LogSettings(exclude="/birds/**"))
    assert sections(model) == {"trees", "rocks"}


def test_copied_settings_change_only_what_was_changed(night, updated):
    first = LogSettings(exclude="/birds/**", include="/**", session_minutes=60)
    model = semwum.mine(night(0), reading=first)
    model = updated(model, night(1), reading=replace(LogSettings(), gap_minutes=20))
    assert model.reading == replace(first, gap_minutes=20)
    assert updated(model, night(2), reading=replace(model.reading, gap_minutes=10)).reading == first


def test_excluded_addresses_are_remembered_but_not_stored(night, updated, tmp_path):
    def staff(day, address):
        return Visit(address, CHROME, PAGES[:2], [day * DAY + 7, day * DAY + 40]).lines()

    office, home = LogSettings(exclude_addresses="192.0.2.0/28"), "2001:db8::7"
    model = semwum.mine(night(0, staff(0, "192.0.2.7")), reading=office)
    model = updated(model, night(1, staff(1, home)), reading=LogSettings(exclude_addresses=home))
    model = updated(
        model, night(2, staff(2, "192.0.2.9") + staff(2, home) + staff(2, "192.0.2.16"))
    )
    assert (len(model.sessions), model.audit.dropped["excluded address"]) == (121, 12)
    assert not re.search(rb"192\.0\.2|2001:db8", (tmp_path / "model").read_bytes())


def test_excluding_an_address_spares_a_stranger_with_its_hash(night, updated):
    candidates = pl.Series(
        [f"100.{a}.{b}.{c}" for a in (64, 65) for b in range(250) for c in range(250)]
    )
    hashes = describe_addresses(candidates)["address"]
    stranger, staff = candidates.filter(hashes == hashes.filter(hashes.is_duplicated())[0])[:2]
    model = semwum.mine(night(0, Visit(stranger, CHROME, PAGES[:2], [7, 40]).lines()))
    log = night(1, Visit(staff, CHROME, PAGES[:2], [DAY, DAY + 40]).lines())
    model = updated(model, log, reading=LogSettings(exclude_addresses=staff))
    assert len(model.sessions) == 81


def random_day(random, day):
    """Lines of every kind of evidence on five pages, for and against."""
    lines = []
    for number in range(random.randrange(4, 14)):
        page, at = f"/inner/{random.randrange(5)}", day * DAY + 9000 + 700 * number
        visit = Visit(f"100.64.{day}.{number}", CHROME, [PAGES[0], page], [at, at + 30])
        first = replace(visit, pages=PAGES[:1]).lines()
        kinds = [
            *[visit.lines()] * 6,
            [*first, visit.line(page, at + 30, PAGES[0], status=403)],
            [one.replace(" - - [", " - ann [") for one in visit.lines()],
            [visit.line("/login", at - 9, "-", method="POST", status=302), *visit.lines()],
        ]
        lines += random.choice(kinds)
    return lines + [line("/inner/0", day * DAY, agent=CRAWLER)] * (random.random() < 0.2)


@pytest.mark.parametrize("seed", range(4))
def test_removing_lines_never_publishes_a_withheld_page(night, updated, seed):
    random = Random(seed)
    logs = [night(day, random_day(random, day)) for day in range(4)]
    model = updated(semwum.mine(logs[:3]), logs[3])
    removals = [
        {"keep_days": 2.5},
        {"reading": LogSettings(since="2024-03-16")},
        {"reading": LogSettings(exclude_addresses="100.64.3.0/29")},
        {"keep_days": 0.5},
    ]
    for options in random.sample(removals, 3):
        before, model = named(model), updated(model, logs[3], **options)
        assert named(model) <= before


def board(day, status):
    people = [
        Visit(f"100.64.{day}.{n}", CHROME, PAGES[:1], [day * DAY + 900 * n]) for n in range(6)
    ]
    return log_of(
        people, lambda v: [*v.lines(), v.line("/board/", v.times[0] + 30, PAGES[0], status=status)]
    )


def test_a_page_whose_refusals_aged_out_waits_for_a_crawler(night, updated):
    model = semwum.mine(night(0, board(0, 401)))
    for day in (5, 6):
        model = updated(model, night(day, board(day, 200)), keep_days=3)
        assert "/board/" not in named(model)
    crawl = line("/board/", 7 * DAY, agent=CRAWLER)
    assert "/board/" in named(updated(model, night(7, [crawl]), keep_days=3))


def test_a_list_of_pages_does_not_overrule_the_log(night, updated, tmp_path):
    urls = ["/board/", "/unseen/", "/reset/Zq8Lm2Xv9Rt4Kp7Wd1Ns"]
    site = Site.of(SitePage(url, title=f"Title {n}") for n, url in enumerate(urls))
    log = night(0, board(0, 403))
    model = semwum.mine(log, site=site)
    assert named(model) - set(PAGES) == {"/unseen/"}
    assert named(updated(model, night(5), keep_days=3, site=site)) - set(PAGES) == {"/unseen/"}

    pl.DataFrame({"page": urls, "concept": "All"}).write_csv(topics := tmp_path / "topics.csv")
    assert named(semwum.mine(log, hierarchy=topics)) - set(PAGES) == {"/unseen/"}
    overruled = semwum.mine(log, site=site, reading=LogSettings(public="/**"))
    assert named(overruled) - set(PAGES) == set(urls)


def test_format_3_obeys_the_privacy_rule(tmp_path):
    """Format 3 named `/fleet/rota`, a Markdown draft and an internal host of this synthetic log."""
    model = semwum.load(FORMATS / "private" / "3.semwum")
    assert (len(model.sessions), named(model)) == (43, set(PAGES))
    assert "tickets.example.corp" not in model.sessions.arrivals.values["source"]
    model.save(tmp_path / "m")
    assert not re.search(b"rota|merger|tickets", (tmp_path / "m").read_bytes())
    assert not model.history.unpacked().urls["text"].str.contains("rota").any()


def arrivals(model, column):
    return dict(model.sessions.arrivals.to_frame()[column].drop_nulls().value_counts().rows())


def campaign(name, page, people=4):
    """Some people who enter a page by a tagged link, and go on to another."""
    lines = []
    for n in range(people):
        visit = Visit(f"100.{64 + len(name)}.{len(page)}.{n}", CHROME, [], [])
        url, at = f"{page}?utm_source={name}-list&utm_campaign={name}", 9000 + 90 * n
        lines += [visit.line(url, at, "-"), visit.line("/site.css", at, page)]
        lines += [visit.line(PAGES[5], at + 30, page)]
    return lines


@pytest.mark.parametrize("hiding", ["never", "later never", "exclude", "no proof"])
def test_a_tag_that_only_hidden_pages_were_entered_with_is_not_shown(night, updated, hiding):
    crawled = [*PAGES, "/plans/"] if hiding != "no proof" else PAGES
    lines = [line(page, 5, "192.0.2.8", agent=CRAWLER) for page in crawled]
    lines += campaign("layoffs", "/plans/") + campaign("fair", "/plans/", 2)
    log = night(0, lines + campaign("fair", PAGES[0]))
    model = semwum.mine(
        log,
        never=["/plans/"] * (hiding == "never"),
        reading=LogSettings(exclude=["/plans/"] * (hiding == "exclude")),
    )
    if hiding == "later never":
        model = model.withholding("/plans/")
    for one in (model, updated(model, night(1))):
        assert arrivals(one, "campaign") == {"fair": 6, "(other)": 4}
        assert arrivals(one, "source").keys() == {"Google", "fair-list", "(other)"}


def test_a_tag_is_shown_if_a_sitemap_lists_its_page(night, updated):
    lines = [line(page, 5, "192.0.2.8", agent=CRAWLER) for page in PAGES]
    listed = pl.DataFrame({"page": ["/offer/"], "concept": "Offers"})
    model = semwum.mine(night(0, lines + campaign("sale", "/offer/")), hierarchy=listed)
    assert arrivals(updated(model, night(1)), "campaign") == {"sale": 4}


@pytest.mark.parametrize("column", ["title", "exit", "route"])
def test_a_facet_names_no_hidden_page(column, tmp_path):
    titles = {"/tea": "Tea", "/account/biopsy": "Biopsy", "/merger": "Merger"}
    paths = [["/tea"], ["/tea", "/account/biopsy"], ["/account/biopsy"], ["/merger", "/tea"]] * 4
    rows = [
        (at, at, page, titles[page], titles[path[-1]], page[1:])
        for at, path in enumerate(paths)
        for page in path
    ]
    columns = ["visitor", "session", "page", "title", "exit", "route"]
    table = pl.DataFrame(rows, columns, orient="row")
    model = semwum.mine(table, never="/merger", reading=LogSettings(facets=column))
    shown = arrivals(model, model.sessions.arrivals.spelled_columns[-1])
    assert {name.lower(): count for name, count in shown.items()} == {"tea": 8, "(other)": 8}
    model.save(tmp_path / "m")
    assert b"biopsy" not in (tmp_path / "m").read_bytes().lower()


def test_a_hierarchy_from_markdown_lists_only_published_pages(cli, night, tmp_path):
    files = {page.strip("/"): "Nature" for page in PAGES} | {"plans/merger": "Takeovers"}
    for name, tag in files.items():
        (file := tmp_path / "notes" / f"{name}.md").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"---\ntitle: On {name}\ntags: [{tag}]\n---\nText.")
    topics, log = tmp_path / "topics.ttl", night(0)
    command = "build-hierarchy", "--site", tmp_path / "notes", "-o", topics
    assert "which pages are published" in cli(*command).err and not topics.exists()
    for proof, count in ((["--log", log], 12), (["--public", "/birds/**"], 4)):
        assert cli(*command, *proof).status == 0
        text = topics.read_text()
        assert (text.count('"On '), "Nature" in text) == (count, True)
        assert not re.search("merger|Takeovers|plans", text)
        assert named(semwum.mine(log, hierarchy=topics)) == set(PAGES)
