"""Clients that keep the server waiting, against a server of the tests' own on loopback."""

import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import cycle, islice

import httpx
import pytest

resource = pytest.importorskip("resource")

POST = b"POST /recommend HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n"
HEALTH = b"GET /health HTTP/1.1\r\nhost: localhost\r\n\r\n"
UNFINISHED = {
    "no bytes": b"",
    "half a header": HEALTH[:30],
    "half a body": POST % 100_000 + b'{"pages": [',
    "half a second request": HEALTH + HEALTH[:30],
}
FEW_FILES = "import resource as r; r.setrlimit(r.RLIMIT_NOFILE, (1024, 1024))"


def connect(address, sent):
    client = socket.create_connection(("127.0.0.1", httpx.URL(address).port), timeout=60)
    client.sendall(sent)
    return client


def is_closed(client, wait):
    """Whether the server has closed it, or does so within `wait` seconds of its last byte."""
    with suppress(ConnectionError):
        while select.select([client], [], [], wait)[0]:
            if not client.recv(65536):
                return True
        return False
    return True


@pytest.mark.slow
def test_slow_clients_are_closed_and_others_are_not(start_server, model_file):
    """All at once, as each takes the server's 10 seconds."""
    address = start_server(model_file, "--query-seconds", 12)

    def unfinished(sent):
        with connect(address, sent) as client:
            assert is_closed(client, 60)

    def trickle(sent):
        with connect(address, sent) as client, pytest.raises(ConnectionError):
            for _ in range(600):
                is_closed(client, 0.1)
                client.sendall(b"a")

    def in_use():
        with connect(address, b"") as client:
            for _ in range(12):
                client.sendall(HEALTH)
                assert not is_closed(client, 1)

    def slow_answer():
        endless = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
        answer = httpx.get(
            f"{address}/sparql", params={"query": endless}, timeout=60, trust_env=False
        )
        assert "ran for over 12 s" in answer.text

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(unfinished, sent) for sent in UNFINISHED.values()]
        clients += [pool.submit(trickle, sent) for sent in (HEALTH[:-2] + b"x: ", POST % 100_000)]
        for client in [*clients, pool.submit(in_use), pool.submit(slow_answer)]:
            client.result()


def test_more_waiting_clients_than_open_files_do_not_block_health(start_server, model_file):
    address = start_server(model_file, setup=FEW_FILES)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        waiting = islice(cycle(UNFINISHED.values()), 1100)
        first, *_ = [stack.enter_context(connect(address, sent)) for sent in waiting]
        for route in ("health", "recommend?page=/"):
            assert httpx.get(f"{address}/{route}", timeout=60, trust_env=False).is_success
        assert is_closed(first, 0)
