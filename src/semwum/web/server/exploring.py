"""What the site's owner may see: the explorer, the report and the profiles."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from semwum.model import Model
from semwum.profiles import Profile
from semwum.rdf import bundled_queries
from semwum.recommend.methods import METHODS
from semwum.web.links import most_viewed
from semwum.web.pages import asset, render
from semwum.web.server import asks
from semwum.web.server.live import Edition, LiveModel
from semwum.web.server.settings import ServerSettings
from semwum.web.sidecar import Sidecar

SUGGESTED_PAGES = 5_000
REPORT_PATIENCE = 3  # seconds, before a page says that the report is on its way


class Reports:
    """The report of the latest model, made in another process when it is first wanted."""

    def __init__(self, quality: bool) -> None:
        self._quality, self._thread = quality, ThreadPoolExecutor(1)
        self._latest: tuple[int, Future[str]] | None = None
        self._sidecar: Sidecar | None = None

    def of(self, edition: Edition) -> Future[str]:
        if not self._latest or self._latest[0] != edition.number:
            self._latest = edition.number, self._thread.submit(self._make, edition.model)
        return self._latest[1]

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        if self._sidecar:
            self._sidecar.close()

    def _make(self, model: Model) -> str:
        from semwum.web.report import report_html

        self._sidecar = Sidecar()
        try:
            make = partial(report_html, quality=self._quality, served=True)
            return self._sidecar.run(make, replace(model, blend=None))
        finally:
            self._sidecar.close()


def add_exploring(
    routes: APIRouter, live: LiveModel, reports: Reports, settings: ServerSettings
) -> None:
    @routes.get("/", include_in_schema=False)
    def explorer() -> HTMLResponse:
        model = live.edition.model
        page = render(
            "explorer.html",
            [asset("explorer.js")],
            served=True,
            model=model,
            pages=most_viewed(model.sessions)[:SUGGESTED_PAGES],
            methods=list(dict.fromkeys([settings.method, "blend", *METHODS])),
            queries=bundled_queries(),
            query_seconds=settings.query_seconds,
        )
        return HTMLResponse(page)

    @routes.get("/report", include_in_schema=False)
    def report() -> Response:
        made = reports.of(live.edition)
        if wait([made], REPORT_PATIENCE).done:
            return HTMLResponse(made.result())
        return HTMLResponse(render("waiting.html", served=True), 202, {"refresh": "1"})

    @routes.get("/profiles")
    async def profiles() -> list[Profile]:
        """Who visits, and for what."""
        return live.edition.model.profiles

    @routes.get("/profile", openapi_extra=asks.query_parameters("page"))
    async def profile(request: Request) -> list[dict[str, Any]]:
        """Each profile's `id`, `label` and `probability` for this visit, likeliest first."""
        model = live.edition.model
        chances = model.audiences.membership(model.visit(asks.ask_of_query(request).pages).views)
        ranked = sorted(zip(chances.tolist(), model.profiles, strict=True), key=lambda p: -p[0])
        return [{"id": p.id, "label": p.label, "probability": chance} for chance, p in ranked]
