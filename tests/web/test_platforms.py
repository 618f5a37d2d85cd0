"""Windows and macOS, simulated: what their documentation says that they lack is taken away."""

import zipfile
from pathlib import Path

import httpx
import pytest

from semwum.web.server import ServerSettings
from semwum.web.server.reloading import LOCKED_RETRIES, LiveModel

# Run at the start of the server and of each process that it starts.
SIMULATION = """
import os, signal, socket, sys, threading

import pyoxigraph, uvicorn, semwum.model.graph  # they ask what system they are really on

real_stack_size = threading.stack_size

def stack_size(size=0):
    if size >= 256 << 20:
        raise ValueError(f"size not valid: {size} bytes")
    return real_stack_size(size)

del os.fork
if PLATFORM == "win32":
    threading.stack_size = stack_size
    del os.nice, os.geteuid, signal.SIGUSR1, signal.pthread_sigmask
    del socket.send_fds, socket.recv_fds, socket.SO_REUSEPORT
    sys.modules["resource"] = sys.modules["uvloop"] = sys.modules["gunicorn"] = None

class System:
    platform = PLATFORM

    def __getattr__(self, name):
        return getattr(sys, name)

from semwum.web import query_runner
from semwum.web.server import connections, runner

query_runner.sys = connections.sys = runner.sys = System()
"""
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


@pytest.mark.slow
@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_it_serves_in_one_process_and_says_so(
    start_server, model_file, tmp_path, monkeypatch, platform
):
    (tmp_path / "sitecustomize.py").write_text(f"PLATFORM = {platform!r}\n{SIMULATION}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    address = start_server(model_file, "--workers", 2, "--query-seconds", 2)
    assert "one process, since --workers needs Linux" in start_server.notes[address]
    with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
        assert len(client.get("recommend?page=/courses/").json()) == 10
        assert "semwum_request_seconds_count" in client.get("metrics").text
        assert client.get("sparql", params={"query": "ASK {}"}).json()["boolean"]
        if platform == "win32":
            assert "ran for over 2 s" in client.get("sparql", params={"query": ENDLESS}).text


@pytest.mark.parametrize(("refused", "edition"), [(3, 2), (LOCKED_RETRIES + 1, 1)])
def test_a_model_that_another_program_holds_is_tried_again(
    odd_model, tmp_path, monkeypatch, refused, edition
):
    def sharing_violation(*_):
        raise PermissionError(13, "Permission denied")

    odd_model.save(path := tmp_path / "site.semwum")
    live = LiveModel(path, ServerSettings())
    odd_model.save(path)
    with monkeypatch.context() as held:
        held.setattr(zipfile, "ZipFile", sharing_violation)
        for _ in range(refused):
            live.refresh()
    live.refresh()
    assert (live.edition.number, live.stale) == (edition, edition == 1)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs /proc")
def test_a_model_in_service_is_neither_open_nor_mapped(odd_model, tmp_path):
    """Windows could not replace it."""
    odd_model.save(path := tmp_path / "site.semwum")
    live = LiveModel(path, ServerSettings())
    assert path not in [link.resolve() for link in Path("/proc/self/fd").iterdir()]
    assert str(path) not in Path("/proc/self/maps").read_text()
    assert live.edition.model.recommend("/a/1")
