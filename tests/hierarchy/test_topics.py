"""Topics from URLs and from what a site states. All sites here are synthetic."""

import pytest

from semwum.content import Site, SitePage
from semwum.hierarchy import (
    UrlWords,
    load_hierarchy,
    place,
    site_hierarchy,
    with_topics,
    write_hierarchy,
)
from semwum.sessions import Sessions


def topics(public, private=()):
    return with_topics(place(None, Sessions.of([public] * 3 + [list(private)])).redacted())


def above(hierarchy, url):
    row = hierarchy.ancestry[hierarchy.pages.find([url])]
    return [hierarchy.labels[concept] for concept in row.indices[1:]]


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("/2019/03/07/green-tea/", ["Green tea"]),
        ("/2019/mar/07/", []),
        ("/news/2019-03-07-green-tea.html", ["News", "Green tea"]),
        ("/de-AT/tee/page/2/", ["Tee"]),
        ("/m/product/33487/iron-kettle", ["Product", "Iron kettle"]),
        ("/dp/B07XJ8C8F5", []),
        ("/notes/3f2504e0-4f89-11d3-9a0c-0305e82c3301", ["Notes"]),
        ("/photos/IMG-20240.html", ["Photos"]),
        ("/docs/v2/3.11/install", ["Docs", "Install"]),
        ("/category/oolong/", ["Oolong"]),
        ("/?p=123", []),
        ("/wiki/King_Kong_(1933_film)", ["King Kong (film)"]),
        ("/index.php?option=com_gallery&id=7:summer&lang=de&start=20", ["Gallery", "Summer"]),
        ("/find?q=my+own+words", ["Find"]),
        ("/%D1%87%D0%B0%D0%B9/", ["Чай"]),
    ],
)
def test_dates_ids_page_numbers_and_languages_are_not_words(url, words):
    found = UrlWords.of(url)
    assert sorted(found.path + found.query) == sorted(words)


def test_a_page_is_not_its_own_concept_nor_is_it_with_its_other_forms():
    alone = ["/about/", "/about/page/2/", "/de/about/", "/about/amp/"]
    found = topics([*alone, "/en/tea/green", "/de/tea/black", "/jam/fig", "/jam/plum"])
    assert found.labels == ["Whole site", "Jam", "Tea"]
    assert above(found, "/de/tea/black") == ["Tea"]


def test_namesakes_and_kinds_of_content_are_told_apart():
    folders = ["tea/images", "jam/images", "blog/tea"]
    found = topics([f"/{folder}/{name}" for folder in folders for name in ("one", "two")])
    assert above(found, "/jam/images/one") == ["Jam", "Jam images"]
    assert above(found, "/blog/tea/one") == ["Blog", "Tea (Blog)"]


def test_a_flat_blog_is_divided_by_the_words_that_its_posts_share():
    slugs = ["how-to-brew-green-tea", "green-tea-ice", "the-best-green-tea", "black-tea-notes"]
    slugs += ["white-tea", "how-to-mend-bikes", "bike-lights", "how-to-fold-a-bike", "hello"]
    found = topics([f"/2020/0{month}/{slug}/" for month, slug in enumerate(slugs, 1)])
    assert found.labels == ["Whole site", "Bike", "Tea", "Green tea"]
    assert above(found, "/2020/02/green-tea-ice/") == ["Tea", "Green tea"]


def test_private_pages_give_no_words_but_count_in_their_public_folder():
    public = ["/tea/green", "/tea/black", "/jam/fig", "/jam/plum"]
    found = topics(public, ["/tea/secret/a", "/tea/secret/b", "/merger/a", "/merger/b"])
    assert (found.iris, found.labels) == (topics(public).iris, topics(public).labels)
    assert dict(zip(found.labels, found.counts, strict=True)) == {
        "Whole site": 16,
        "Tea": 8,
        "Jam": 6,
    }


def test_a_sites_topics_are_saved_and_load_back(tmp_path):
    pages = [
        SitePage("/shop/", "Tea"),
        SitePage("/shop/1", "Sencha", breadcrumb=("Tea", "Green"), tags=("Japan",)),
        SitePage("/shop/2", "Assam", breadcrumb=("Tea", "Black")),
        SitePage("/shop/3", "Kettles"),
        SitePage("/p/4", "Matcha cake", tags=("green",)),
        SitePage("/p/5", "Plans", breadcrumb=("Secret",), listed=False),
    ]
    write_hierarchy(site_hierarchy(Site.of(pages)), tmp_path / "site.ttl")
    found = load_hierarchy(tmp_path / "site.ttl")
    assert found.labels == ["Whole site", "Japan", "Tea", "Black", "Green"]
    assert [above(found, url) for url in ("/shop/", "/shop/1", "/shop/3", "/p/4")] == [
        ["Tea"],
        ["Japan", "Tea", "Green"],
        ["Tea"],
        ["Tea", "Green"],
    ]
    assert found.titles[found.pages.find(["/shop/2"])[0]] == "Assam"


def test_routes_are_named_by_what_they_show():
    urls = ["/minutes.php", "/showminute.php?12", "/showminute.php?13"]
    urls += ["/show-product/kettle", "/show-product/teapot", "/showroom/north", "/showroom/south"]
    urls += ["/news-details/fair", "/news-details/prize", "/tea/sub/green", "/tea/sub/black"]
    assert topics(urls).labels == ["Whole site", "Minutes", "News", "Products", "Showroom", "Tea"]
