"""The names of sources, and campaign tags."""

from collections import Counter

import polars as pl
import pytest

import semwum
from browsing import CHROME, PAGES, Visit, log_of, visits
from log_lines import save
from semwum.analysis import sources
from semwum.traffic import source_name
from semwum.traffic.requests.channels import campaign_tags, referrer_kinds
from semwum.urls import page_key


@pytest.mark.parametrize(
    ("host", "name", "kind"),
    [
        ("www.google.co.uk", "Google", "search"),
        ("WWW.Google.DE:443", "Google", "search"),
        ("com.google.android.googlequicksearchbox", "Google", "search"),
        ("ya.ru", "Yandex", "search"),
        ("uk.images.search.yahoo.com", "Yahoo", "search"),
        ("go.bsky.app", "Bluesky", "social"),
        ("l.threads.com", "Threads", "social"),
        ("lm.facebook.com", "Facebook", "social"),
        ("m.vk.com", "VK", "social"),
        ("gemini.google.com", "Gemini", "assistant"),
        ("mail.google.com", "Gmail", "link"),
        ("search.google.com", "search.google.com", "link"),
        ("google.com.evil.example", "google.com.evil.example", "link"),
        ("notgoogle.com", "notgoogle.com", "link"),
        ("jane.tumblr.com", "jane.tumblr.com", "link"),
    ],
)
def test_a_host_has_a_name_and_a_kind(host, name, kind):
    assert (source_name(host), referrer_kinds(pl.Series([host, None])).to_list()) == (
        name,
        [kind, None],
    )


@pytest.mark.parametrize(
    ("query", "source", "campaign"),
    [
        ("mtm_campaign=winter&mtm_source=Flyer", "flyer", "winter"),
        ("pk_campaign=winter", None, "winter"),
        ("gad_source=1&gbraid=0AAAA", "google ads", None),
        ("msclkid=17", "microsoft ads", None),
        ("li_fat_id=17", "linkedin ads", None),
        ("ScCid=17&utm_source=snap", "snap", None),
        ("fbclid=17", None, None),
    ],
)
def test_tags_name_a_campaign_and_never_a_page(query, source, campaign):
    assert campaign_tags(pl.Series([f"/a?{query}"])).row(0) == (source, campaign)
    assert page_key(f"/a?{query}") == "/a"


def arriving(number, referrer, query=""):
    visit = Visit(f"192.0.2.{number}", CHROME, PAGES[:1], [100 * number])
    return [visit.line(PAGES[0] + query, 100 * number, referrer), visit.lines()[1]]


def test_countries_are_one_source_also_after_an_update_and_by_any_spelling(tmp_path):
    hosts = ["yandex.ru", "yandex.kz", "ya.ru"]
    *early, late = (arriving(n, f"https://{host}/") for n, host in enumerate(hosts))
    first = save(tmp_path / "a", log_of(visits(30)) + early[0] + early[1])
    model = semwum.mine(first, blend=False)
    assert sources(model)["source"].to_list() == ["Google", "(other)"]
    model, _ = semwum.update(model, save(tmp_path / "b", late))
    for spelling in ("Yandex", "yandex", "www.yandex.com"):
        found = sources(model, where=f"source={spelling}")
        assert found["source", "sessions"].rows() == [("Yandex", 3)]


def test_an_assistant_is_known_by_its_tag_and_a_campaign_needs_no_source(read):
    queries = ["?utm_source=openai", "?utm_source=chatgpt.com", "?utm_source=ChatGPT"]
    queries += ["?mtm_campaign=winter"] * 3
    lines = [one for n, query in enumerate(queries) for one in arriving(n, "-", query)]
    found = Counter(read(lines)[0].arrivals.to_frame()["channel", "source", "campaign"].rows())
    assert found == {("AI assistant", "ChatGPT", None): 3, ("campaign", None, "winter"): 3}


def test_tags_outlast_the_redirects_that_drop_them(read):
    lines = []
    for n in range(3):
        visit = Visit(f"192.0.2.{n}", CHROME, PAGES[:1], [100 * n])
        lines.append(
            visit.line("/offer?utm_source=letter&utm_campaign=may", 100 * n, "-", status=301)
        )
        lines += [visit.line("/offer/", 100 * n, "-", status=302), *arriving(n, "-")]
    found = read(lines)[0].arrivals.to_frame()["channel", "source", "campaign"]
    assert found.rows() == [("campaign", "letter", "may")] * 3
