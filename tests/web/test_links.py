import json
from urllib.parse import unquote, urljoin, urlsplit

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semwum
from semwum.web.links import href_of, read_titles, titles_with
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
    assert titles_with(example_model, titles)(["/news/"]) == ["News"]
    assert titles_with(odd_model, titles)(["/a/1", "/start"]) == ["First", "Start"]


@pytest.mark.parametrize(("method", "never"), [("blend", []), ("markov", ["--never", "/news/**"])])
def test_the_export_holds_each_pages_recommendations(
    cli, model_file, example_model, tmp_path, method, never
):
    folder = tmp_path / "new" / "folder"
    assert (
        cli("widget", model_file, "-o", folder, "--top", 4, "--method", method, *never).status == 0
    )
    text = (folder / "recommendations.json").read_text()
    pages = json.loads(text)["pages"]
    model = example_model.withholding(never[1:])
    assert len(pages) == model.sessions.pages.recommendable.sum()
    assert ("/news" in text) == (not never)
    for page in pages:
        expected = model.recommend(page["href"], 4, method=method)
        assert page["evidence"] == [r.evidence for r in expected]
        assert [pages[at]["href"] for at in page["links"]] == [r.page for r in expected]
    assert not any(token in text for token in RESET_TOKENS)


def test_the_export_can_keep_to_the_most_viewed_pages(example_model, tmp_path):
    write_widget(example_model, tmp_path, max_pages=3)
    pages = json.loads((tmp_path / "recommendations.json").read_text())["pages"]
    assert [bool(page["links"]) for page in pages] == [True] * 3 + [False] * (len(pages) - 3)


def test_a_large_export_is_whole_and_keeps_no_page_of_an_earlier_one(tmp_path):
    rows = [
        (f"{n}-{at}", f"/{'ab'[at % 2]}/{at + step}")
        for at in range(300)
        for n in range(3)
        for step in (0, 2)
    ]
    model = semwum.mine(pl.DataFrame(rows, ["session", "page"], orient="row"), blend=False)
    (tmp_path / "recommendations").mkdir()
    (tmp_path / "recommendations/mine.json").write_text("{}")

    def export(**options):
        write_widget(model, tmp_path, top=3, method="markov", **options)
        return [path.read_text() for path in tmp_path.rglob("*.json")]

    lists = {
        page["href"]: [pages[at]["href"] for at in page["links"]]
        for pages in (json.loads(text).get("pages", []) for text in export())
        for page in pages
        if page["links"]
    }
    urls = model.sessions.pages.urls
    assert lists == {
        url: [r.page for r in model.recommend(url, 3, method="markov")] for url in urls
    }
    assert len(export()) == 3 + 8
    for never, files in (("/b/1*", 3 + 4), ("/b/**", 3)):
        texts = export(never=never)
        assert (len(texts), any('"/b/1' in text for text in texts)) == (files, False)
