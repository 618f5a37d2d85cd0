"""The speed and size targets, each beside what is measured: `python benchmarks/targets.py [ROW…]`.

Commands run as whole processes, beside release 9493e7a where that is the baseline. A row is
a function marked `@row`. It runs in an empty folder, and calls `check` for each of its targets.

Only the standard library is imported here, since a child's peak memory starts from its parent's.
"""

import argparse
import contextlib
import gzip
import io
import os
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest.mock import patch

from common import DATA
from serving import throughput, write_requests

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "9493e7a"
PACKAGES = {
    "semwum": "src/semwum",
    "semwum_cli": "cli/semwum_cli",
    "semwum_examples": "examples",
    "semwum_ontologies": "ontologies",
}
SCRATCH = tempfile.TemporaryDirectory()
ROWS = {}


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.megabytes:,.0f} MB"


@dataclass(frozen=True)
class Version:
    """One version of the command line."""

    commit: str | None = None  # None is the working tree

    def start(self, *arguments, **popen):
        """The running process of `semwum ARGUMENTS`."""
        code = "from semwum_cli.main import run; run()"
        environment = os.environ | {"PYTHONPATH": str(packages_of(self.commit))}
        command = [sys.executable, "-c", code, *map(str, arguments)]
        return subprocess.Popen(command, env=environment, **popen)

    def __call__(self, *arguments):
        """The cost of `semwum ARGUMENTS`."""
        packages_of(self.commit)
        with tempfile.TemporaryFile() as messages:
            start = time.perf_counter()
            process = self.start(*arguments, stdout=subprocess.DEVNULL, stderr=messages)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                messages.seek(0)
                sys.exit(f"semwum {arguments[0]} failed:\n{messages.read().decode()}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


today, release = Version(), Version(RELEASE)


@cache
def packages_of(commit):
    """A folder with a version's packages, compiled, so that no run pays for that."""
    tree, packages = ROOT, Path(SCRATCH.name, f"packages-{commit}")
    if commit:
        tree = Path(SCRATCH.name, commit)
        command = ["git", "archive", commit, *PACKAGES.values()]
        archive = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(tree, filter="data")
    for name, folder in PACKAGES.items():
        shutil.copytree(tree / folder, packages / name)
    subprocess.run([sys.executable, "-m", "compileall", "-q", packages], check=True)
    return packages


def row(function):
    ROWS[function.__name__] = function
    return function


def show(what, measured):
    print(f"  {what}: {measured}")
    return measured


def check(what, ratio, *, at_least=None, at_most=None):
    """Print a measured ratio beside its target."""
    target = f"at least {at_least:.3g}" if at_least else f"at most {at_most:.3g}"
    is_met = ratio >= at_least if at_least else ratio <= at_most
    print(f"  {'met   ' if is_met else 'MISSED'} {what}: {ratio:.2f}x; the target is {target}x")


def fastest(*jobs, repeats=2):
    """The least cost of each job. They take turns, so that a slow spell falls on all alike."""
    rounds = [[job() for job in jobs] for _ in range(repeats)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True)]


class NoData(Exception):
    """A file of the real data is missing."""


def real_data(name):
    if not (DATA / name).exists():
        raise NoData(name)
    return DATA / name


@row
def mine():
    """`mine` on NASA's 200,000 lines"""
    job = ("mine", real_data("nasa/access.log.gz"), "-o")
    old, new = fastest(lambda: release(*job, "old.semwum"), lambda: today(*job, "new.semwum"))
    show(RELEASE, old), show("today", new)
    check("speed over the release's", old.seconds / new.seconds, at_least=2)
    check("memory over the release's", new.megabytes / old.megabytes, at_most=0.5)


@row
def update():
    """`update` with the last 1% of NASA's lines"""
    with (
        gzip.open(real_data("nasa/access.log.gz")) as lines,
        Path("earlier.log").open("wb") as earlier,
        Path("night.log").open("wb") as night,
    ):
        for number, line in enumerate(lines):
            (earlier if number < 198_000 else night).write(line)
    mining = show("mine", today("mine", "earlier.log", "-o", "m.semwum"))
    updating = show("update", today("update", "m.semwum", "night.log"))
    check("time over mine's", updating.seconds / mining.seconds, at_most=1 / 3)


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
    script = Path(__file__).with_name("synthetic_log.py")
    subprocess.run([sys.executable, script, "40000", "one.log"], check=True)
    lines = Path("one.log").read_bytes().splitlines(keepends=True)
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


def write_catalogue(pages, chance):
    """A synthetic `events.csv` in which four sessions view each page, mostly within its section."""
    words = ["red", "blue", "small", "large", "oak", "steel", "linen", "wool", "chair", "lamp"]
    urls = [
        f"/{words[page // 20_000]}/range-{page // 100}/{'-'.join(chance.sample(words, 3))}-{page}"
        for page in range(pages)
    ]
    views = sorted(4 * list(range(pages)), key=lambda page: page + chance.gauss(0, 30))
    with Path("events.csv").open("w") as file:
        file.write("session,page\n")
        file.writelines(f"{at // 5},{urls[page]}\n" for at, page in enumerate(views))


@row
def widget():
    """`widget` on 196,000 synthetic pages"""
    write_catalogue(196_000, random.Random(0))
    costs = []
    for name, semwum in ((RELEASE, release), ("today", today)):
        semwum("mine", "events.csv", "-o", f"{name}.semwum")
        costs.append(show(name, semwum("widget", f"{name}.semwum", "-o", name)))
        index, *shards = (Path(name, "recommendations.json"), *Path(name).glob("*/*.json"))
        largest = max((shard.stat().st_size for shard in shards), default=0)
        show("  a page fetches at most", f"{(index.stat().st_size + largest) / 1000:,.0f} kB")
    check("speed over the release's", costs[0].seconds / costs[1].seconds, at_least=10)


@row
def size():
    """The model file of Wikispeedia's 48,368 paths, with its hierarchy"""
    events, hierarchy = real_data("wikispeedia/events.csv"), real_data("wikispeedia/site.ttl")
    sizes = []
    for name, semwum in ((RELEASE, release), ("today", today)):
        cost = semwum("mine", events, "--hierarchy", hierarchy, "-o", f"{name}.semwum")
        sizes.append(Path(f"{name}.semwum").stat().st_size)
        show(name, f"a file of {sizes[-1] / 1e6:.1f} MB, mined in {cost}")
    check("size over the release's", sizes[1] / sizes[0], at_most=0.5)


@row
def serve():
    """`serve` under wrk, on 20,000 different sessions of NASA's, through a model swap"""
    if not shutil.which("wrk"):
        print("  skipped: wrk is not installed")
        return
    write_requests(real_data("nasa/events.csv"))
    for semwum, model in ((release, "old.semwum"), (today, "new.semwum")):
        semwum("mine", real_data("nasa/access.log.gz"), "-o", model)
    old = show(RELEASE, throughput(release, "old.semwum"))
    one = show("today, one process", throughput(today, "new.semwum"))
    two = show("today, --workers 2", throughput(today, "new.semwum", "--workers", 2))
    is_clean = two.swaps and not two.errors
    check(
        "requests/s over the release's, with no error", is_clean * two.rate / old.rate, at_least=2
    )
    check("memory of two workers over one process's", two.megabytes / one.megabytes, at_most=1.5)


@row
def sparql():
    """`sparql MODEL profiles` on 100,000 synthetic pages"""
    pages, chance = range(100_000), random.Random(0)
    urls = [f"/part{page % 50}/topic{page % 1000}/page{page}.html" for page in pages]
    listed = (f"{url},Topic {page % 1000}\n" for page, url in enumerate(urls))
    Path("pages.csv").write_text("".join(["page,concept\n", *listed]))
    visits = (chance.sample(urls[session % 20 :: 1000], 5) for session in range(2000))
    views = (f"{session},{url}\n" for session, visit in enumerate(visits) for url in visit)
    Path("events.csv").write_text("".join(["session,page\n", *views]))
    for semwum, model in ((release, "old.semwum"), (today, "new.semwum")):
        semwum("mine", "events.csv", "--hierarchy", "pages.csv", "-o", model)
    job = ("sparql", "new.semwum", "profiles")
    old = show(RELEASE, release("sparql", "old.semwum", "profiles"))
    with patch.dict(os.environ, XDG_CACHE_HOME=str(Path("cache").resolve())):
        show("today, with --no-cache", today(*job, "--no-cache"))
        show("today, the first time", today(*job))
        again = show("today, again", today(*job))
    check("speed over the release's, when repeated", old.seconds / again.seconds, at_least=5)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; else all")
    names = parser.parse_args().rows or list(ROWS)
    if unknown := set(names) - set(ROWS):
        parser.error(f"there is no row {min(unknown)!r}; give some of {', '.join(ROWS)}")
    sys.stdout.reconfigure(line_buffering=True)
    with SCRATCH:
        for name in names:
            print(f"{name}: {ROWS[name].__doc__}")
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                try:
                    ROWS[name]()
                except NoData as missing:
                    print(f"  skipped: {missing} is not in the real data beside this checkout")


if __name__ == "__main__":
    main()
