"""Speed and memory, each beside its target: `python benchmarks/targets.py [ROW…]`.

Commands run as whole processes, in one run with release 0.2.0 where that is the baseline. A row is
a function marked `@row`. It runs in an empty folder, and calls `check` for each of its targets.
The rows `year` and `dask` need 25 GB of temporary files, and `answers` the `benchmarks` extra.
"""

import argparse
import contextlib
import filecmp
import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from common import DATA, check, verdict
from serving import throughput, write_requests
from versions import Version, fastest

HERE = Path(__file__).resolve().parent
ROWS = {}
YEAR_LINES, YEAR_MODEL = 50_000_000, Path("..", "year.semwum")  # the rows share its folder
today, release = Version(), Version("f64ceae")


def row(function):
    ROWS[function.__name__] = function
    return function


def show(what, measured):
    print(f"  {what}: {measured}")
    return measured


class NoData(Exception):
    """A file of the real data is missing."""


def real_data(name):
    if not (DATA / name).exists():
        raise NoData(name)
    return DATA / name


def synthetic(kind, size):
    """A file from `synthetic_KIND.py`, which rows share. Another process writes it."""
    path = Path("..", f"{kind}-{size}.{'csv' if kind == 'table' else 'log'}")
    if not path.exists():
        subprocess.run([sys.executable, HERE / f"synthetic_{kind}.py", str(size), path], check=True)
    return path


def beside_release(*job, repeats=2):
    """The cost of a command in the release and today. `{}` in it stands for either's name."""

    def run(name, semwum):
        return lambda: semwum(*(str(word).format(name) for word in job))

    old, new = fastest(run("old", release), run("new", today), repeats=repeats)
    return show("0.2.0", old), show("today", new)


@row
def mine():
    """`mine` on NASA's 200,000 lines"""
    old, new = beside_release("mine", real_data("nasa/access.log.gz"), "-o", "{}.semwum")
    check("speed over the release's", old.seconds / new.seconds, at_least=2.5)


@row
def table():
    """`mine` on a synthetic table of a million sessions"""
    old, new = beside_release("mine", synthetic("table", 10**6), "-o", "{}.semwum", repeats=1)
    check("speed over the release's", old.seconds / new.seconds, at_least=2)
    check("memory", new.megabytes / 1024, at_most=2.5, unit=" GB")


@row
def year():
    """`mine` on 5 and on 50 million synthetic lines"""
    few = show("a tenth", today("mine", synthetic("log", YEAR_LINES // 10), "-o", "m.semwum"))
    many = show("all", today("mine", synthetic("log", YEAR_LINES), "-o", YEAR_MODEL))
    check("memory", many.megabytes / 1024, at_most=4, unit=" GB")
    check("memory over that of a tenth", many.megabytes / few.megabytes, at_most=2)


@contextlib.contextmanager
def dask_cluster(workers=2):
    """The address of a scheduler on loopback, whose workers are separate processes."""
    dask, file = Path(sys.executable).with_name("dask"), Path("scheduler.json")
    options = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", file]
    commands = [
        [dask, "scheduler", "--port", "0", *options],
        [dask, "worker", "--nworkers", str(workers), "--nthreads", "1", *options],
    ]
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        while not file.exists() and processes[0].poll() is None:
            time.sleep(1)
        yield json.loads(file.read_text())["address"]
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


@row
def dask():
    """`mine` on 50 million synthetic lines, with two Dask workers"""
    job = ("mine", synthetic("log", YEAR_LINES), "-o")
    with dask_cluster() as address:
        client = show("the client", today(*job, "m.semwum", "--scheduler", address))
    check("the client's memory", client.megabytes / 1024, at_most=2, unit=" GB")
    if not YEAR_MODEL.exists():
        today(*job, YEAR_MODEL)
    is_same = filecmp.cmp("m.semwum", YEAR_MODEL, shallow=False)
    print(f"  {verdict(is_same):6} the model file is that of one machine, byte for byte")


@row
def update():
    """`update` with the last 1% of 10 million synthetic lines"""
    with (
        synthetic("log", 10_000_000).open("rb") as lines,
        Path("earlier.log").open("wb") as earlier,
    ):
        earlier.writelines(islice(lines, 9_900_000))
        Path("night.log").write_bytes(lines.read())
    mining = show("mine", today("mine", "earlier.log", "-o", "m.semwum"))
    updating = show("update", today("update", "m.semwum", "night.log"))
    check("time over mine's", updating.seconds / mining.seconds, at_most=0.2)


@row
def serve():
    """`serve` under wrk, on NASA's sessions as they came, through a model swap"""
    if not shutil.which("wrk"):
        print("  skipped: wrk is not installed")
        return
    log = real_data("nasa/access.log.gz")
    today("sessions", log, "-o", "views.csv")
    write_requests(Path("views.csv"))
    for semwum, model in ((release, "old.semwum"), (today, "new.semwum")):
        semwum("mine", log, "-o", model)
    old = show("0.2.0", throughput(release, "old.semwum"))
    one = show("today", throughput(today, "new.semwum"))
    show("today, --workers 2", throughput(today, "new.semwum", "--workers", 2))
    is_clean = one.swaps > 0 and not one.errors
    check("rate over the release's, with no error", is_clean * one.rate / old.rate, at_least=2)


@row
def wikispeedia():
    """`report` and the bundled query `transitions`, on the model of Wikispeedia's paths"""
    events, hierarchy = real_data("wikispeedia/events.csv"), real_data("wikispeedia/site.ttl")
    show("mine", today("mine", events, "--hierarchy", hierarchy, "-o", "m.semwum"))
    report = show("report", today("report", "m.semwum", "-o", "report.html"))
    check("the report's time", report.seconds, at_most=3, unit=" s")
    job = ("sparql", "m.semwum", "transitions")
    with patch.dict(os.environ, XDG_CACHE_HOME=str(Path("cache").resolve())):
        for turn in ("the first time", "again"):
            query = show(f"the query, {turn}", today(*job))
            check("its CPU time", query.cpu_seconds, at_most=0.5, unit=" s")


@row
def answers():
    """One answer of `blend` beside one of VSTAN, by the referee that comes with the real data"""
    wikispeedia = ["--hierarchy", real_data("wikispeedia/site.ttl")]
    for site, options in (("nasa", []), ("wikispeedia", wikispeedia)):
        referee = [real_data("../referee.py"), real_data(f"{site}/events.csv"), *options, "--json"]
        tasks = json.loads(subprocess.check_output([sys.executable, *referee]))
        for task in ("next", "related"):  # VSTAN has no answer for a new page
            ours, theirs = (tasks[task][method]["p90_ms"] for method in ("semwum", "VSTAN"))
            show(f"{site}, {task}", f"p90 {ours:.2f} ms, and VSTAN's {theirs:.2f} ms")
            check("p90 over VSTAN's", ours / theirs, at_most=1)


def write_dag(concepts, chance):
    """A synthetic `dag.ttl`, and 5,000 sessions over its pages in `events.csv`. Gives the links.

    A concept has one page, and from 1 to 8 parents among all before it.
    """
    links = 0
    with Path("dag.ttl").open("w") as file:
        file.write("@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n")
        file.write("@prefix dcterms: <http://purl.org/dc/terms/> .\n@prefix : <urn:x:> .\n")
        for concept in range(concepts):
            parents = chance.sample(range(concept), min(concept, chance.randint(1, 8)))
            links += len(parents)
            file.write(f':c{concept} a skos:Concept ; skos:prefLabel "Concept {concept}" .\n')
            file.writelines(f":c{concept} skos:broader :c{parent} .\n" for parent in parents)
            file.write(f"<https://example.org/p{concept}> dcterms:subject :c{concept} .\n")
    with Path("events.csv").open("w") as file:
        file.write("session,page\n")
        for session in range(5000):
            pages = chance.sample(range(concepts), chance.randint(3, 8))
            file.writelines(f"{session},/p{page}\n" for page in pages)
    return links


@row
def dag():
    """`mine` of 5,000 synthetic sessions under a DAG with up to 8 parents to a concept"""
    job, links, seconds = ("mine", "events.csv", "-o", "m.semwum"), [], []
    for concepts in (2000, 20_000):
        links.append(write_dag(concepts, random.Random(concepts)))
        name = f"{concepts:,} concepts, {links[-1]:,} links"
        without = show(f"{name}, without it", today(*job))
        under = show(f"{name}, under it", today(*job, "--hierarchy", "dag.ttl"))
        check("time over that without it", under.seconds / without.seconds, at_most=2)
        seconds.append(under.seconds)
    growth = seconds[1] / seconds[0] / (links[1] / links[0])
    check("time for each link, the larger over the smaller", growth, at_most=1.2)


@row
def files():
    """`sessions` on 40,000 synthetic lines in 5,000 gzipped files, and `update` with them again"""
    lines = synthetic("log", 40_000).read_bytes().splitlines(keepends=True)
    Path("one.log.gz").write_bytes(gzip.compress(b"".join(lines)))
    Path("many").mkdir()
    for number in range(5000):
        part = b"".join(lines[8 * number : 8 * number + 8])
        Path(f"many/{number:04}.log.gz").write_bytes(gzip.compress(part))
    one, many = fastest(lambda: today("sessions", "one.log.gz"), lambda: today("sessions", "many"))
    show("one file", one), show("5,000 files", many)
    check("CPU time over one file's", many.cpu_seconds / one.cpu_seconds, at_most=4)

    today("mine", "many", "-o", "m.semwum")
    first, every = fastest(
        lambda: today("update", "m.semwum", "many/0000.log.gz"),
        lambda: today("update", "m.semwum", "many"),
    )
    show("update with one file read before", first), show("with all 5,000", every)
    check("time of all over that of one", every.seconds / first.seconds, at_most=1.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; else all")
    names = parser.parse_args().rows or list(ROWS)
    if unknown := set(names) - set(ROWS):
        parser.error(f"there is no row {min(unknown)!r}; give some of {', '.join(ROWS)}")
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as shared:
        for name in names:
            print(f"{name}: {ROWS[name].__doc__}")
            with tempfile.TemporaryDirectory(dir=shared) as folder, contextlib.chdir(folder):
                try:
                    ROWS[name]()
                except NoData as missing:
                    print(f"  skipped: {missing} is not in the real data beside this checkout")


if __name__ == "__main__":
    main()
