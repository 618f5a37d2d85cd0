"""Closing connections that keep the server waiting, so that they cannot use up its files.

Uvicorn times a connection out only between requests, and any byte stops that timer.
"""

import asyncio
import sys
from collections import OrderedDict
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

CLIENT_SECONDS = 10  # to send a whole request, or to read more of an answer
MAX_CONNECTIONS = 10_000


def connection_limit() -> int:
    """How many connections to hold: three quarters of the files that the process may open."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return MAX_CONNECTIONS if files < 0 else min(files * 3 // 4, MAX_CONNECTIONS)


class Connections:
    """A server's `open` connections, by the client's address, with the soonest deadline first.

    It is ASGI middleware, by which each connection learns when the application is at work on it.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app, self.limit = app, connection_limit()
        self.open: OrderedDict[object, TimedConnection] = OrderedDict()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (connection := self.open.get(scope.get("client"))):
            return await self.app(scope, receive, send)

        async def receive_body() -> Message:
            connection.is_answering = False
            message = await receive()
            connection.is_answering = True
            return message

        connection.is_answering = True
        try:
            return await self.app(scope, receive_body, send)
        finally:
            connection.is_answering = False
            connection.renew_deadline()


class TimedConnection(asyncio.Protocol):
    """Passes a connection's events to Uvicorn's protocol, and closes it if its client is too slow.

    At the limit on connections, a new one replaces the one that has waited longest for its client.
    """

    def __init__(self, connections: Connections, **for_uvicorn: Any) -> None:
        self._connections, self._http = connections, AutoHTTPProtocol(**for_uvicorn)
        self._loop = asyncio.get_running_loop()
        self.is_answering = False

    def connection_made(self, transport: Any) -> None:
        self._http.connection_made(transport)
        self._transport, self._client = transport, (transport.get_extra_info("peername") or ())[:2]
        self._timer = self._loop.call_later(CLIENT_SECONDS, self._check_deadline)
        others = self._connections.open
        others[self._client] = self
        self.renew_deadline()
        if len(others) > self._connections.limit:
            next(other for other in others.values() if other._waits_for_client())._drop()

    def connection_lost(self, error: Exception | None) -> None:
        self._forget()
        self._http.connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self._http.data_received(data)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    def renew_deadline(self) -> None:
        self._deadline = self._loop.time() + CLIENT_SECONDS
        if self._connections.open.get(self._client) is self:
            self._unsent = self._transport.get_write_buffer_size()
            self._connections.open.move_to_end(self._client)

    def _waits_for_client(self) -> bool:
        return not self.is_answering or self._transport.get_write_buffer_size() > 0

    def _check_deadline(self) -> None:
        if self._deadline <= self._loop.time():
            is_reading = self._transport.get_write_buffer_size() < self._unsent
            if self._waits_for_client() and not is_reading:
                self._drop()
                return
            self.renew_deadline()
        self._timer = self._loop.call_at(self._deadline, self._check_deadline)

    def _drop(self) -> None:
        self._forget()
        self._transport.abort()

    def _forget(self) -> None:
        self._timer.cancel()
        self._connections.open.pop(self._client, None)
