"""Visits in the form that features are computed from: one for an answer, or many for training."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semwum.core.arrays import Floats, Ints
from semwum.recommend.blend.constants import QUERY_VIEWS, RECENT_PAGES
from semwum.recommend.blend.index import NONE
from semwum.sessions import Visit

LAST, PREVIOUS = 0, 1  # positions in a visit, which are counted back from its end


class Queries(NamedTuple):
    """The latest different pages of some visits, padded with NONE to at least two positions."""

    pages: Ints  # positions by queries
    views: Floats  # of each of those pages in its visit; 0 for NONE
    view_before: Ints  # for each query, the page of its last view but one
    urls: Sequence[str]  # and the URL of its last view

    @classmethod
    def of(cls, visit: Visit) -> "Queries":
        latest = visit.views[::-1][:QUERY_VIEWS].tolist()
        counts = Counter(latest)
        pages = [*counts, NONE][: min(max(len(counts), 2), RECENT_PAGES)]
        counts[NONE] = 0
        views = np.array([counts[page] for page in pages], np.float32)[:, None]
        return cls(
            np.array(pages)[:, None], views, np.array(latest[1:2] or [NONE]), visit.urls[-1:]
        )

    @classmethod
    def of_views(cls, views: Ints, urls: Sequence[str] = ()) -> "Queries":
        """Many at once, from two or more positions by queries of their latest views."""
        same = views[:, None] == views
        is_latest = same.argmax(axis=0) == np.arange(len(views))[:, None]
        at = (~is_latest).argsort(axis=0, kind="stable")[:RECENT_PAGES], np.arange(views.shape[1])
        pages = np.where(is_latest, views, NONE)[at]
        counts = same.sum(axis=0, dtype=np.float32)[at] * (pages != NONE)
        return cls(pages, counts, views[PREVIOUS], urls)
