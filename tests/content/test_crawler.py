import gzip
import zlib
from datetime import date
from email.utils import formatdate
from functools import partial
from itertools import pairwise
from types import SimpleNamespace

import pytest

from semwum.content import read_site, read_texts
from semwum.content.crawling import host
from semwum.content.crawling.crawler import crawl
from semwum.content.parsing.html import robot_rules
from semwum.core.errors import SemwumError

HTML = {"Content-Type": "text/html"}


def links(*targets):
    return "home " + "".join(f'<a href="{target}"></a>' for target in targets)


def test_links_and_redirects_lead_to_each_page_once(serve, cli, tmp_path):
    latin = (200, {"Content-Type": "text/html; charset=iso-8859-1"}, "café".encode("latin-1"))
    url, visits = serve(
        {
            "/": links(
                "a", "/a#top", "/dir", "/é", "/gone", "/x.png", "mailto:a@b", "http://[", "/d"
            ),
            "/a": links("/index.html", "/?utm_source=x"),
            "/dir": (301, {"Location": "/dir/"}, b""),
            "/dir/": "folder",
            "/%C3%A9": latin,
            "/d": (200, {"Content-Type": "application/zip"}, b"PK"),
        }
    )
    assert cli("clicks", "crawl", url, "--delay", 0, "-o", tmp_path / "t.jsonl").status == 0
    expected = {"/": "home", "/a": "home", "/%C3%A9": "café", "/dir/": "folder"}
    assert read_texts(tmp_path / "t.jsonl") == {url + path: text for path, text in expected.items()}
    assert visits == ["/robots.txt", "/", "/a", "/dir", "/%C3%A9", "/gone", "/d", "/dir/"]


def test_robots_rules_are_obeyed(serve):
    url, visits = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /p\nDisallow: /*.cgi$\nAllow: /*/ok",
            "/": links("/plans/a", "/x.cgi", "/plans/ok", "/hop", "/a/../plans/b", "/quiet"),
            "/hop": (302, {"Location": "/plans/c"}, b""),
            "/quiet": '<meta name="robots" content="noindex, nofollow">' + links("/unseen"),
            "/plans/ok": "fine",
        }
    )
    assert list(crawl(url, delay=0)) == [url + "/", url + "/plans/ok"]
    assert visits == ["/robots.txt", "/", "/plans/ok", "/hop", "/quiet"]


def test_links_with_an_address_or_a_token_are_not_followed(serve):
    url, visits = serve({"/": links("/reset/" + "3fa9" * 8, "/u/jo@mail.example", "/a"), "/a": "a"})
    assert list(crawl(url, delay=0)) == [url + "/", url + "/a"]
    assert visits == ["/robots.txt", "/", "/a"]


def test_no_other_site_is_asked(serve):
    other, strayed = serve({"/": "other"})
    url, _ = serve(
        {
            "/": links(other, other.removeprefix("http:"), "/away", "/based"),
            "/away": (302, {"Location": other}, b""),
            "/based": f'<base href="{other}">' + links("/x"),
        }
    )
    assert list(crawl(url, delay=0)) == [url + "/", url + "/based"]
    assert strayed == []


def test_the_crawl_is_bounded_and_paced(serve, monkeypatch):
    pages = {f"/{n}": links(f"/{n + 1}") + "word " * 100_000 for n in range(9)}
    url, visits = serve(pages | {"/robots.txt": "User-agent: semwum\nCrawl-delay: 30"})
    pauses = []
    monkeypatch.setattr(host.time, "sleep", pauses.append)
    monkeypatch.setattr(host, "MAX_BYTES", 1000)
    monkeypatch.setattr("socketserver.BaseServer.handle_error", lambda *_: None)
    texts = crawl(url + "/0", max_pages=3)
    assert visits == ["/robots.txt", "/0", "/1", "/2"]
    assert max(map(len, texts.values())) < 100_000
    assert sum(pause > 20 for pause in pauses) == 3


@pytest.mark.parametrize(
    ("robots", "cause"),
    [
        ((503, {}, b""), "status 503"),
        ("User-agent: *\nDisallow: /", "does not allow"),
        ("User-agent: *\nCrawl-delay: 3600", "3600 s"),
    ],
)
def test_a_site_that_says_no_is_left_alone(serve, robots, cause):
    url, visits = serve({"/robots.txt": robots, "/": "home"})
    with pytest.raises(SemwumError, match=cause):
        crawl(url, delay=0)
    assert visits == ["/robots.txt"]


def test_bad_starts(serve, tmp_path):
    with pytest.raises(SemwumError, match="status 404"):
        crawl(serve({})[0], delay=0)
    with pytest.raises(SemwumError, match="Cannot crawl"):
        crawl(tmp_path.as_uri())


def titles(url, **options):
    return {page.url: page.title for page in read_site(url, delay=0, **options).pages}


@pytest.mark.parametrize(("hops", "is_read"), [(5, True), (6, False)])
def test_five_redirects_lead_to_robots_txt(serve, hops, is_read):
    steps = ["/robots.txt", *(f"/r{n}" for n in range(hops))]
    pages = {path: (301, {"Location": to}, b"") for path, to in pairwise(steps)}
    rules = {steps[-1]: "\ufeffUser-agent: *\nDisallow: /b"}
    url, visits = serve(pages | rules | {"/": links("/a", "/b"), "/a": "a", "/b": "b"})
    if is_read:
        assert list(crawl(url, delay=0)) == [url + "/", url + "/a"]
    else:
        with pytest.raises(SemwumError, match="Without it nothing is crawled"):
            crawl(url, delay=0)
    assert "/b" not in visits


@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", partial(zlib.compress, wbits=-15)),
    ],
)
def test_compressed_replies(serve, coding, pack):
    pages = {"/robots.txt": "User-agent: *\nDisallow: /b", "/": links("/b"), "/b": "b"}
    headers = HTML | {"Content-Encoding": coding}
    url, _ = serve({path: (200, headers, pack(text.encode())) for path, text in pages.items()})
    assert crawl(url, delay=0) == {url + "/": "home"}


@pytest.mark.parametrize(
    ("values", "rules"),
    [
        (["none"], {"noindex", "nofollow"}),
        (["NONE, noarchive"], {"noindex", "nofollow"}),
        (["noindex, follow"], {"noindex"}),
        (["noarchive", "nofollow"], {"nofollow"}),
        (["otherbot: noindex, nofollow"], set()),
        (["otherbot: noindex", "nofollow"], {"nofollow"}),
        (["otherbot: nofollow, semwum: noindex"], {"noindex"}),
        (["max-image-preview: none"], set()),
        (["max-snippet:-1, noindex"], {"noindex"}),
        (["unavailable_after: Friday, 25-Jun-2100 15:00:00 PST, noindex"], {"noindex"}),
    ],
)
def test_robots_tags(values, rules):
    assert robot_rules(values) & {"noindex", "nofollow"} == rules


def test_robots_tags_steer_a_crawl(serve):
    def tagged(link, *values):
        return 200, [*HTML.items(), *(("X-Robots-Tag", v) for v in values)], links(link).encode()

    pages = {
        "/a": tagged("/from-a", "noarchive", "noindex, follow"),
        "/b": tagged("/from-b", "nofollow"),
        "/c": tagged("/from-c", "otherbot: none"),
        "/d": '<meta name="otherbot" content="none">' + links("/from-d"),
        "/e": '<meta name="SemWUM" content="none">' + links("/from-e"),
    }
    url, _ = serve({"/": links(*pages)} | pages | {f"/from-{n}": n for n in "abcde"})
    found = {page.removeprefix(url) for page in crawl(url, delay=0)}
    assert found == {"/", "/b", "/c", "/d", "/from-a", "/from-c", "/from-d"}


@pytest.mark.parametrize(
    ("charset", "body"),
    [
        ("iso-8859-1", "<p>“café”".encode("cp1252")),
        ("iso-8859-1", "<p>“café”".encode("utf-8-sig")),
        ("utf-8", "<p>“café”".encode("utf-16")),
        ("utf-16", "<p>“café”".encode("utf-16-le")),
        ("utf-8", '<meta charset="windows-1251"><p>“café”'.encode()),
        ("no-such", '<meta charset="latin1"><p>“café”'.encode("cp1252")),
        ("", '<meta charset="utf-16"><p>“café”'.encode()),
        ("", "<p>“café”".encode()),
        ("", "<p>“café”".encode("cp1252")),
    ],
)
def test_the_charset_is_read_as_a_browser_reads_it(serve, charset, body):
    kind = f"text/html; charset={charset}" if charset else "text/html"
    url, _ = serve({"/": (200, {"Content-Type": kind}, body)})
    assert crawl(url, delay=0) == {url + "/": "“café”"}


def test_a_location_that_is_not_ascii(serve):
    raw = "/thé/緑".encode().decode("latin-1")
    url, _ = serve({"/": (302, {"Location": raw}, b""), "/th%C3%A9/%E7%B7%91": "tea"})
    assert list(crawl(url, delay=0).values()) == ["tea"]


def test_sitemaps_are_found_and_unpacked(serve):
    other, strayed = serve({})
    pages = {"/": "<title>Home</title>", "/a": "<title>A</title>", "/b": "<title>B</title>"}
    url, _ = serve(pages)
    space = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
    maps = "".join(f"<sitemap><loc>{m}</loc></sitemap>" for m in (f"{url}/1.gz", f"{url}/2", other))
    urls = (
        f"<urlset {space}><url><loc>\n{url}/a\n</loc></url><url><loc>{other}/x</loc></url></urlset>"
    )
    pages["/robots.txt"] = f"Sitemap: {url}/all.xml"
    pages["/all.xml"] = f"<sitemapindex {space}>{maps}</sitemapindex>"
    pages["/1.gz"], pages["/2"] = (200, {}, gzip.compress(urls.encode())), f"{url}/b\n"
    assert titles(url) == {"/": "Home", "/a": "A", "/b": "B"}
    assert strayed == []


def test_a_calendar_does_not_hold_the_crawl(serve, monkeypatch):
    monkeypatch.setattr("semwum.content.crawling.crawler._QUERIES_OF_A_KIND", 3)
    days = {f"/events?day={n}": links(f"?day={n + 1}") for n in range(50)}
    url, _ = serve(days | {"/": links("/events?day=0")})
    assert len(titles(url)) == 4


def test_a_second_crawl_reads_on_where_the_first_stopped(serve):
    url, _ = serve(
        {"/": links("/old"), "/old": (301, {"Location": "/a"}, b""), "/a": links("/b")}
        | {"/b": links("/c"), "/c": "c"}
    )
    first = read_site(url, delay=0, max_pages=3)
    assert [page.url for page in first.pages] == ["/", "/a"]
    assert list(titles(url, earlier=first)) == ["/", "/a", "/b", "/c"]


class Limited(dict):
    """Pages of which only five are served in each ten seconds of a clock that only sleep moves."""

    def __init__(self, pages, refusal, monkeypatch):
        super().__init__(pages)
        self.refusal, self.now, self.served, self.refused = refusal, 0.0, [], []
        clock = SimpleNamespace(sleep=self.sleep, monotonic=lambda: self.now, time=lambda: self.now)
        monkeypatch.setattr(host, "time", clock)
        monkeypatch.setattr(host, "BACKOFF", (1, 4, 16))

    def sleep(self, seconds):
        self.now += seconds

    def get(self, path, default):
        if sum(self.now - at < 10 for at in self.served) >= 5:
            self.refused.append(self.now)
            return self.refusal(self.now)
        self.served.append(self.now)
        return super().get(path, default)


@pytest.mark.parametrize(
    ("refusal", "wait"),
    [
        (lambda now: (429, {"Retry-After": "10"}, b""), 10),
        (lambda now: (429, {"Retry-After": formatdate(now + 11, usegmt=True)}, b""), 10),
        (lambda now: (429, {"Retry-After": "soon"}, b""), 1),
        (lambda now: (503, {}, b""), 1),
    ],
)
def test_a_rate_limited_site_is_read_whole_and_at_its_pace(serve, monkeypatch, refusal, wait):
    pages = {f"/{n}": "page" for n in range(100)}
    site = Limited(pages | {"/": links(*pages)}, refusal, monkeypatch)
    assert len(crawl(serve(site)[0], delay=0)) == 101
    requests = sorted(site.served + site.refused)
    assert all(min(at for at in requests if at > no) >= no + wait for no in site.refused)
    assert max(site.refused) < site.served[50]  # it has slowed down enough


@pytest.mark.parametrize(
    ("refusal", "tries"),
    [
        ((429, {"Retry-After": "3600"}, b""), 1),
        ((503, {"Retry-After": "600"}, b""), 1),
        ((429, {}, b""), 4),
    ],
)
def test_a_site_that_goes_on_refusing_is_left_alone(serve, caplog, refusal, tries):
    url, visits = serve({"/": links("/a", "/b"), "/a": refusal, "/b": "b"})
    assert list(crawl(url, delay=0)) == [url + "/"]
    assert visits == ["/robots.txt", "/", *["/a"] * tries]
    assert f"2 pages, for the last: it answers with status {refusal[0]}" in caplog.text


@pytest.mark.parametrize("form", ["/events/%Y/%m/", "/events/%B-%Y", "/events?month=%Y%m"])
def test_empty_months_end_a_calendar_and_are_not_listed(serve, form):
    months = [date(2000 + n // 12, 1 + n % 12, 1) for n in range(600)]
    urls = [month.strftime(form) for month in months]
    pages = {
        urls[n]: f"<h1>{months[n]:%B %Y}</h1> No events. " + links(urls[n - 1], urls[n + 1])
        for n in range(1, 599)
    }
    pages[urls[305]] += "The choir sings madrigals" + links("/choir")
    photos = {f"/photo/{n}": f"Photo {n}" + links(f"/photo/{n + 1}") for n in range(40)}
    url, visits = serve(pages | photos | {"/": links(urls[300], "/photo/0"), "/choir": "choir"})
    listed = {page.url for page in read_site(url, delay=0).pages if page.listed}
    assert listed == {"/", "/choir", urls[300], urls[305], *photos}
    assert len(set(visits) & set(urls)) < 40


def test_a_page_with_thousands_of_open_tags_is_refused(serve, caplog):
    sloppy = "<p>word<br><img src=a><li><svg><path/></svg><b>x</b>" * 6000
    url, _ = serve({"/": links("/deep", "/sloppy"), "/deep": "<nav>x" * 48_000, "/sloppy": sloppy})
    assert list(crawl(url, delay=0)) == [url + "/", url + "/sloppy"]
    assert "/deep is not read: it leaves too many tags open" in caplog.text


def test_a_canonical_url_in_a_header_or_in_the_body(serve):
    header = '</a,b.css>; rel=preload; as=style, </tea>; rel="canonical"'
    streamed = '<p>tea</p><div hidden><link rel="canonical" href="/tea"></div>'
    copies = {"/header": (200, HTML | {"Link": header}, b"tea"), "/body": streamed}
    url, _ = serve(copies | {"/": links(*copies), "/tea": "tea"})
    found = {page.url: page.canonical for page in read_site(url, delay=0).pages}
    assert found == {"/": "", "/header": "/tea", "/body": "/tea", "/tea": ""}
