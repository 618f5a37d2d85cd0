"""The query operation of the SPARQL 1.1 Protocol."""

import asyncio
import re
from collections.abc import Callable, Collection
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from semwum.core.errors import SemwumError
from semwum.rdf import concepts_like, term_hints
from semwum.web.query_runner import GRAPH_TYPES, TABLE_TYPES, QueryRunner, answer_query
from semwum.web.server.reloading import LiveModel
from semwum.web.server.schemas import SearchText, parse_fields, read_body
from semwum.web.worker import Value

MAX_WAITING = 8
_DIRECT, _FORM = "application/sparql-query", "application/x-www-form-urlencoded"
_READ_ONLY = "This endpoint is read-only. Send a `query`."
_QUALITY = re.compile(r";\s*q=(\d(?:\.\d*)?)")
_OPENAPI = {"parameters": [{"name": "query", "in": "query", "schema": {"type": "string"}}]}


def add_sparql_routes(routes: APIRouter, live: LiveModel, queries: QueryRunner) -> None:
    places = asyncio.Semaphore(MAX_WAITING)

    async def in_turn(task: Callable[..., Value], *arguments: Any) -> Value:
        if places.locked():
            raise HTTPException(429, f"{MAX_WAITING} queries are waiting. Try again shortly.")
        async with places:
            return await run_in_threadpool(queries.run, live.edition.model, task, *arguments)

    @routes.get("/sparql", response_class=Response, openapi_extra=_OPENAPI)
    @routes.post("/sparql", response_class=Response)
    async def sparql(request: Request) -> Response:
        """Run a read-only query, or a bundled one by name. `$name=text` fills in a parameter."""
        fields = await _fields(request)
        query, accept = _query(fields), request.headers.get("accept", "")
        parameters = {name[1:]: given[-1] for name, given in fields.items() if name[:1] == "$"}
        types = preferred(accept, TABLE_TYPES), preferred(accept, GRAPH_TYPES)
        body, media_type = await in_turn(answer_query, query, parameters, *types)
        return Response(body, headers={"vary": "accept"}, media_type=media_type)

    @routes.post("/hints", openapi_extra=_OPENAPI)
    async def hints(request: Request) -> list[str]:
        """A sentence on each term of a query, sent as to `/sparql`, that the graph lacks."""
        return await in_turn(term_hints, _query(await _fields(request)))

    @routes.get("/concepts")
    async def concepts(text: SearchText = "") -> list[str]:
        """The labels of the concepts that best match a text."""
        return await in_turn(concepts_like, text)


def preferred(accept: str, offered: Collection[str]) -> str:
    """The media type that an Accept header rates highest, or else the first on offer."""
    ratings = {}
    for choice in accept.lower().split(","):
        quality = _QUALITY.search(choice)
        ratings[choice.partition(";")[0].strip()] = float(quality[1]) if quality else 1.0

    def rating(media_type: str) -> tuple[float, bool]:
        ranges = (media_type, media_type.partition("/")[0] + "/*", "*/*")
        return next((ratings[one] for one in ranges if one in ratings), 0), media_type in ratings

    return max(offered, key=rating)


async def _fields(request: Request) -> dict[str, list[str]]:
    fields = parse_fields(request.scope["query_string"])
    if request.method == "GET":
        return fields
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == _FORM:
        return fields | parse_fields(await read_body(request))
    if kind == _DIRECT:
        return fields | {"query": [(await read_body(request)).decode("utf-8-sig", "replace")]}
    if kind == "application/sparql-update":
        raise SemwumError(_READ_ONLY)
    raise HTTPException(415, f"Send the query as {_DIRECT} or {_FORM}.")


def _query(fields: dict[str, list[str]]) -> str:
    if "update" in fields:
        raise SemwumError(_READ_ONLY)
    if any(fields.get("default-graph-uri", []) + fields.get("named-graph-uri", [])):
        raise SemwumError("The model is the only graph. Leave out the graph URIs.")
    if len(fields.get("query", [])) != 1:
        raise SemwumError("Send exactly one `query`.")
    return fields["query"][0]
