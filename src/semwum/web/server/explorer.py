"""The routes for the site's owner: the explorer, the report and the profiles."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from semwum.model import Model, titled_profiles
from semwum.rdf import bundled_queries
from semwum.recommend import MethodSpec, recommenders
from semwum.sessions import UNKNOWN, Visit
from semwum.web.rendering import asset, render
from semwum.web.server import schemas
from semwum.web.server.reloading import LiveModel, LoadedModel
from semwum.web.server.settings import ServerSettings
from semwum.web.worker import WorkerProcess

_SCRIPTS = ("explorer.js", "explorer_suggestions.js", "explorer_session.js", "explorer_sparql.js")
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
            return self._worker.run(make, replace(model))  # without what it has cached
        finally:
            self._worker.close()


def add_explorer_routes(
    routes: APIRouter, live: LiveModel, reports: ReportCache, settings: ServerSettings
) -> None:
    @routes.get("/", include_in_schema=False)
    def explorer() -> HTMLResponse:
        edition, methods = live.edition, dict.fromkeys([settings.method, *recommenders])
        page = render(
            "explorer.html",
            [asset(name) for name in _SCRIPTS],
            served=True,
            explorer_style=asset("explorer.css"),
            model=edition.model,
            edition=f"{edition.number} {edition.loaded_text}",
            methods={name: MethodSpec(name).summary for name in methods},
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
        return titled_profiles(live.edition.model.profiles, live.edition.titles)

    @routes.get("/profile", openapi_extra=schemas.query_parameters("page"))
    async def profile(request: Request) -> list[dict[str, Any]]:
        """Each profile's `id`, `label` and `probability` for this visit, likeliest first."""
        model = live.edition.model
        return _memberships(model, model.visit(schemas.parse_query(request).pages))

    @routes.get("/visit", openapi_extra=schemas.query_parameters("page"))
    async def visit(request: Request) -> dict[str, Any]:
        """The pages' `titles`, null for an unknown one; and the `profiles`, if any is known."""
        edition = live.edition
        visit = edition.model.visit(schemas.parse_query(request).pages)
        titles = [
            None if page == UNKNOWN else edition.titles([visit.pages.urls[page]])[0]
            for page in visit.views.tolist()
        ]
        profiles = _memberships(edition.model, visit) if any(titles) else []
        return {"titles": titles, "profiles": profiles}

    @routes.get("/pages")
    def pages(text: schemas.SearchText = "") -> list[dict[str, Any]]:
        """The public pages whose titles or URLs best match a text."""
        return live.edition.search.find(text)


def _memberships(model: Model, visit: Visit) -> list[dict[str, Any]]:
    chances = model.audiences.membership(visit.views).tolist()
    ranked = sorted(zip(chances, model.profiles, strict=True), key=lambda pair: -pair[0])
    return [{"id": p.id, "label": p.label, "probability": chance} for chance, p in ranked]
