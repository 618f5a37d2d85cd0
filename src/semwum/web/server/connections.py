"""Closing connections that keep the server waiting, so that they cannot use up its files.

Uvicorn times a connection out only between requests, and any byte stops that timer.
"""

import asyncio
import socket
import sys
from collections import OrderedDict
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

CLIENT_SECONDS = 10  # to send a whole request, or to read more of an answer
MAX_CONNECTIONS = 10_000


def connection_limit() -> int:
    """How many connections to hold: three quarters of the files that the process may open."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return MAX_CONNECTIONS if files < 0 else min(files * 3 // 4, MAX_CONNECTIONS)


class TimeoutProtocol(HttpToolsProtocol):
    """Uvicorn's HTTP protocol, with a deadline for each request and a limit on connections.

    At the limit, a new connection replaces the one that has waited longest for its client.

    Parameters
    ----------
    deadlines
        When each open connection runs out of time, soonest first. A server's connections share it.
    limit
        The most connections to hold.
    **arguments
        What Uvicorn gives to its own protocol.
    """

    def __init__(
        self, deadlines: "OrderedDict[TimeoutProtocol, float]", limit: int, **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self._deadlines, self._limit = deadlines, limit
        self._unanswered = 0  # whole requests, less responses
        self._unsent = 0  # bytes of responses, when the deadline was set
        self._is_receiving = False  # whether part of a request has come
        self._successor: socket.socket | None = None

    def pass_on(self, successor: socket.socket) -> None:
        """Send the connection to another process as soon as it is between two requests."""
        self._successor = successor
        is_busy = self._is_receiving or self._unanswered or self.transport.get_write_buffer_size()
        if not is_busy and not self.transport.is_closing():
            socket.send_fds(successor, [b"."], [self.transport.get_extra_info("socket").fileno()])
            self.transport.close()  # only this process's descriptor

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._renew_deadline()
        self._timer = self.loop.call_later(CLIENT_SECONDS, self._check_deadline)
        if len(self._deadlines) > self._limit:
            next(other for other in self._deadlines if other._waits_for_client())._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._deadlines.pop(self, None)
        super().connection_lost(exc)

    def on_message_begin(self) -> None:
        self._is_receiving = True
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._is_receiving = False
        self._unanswered += 1
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._unanswered -= 1
        if self in self._deadlines:
            self._renew_deadline()
        super().on_response_complete()
        if self._successor:  # once the loop has written the response
            self.loop.call_soon(self.pass_on, self._successor)

    def _waits_for_client(self) -> bool:
        return self._unanswered <= 0 or self.transport.get_write_buffer_size() > 0

    def _renew_deadline(self) -> None:
        self._unsent = self.transport.get_write_buffer_size()
        self._deadlines[self] = self.loop.time() + CLIENT_SECONDS
        self._deadlines.move_to_end(self)

    def _check_deadline(self) -> None:
        if self._deadlines[self] <= self.loop.time():
            is_reading = self.transport.get_write_buffer_size() < self._unsent
            if self._waits_for_client() and not is_reading:
                self._drop()
                return
            self._renew_deadline()
        self._timer = self.loop.call_at(self._deadlines[self], self._check_deadline)

    def _drop(self) -> None:
        self._timer.cancel()
        del self._deadlines[self]
        self.transport.abort()
