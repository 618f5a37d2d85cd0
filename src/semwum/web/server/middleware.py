"""Checks on a request's host, length and origin, and a short way to the busiest route."""

from collections.abc import Awaitable
from functools import lru_cache
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semwum.web.server.schemas import MAX_QUERY_BYTES
from semwum.web.server.settings import ServerSettings, host_name, is_loopback

_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"x-frame-options", b"SAMEORIGIN")]


class RequestGuard:
    """Refuses an overlong URL, and a Host that is not the server's own.

    Another site can point its name at 127.0.0.1, and a browser then lets that site read a loopback
    server. Only the Host header gives it away.
    """

    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self.app = app
        any_host = not settings.on_loopback and not settings.allow_hosts

        @lru_cache(64)
        def is_own(host: bytes) -> bool:
            name = host_name(host.decode("latin-1"))
            return any_host or is_loopback(name) or name in (*settings.allow_hosts, settings.host)

        self.is_own = is_own

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        def send_marked(message: Message) -> Awaitable[None]:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            return send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_marked)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        if not all(self.is_own(value) for name, value in scope["headers"] if name == b"host"):
            cause = "The server does not answer to this host name. Add it with --allow-host."
            return JSONResponse({"detail": cause}, 421)
        if len(scope["query_string"]) > MAX_QUERY_BYTES:
            cause = f"The query string is over {MAX_QUERY_BYTES:,} bytes. Use POST."
            return JSONResponse({"detail": cause}, 414)
        return None


class DirectRoutes:
    """Calls the endpoints of one busy path itself. Each takes a request and gives a response.

    The framework's routing and parsing are a large part of a quick request's work.
    """

    def __init__(self, app: ASGIApp, owner: FastAPI, path: str) -> None:
        self.app, self.path, self.handlers = app, path, owner.exception_handlers
        routes = (one for one in owner.routes if isinstance(one, APIRoute) and one.path == path)
        self.endpoints = {method: one.endpoint for one in routes for method in one.methods or ()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != self.path or scope.get("method") not in self.endpoints:
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await self.endpoints[scope["method"]](request)
        except Exception as error:
            handlers: list[Any] = [
                self.handlers[k] for k in type(error).__mro__ if k in self.handlers
            ]
            if not handlers:
                raise
            response = await handlers[0](request, error)
        return await response(scope, receive, send)


async def refuse_forwarded(request: Request) -> None:
    """Refuse a request that a proxy passed on: it comes by loopback, but from anywhere."""
    if any(header in request.headers for header in _FORWARDING):
        raise HTTPException(403, "This is not offered through a proxy. Allow it with --explorer.")
