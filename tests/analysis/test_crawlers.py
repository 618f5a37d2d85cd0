"""What crawlers read, against counts made by hand from a synthetic log."""

from pathlib import Path

import pytest

import semwum
from browsing import CRAWLER, PAGES, SEARCH, log_of, visits
from log_lines import line, save
from semwum import analysis

GPTBOT = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2)"
ASSISTANT = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; ChatGPT-User/1.0"
VISITS = visits(90)


def robots():
    fetches = [
        *((CRAWLER, page, 200) for page in [*PAGES[:11], *PAGES[:4], "/robots.txt", "/unread/"]),
        *((CRAWLER, "/old-guide/", 404) for _ in range(3)),
        (CRAWLER, "/staff/", 403),
        *((GPTBOT, page, 200) for page in PAGES[4:8]),
        (GPTBOT, "/old-guide/", 404),
        (ASSISTANT, PAGES[0], 200),
        (ASSISTANT, "/sent-by-mail/", 404),
    ]
    lines = [
        line(url, 500 * n, "192.0.2.8", agent=agent, status=status)
        for n, (agent, url, status) in enumerate(fetches)
    ]
    return lines + [line(f"/{n}.png", 7, "192.0.2.8", agent=CRAWLER) for n in range(2)]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    people = log_of(VISITS[:85]) + [
        one.replace(SEARCH, "https://chatgpt.com/") for one in log_of(VISITS[85:])
    ]
    return save(tmp_path_factory.mktemp("crawled") / "access.log", people + robots())


@pytest.fixture(scope="module")
def model(log):
    return semwum.mine(log, blend=False)


def test_each_crawlers_requests_pages_and_errors(model):
    assert analysis.crawlers(model).rows() == [
        ("Googlebot", "search", "Google", 23, 12, 4),
        ("GPTBot", "AI training", "OpenAI", 5, 4, 1),
        ("ChatGPT-User", "AI assistant", "OpenAI", 2, 1, 1),
    ]


def test_what_is_read_by_concept(model):
    found = analysis.crawled_concepts(model).select("concept", "search", "AI training", "views")
    views = {
        topic: sum(topic in page for visit in VISITS for page in visit.pages)
        for topic in ("birds", "trees", "rocks")
    }
    assert {(label or "").strip("/").lower(): rest for label, *rest in found.rows()} == {
        "birds": [8, 0, views["birds"]],
        "trees": [4, 4, views["trees"]],
        "rocks": [3, 0, views["rocks"]],
        "": [1, 0, 0],
    }


def test_a_page_that_no_search_engine_fetched(model):
    views = sum(visit.pages.count(PAGES[11]) for visit in VISITS)
    assert analysis.uncrawled_pages(model)["page", "views"].rows() == [(PAGES[11], views)]


def test_errors_name_only_what_public_links_lead_to(model):
    pooled = [(None, 403, 1, 1), (None, 404, 1, 1)]
    assert analysis.crawl_errors(model).rows() == [("/old-guide/", 404, 4, 2), *pooled]
    assert analysis.crawl_errors(model.withholding("/old-*"))["url"].count() == 0


def test_what_each_company_sends_back(model):
    assert analysis.crawl_returns(model).rows() == [
        ("Google", 23, 85, pytest.approx(23 / 85)),
        ("OpenAI", 7, 5, pytest.approx(7 / 5)),
    ]


def test_overlapping_logs_count_once(model, log, tmp_path):
    lines = log.read_text().splitlines()
    first = semwum.mine(save(tmp_path / "1.log", lines[:-8]), blend=False)
    first.save(tmp_path / "model")
    both, _ = semwum.update(semwum.load(tmp_path / "model"), save(tmp_path / "2.log", lines[-11:]))
    for answer in (analysis.crawlers, analysis.crawl_errors):
        assert answer(both).equals(answer(model))


def test_spellings_of_a_page_in_one_second_each_count_once_and_give_one_file(tmp_path):
    spellings = [f"{page}?utm_source={n}" for page in PAGES for n in range(3)]
    lines = [line(url, 7, "192.0.2.8", agent=CRAWLER) for url in spellings]
    log = save(tmp_path / "log", lines + log_of(VISITS))
    for name in ("first", "second"):
        (model := semwum.mine(log, blend=False)).save(tmp_path / name)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    overlapping, _ = semwum.update(model, save(tmp_path / "overlap", lines[1:]))
    for one in (model, overlapping):
        assert analysis.crawlers(one)["requests", "pages"].rows() == [(len(lines), len(PAGES))]


def test_an_earlier_releases_model_keeps_what_was_fetched_and_counts_from_its_update(tmp_path):
    """A search engine was served all 12 pages in the log of this model of format 3."""
    earlier = semwum.load(Path(__file__).parents[1] / "model/formats/private/3.semwum")
    with pytest.raises(semwum.SemwumError, match="earlier semwum"):
        analysis.uncrawled_pages(semwum.remine(earlier, blend=False))
    lines = [line(PAGES[0], 90_000, "192.0.2.8", agent=CRAWLER), *log_of(visits(5, 1, 90_001))]
    semwum.update(earlier, save(tmp_path / "log", lines))[0].save(tmp_path / "model")
    updated = semwum.load(tmp_path / "model")
    assert analysis.uncrawled_pages(updated).is_empty()
    assert analysis.crawl_returns(updated).rows() == [("Google", 1, 5, 0.2)]


def test_the_command_says_that_agents_can_be_forged(cli, model, tmp_path):
    model.save(path := tmp_path / "model")
    assert cli("analyze", "crawlers", path, "--json").json[0]["requests"] == 23
    shown = cli("analyze", "crawlers", path)
    assert "/old-guide/" in shown.out and "forge" in shown.err


def test_a_log_with_no_crawler_has_none_and_a_table_cannot_tell(tmp_path):
    model = semwum.mine(save(tmp_path / "log", log_of(VISITS)), blend=False)
    model.save(tmp_path / "model")
    assert analysis.crawlers(semwum.load(tmp_path / "model")).is_empty()
    with pytest.raises(semwum.SemwumError, match="Only an access log"):
        analysis.crawlers(semwum.mine(model.to_frame(), blend=False))
