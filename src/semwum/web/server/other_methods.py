"""Recommending by a method other than the server's own, which may first have to be trained."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from semwum.model import Model
from semwum.recommend import METHOD_NAMES, Recommendation
from semwum.web.server.reloading import LiveModel
from semwum.web.server.schemas import RecommendRequest
from semwum.web.worker import WorkerProcess

SCORE_WITH_POLARS = {"more_like_this"}  # so a forked worker hands even its own method over


def recommend_by(model: Model, method: str, wanted: RecommendRequest) -> list[Recommendation]:
    return model.recommend(
        wanted.pages,
        wanted.top,
        wanted.goal,
        method,
        wanted.dwells,
        only=wanted.only or (),
        revisits=wanted.revisits,
    )


class OtherMethods:
    """Answers one request at a time, on a thread.

    Training may use Polars, which hangs in a forked process. So a forked worker, whose model never
    changes, hands the built-in methods to a new process with a copy of that model.
    """

    def __init__(self, live: LiveModel, own_method: str) -> None:
        self._own_method = own_method
        self._live, self._thread = live, ThreadPoolExecutor(1)
        self._process: WorkerProcess | None = None

    def include(self, method: str) -> bool:
        is_unsafe_here = self._live.is_supervised and method in SCORE_WITH_POLARS
        return method != self._own_method or is_unsafe_here

    async def recommend(
        self, model: Model, method: str, wanted: RecommendRequest
    ) -> list[Recommendation]:
        is_apart = self._live.is_supervised and method in METHOD_NAMES
        task = self._in_process if is_apart else recommend_by
        return await asyncio.wrap_future(self._thread.submit(task, model, method, wanted))

    def _in_process(
        self, model: Model, method: str, wanted: RecommendRequest
    ) -> list[Recommendation]:
        if not (self._process and self._process.alive):
            self._process = WorkerProcess()
            self._process.run(
                _keep, replace(model, blend=None if self._own_method == "blend" else model.blend)
            )
        return self._process.run(_recommend, method, wanted)


# What follows runs in the other process.

_model: Model


def _keep(model: Model) -> None:
    global _model
    _model = model


def _recommend(method: str, wanted: RecommendRequest) -> list[Recommendation]:
    return recommend_by(_model, method, wanted)
