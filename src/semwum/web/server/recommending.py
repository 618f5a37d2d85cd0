"""What every server offers: recommendations, the widget that shows them, and its health."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json

from semwum.web.pages import asset
from semwum.web.server import asks
from semwum.web.server.asks import Ask, Link
from semwum.web.server.live import Edition, LiveModel
from semwum.web.server.settings import ServerSettings
from semwum.web.widget import SCRIPT


def add_recommending(routes: APIRouter, live: LiveModel, settings: ServerSettings) -> None:
    script, aside = asset(SCRIPT), ThreadPoolExecutor(1)

    def links_for(ask: Ask, edition: Edition) -> list[dict[str, Any]]:
        method = ask.method or settings.method
        found = edition.model.recommend(
            ask.pages, ask.top, ask.goal, method, ask.dwells, settings.never
        )
        return [
            {"page": r.page, "score": r.score, "reason": r.reason, **edition.links[r.page]}
            for r in found
        ]

    async def answer(ask: Ask, edition: Edition) -> list[dict[str, Any]]:
        """The server's own method is warm and quick. Another may first have to be built."""
        if ask.method in (None, settings.method):
            return links_for(ask, edition)
        return await asyncio.wrap_future(aside.submit(links_for, ask, edition))

    async def recommend(request: Request) -> Response:
        """Pages for a visitor who viewed these."""
        return _json(await answer(asks.ask_of_query(request), live.edition))

    async def recommend_batch(request: Request) -> Response:
        """The same for one visit, or for each of a list of visits."""
        asked, edition = asks.asks_of_body(await asks.body_of(request)), live.edition
        if isinstance(asked, Ask):
            return _json(await answer(asked, edition))
        answers = []
        for ask in asked:
            answers.append(await answer(ask, edition))
            await asyncio.sleep(0)  # other requests take their turns
        return _json(answers)

    for verb, endpoint, shape, described in (
        ("GET", recommend, list[Link], asks.query_parameters()),
        ("POST", recommend_batch, list[Link] | list[list[Link]], asks.request_body()),
    ):
        # The plain route answers, as FastAPI's would parse each request again. That one documents.
        routes.add_route("/recommend", endpoint, [verb])
        routes.add_api_route(
            "/recommend", endpoint, methods=[verb], response_model=shape, openapi_extra=described
        )

    @routes.head("/health", include_in_schema=False)
    @routes.get("/health")
    async def health() -> dict[str, Any]:
        """`edition` counts the models taken up. `stale` is true while the file is unusable."""
        loaded = datetime.fromtimestamp(live.edition.loaded, UTC).isoformat(timespec="seconds")
        return {
            "status": "ok",
            "edition": live.edition.number,
            "loaded": loaded,
            "stale": live.stale,
        }

    @routes.get(f"/{SCRIPT}", response_class=Response)
    async def widget() -> Response:
        """The script that puts recommendations on a page."""
        return Response(script, 200, {"cache-control": "max-age=3600"}, "text/javascript")


def _json(value: Any) -> Response:
    return Response(to_json(value), media_type="application/json")
