"""The public routes: recommendations, the widget's script, and health."""

import asyncio
from hashlib import blake2b
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import TypeAdapter

from semwum.recommend import METHOD_NAMES, recommenders
from semwum.sessions import UNKNOWN
from semwum.web.links import href_of
from semwum.web.rendering import asset
from semwum.web.server import schemas
from semwum.web.server.other_methods import OtherMethods, recommend_by
from semwum.web.server.reloading import LiveModel, LoadedModel
from semwum.web.server.schemas import RecommendedLink, RecommendRequest
from semwum.web.server.settings import ServerSettings
from semwum.web.widget import RECORD, SCRIPT

# A browser that has the script runs it at once, even while the server does not answer.
_SCRIPT_CACHING = "max-age=3600, stale-while-revalidate=2592000"
KEPT_ANSWERS = 4096  # about 10 MB. Most visits are short, and begin as many others do
_ANY: TypeAdapter[Any] = TypeAdapter(Any)  # several times as fast as `json.dumps`


def add_public_routes(routes: APIRouter, live: LiveModel, settings: ServerSettings) -> None:
    script, others = asset(SCRIPT), OtherMethods(live, settings.method)

    async def answer(wanted: RecommendRequest, edition: LoadedModel) -> bytes:
        """The links as JSON, from the model's recent answers if it is among them."""
        kept, method = edition.answers, wanted.method or settings.method
        key = _key(wanted, method)
        if key in kept:
            kept.move_to_end(key)
            return kept[key]
        text = _ANY.dump_json(await links_for(wanted, edition, method))
        # A user's method may vary, and a quick answer must not show that a private page was viewed.
        if method in METHOD_NAMES and UNKNOWN not in edition.model.sessions.pages.resolve(
            wanted.pages
        ):
            kept[key] = text
            if len(kept) > KEPT_ANSWERS:
                kept.popitem(last=False)
        return text

    async def links_for(
        wanted: RecommendRequest, edition: LoadedModel, method: str
    ) -> list[dict[str, Any]]:
        if others.include(method):
            found = await others.recommend(edition.model, method, wanted)
        elif wanted.only:  # a new glob is matched against every page
            found = await asyncio.to_thread(recommend_by, edition.model, method, wanted)
        else:  # waiting requests take each step together, which keeps the processor's caches warm
            await asyncio.sleep(0)
            found = recommend_by(edition.model, method, wanted)
            await asyncio.sleep(0)
        titles = edition.titles([one.page for one in found])
        return [
            {
                "page": one.page,
                "score": one.score,
                "reason": one.reason,
                "evidence": one.evidence,
                "title": title,
                "href": href_of(one.page),
            }
            for one, title in zip(found, titles, strict=True)
        ]

    async def recommend(request: Request) -> Response:
        """Recommend pages for a visitor who viewed the given ones, in that order."""
        return _json(await answer(schemas.parse_query(request), live.edition))

    async def recommend_batch(request: Request) -> Response:
        """Recommend pages for one visit, or for each of a list of visits."""
        parsed, edition = schemas.parse_body(await schemas.read_body(request)), live.edition
        if isinstance(parsed, RecommendRequest):
            return _json(await answer(parsed, edition))
        return _json(b"[%b]" % b",".join([await answer(wanted, edition) for wanted in parsed]))

    for verb, endpoint, shape, described in (
        ("GET", recommend, list[RecommendedLink], schemas.query_parameters()),
        (
            "POST",
            recommend_batch,
            list[RecommendedLink] | list[list[RecommendedLink]],
            schemas.request_body(),
        ),
    ):
        routes.add_api_route(
            "/recommend", endpoint, methods=[verb], response_model=shape, openapi_extra=described
        )

    @routes.head("/health", include_in_schema=False)
    @routes.get("/health")
    async def health() -> dict[str, Any]:
        """`edition` counts the models loaded. `stale` is true while the file is unusable."""
        edition = live.edition
        return {
            "status": "ok",
            "edition": edition.number,
            "loaded": edition.loaded_text,
            "stale": live.stale,
        }

    @routes.get(f"/{SCRIPT}", response_class=Response)
    async def widget() -> Response:
        """The script that puts recommendations on a page."""
        return Response(script, 200, {"cache-control": _SCRIPT_CACHING}, "text/javascript")

    @routes.get(f"/{RECORD}", response_class=Response)
    async def record() -> Response:
        """Nothing. The widget asks for it so that its query lands in the site's access log."""
        return Response("{}", 200, {"cache-control": "no-store"}, "application/json")


def _key(wanted: RecommendRequest, method: str) -> bytes:
    """A digest of what the answer depends on, so that no visit is kept."""
    is_sound = len(wanted.seconds) <= len(wanted.pages)
    ignores_dwell = is_sound and getattr(recommenders[method], "ignores_dwell", False)
    text = wanted.model_dump_json(exclude={"seconds"} if ignores_dwell else None)
    return blake2b(text.encode()).digest()


def _json(text: bytes) -> Response:
    return Response(text, media_type="application/json")
