"""The main commands, and a use of every required package. `test_install.py` runs it by the demo."""

import io
import json
import shlex
import sys
import threading
from contextlib import redirect_stdout
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from xopen import xopen

import semwum
from semwum_cli.main import run

OWL_XML = """<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://example.org/o">
<SubClassOf><Class IRI="#Green"/><Class IRI="#Tea"/></SubClassOf></Ontology>"""
FILES = {
    "tea.owx": OWL_XML.encode(),
    "public/robots.txt": b"User-agent: *\nDisallow: /private/\n",
    "public/index.html": b'<meta charset="latin1"><title>Caf\xe9</title><a href="/a.html">Tea</a>',
    "public/a.html": b"<title>Green tea</title><p>Leaves are steamed and dried.",
    "notes/tea.md": b"---\ntitle: Tea\ntags: [Drinks]\n---\nLeaves are *steamed*.",
    "notes/beer.md": b"---\ntitle: Beer\ntags: [Drinks]\n---\nBarley is *malted*.",
}


def output(command):
    with redirect_stdout(io.StringIO()) as printed:
        try:
            run(shlex.split(command))
        except SystemExit as stop:
            assert not stop.code, command
    return printed.getvalue()


def answer(command):
    return json.loads(output(f"{command} --json"))


print(semwum.__file__)
lines = Path("access.log").read_bytes().splitlines(keepends=True)
FILES["public/night.log"] = b"".join(lines[-2000:]).decode().encode("utf-16")
for name, content in FILES.items():
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
with xopen("earlier.zst", "wb", threads=0) as file:
    file.write(b"".join(lines[:-2000]))
web = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="public"))
threading.Thread(target=web.serve_forever, daemon=True).start()
origin = f"http://127.0.0.1:{web.server_port}"

sessions = answer("sessions access.log -o events.parquet")["sessions"]
assert answer("mine earlier.zst --site pages.jsonl -o m.semwum")["sessions"] < sessions
assert answer(f"update m.semwum {origin}/night.log")["sessions"] == sessions
assert len(answer("profiles m.semwum")) > 3
assert len(answer("recommend m.semwum /courses/ --top 3")) == 3
assert answer("recommend 1.semwum /tea/")
assert answer("analyze pages m.semwum") and answer("analyze compare m.semwum")
assert len(output("sparql site.semwum profiles").splitlines()) > 3
assert "Green" in output("build-hierarchy tea.owx")
assert "Drinks" in output("build-hierarchy --site notes --public /**")
assert answer("clicks similar clicks.csv /courses/cs101/ --text pages.jsonl")
for command, written, mark in [
    ("report site.semwum -o", "report.html", b"/courses/"),
    ("export site.semwum -o", "m.ttl", b"/courses/"),
    ("export site.semwum -o", "m.rdf", b"/courses/"),
    ("matrix site.semwum profiles -o", "profiles.csv", b"Admissions"),
    ("induce --text pages.jsonl -o", "draft.ttl", b"Concept"),
    ("clicks cluster clicks.csv --text pages.jsonl --labels labels.csv --plot", "c.svg", b"<svg"),
    ("clicks cluster clicks.csv --features R2 --clusters 6 -o", "clusters.csv", b"/courses/"),
    ("evaluate site.semwum --method markov --method ease --cases 50 --plot", "e.png", b"PNG"),
    (f"clicks crawl {origin}/ --delay 0 -o", "crawled.csv", "Café".encode()),
]:
    output(f"{command} {written}")
    assert mark in Path(written).read_bytes(), command
output("widget site.semwum -o widget")
assert Path("widget/widget.js").exists()
model = semwum.load("site.semwum")
assert len(model.graph()) > 100 and model.transitions().number_of_edges() > 100

if "dask" in sys.argv:
    from distributed import LocalCluster

    with LocalCluster(processes=False, dashboard_address=None) as cluster:
        command = f"sessions access.log --scheduler {cluster.scheduler_address}"
        assert answer(command)["sessions"] == sessions
