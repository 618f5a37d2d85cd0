import json
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semwum.web.links import PageLinks, href_of, read_titles
from semwum.web.widget import write_widget
from semwum_examples import RESET_TOKENS


@pytest.mark.parametrize(
    ("url", "href"),
    [
        ("/a/b.html?p=1&q=2", "/a/b.html?p=1&q=2"),
        ("/caf%C3%A9/é", "/caf%C3%A9/%C3%A9"),
        ("https://other.example/a", "/a"),
        ("/\\other.example", "/%5Cother.example"),
        ("/\t/other.example", "/%09/other.example"),
        ("/.//other.example", "/.//other.example"),
        ("//other.example/a", None),
        ("https://a.example//other.example", None),
        ("javascript:alert(1)", None),
        ("Checkout", None),
    ],
)
def test_a_link_is_a_path_or_nothing(url, href):
    assert href_of(url) == href


@given(st.text("/\\\t\n :.@a<>\"'"))
def test_no_link_leaves_the_site_or_its_attribute(tail):
    if href := href_of(f"/{tail}"):
        assert urlsplit(urljoin("https://site.example/", href)).netloc == "site.example"
        assert not set(href) & set("\\\t\n <>\"'")
        assert unquote(href) == f"/{tail}"


def test_titles_come_from_the_hierarchy_then_the_text_then_the_url(example_model, odd_model):
    titles = read_titles({"/news": "Other", "/a/1/": "# First\nBody", "/start": "word " * 50})
    assert PageLinks(example_model.hierarchy, titles).title("/news/") == "News"
    links = PageLinks(odd_model.hierarchy, titles)
    assert [links.title("/a/1"), links.title("/start")] == ["First", "Start"]


def test_the_export_holds_each_pages_recommendations(cli, model_file, example_model, tmp_path):
    folder = tmp_path / "new" / "folder"
    assert cli("widget", model_file, "-o", folder, "--top", 4, "--never", "/news/**").status == 0
    text = (folder / "recommendations.json").read_text()
    pages = json.loads(text)["pages"]
    model = example_model.withholding("/news/**")
    assert len(pages) == model.sessions.pages.recommendable.sum()
    assert "/news" not in text
    for page in pages:
        expected = model.recommend(page["href"], 4)
        assert [pages[at]["href"] for at in page["links"]] == [r.page for r in expected]
    assert not any(token in text for token in RESET_TOKENS)


def test_the_export_can_keep_to_the_most_viewed_pages(example_model, tmp_path):
    write_widget(example_model, tmp_path, max_pages=3)
    pages = json.loads((tmp_path / "recommendations.json").read_text())["pages"]
    assert [bool(page["links"]) for page in pages] == [True] * 3 + [False] * (len(pages) - 3)
