"""Visits in the form that features are computed from: one for an answer, or many for training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semwum.core.arrays import Floats, Ints, Mask
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.index import NONE
from semwum.sessions import Visit

LAST, PREVIOUS = 0, 1  # positions in a visit, which are counted back from its end


class Queries(NamedTuple):
    views: Ints  # positions by queries: the latest views, padded with NONE to two or more
    urls: Sequence[str] = ()  # of each query's last view, for cold starts

    @classmethod
    def of(cls, visits: Sequence[Visit]) -> "Queries":
        longest = min(max(2, *(len(visit.views) for visit in visits)), const.QUERY_VIEWS)
        views = np.full((longest, len(visits)), NONE)
        for at, visit in enumerate(visits):
            views[: len(visit.views), at] = visit.views[: -longest - 1 : -1]
        return cls(views, [visit.urls[-1] for visit in visits])


class RecentPages:
    """The `most` latest different pages of some queries, as positions by queries."""

    def __init__(self, queries: Queries, most: int) -> None:
        views = queries.views
        same = views[:, None] == views
        is_later = same.argmax(axis=0) == np.arange(len(views))[:, None]
        latest = np.where(is_later, views, NONE)
        at = (~is_later).argsort(axis=0, kind="stable")[:most], np.arange(views.shape[1])
        self.pages: Ints = latest[at]  # padded with NONE
        self.known: Mask = self.pages != NONE
        self.views: Floats = np.add.reduce(same, dtype=np.float32)[at] * self.known  # of each page
        self.lengths: Floats = np.add.reduce(latest != NONE, dtype=np.float32)  # different pages
