"""Visits in the form that features are computed from: one at a time, or many for training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semwum.arrays import Floats, Ints
from semwum.recommend.blend.table import NONE


class Case(NamedTuple):
    views: list[int]  # in viewing order, and at least one
    seconds: list[float]  # NaN where unknown
    url: str  # of the last view


@dataclass(frozen=True, eq=False)
class Window:
    """The latest different pages of some cases, newest first, as places by cases."""

    pages: Ints  # padded with NONE
    views: Floats
    dwell: Floats  # over the visit's mean dwell; 1 for each view where that is unknown
    lengths: Floats  # the different pages of each whole visit

    @classmethod
    def of(cls, cases: Sequence[Case], most: int) -> "Window":
        visits = [_attention(case) for case in cases]
        places = min(max(2, *map(len, visits)), most)
        blank = [(NONE, 0, 0.0)] * places
        table = np.array([(visit + blank)[:places] for visit in visits]).T
        lengths = np.array([len(visit) for visit in visits], np.float32)
        views, dwell = table[1:].astype(np.float32)
        return cls(table[0].astype(int), views, dwell, lengths)


def _attention(case: Case) -> list[tuple[int, int, float]]:
    timed = [seconds + 1 for seconds in case.seconds if seconds >= 0]
    mean = sum(timed) / len(timed) if timed else 1
    pages: dict[int, tuple[int, int, float]] = {}
    for page, seconds in zip(case.views[::-1], case.seconds[::-1], strict=True):
        _, views, dwell = pages.get(page, (page, 0, 0.0))
        pages[page] = page, views + 1, dwell + ((seconds + 1) / mean if seconds >= 0 else 1)
    return list(pages.values())
