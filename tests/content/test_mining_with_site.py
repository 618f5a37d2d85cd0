"""What a site's own pages change in a model."""

import json
import zipfile

import polars as pl
import pytest

import semwum
from semwum.web.widget import write_widget

pytestmark = pytest.mark.usefixtures("training_once")

TEAS = ["/sencha", "/assam", "/oolong"]


def events(*visits, start=0):
    """A table of (pages, how many people viewed them in that order)."""
    people = [pages for pages, count in visits for _ in range(count)]
    rows = [
        (f"v{start + n}", 1_700_000_000 + 4000 * (start + n) + 20 * step, page)
        for n, pages in enumerate(people)
        for step, page in enumerate(pages)
    ]
    return pl.DataFrame(rows, ["visitor", "time", "page"], orient="row")


def page(title, *links, head=""):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return f"<title>{title} | Teashop</title>{head}<p>All on {title}. {anchors}"


def offered(model, *pages):
    return [one.page for one in model.recommend(pages, top=50)]


def stored_text(model, path):
    model.save(path)
    with zipfile.ZipFile(path) as archive:
        return archive.read("semwum.json").decode() + repr(semwum.load(path).site.pages)


@pytest.fixture
def shop(serve):
    noindex = '<meta name="robots" content="noindex">'
    pages = {
        "/": page("Home", *TEAS, "/cart/empty", "/cellar", "/sale", "/staff/rota", "/members"),
        "/sencha": page("Sencha", "/print?id=1"),
        "/print?id=1": page("Sencha", head='<link rel="canonical" href="/sencha">'),
        "/assam": page("Assam"),
        "/oolong": page("Oolong"),
        "/cellar": page("Cellar", "/puerh", head=noindex),
        "/puerh": page("Puerh"),
        "/sale": page("Sale", head=noindex),
        "/staff/rota": page("Rota"),
        "/members": (302, {"Location": "/sso?next=%2Fmembers"}, b""),
        "/unlinked": page("Landing"),
        "/one-person": page("Diagnosis"),
    }
    log = events(
        (["/", "/sencha", "/sale", "/cart/empty"], 4),
        (["/unlinked", "/print?id=1", "/assam"], 5),
        (["/", "/one-person"], 1),
    )
    url, visits = serve(pages)
    return semwum.mine(log, site=url, never="/staff/**", blend=False), log, pages, visits


def test_a_crawl_fetches_and_keeps_only_what_is_public(shop, tmp_path):
    model, _, _, visits = shop
    assert not {"/cart/empty", "/one-person", "/staff/rota"} & set(visits)
    assert not any(path.startswith("/sso") for path in visits)
    text = stored_text(model, tmp_path / "m.semwum").lower()
    assert [word for word in ("cellar", "rota", "one-person", "members") if word in text] == []
    assert model.titles(["/unlinked", "/sale", "/puerh"]) == ["Landing", "Sale", "Puerh"]
    assert set(offered(model, "/")) == {*TEAS, "/unlinked", "/puerh"}
    assert "Assam" not in stored_text(model.withholding("/assam"), tmp_path / "m.semwum")


def test_canonical_urls_merge_pages_also_after_an_update(shop, tmp_path):
    model, *_ = shop
    model.save(tmp_path / "m.semwum")
    more = events((["/print?id=1", "/oolong"], 2), start=100)
    later, _ = semwum.update(semwum.load(tmp_path / "m.semwum"), more)
    for one, views in [(model, 9), (later, 11)]:
        pages = one.to_frame()["page"].to_list()
        assert (pages.count("/sencha"), pages.count("/print?id=1")) == (views, 0)
        assert one.recommend("/print?id=1&utm_source=x") == one.recommend("/sencha")
    write_widget(later, tmp_path)
    pages = json.loads((tmp_path / "recommendations.json").read_text())["pages"]
    assert {p["href"]: p["copies"] for p in pages if "copies" in p} == {"/sencha": ["/print?id=1"]}
    write_widget(later, tmp_path, never="/print*")
    assert "/print" not in (tmp_path / "recommendations.json").read_text()


def test_an_update_fetches_only_what_changed(shop):
    model, log, pages, visits = shop
    assert semwum.update(model, log)[0].site.pages == model.site.pages
    pages["/assam"], pages["/chai"] = page("Malty Assam", "/chai"), page("Chai")
    pages["/"] = pages["/"].replace("/oolong", "/")
    visits.sent.clear()
    later, _ = semwum.update(model, log)
    assert set(visits.sent) == {"/", "/assam", "/chai", "/cellar"}  # nothing is kept of the last
    assert later.titles(["/assam", "/chai"]) == ["Malty Assam", "Chai"]
    assert set(offered(later, "/")) == {"/sencha", "/assam", "/chai", "/unlinked", "/puerh"}


def test_a_date_in_the_sitemap_saves_the_request(serve):
    pages = {"/": page("Home"), "/a": page("A"), "/b": page("B")}
    url, visits = serve(pages)
    entry = "<url><loc>{}</loc><lastmod>2020-01-0{}</lastmod></url>".format
    pages["/sitemap.xml"] = f"<urlset>{entry(url + '/a', 1)}{entry(url + '/b', 1)}</urlset>"
    model = semwum.mine(log := events((["/", "/a"], 3)), site=url, blend=False)
    pages["/sitemap.xml"] = f"<urlset>{entry(url + '/a', 1)}{entry(url + '/b', 2)}</urlset>"
    visits.clear()
    semwum.update(model, log)
    assert visits == ["/robots.txt", "/sitemap.xml", "/", "/b"]


def test_a_site_that_is_down_keeps_its_pages_and_reset_drops_them(shop):
    model, log, pages, visits = shop
    pages["/robots.txt"] = (503, {}, b"")
    assert semwum.update(model, log)[0].site.pages == model.site.pages
    visits.clear()
    plain, _ = semwum.update(model, log, reset="site")
    assert (plain.site, visits, any(plain.hierarchy.titles)) == (None, [], False)
    assert set(offered(plain, "/")) == {"/sencha", "/sale", "/unlinked", "/print?id=1", "/assam"}


def test_no_list_has_two_pages_under_one_title(cli, tmp_path):
    urls = ["/start", "/tea/faq", "/pots/faq", "/tea/care/index.html", "/pots/care/"]
    events((urls, 4)).write_csv(log := tmp_path / "log.csv")
    table = pl.DataFrame({"page": urls[:3], "text": "words", "title": ["Hello", "FAQ", "FAQ"]})
    table.write_csv(site := tmp_path / "site.csv")
    model, report = tmp_path / "m.semwum", tmp_path / "r.html"
    assert cli("mine", log, "--site", site, "-o", model).status == 0
    titles = [one["title"] for one in cli("recommend", model, "/start", "--json").json]
    assert (titles[0], len(titles), len(set(titles))) == ("FAQ", 3, 3)
    (profile,) = cli("profiles", model, "--json").json
    assert {"Hello", "FAQ (tea)", "FAQ (pots)"} < {one["title"] for one in profile["pages"]}
    assert cli("report", log, "--site", site, "-o", report).status == 0
    assert "FAQ (tea)" in report.read_text()
    assert "also an input" in cli("evaluate", log, "--site", site, "-o", site).err


def test_a_visit_keeps_to_its_language():
    english, german = ([f"/{code}{tea}" for tea in TEAS] for code in ("en", "de"))
    mixed = [*english[:1], *german[:1], "/map"]
    model = semwum.mine(events((english, 9), (german, 3), (mixed, 9)))
    assert set(offered(model, "/en/sencha")) == {*english[1:], "/map"}
    assert set(offered(model, "/en/assam", "/de/sencha", "/map")) == set(german[1:])
    assert set(offered(model, "/de/new")) == {*german, "/map"}
    assert len(offered(model)) == 4  # one version of each


def test_the_site_names_its_translations(tmp_path):
    pairs = {"tea": "tee", "pot": "kanne"}
    for english, german in pairs.items():
        link = f'<link rel="alternate" hreflang="de" href="{german}.html">'
        (tmp_path / f"{english}.html").write_text(f'<html lang="en-GB">{link}')
        (tmp_path / f"{german}.html").write_text('<html lang="de">')
    (tmp_path / "blog.html").write_text('<html lang="en">')
    log = events((["/tea", "/tee", "/pot", "/kanne", "/blog"], 30))
    model = semwum.mine(log, site=tmp_path, blend=False)
    assert (offered(model, "/tee"), set(offered(model, "/tea"))) == (["/kanne"], {"/pot", "/blog"})


def test_an_evaluation_counts_a_copy_as_its_page(tmp_path):
    from semwum.evaluate import compare

    (tmp_path / "b.html").write_text("<title>B</title>")
    (tmp_path / "copy.html").write_text('<title>B</title><link rel="canonical" href="b.html">')
    log = events((["/a", "/b.html"], 16), (["/a", "/copy.html"], 4))
    recalls = [compare(log, methods="markov", top=1, site=s)[0].recall for s in (None, tmp_path)]
    assert recalls == [0, 1]


@pytest.mark.parametrize("status", [200, 302])
def test_a_maintenance_page_renames_nothing(serve, caplog, status):
    urls = ["/", "/tea", "/pots", "/cups"]
    pages = {url: page(f"All about {url}", *urls) for url in urls}
    address, _ = serve(pages)
    model = semwum.mine(events((urls, 3)), site=address)
    pages["/back-soon"] = page("Back soon")
    moved = (302, {"Location": "/back-soon"}, b"")
    pages.update(dict.fromkeys(urls, pages["/back-soon"] if status == 200 else moved))
    later, _ = semwum.update(model, events((urls, 1), start=9))
    assert later.site.pages == model.site.pages
    assert len(later.recommend("/")) == 3
    assert "maintenance" in caplog.text


def test_a_first_crawl_of_a_maintenance_page_gives_no_titles(serve):
    urls = ["/", "/tea", "/pots", "/cups"]
    address, _ = serve(dict.fromkeys(urls, page("Back soon")))
    model = semwum.mine(events((urls, 3)), site=address)
    assert sorted(r.title for r in model.recommend("/")) == ["Cups", "Pots", "Tea"]


def test_markdown_lends_titles_and_proves_nothing(tmp_path):
    for name in ("tea", "pots", "merger", "unseen"):
        (tmp_path / f"{name}.md").write_text(f"# All about {name}\n\nSome words.\n")
    model = semwum.mine(events((["/tea/", "/pots/"], 3), (["/merger/"], 1)), site=tmp_path)
    assert {r.title for r in model.recommend([], top=9)} == {"All about tea", "All about pots"}
    assert [page.url for page in model.site.pages] == ["/pots/", "/tea/"]
