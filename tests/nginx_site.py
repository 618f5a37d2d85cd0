"""A site behind a real nginx, with the widget's tags as the manual gives them."""

import re
import socket
import subprocess
import time
from pathlib import Path
from tempfile import mkdtemp
from urllib.parse import parse_qsl

from browsers import PATIENCE

MANUAL = (Path(__file__).parents[1] / "docs/widget.md").read_text()
SERVED_TAGS = re.search(r"^<script id.*\n.*", MANUAL, re.M)[0]
STATIC_TAG = re.search(r"^<script .*data-json.*", MANUAL, re.M)[0]
_PAGE = """<!doctype html><html lang=en><title>A page</title><link rel=icon href=data:,>
<link rel=stylesheet href=/site.css><main><h1>A page</h1>{}</main>"""
# The log has nginx's default format. A visitor's address is taken from a header.
_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log error.log; events {}
http {
  types { text/html html; text/css css; text/javascript js; application/json json; }
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  access_log access.log;
  set_real_ip_from 127.0.0.1; real_ip_header X-Visitor;
  server {
    listen 127.0.0.1:%d; root public; etag off; if_modified_since off;
    location / { expires -1; try_files $uri /page.html =404; }
    location ~* \\.(js|json)$ { }
    %s
  }
}
"""


def proxy_to(server):
    """The manual's line for nginx."""
    line = re.search(r"^location .*proxy_pass.*}", MANUAL, re.M)[0]
    return line.replace("http://127.0.0.1:8000", server)


def with_attributes(tags, **attributes):
    given = "".join(f' data-{name}="{value}"' for name, value in attributes.items())
    return tags.replace("<script", f"<script{given}", 1)


class NginxSite:
    """Files are served from `root`. Any other path is a page that holds what `show` was given."""

    def __init__(self, program, parent, locations):
        folder = Path(mkdtemp(dir=parent))
        self.root, self.log = folder / "public", folder / "access.log"
        self.root.mkdir()
        (self.root / "site.css").write_text("a { display: block; padding: .5em }")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        (folder / "nginx.conf").write_text(_CONFIGURATION % (self.port, locations))
        self._command = [program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]

    def __enter__(self):
        self._process = subprocess.Popen(self._command)
        wait_for(self._is_listening)
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()

    def _is_listening(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def show(self, html, name="page.html"):
        (self.root / name).write_text(_PAGE.format(html))

    def requests(self):
        """The URL of each line of the log."""
        return [line.split()[6] for line in self.log.read_text().splitlines()]

    def records(self, kind):
        """The fields of each of the widget's records of one kind."""
        queries = (dict(parse_qsl(url.partition("?")[2])) for url in self.requests())
        return [fields for fields in queries if fields.get("semwum") == kind]

    def viewed(self, count):
        """Wait for so many records of views, and give the pages of all that there are."""
        wait_for(lambda: len(self.records("view")) >= count)
        return [fields["page"] for fields in self.records("view")]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)
