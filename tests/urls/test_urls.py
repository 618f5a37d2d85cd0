import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semwum.urls import Glob, covered, page_key, shown_url

SCRAPS = """/ / ? & = ; # % . .. + a B é %2F %3F %23 %25 %20 %41 %c3%a9 %E9 %2e %28 ( ) (S(x)) !
    index.html utm_x sid %73id amp; ;jsessionid=1 http://h #/ p 1 \\"""
PIECES = [*SCRAPS.split(), " "]
URLS = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: "/" + "".join(pieces))


@pytest.mark.parametrize(
    ("key", "spellings"),
    [
        ("/", ["/index.html", "https://Example.org", "//", "/?utm_source=x", "/Default.aspx"]),
        ("/a", ["/a/", "/a/index.php", "http://h:80/a#top", "/%61", "//a", "/b/../a", " /a "]),
        ("/a", ["/a;jsessionid=F00", "/(S(x1y2))/a", "/a?fbclid=1&PHPSESSID=2", "/a?C=M;O=D"]),
        ("/a", ["/a?token=x", "/a?to=ann@example.org", "/a?1700000000", "/a?x=" + "a1" * 16]),
        ("/café", ["/caf%C3%A9", "/caf%c3%a9/", "/cafe%CC%81"]),
        ("/a%20b", ["/a b"]),
        ("/?p=12", ["/index.php?p=12&replytocom=3", "/?gclid=9&p=12"]),
        ("/s?a=1&b=x%20y", ["/s?b=x+y&a=1", "/s?a=1&amp;b=x%20y&c="]),
        ("/wiki.pl?Topic", ["/wiki.pl?Topic&sid=4"]),
        ("/shop", ["/shop?add-to-cart=3", "/shop/?invite=ab12", "/shop?reset=ab12"]),
        ("/#/about", ["/index.html#/about?utm_source=x"]),
    ],
)
def test_spellings_of_one_page_share_its_key(key, spellings):
    assert {page_key(url) for url in [key, *spellings]} == {key}


def test_distinct_pages_stay_distinct():
    urls = "/wiki/A /wiki/a /wiki/A%3F /wiki/A%23 /wiki/A%2FB /wiki/A/B /wiki/A%253F /?p=1 /?p=2"
    urls = [*urls.split(), "/%E9", "/%E8", "C", "C#", "What?", "What", "/i?id=" + "a1" * 16, "/i"]
    assert len({page_key(url) for url in urls}) == len(urls)


@settings(max_examples=300)
@given(URLS | st.text(max_size=12))
def test_a_key_is_its_own_key_and_that_of_the_shown_url(url):
    assert page_key(page_key(url)) == page_key(url) == page_key(shown_url(url))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("/a/index.html?utm_source=x&p=%41&token=t#top", "/a/index.html?p=%41"),
        ("/a;jsessionid=F00?email=a%40b.org", "/a"),
        ("https://ann:secret@example.org/a/", "https://example.org/a/"),
        ("//elsewhere.example/a", "/elsewhere.example/a"),
        ("/\\elsewhere.example", "/%5Celsewhere.example"),
    ],
)
def test_a_shown_url_keeps_its_spelling_but_no_secret(url, shown):
    assert shown_url(url) == shown


def test_parameters_can_be_kept_or_dropped():
    kept = [shown_url(f"/story?sid={n}&lang=en", keep=["sid"], drop=["lang"]) for n in (1, 2)]
    assert kept == ["/story?%73id=1", "/story?%73id=2"]
    assert [page_key(url) for url in kept] == kept


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("/a/**", ["/a", "/a/b/c", "/a?x=1"], ["/ab", "/b/a"]),
        ("/a/*", ["/a/b"], ["/a", "/a/b/c"]),
        ("/**/x.html", ["/x.html", "/a/b/x.html"], ["/ax.html"]),
        ("*.pdf", ["/a.pdf", "/a/b.pdf"], ["/a.pdf/b"]),
        ("/caf%C3%A9/", ["/café"], ["/café/a"]),
        ("/a[1]", ["/a[1]"], ["/a1"]),
        ("/?p=*", ["/?p=1"], ["/", "/?q=1"]),
    ],
)
def test_globs(glob, inside, outside):
    assert [key for key in inside + outside if Glob(glob).fullmatch(key)] == inside


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from(["a", "b", "a*", "*b", "*", "a**"]), min_size=1, max_size=4),
    st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=4),
)
def test_globs_agree_with_a_regular_expression(steps, segments):
    glob, key = "/" + "/".join(steps), "/" + "/".join(segments)
    pattern = re.sub(r"\*\*?", lambda stars: ".*" if stars[0] == "**" else "[^/]*", glob)
    assert Glob(glob).fullmatch(key) == bool(re.fullmatch(pattern, key))


def test_a_glob_with_many_stars_does_not_backtrack():
    assert not Glob("/" + "**a" * 40 + "b").fullmatch("/" + "a" * 2000)


def test_a_glob_covers_a_page_with_any_query():
    assert covered(["/search/?q=a", "/searching"], ["/search"]) == ["/search/?q=a"]
