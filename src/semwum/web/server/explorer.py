"""The routes for the site's owner: the explorer, the report and the profiles."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from semwum.model import Model, titled_profiles
from semwum.rdf import bundled_queries
from semwum.recommend import recommenders
from semwum.web.links import most_viewed
from semwum.web.rendering import asset, render
from semwum.web.server import schemas
from semwum.web.server.reloading import LiveModel, LoadedModel
from semwum.web.server.settings import ServerSettings
from semwum.web.worker import WorkerProcess

SUGGESTED_PAGES = 5_000
REPORT_WAIT_SECONDS = 3  # seconds, before a page says that the report is on its way


class ReportCache:
    """The report of the latest model, made in another process when it is first wanted."""

    def __init__(self, quality: bool) -> None:
        self._quality, self._thread = quality, ThreadPoolExecutor(1)
        self._latest: tuple[int, Future[str]] | None = None
        self._worker: WorkerProcess | None = None

    def get(self, edition: LoadedModel) -> Future[str]:
        if not self._latest or self._latest[0] != edition.number:
            self._latest = edition.number, self._thread.submit(self._make, edition.model)
        return self._latest[1]

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        if self._worker:
            self._worker.close()

    def _make(self, model: Model) -> str:
        from semwum.web.report import report_html

        self._worker = WorkerProcess()
        try:
            make = partial(report_html, quality=self._quality, served=True)
            return self._worker.run(make, replace(model, blend=None))
        finally:
            self._worker.close()


def add_explorer_routes(
    routes: APIRouter, live: LiveModel, reports: ReportCache, settings: ServerSettings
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
            methods=list(dict.fromkeys([settings.method, *recommenders])),
            queries=bundled_queries(),
            query_seconds=settings.query_seconds,
        )
        return HTMLResponse(page)

    @routes.get("/report", include_in_schema=False)
    def report() -> Response:
        made = reports.get(live.edition)
        if wait([made], REPORT_WAIT_SECONDS).done:
            return HTMLResponse(made.result())
        return HTMLResponse(render("waiting.html", served=True), 202, {"refresh": "1"})

    @routes.get("/profiles")
    async def profiles() -> list[dict[str, Any]]:
        """Every profile, with its label, share, pages and concepts."""
        return titled_profiles(live.edition.model.profiles, live.edition.links.titles)

    @routes.get("/profile", openapi_extra=schemas.query_parameters("page"))
    async def profile(request: Request) -> list[dict[str, Any]]:
        """Each profile's `id`, `label` and `probability` for this visit, likeliest first."""
        model = live.edition.model
        chances = model.audiences.membership(model.visit(schemas.parse_query(request).pages).views)
        ranked = sorted(zip(chances.tolist(), model.profiles, strict=True), key=lambda p: -p[0])
        return [{"id": p.id, "label": p.label, "probability": chance} for chance, p in ranked]
