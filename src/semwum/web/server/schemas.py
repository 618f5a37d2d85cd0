"""The schemas of requests and responses, their limits, and parsing them."""

import json
import math
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import HTTPException, Query, Request
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from semwum.core.errors import SemwumError
from semwum.recommend import Goal
from semwum.urls import MAX_URL_BYTES

MAX_PAGES, MAX_TOP, MAX_BATCH = 200, 100, 100
MAX_BODY_BYTES, MAX_QUERY_BYTES = 1_000_000, 60_000
_MAX_FIELDS = 1000

Page = Annotated[str, Field(min_length=1, max_length=MAX_URL_BYTES)]
SearchText = Annotated[str, Query(max_length=MAX_URL_BYTES)]
Dwell = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class RecommendRequest(BaseModel):
    """One visit, and what to recommend for it."""

    model_config = ConfigDict(extra="forbid")

    pages: list[Page] = Field(max_length=MAX_PAGES, description="The URLs viewed, in order.")
    seconds: list[Dwell | None] = Field(
        default_factory=list, max_length=MAX_PAGES, description="How long each was viewed."
    )
    top: int = Field(10, ge=1, le=MAX_TOP, description="How many pages to recommend.")
    goal: Goal = Field("next", description="The next page, or related pages in any order.")
    method: str | None = Field(None, max_length=50, description="By default, the server's.")
    only: Page | None = Field(None, description="A glob or a concept to which the list keeps.")
    revisits: bool = Field(False, description="Whether the pages viewed may be recommended too.")

    @property
    def dwells(self) -> list[float]:
        return [math.nan if dwell is None else dwell for dwell in self.seconds]


class RecommendedLink(BaseModel):
    """A recommended page."""

    page: str = Field(description="As the log spells it. Show it as text only.")
    score: float
    reason: str
    evidence: str = Field(description="A fixed word for the kind of reason.")
    title: str
    href: str | None = Field(description="A path on the site, or null if the page has none.")


_BATCH: TypeAdapter[list[RecommendRequest]] = TypeAdapter(
    Annotated[list[RecommendRequest], Field(max_length=MAX_BATCH)]
)
_QUERY_NAMES = {
    ("page" if name == "pages" else name): name for name in RecommendRequest.model_fields
}


def parse_fields(encoded: bytes) -> dict[str, list[str]]:
    """The values of each name in a query string or a form."""
    # `parse_qs` does the same, but decoding each `%2F` by itself was a tenth of a request's work.
    text = encoded.decode(errors="replace")
    pairs = text.replace("+", " ").replace("%2F", "/").replace("%2C", ",").split("&")
    if len(pairs) > _MAX_FIELDS:
        raise SemwumError(f"The request has over {_MAX_FIELDS:,} parameters. Send fewer.")
    fields: dict[str, list[str]] = {}
    for name, _, value in [pair.partition("=") for pair in pairs if pair]:
        if "%" in name or "%" in value:
            name, value = unquote(name), unquote(value)
        fields.setdefault(name, []).append(value)
    return fields


def parse_query(request: Request) -> RecommendRequest:
    """The request that a GET's query string makes."""
    fields = parse_fields(request.scope["query_string"])
    if unknown := fields.keys() - _QUERY_NAMES.keys():
        raise SemwumError(
            f"There is no parameter {min(unknown)[:50]!r}. Use {', '.join(_QUERY_NAMES)}."
        )
    pages, seconds = fields.pop("page", []), ",".join(fields.pop("seconds", []))
    dwells = [part.strip() or None for part in seconds.split(",")] if seconds else []
    single = {name: values[-1] for name, values in fields.items()}
    try:
        return RecommendRequest.model_validate({"pages": pages, "seconds": dwells, **single})
    except ValidationError as error:
        raise _readable_error(error) from None


def parse_body(body: bytes) -> RecommendRequest | list[RecommendRequest]:
    """The request, or the batch of them, in a POST's JSON body."""
    text = body.decode(json.detect_encoding(body), "replace")
    try:
        if text.lstrip().startswith("["):
            return _BATCH.validate_json(text)
        return RecommendRequest.model_validate_json(text)
    except ValidationError as error:
        raise _readable_error(error) from None


async def read_body(request: Request) -> bytes:
    """A request's body. One over the limit gets status 413."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"The body is over {MAX_BODY_BYTES:,} bytes. Send less.")
    return bytes(body)


def query_parameters(*names: str) -> dict[str, Any]:
    """OpenAPI for what `parse_query` reads."""
    schemas = RecommendRequest.model_json_schema()["properties"]
    return {
        "parameters": [
            {"name": name, "in": "query", "schema": schemas[field]}
            for name, field in _QUERY_NAMES.items()
            if name in names or not names
        ]
    }


def request_body() -> dict[str, Any]:
    """OpenAPI for what `parse_body` reads."""
    one = RecommendRequest.model_json_schema()
    either = {"oneOf": [one, {"type": "array", "items": one, "maxItems": MAX_BATCH}]}
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": either}}}}


def _readable_error(error: ValidationError) -> SemwumError:
    first = error.errors(include_input=False)[0]
    place = ".".join(str(step)[:50] for step in first["loc"]) or "the body"
    return SemwumError(f"In {place}: {first['msg']}.")
