"""The server under wrk for a minute, with varied sessions and across seven model swaps.

Run with a number to load it for that many seconds instead. It needs Linux and wrk.
"""

import json
import multiprocessing
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import urlopen

import numpy as np
from common import real_data
from fastapi import Response

import semwum
from semwum.web.server import ServerSettings, create_app
from semwum.web.server.runner import run

CONNECTIONS, REQUESTS, SWAPS, EMPTY_SECONDS = 8, 20_000, 7, 8
SCRIPT = """
local requests, at = {}, 0
function init()
  for path in io.lines("%s") do table.insert(requests, wrk.format("GET", path)) end
end
function request() at = at %% #requests + 1 return requests[at] end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, summary.requests / summary.duration * 1e6,
    e.connect + e.read + e.write + e.status + e.timeout,
    latency:percentile(50), latency:percentile(90), latency:percentile(99), latency.max)
end
"""


def serve(path, port):
    """What `semwum serve` runs, with one more route that does nothing."""
    settings = ServerSettings(port=port)
    app = create_app(path, settings)

    @app.get("/empty")
    async def empty():
        return Response()

    app.router.routes.insert(0, app.router.routes.pop())
    run(app, settings)


def requests_of(sessions):
    """The session so far, with its dwell times, at each of a seeded sample of page views."""
    for view in np.random.default_rng(0).permutation(len(sessions.views))[:REQUESTS]:
        first = max(sessions.offsets[sessions.rows[view]], view - 49)  # the widget keeps 50
        urls = [sessions.pages.urls[page] or "/new" for page in sessions.views[first : view + 1]]
        dwells = ",".join(f"{dwell:g}".replace("nan", "") for dwell in sessions.seconds[first:view])
        yield "/recommend?" + urlencode({"page": urls, "seconds": dwells}, doseq=True)


def start_wrk(address, paths, seconds, folder):
    (folder / "paths.txt").write_text("\n".join(paths))
    (folder / "load.lua").write_text(SCRIPT % (folder / "paths.txt"))
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", folder / "load.lua"]
    return subprocess.Popen([*command, address], stdout=subprocess.PIPE, text=True)


def show(name, wrk, server, busy_before):
    count, rate, errors, *latencies = map(float, wrk.communicate()[0].splitlines()[-1].split())
    times = zip(("p50", "p90", "p99", "max"), latencies, strict=True)
    shown = ", ".join(f"{which} {microseconds / 1000:.1f} ms" for which, microseconds in times)
    print(f"{name:<11} {rate:7,.0f} requests/s, {shown}, {errors:.0f} errors")
    print(f"{'':<11} {(busy(server) - busy_before) / count * 1000:.2f} ms of processor a request")


def health(address):
    for _ in range(600):
        try:
            return json.load(urlopen(f"{address}/health"))
        except OSError:
            time.sleep(0.1)
    sys.exit("The server did not start.")


def busy(process):
    """Its processor time so far, in seconds."""
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) // 1024


def measure(model, folder, seconds):
    model.save(original := folder / "original.semwum")
    shutil.copy(original, path := folder / "site.semwum")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, paths = f"http://127.0.0.1:{port}", list(requests_of(model.sessions))
    server = multiprocessing.get_context("spawn").Process(target=serve, args=(path, port))
    server.start()
    try:
        health(address)
        print(f"{model}; {len(set(paths)):,} different requests on {CONNECTIONS} connections")
        show("/empty", start_wrk(address, ["/empty"], EMPTY_SECONDS, folder), server, busy(server))
        before, wrk, memory = busy(server), start_wrk(address, paths, seconds, folder), []
        for part in range(SWAPS + 1):
            if part:
                shutil.copy(original, folder / "next").replace(path)
            time.sleep(seconds / (SWAPS + 1))
            memory.append(megabytes(server))
        show("/recommend", wrk, server, before)
        print(f"swaps taken up: {health(address)['edition'] - 1}")
        print(f"resident MB before each swap, and at the end: {memory}")
    finally:
        server.terminate()
        server.join()


if __name__ == "__main__":
    if not shutil.which("wrk"):
        print("skipped: wrk is not installed")
        sys.exit(0)
    with TemporaryDirectory() as scratch:
        nasa = semwum.mine(real_data("nasa/access.log.gz"))
        measure(nasa, Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 60)
