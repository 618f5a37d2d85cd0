"""Clients that keep the server waiting, against a server of the tests' own on loopback."""

import select
import socket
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
CONNECTIONS = "import semwum.web.server.connections as c; c.CLIENT_SECONDS = {}"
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


@pytest.fixture(scope="module")
def impatient(start_server, model_file):
    return start_server(model_file, "--query-seconds", 3, setup=CONNECTIONS.format(1))


@pytest.mark.parametrize("sent", UNFINISHED.values(), ids=UNFINISHED)
def test_an_unfinished_request_is_closed(impatient, sent):
    with connect(impatient, sent) as client:
        assert is_closed(client, 60)


@pytest.mark.parametrize("sent", [HEALTH[:-2] + b"x-note: ", POST % 100_000])
def test_a_trickle_does_not_put_off_the_deadline(impatient, sent):
    with connect(impatient, sent) as client, pytest.raises(ConnectionError):
        for _ in range(600):
            is_closed(client, 0.1)
            client.sendall(b"a")


def test_a_connection_in_use_and_a_slow_answer_outlast_the_deadline(impatient):
    with connect(impatient, b"") as client:
        for _ in range(15):
            client.sendall(HEALTH)
            assert not is_closed(client, 0.2)
    endless = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
    answer = httpx.get(
        f"{impatient}/sparql", params={"query": endless}, timeout=60, trust_env=False
    )
    assert "ran for over 3 s" in answer.text


def test_more_waiting_clients_than_open_files_do_not_block_health(start_server, model_file):
    address = start_server(model_file, setup=f"{FEW_FILES}; {CONNECTIONS.format(3600)}")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for sent in islice(cycle(UNFINISHED.values()), 1100):
            stack.enter_context(connect(address, sent))
        for route in ("health", "recommend?page=/"):
            assert httpx.get(f"{address}/{route}", timeout=60, trust_env=False).is_success
