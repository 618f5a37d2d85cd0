import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from zlib import crc32

import pytest


class Visits(list):
    """The paths that were asked for. `sent` are those that were answered with a body."""

    def __init__(self):
        self.sent = []


@pytest.fixture
def serve(monkeypatch):
    """Serves {path: HTML, or (status, headers, body)} on loopback. Gives its URL and its visits."""
    monkeypatch.setattr("semwum.content.crawling.host.BACKOFF", (0.01, 0.02, 0.03))
    servers = []

    def start(pages):
        visits = Visits()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                visits.append(self.path)
                page = pages.get(self.path, (404, {}, b""))
                if type(page) is str:
                    tag = f'"{crc32(page.encode())}"'
                    headers = {"Content-Type": "text/html", "ETag": tag}
                    is_same = self.headers["If-None-Match"] == tag
                    page = (304, {}, b"") if is_same else (200, headers, page.encode())
                status, headers, body = page
                visits.sent += [self.path] * bool(body)
                self.send_response(status)
                for header in headers.items() if type(headers) is dict else headers:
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
