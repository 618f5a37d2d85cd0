"""Input just past each stated limit is refused with a message, in bounded memory and time."""

import gzip
import resource
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from log_lines import content, line

MB = 1 << 20
MODEL = Path(__file__).parents[1] / "model" / "formats" / "1.semwum"
# Pools of threads reserve memory for each core, which would make the caps depend on the machine.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
PROCESSOR_SECONDS = 30
RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
TRIPLE = "<urn:a> <urn:b> <urn:c> ."

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these caps")


@dataclass
class Limit:
    command: list  # after `semwum`; or else Python's `-c` and a program
    message: str
    files: dict = field(default_factory=dict)  # each name, and a function that gives its content
    megabytes: int = 1024


def hierarchy(make, message):
    return Limit(["build-hierarchy", "site"], message, {"site": make})


def query(text, message):
    files = {"site.ttl": lambda: TRIPLE, "query.rq": lambda: text}
    return Limit(["sparql", "site.ttl", "query.rq"], message, files)


def packed(start, piece, times, end=b""):
    """A small gzip file that unpacks to a large one."""
    return gzip.compress(start) + gzip.compress(piece) * times + gzip.compress(end)


def chain(length):
    link = "<urn:c{}> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <urn:c{}> .\n"
    return "".join(link.format(at + 1, at) for at in range(length - 1))


def entities(times):
    """A file of about 2 kB that holds this many times 1,000 letters once expanded."""
    doctype = f'<!DOCTYPE x [<!ENTITY a "{"a" * 1000}"><!ENTITY b "{"&a;" * 10}">]>'
    return f"{doctype}<rdf:RDF {RDF}>{'&b;' * (times // 10)}</rdf:RDF>"


def clicks():
    return "query,page\n" + "".join(f"q{at % 50},/{at}\n" for at in range(1100))


MATRIX = """
import sys
from semwum import SemwumError, Sessions
from semwum.profiles.matrices import session_matrix
from semwum.similarity.sessions import Cosine
try:
    session_matrix(Sessions.of([["/a"]] * 50_001), Cosine()).to_array()
except SemwumError as error:
    sys.exit(f"Error: {error}")
"""
LOG = content(line(f"/{at}", at) for at in range(10))
LIMITS = {
    "a line of a log": Limit(
        ["sessions", "log.gz"],
        "a line of over 16 MB",
        {"log.gz": lambda: packed(LOG, b"a" * MB, 16, b"a\n" + LOG)},
    ),
    "a line that never ends": Limit(
        ["sessions", "log.gz"],
        "a line of over 16 MB",
        {"log.gz": lambda: packed(LOG, b"a" * MB, 4096)},
    ),
    "a URL in a table": Limit(
        ["sessions", "events.csv"],
        "Most of events.csv cannot be read",
        {"events.csv": lambda: f"session,page\n1,/{'a' * 8192}\n"},
    ),
    "a table's size": Limit(
        ["sessions", "events.csv.gz"],
        "holds more than 2 GB",
        {"events.csv.gz": lambda: packed(b"session,page\n", b"1,/page\n" * (MB // 8), 2048)},
        megabytes=3072,
    ),
    "XML entities": hierarchy(lambda: entities(1020), "expand to over 10 times"),
    "XML nesting": hierarchy(
        lambda: f"<rdf:RDF {RDF}>" + "<rdf:li>" * 20_000, "nest over 20,000 deep"
    ),
    "JSON nesting": hierarchy(lambda: '{"@graph": ' * 200 + "{}" + "}" * 200, "over 200 deep"),
    "nested triple terms": hierarchy(
        lambda: "<urn:a> <urn:b> " + "<<( <urn:a> <urn:b> " * 201 + "1" + " )>>" * 201 + ".",
        "over 200 triple terms",
    ),
    "a hierarchy's depth": hierarchy(lambda: chain(14_142), "more than 100,000,000 ancestors"),
    "a query's length": query("ASK {} #".ljust(100_001, "a"), "over 100,000 characters"),
    "a query's nesting": query("ASK " + "{" * 51 + "}" * 51, "brackets over 50 deep"),
    "the pages of a visit": Limit(["recommend", MODEL, *["/a"] * 10_001], "at most 10,000 pages"),
    "a matrix's size": Limit(["-c", MATRIX], "more than 2,500,000,000 values"),
    "the number of clusters": Limit(
        ["clicks", "cluster", "clicks.csv", "--clusters", "1001"],
        "give 1 to 1,000",
        {"clicks.csv": clicks},
    ),
    "a crawl's delay": Limit(
        ["clicks", "crawl", "no address", "-o", "pages.csv", "--delay", "60.1"], "from 0 to 60"
    ),
}


def run_capped(limit, folder, monkeypatch):
    for name, make in limit.files.items():
        data = make()
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    for name, value in ONE_THREAD.items():
        monkeypatch.setenv(name, value)
    caps = {
        resource.RLIMIT_DATA: limit.megabytes * MB,  # unlike RLIMIT_AS, only what can be written
        resource.RLIMIT_CPU: PROCESSOR_SECONDS,
        resource.RLIMIT_CORE: 0,
    }
    start = f"import resource\nfor cap, n in {caps}.items(): resource.setrlimit(cap, (n, n))\n"
    program, arguments = "from semwum_cli.main import run; run()", limit.command
    if arguments[0] == "-c":
        program, arguments = arguments[1], []
    command = [sys.executable, "-c", start + program, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("name", LIMITS)
def test_input_past_a_limit_is_refused(name, tmp_path, monkeypatch):
    done = run_capped(LIMITS[name], tmp_path, monkeypatch)
    assert done.returncode == 1, done.stderr
    assert "Traceback" not in done.stderr
    assert LIMITS[name].message in done.stderr.partition("Error: ")[2]


def test_the_cap_on_memory_holds(tmp_path, monkeypatch):
    done = run_capped(Limit(["-c", f"bytearray({1025 * MB})"], ""), tmp_path, monkeypatch)
    assert "MemoryError" in done.stderr
