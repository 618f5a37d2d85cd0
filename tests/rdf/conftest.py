import socketserver
import threading

import pytest


@pytest.fixture
def mock():
    """A loopback server that only counts connections. `url` is its address."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            server.connections += 1

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.connections, server.url = 0, f"http://127.0.0.1:{server.server_address[1]}/"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()
