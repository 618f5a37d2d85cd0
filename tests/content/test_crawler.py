import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from semwum.content import host, read_texts
from semwum.content.crawler import crawl
from semwum.errors import SemwumError

HTML = {"Content-Type": "text/html"}


@pytest.fixture
def serve():
    """Serves {path: HTML, or (status, headers, body)} on loopback. Gives its URL and its visits."""
    servers = []

    def start(pages):
        visits = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                visits.append(self.path)
                page = pages.get(self.path, (404, {}, b""))
                status, headers, body = (200, HTML, page.encode()) if type(page) is str else page
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}", visits

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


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
