"""Reading a site's pages from folders and tables."""

import json
from pathlib import Path

import polars as pl
import pytest

from semwum.content import Site, read_site
from semwum.content.languages import page_languages
from semwum.core.errors import SemwumError
from semwum.sessions import Sessions


@pytest.fixture
def site_of(tmp_path):
    """Reads a folder of {name: text}, given the URLs that the log shows to be public."""

    def read(files, viewed=()):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        return read_site(tmp_path, Sessions.of([viewed] * 3) if viewed else None)

    return read


@pytest.mark.parametrize(
    ("stated", "short"),
    [
        (
            ["Sencha | Teashop", "Tea - hot | Teashop", "Teashop"],
            ["Sencha", "Tea - hot", "Teashop"],
        ),
        (["Teashop: Sencha", "Teashop: Pots"], ["Sencha", "Pots"]),
        (["A — Blog — Shop", "B — Blog — Shop", "C — Blog — Shop"], ["A", "B", "C"]),
        (["Index – A – Docs", "Index – B – Docs", "C – Docs"], ["Index – A", "Index – B", "C"]),
        (["Tea: a history", "Coffee: a guide"], ["Tea: a history", "Coffee: a guide"]),
        (["Spider-Man", "Iron-Man"], ["Spider-Man", "Iron-Man"]),
    ],
)
def test_titles_lose_the_site_s_name(stated, short):
    table = pl.DataFrame({"page": [f"/{n}" for n in range(len(stated))], "title": stated})
    assert [page.title for page in read_site(table).pages] == short


def test_a_short_first_line_is_a_title():
    texts = ["# Sencha\nSteamed.", "One line", "Long " * 30 + "\nmore"]
    site = read_site(pl.DataFrame({"page": ["/a", "/b", "/c"], "text": texts}))
    assert [page.title for page in site.pages] == ["Sencha", "", ""]


def test_a_title_that_all_pages_share_gives_way_to_their_headings(site_of):
    site = site_of({f"{name}.html": f"<title>Shop</title><h1>{name}</h1>" for name in "abc"})
    assert [page.title for page in site.pages] == ["a", "b", "c"]


def json_ld(*items):
    return f'<script type="application/ld+json">{json.dumps({"@graph": items})}</script>'


CRUMBS = [("Shop", "/"), ("Tea", "/tea/"), ("Green", "/tea/green/"), ("Sencha", "/sencha.html")]
LISTED = [{"position": n, "item": {"@id": u, "name": t}} for n, (t, u) in enumerate(CRUMBS)]
MARKED = "".join(
    f'<li itemprop="itemListElement"><a href="{u}"><span itemprop="name">{t}</span></a>'
    for t, u in CRUMBS
)


@pytest.mark.parametrize(
    ("markup", "topics"),
    [
        (json_ld({"@type": "BreadcrumbList", "itemListElement": LISTED[::-1]}), [("Tea", "Green")]),
        (f'<ol itemtype="https://schema.org/BreadcrumbList">{MARKED}</ol>', [("Tea", "Green")]),
        ('<ol class="breadcrumb"><li>Home<li><a href="/t">Tea</a><li>This one</ol>', [("Tea",)]),
        (
            json_ld({"about": {"name": "Japan"}, "articleSection": ["Tea"], "keywords": "a, b"}),
            [("Tea",), ("Japan",), ("a",), ("b",)],
        ),
        (json_ld({"@type": "Product", "category": "Tea > Green"}), [("Tea", "Green")]),
        (
            json_ld({"about": {"@id": "#o"}}, {"@id": "#o", "@type": "Organization", "name": "We"}),
            [],
        ),
        ('<meta property="article:section" content="Tea">', [("Tea",)]),
        ('<a rel="category tag">Uncategorized</a><a rel="tag">Japan</a>', [("Japan",)]),
        ('<article><a rel="tag">A</a></article><article><a rel="tag">B</a></article>', []),
        ('<script type="application/ld+json">{"about": </script>', []),
    ],
)
def test_stated_topics(site_of, markup, topics):
    (page,) = site_of({"sencha.html": f"<title>Sencha</title>{markup}"}).pages
    assert list(page.topics) == topics


def test_up_links_are_breadcrumbs(site_of):
    ups = {"index": "", "tea": "index", "green": "tea", "sencha": "green"}
    site = site_of(
        {
            f"{name}.html": f"<title>{name}</title>" + f'<link rel=up href="{up}.html">' * bool(up)
            for name, up in ups.items()
        }
    )
    assert {page.title: page.breadcrumb for page in site.pages} == {
        "index": (),
        "tea": ("tea",),
        "green": ("tea", "green"),
        "sencha": ("tea", "green"),
    }
    assert read_site(site, never="/tea.html").get("/sencha.html").breadcrumb == ("green",)


def test_categories_nest_as_their_own_pages_do(site_of):
    site = site_of(
        {
            "category/tea/index.html": "<title>Tea</title>",
            "category/tea/green/index.html": "<title>Green</title>",
            "sencha.html": '<a rel="category tag" href="/category/tea/green/">Green</a>',
        }
    )
    assert [page.topics for page in site.pages] == [
        (("Tea", "Green"),),
        (("Tea",),),
        (("Tea", "Green"),),
    ]


def test_links_canonical_urls_and_translations(site_of):
    def head(path):
        return f'<link rel="canonical" href="https://example.org/v1{path}">'

    site = site_of(
        {
            "a.html": head("/a.html")
            + '<link rel=alternate hreflang=de href="https://example.org/v1/b/">'
            + '<nav><a href="print.html"></a></nav><a href="b/#x"></a><a href="//other/a.html">',
            "b/index.html": "<html lang=de_AT>" + head("/b/"),
            "print.html": head("/a.html"),
        }
    )
    a, b, copy = site.pages
    assert (set(a.links), a.text_links, a.translations) == ({"/b/", copy.url}, ("/b/",), ("/b/",))
    assert (a.canonical, copy.canonical, b.language) == ("", "/a.html", "de-at")
    assert Site(site.source, site.table).pages == site.pages


def test_a_query_that_changes_nothing_is_a_copy():
    table = pl.DataFrame({"page": ["/a", "/a?view=1", "/a?page=2"], "text": ["x", "x", "y"]})
    assert [page.canonical for page in read_site(table).pages] == ["", "/a", ""]


def test_a_template_that_calls_every_page_the_home_page_is_not_believed(site_of):
    files = {
        f"{n}.html": f'<title>{n}</title><link rel=canonical href="/">{n}' for n in ("index", "a")
    }
    assert [page.canonical for page in site_of(files).pages] == ["", ""]


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: No\nlang: no\ncategories: [Tea]\ntags:\n  - 2024\n  - a b\n---\nHot *water*",
        "\ufeff---\r\nTitle: 'No'\r\nlang: no\r\n"
        "category: Tea\r\ntags: 2024, a b\r\n---\r\nHot water",
        '+++\ntitle="No"\nlang="no"\n[taxonomies]\ncategories=["Tea"]\n'
        'tags=[2024,"a b"]\n+++\nHot water',
        '{"title":"No","lang":"no","categories":["Tea"],"tags":[2024,"a b"]}\nHot {{< x >}}water',
    ],
)
def test_front_matter(site_of, text):
    (page,) = site_of({"a.md": text}).pages
    assert (page.url, page.title, page.language, page.text) == ("/a/", "No", "no", "Hot water")
    assert page.topics == (("Tea",), ("2024",), ("a b",))


def test_drafts_are_left_out_and_bad_front_matter_is_named(site_of):
    matter = ["draft: false", "draft: true", "published: false", "date: 2999-01-01"]
    files = {f"{n}.md": f"---\n{line}\n---\n" for n, line in enumerate(matter)}
    assert [page.url for page in site_of(files | {"_drafts/a.md": "a"}).pages] == ["/0/"]
    with pytest.raises(SemwumError, match=r"bad\.md is not valid"):
        site_of({"bad.md": "---\ntitle: [a\n---\n"})


@pytest.mark.parametrize(
    ("files", "viewed", "unviewed"),
    [
        ("a.html b/index.html c.html", "/a.html /b/", "/c.html"),
        ("a.html b/index.html c.html", "/a /b/", "/c"),
        ("a.html b/index.html c.html", "/v2/a.html /v2/b/", "/v2/c.html"),
        ("content/p/_index.md content/p/a.md content/p/a.de.md README.md", "/p/ /p/a/", "/de/p/a/"),
        ("a.en.md a.de.md b.en.md b.de.md", "/a/ /de/a/", "/b/ /de/b/"),
        ("_config.yml a.md b.md _site/a.html _site/b.html README.md index.md", "/a/", "/ /b/"),
        ("docs/a.md docs/b/README.md docs/c.md", "/help/a.html /help/b/", "/help/c.html"),
        (
            "_posts/2020-01-02-a.md _posts/2020-01-03-b.md",
            "/2020/01/02/a.html",
            "/2020/01/03/b.html",
        ),
        ("_posts/2020-01-02-a.md _posts/2020-01-03-b.md", "/blog/a/", ""),
    ],
)
def test_the_log_shows_where_files_are_served(site_of, files, viewed, unviewed):
    site = site_of(dict.fromkeys(files.split(), "text"), viewed.split())
    assert {page.url for page in site.pages if page.listed} == {*viewed.split(), *unviewed.split()}


def test_what_is_no_site_is_refused(tmp_path):
    for site, cause in [
        (tmp_path, "holds no page"),
        ("www.example.org", "begins with https://"),
        (pl.DataFrame({"page": ["/a"]}), "no `text` or `title`"),
    ]:
        with pytest.raises(SemwumError, match=cause):
            read_site(site)


@pytest.mark.parametrize(
    ("urls", "languages"),
    [
        ("/en/a /en/b /it/a /it/b /about", "en en it it -"),
        ("/a /b /c /it/a /it/b", "default default default it it"),
        ("/docs/en-US/a /docs/en-US/b /docs/en-GB/a /docs/en-GB/b", "en-us en-us en-gb en-gb"),
        ("/en/bread /de/brot", "en de"),
        ("/a?lang=en /a?lang=de /b?id=1&lang=de", "en de de"),
        ("/a.en.html /b.en.html /a.fr.html /b.fr.html", "en en fr fr"),
        ("/ /contact /a /it/ /it/contact /it/vpn /hr/ /hr/contact /hr/leave", "- " * 9),
        ("/it/faq /it/team /hr/faq /hr/team /sales/faq /sales/team", "- " * 6),
        ("/a?lang=python /a?lang=cs /a?lang=rust /a?lang=pl", "- " * 4),
        ("/tag/en /tag/de /tag/tea", "- - -"),
        ("/en/a /de/b /fr/c /it/d /my/e", "en de fr it -"),
        ("/en/a /en/b /blog/c", "- - -"),
    ],
)
def test_languages_need_evidence_in_the_urls(urls, languages):
    assert [tag or "-" for tag in page_languages(urls.split(), None)[0]] == languages.split()


def test_twins_are_translations():
    _, groups = page_languages(["/a", "/b", "/c", "/de/a/", "/de/b/"], None)
    assert groups == ["/a", "/b", "", "/a", "/b"]


@pytest.mark.parametrize(
    ("folder", "url", "title", "breadcrumb"),
    [
        (
            "python3.11/html",
            "/library/copy.html",
            "copy — Shallow and deep copy operations",
            ("The Python Standard Library", "Data Types"),
        ),
        (
            "debian-handbook/html/en-US",
            "/sect.grml.html",
            "A.6. Grml",
            ("Appendix A. Derivative Distributions",),
        ),
    ],
)
def test_debian_s_manuals(folder, url, title, breadcrumb):
    if not (path := Path("/usr/share/doc", folder)).is_dir():
        pytest.skip(f"{path} is not installed")
    page = read_site(path).get(url)
    assert (page.title, page.breadcrumb) == (title, breadcrumb)
