"""`serve --workers`, as real processes on loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

from semwum.recommend import GOALS, METHOD_NAMES
from semwum.web.server.other_methods import SCORE_WITH_POLARS

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]


class Client(HTTPConnection):
    """One connection, which is opened again only if an answer asks for that."""

    def __init__(self, address):
        super().__init__(address.removeprefix("http://"), timeout=60)
        self.connect()

    def get(self, path):
        self.request("GET", path)
        answer = self.getresponse()
        text = answer.read().decode()
        assert answer.status == 200, text
        return text if path == "/metrics" else json.loads(text)


def get(address, path):
    with closing(Client(address)) as client:
        return client.get(path)


def until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("It did not happen.")


def workers_of(process):
    return set(
        map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
    )


def samples(address, name):
    families = text_string_to_metric_families(get(address, "/metrics"))
    found = (one for family in families for one in family.samples if one.name == name)
    return {tuple(one.labels.values()): one.value for one in found}


@pytest.fixture
def served(start_server, model_file, tmp_path):
    shutil.copy(model_file, path := tmp_path / "site.semwum")
    address = start_server(path, "--workers", 2)
    process = start_server.processes[address]
    until(lambda: len(workers_of(process)) == 2)
    yield address, process, path
    process.terminate()


def test_swaps_fail_no_request_and_lose_no_count(served, example_model, odd_model):
    address, process, path = served
    done = []

    def keep_asking(fresh):
        with closing(Client(address)) as client:
            count = 0
            while not done:
                assert get(address, "/recommend") if fresh else client.get("/recommend?page=/a/1")
                count += 1
        return count

    with ThreadPoolExecutor(5) as pool, closing(Client(address)) as halfway:
        asking = [pool.submit(keep_asking, fresh) for fresh in (True, *[False] * 4)]
        try:
            for edition, model in enumerate([odd_model, example_model, odd_model], 2):
                earlier = workers_of(process)
                if edition == 2:
                    halfway.send(b"GET /health HTTP/1.1\r\n")
                model.save(path)
                until(lambda n=edition: get(address, "/health")["edition"] == n)
                if edition == 2:  # a request that began before the swap is still answered
                    halfway.send(b"host: localhost\r\n\r\n")
                    assert halfway.sock.recv(100).startswith(b"HTTP/1.1 200")
                until(lambda old=earlier: not old & workers_of(process))
        finally:
            done.append(True)
        asked = sum(each.result() for each in asking)
    assert len(workers_of(process)) == 2
    assert get(address, "/recommend?page=/a/1")[0]["page"] == "/a/2"

    def count():
        return samples(address, "semwum_request_seconds_count")["/recommend", "200"]

    until(lambda: count() > asked)  # a request is counted just after its answer is sent
    assert {count() for _ in range(8)} == {asked + 1}  # whichever worker answers
    assert samples(address, "semwum_model_edition") == {(): 4}
    assert set(samples(address, "process_resident_memory_bytes")) == {("0",), ("1",), ("2",)}

    path.write_bytes(b"damaged")
    until(lambda: get(address, "/health")["stale"] and len(workers_of(process)) == 2)
    assert all(get(address, "/health")["stale"] for _ in range(8))
    assert samples(address, "semwum_model_refusals")[()] >= 1


def test_a_worker_shares_memory_is_replaced_and_ends_with_its_supervisor(served, cli):
    address, process, path = served
    for _ in range(20):
        get(address, "/recommend?page=/courses/")
    for worker in workers_of(process):
        lines = Path(f"/proc/{worker}/smaps_rollup").read_text().splitlines()[1:]
        sizes = {line.split()[0]: int(line.split()[1]) for line in lines}
        assert sizes["Private_Dirty:"] < sizes["Shared_Dirty:"]
    port = address.rpartition(":")[2]
    assert "Cannot listen" in cli("serve", path, "--workers", 2, "--port", port).err

    os.kill(killed := min(workers_of(process)), signal.SIGKILL)
    until(lambda: killed not in workers_of(process))
    assert all(get(address, "/health")["status"] == "ok" for _ in range(8))
    assert "SIGKILL" in process.stderr.readline()

    process.kill()
    assert process.stderr.read() == ""  # which ends when the last worker has


def test_a_program_goes_on_once_after_its_server_is_interrupted(model_file, tmp_path):
    program = f"""
import logging, signal, semwum
from semwum.web.server import serve
logging.basicConfig(level="INFO")
try:
    serve(semwum.load({str(model_file)!r}), port=0, workers=2)
finally:
    print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    with subprocess.Popen(
        [sys.executable, "-c", program],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        address = re.search(r"http://[\d.:]+", process.stderr.readline())[0]
        until(lambda: len(workers_of(process)) == 2 and get(address, "/health"))
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert process.communicate() == ("True\n", "")
    assert process.returncode == 0
    assert not list(tmp_path.iterdir())


def test_every_method_answers_in_a_worker_and_it_stops_quietly(
    start_server, example_model, example_site, tmp_path
):
    """Text methods and `--text` use Polars, which hangs in a fork of a process that used it."""
    model = replace(example_model, settings=replace(example_model.settings, page_sim="text"))
    model.save(path := tmp_path / "site.semwum")
    options = ("--workers", 2, "--method", "more_like_this", "--text", example_site / "pages.jsonl")
    address = start_server(path, *options)
    with closing(Client(address)) as client:
        for method in METHOD_NAMES:
            assert len(client.get(f"/recommend?page=/courses/&page=/new/sql&method={method}")) == 10
    assert get(address, "/sparql?query=ASK%7B%7D")["boolean"]
    (process := start_server.processes[address]).terminate()
    assert "Traceback" not in process.stderr.read()
    assert process.wait() == 0


def test_the_methods_that_score_with_polars_are_known(example_model, monkeypatch):
    users = set()
    for method in METHOD_NAMES:
        example_model.recommend("/courses/", method=method)
        with monkeypatch.context() as watching:
            for kind in (pl.Series, pl.DataFrame, pl.LazyFrame):
                watching.setattr(kind, "__init__", noting(kind.__init__, users, method))
            for goal in GOALS:
                example_model.recommend(["/news/", "/new/sql?a=1"], goal=goal, method=method)
    assert users == SCORE_WITH_POLARS


def noting(function, notes, note):
    return lambda *arguments, **options: notes.add(note) or function(*arguments, **options)
