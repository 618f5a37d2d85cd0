"""Loading a server on loopback with wrk, and reading its memory. It needs Linux."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, pairwise
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

CONNECTIONS = 16
SCRIPT = """
local requests, at = {}, 0
function init()
  for path in io.lines("requests.txt") do table.insert(requests, wrk.format("GET", path)) end
end
function request() at = at % #requests + 1 return requests[at] end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6,
    e.connect + e.read + e.write + e.status + e.timeout,
    latency:percentile(50) / 1000, latency:percentile(99) / 1000)
end
"""


@dataclass(frozen=True)
class Throughput:
    rate: float
    errors: float
    p50: float
    p99: float
    swaps: int
    megabytes: float
    cpu_ms: float  # for each request

    def __str__(self):
        return (
            f"{self.rate:,.0f} requests/s, p50 {self.p50:.1f} ms, p99 {self.p99:.1f} ms, "
            f"{self.errors:.0f} errors, {self.swaps} swaps, {self.megabytes:,.0f} MB (PSS), "
            f"{self.cpu_ms:.2f} ms of CPU a request"
        )


def write_requests(events):
    """For wrk: a request at each view that `semwum sessions -o` wrote, in the order of time.

    Each has the session so far and its dwell times, as the widget sends them.
    """
    timed = []
    with events.open() as file:
        for _, rows in groupby(csv.DictReader(file), lambda row: row["session"]):
            views = [(row["page"], datetime.fromisoformat(row["time"])) for row in rows]
            for end in range(1, len(views) + 1):
                pages, times = zip(*views[:end][-50:], strict=True)  # the widget keeps 50
                seconds = ",".join(str((b - a).seconds) for a, b in pairwise(times))
                query = urlencode({"page": pages, "seconds": seconds}, True)
                timed.append((times[-1], f"/recommend?{query}"))
    Path("requests.txt").write_text("\n".join(path for _, path in sorted(timed)))
    Path("load.lua").write_text(SCRIPT)


@contextmanager
def running(semwum, *arguments):
    """A version's `serve` on a free port: its process and its address."""
    with semwum.start(
        "serve", *arguments, "--port", 0, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            found = (re.search(r"http://[\d.:]+", line) for line in server.stderr)
            if not (address := next(filter(None, found), None)):
                sys.exit("The server did not start.")
            yield server, address[0]
        finally:
            server.terminate()


def edition(address):
    with urlopen(f"{address}/health") as answer:
        return json.load(answer)["edition"]


def proportional_megabytes(pid):
    """The memory of a process and its children, with each shared page counted once."""
    own = re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
    return int(own[1]) / 1024 + sum(map(proportional_megabytes, children(pid)))


def cpu_seconds(pid):
    """Of a process and its children, living or ended."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children(pid)))


def children(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def throughput(semwum, model, *options, seconds=12):
    """Load a server with the written requests, and replace its model halfway."""
    with running(semwum, model, *options) as (server, address):
        first, before = edition(address), cpu_seconds(server.pid)
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", "load.lua", address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
            time.sleep(seconds / 2)
            Path(shutil.copy(model, "next.semwum")).replace(model)
            rate, *others = map(float, wrk.communicate()[0].splitlines()[-1].split())
        cpu_ms = 1000 * (cpu_seconds(server.pid) - before) / (rate * seconds)
        swaps, megabytes = edition(address) - first, proportional_megabytes(server.pid)
        return Throughput(rate, *others, swaps, megabytes, cpu_ms)
