"""Visits in the form that features are computed from: one for an answer, or many for training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semwum.core.arrays import Floats, Ints
from semwum.recommend.blend.index import NONE
from semwum.sessions import Visit

LAST, PREVIOUS = 0, 1  # positions in RecentPages


class Query(NamedTuple):
    views: list[int]  # pages in viewing order, and at least one
    seconds: list[float]  # the dwell of each; NaN where unknown
    url: str  # of the last view

    @classmethod
    def of(cls, visit: Visit) -> "Query":
        return cls(visit.views.tolist(), visit.seconds.tolist(), visit.urls[-1])


@dataclass(frozen=True, eq=False)
class RecentPages:
    """The latest different pages of some queries, as positions by queries.

    Position 0 is the last page viewed. There are at least two positions, padded with NONE.
    """

    pages: Ints
    views: Floats  # of the page in the visit
    dwell: Floats  # their total, in units of the visit's mean dwell; an unknown one counts 1
    lengths: Floats  # for each query, the different pages of the whole visit

    @classmethod
    def of(cls, queries: Sequence[Query], most: int) -> "RecentPages":
        visits = [_page_totals(query) for query in queries]
        positions = min(max(2, *map(len, visits)), most)
        padding = [(NONE, 0, 0.0)] * positions
        table = np.array([(visit + padding)[:positions] for visit in visits]).T
        lengths = np.array([len(visit) for visit in visits], np.float32)
        views, dwell = table[1:].astype(np.float32)
        return cls(table[0].astype(int), views, dwell, lengths)


def _page_totals(query: Query) -> list[tuple[int, int, float]]:
    """(page, views, relative dwell) for each different page, latest first."""
    timed = [seconds + 1 for seconds in query.seconds if seconds >= 0]
    mean = sum(timed) / len(timed) if timed else 1
    totals: dict[int, tuple[int, int, float]] = {}
    for page, seconds in zip(query.views[::-1], query.seconds[::-1], strict=True):
        _, views, dwell = totals.get(page, (page, 0, 0.0))
        totals[page] = page, views + 1, dwell + ((seconds + 1) / mean if seconds >= 0 else 1)
    return list(totals.values())
