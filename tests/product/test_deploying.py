"""The files of docs/deploying.md work as they stand, under a folder that stands for `/`."""

import gzip
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

import semwum
from log_lines import FIREFOX, paths
from nginx_site import wait_for

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[2] / "docs/deploying.md").read_text()
HOST = "cs.university.example"
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
  types { text/html html; text/css css; text/javascript js; application/json json; }
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  access_log off; set_real_ip_from 127.0.0.1; real_ip_header X-Visitor;
  include conf.d/*.conf;
  server {
    listen 127.0.0.1:%d; root .;
    include snippets/semwum.conf;
    location / { try_files $uri /page.html =404; }
  }
}
"""
MOCKS = {
    "mail": 'printf "%s\\n" "$@" > mail.arguments; cat > mail.body',
    "date": 'echo "$WEEKDAY"',
    "semwum": f'exec "{Path(sys.executable).with_name("semwum")}" "$@"',
}


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return found or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755 if text.startswith("#!") else 0o644)


@pytest.fixture
def root(tmp_path):
    files = re.findall(r"^`/(\S+)`:\n\n```\w+\n(.*?)^```", PAGE, re.M | re.S)
    assert len(files) == 6
    for name, text in files:
        text = re.sub(r"/(var|opt|usr/local)/", rf"{tmp_path}/\1/", text)
        write(tmp_path / name, text.replace("www.example.org", HOST))
    for name, code in MOCKS.items():
        write(tmp_path / "opt/semwum/bin" / name, f"#!/bin/sh\n{code}\n")
    write(tmp_path / "etc/nginx/page.html", "<title>A page</title>")
    write(tmp_path / "etc/nginx/site.css", "p { margin: 0 }")
    for folder in ("var/log/nginx", "var/lib/semwum"):
        (tmp_path / folder).mkdir(parents=True)
    return tmp_path


@contextmanager
def listening(command, port):
    def is_up():
        assert process.poll() is None, f"{command[0]} ended"
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command) as process:
        try:
            wait_for(is_up)
            yield
        finally:
            process.terminate()


@contextmanager
def nginx(root):
    write(root / "etc/nginx/nginx.conf", NGINX % (port := free_port()))
    command = [program("nginx"), "-p", root / "etc/nginx", "-c", "nginx.conf", "-e", "stderr"]
    subprocess.run([*command, "-t"], check=True)
    headers = {"Host": HOST, "User-Agent": FIREFOX}
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False)
    with listening(command, port), client:
        yield client


def test_from_the_log_folder_to_the_widget_and_the_mail(root, example_site):
    logs, state = root / "var/log/nginx", root / "var/lib/semwum"
    lines = (example_site / "access.log").read_bytes().splitlines(keepends=True)
    (logs / "access.log.2.gz").write_bytes(gzip.compress(b"".join(lines[:3000])))
    (logs / "error.log").write_text("2025/09/01 12:00:00 [error] 7#7: open() failed\n")

    def nightly(weekday):
        job = root / "usr/local/bin/semwum-nightly"
        subprocess.run([job], env=os.environ | {"WEEKDAY": weekday}, check=True)
        return semwum.load(state / "site.semwum")

    with nginx(root) as site:
        first = nightly("7")
        assert not (state / "mail.body").exists()
        script, data = re.search(r'<script src="(\S+)" data-json="(\S+)"', PAGE).groups()
        assert site.get(script).headers["content-type"] == "text/javascript"
        assert "/courses/" in {page["href"] for page in site.get(f"/semwum/{data}").json()["pages"]}
        assert site.get("/semwum/record.json").is_success

    (logs / "semwum.log").write_text("")
    with nginx(root) as site:
        visitor = {"X-Visitor": "192.0.2.77", "Referer": f"https://{HOST}/"}
        site.get("/courses/", headers=visitor | {"Sec-Fetch-Dest": "document"})
        site.get("/site.css", headers=visitor | {"Referer": f"https://{HOST}/courses/"})
        site.get("/people/", headers=visitor | {"Sec-Purpose": "prefetch"})
        site.get("/news/", headers=visitor | {"Next-Router-Prefetch": "1"})
        site.get("/research/", headers=visitor | {"Sec-Fetch-Dest": "iframe"})
    written = (logs / "semwum.log").read_text()
    assert all(json.loads(line)["sent_http_content_type"] for line in written.splitlines())
    (logs / "semwum.log").write_text(re.sub(r"\d{4}-\d\d-\d\dT", "2025-09-20T", written))
    second = nightly("1")
    assert (second.audit.lines, len(second.sessions)) == (3005, len(first.sessions) + 1)
    assert "/courses/" in paths(second.sessions)[-1]
    assert second.audit.kept == first.audit.kept + 1

    arguments = (state / "mail.arguments").read_text().splitlines()
    assert arguments[-1] == "owner@example.org"
    assert second.profiles[0].label in (state / arguments[arguments.index("-A") + 1]).read_text()
    assert "1 added" in (state / "mail.body").read_text()

    port, snippet = free_port(), root / "etc/nginx/snippets/semwum.conf"
    proxy = re.search(r"^location .*proxy_pass.*", PAGE, re.M)[0].replace("8000", str(port))
    snippet.write_text(re.sub(r"location .*", proxy, snippet.read_text()))
    serve = re.search("ExecStart=(.*)", (root / "etc/systemd/system/semwum.service").read_text())[1]
    command = shlex.split(serve.replace("--port 8000", f"--port {port}"))
    with listening(command, port), nginx(root) as site:
        assert len(site.get("/semwum/recommend?page=/courses/&top=3", timeout=60).json()) == 3
        assert site.get("/semwum/widget.js").is_success
        assert site.get("/semwum/profiles").is_client_error


def test_systemd_accepts_the_units(root):
    units = sorted((root / "etc/systemd/system").iterdir())
    done = subprocess.run(
        [program("systemd-analyze"), "verify", *units], capture_output=True, text=True
    )
    assert len(units) == 3 and done.returncode == 0, done.stderr
    assert "semwum" not in done.stderr  # an unknown key is only a warning
