"""The active session: what someone who wants recommendations has viewed so far."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # its `sparse` loads on first use, which reading logs never comes to

from semwum.core.arrays import Floats, Ints
from semwum.core.errors import SemwumError
from semwum.sessions.pages import UNKNOWN, Pages
from semwum.sessions.significance import significance

MAX_VIEWS = 10_000


@dataclass(frozen=True, eq=False)
class Visit:
    pages: Pages
    urls: Sequence[str]  # as given, in viewing order
    views: Ints  # the public page of each, or UNKNOWN
    seconds: Floats  # the dwell of each, or NaN
    revisits: bool = False  # whether its own pages may be recommended to it

    @classmethod
    def of(
        cls,
        pages: Pages,
        urls: Sequence[str],
        seconds: Sequence[float] = (),
        revisits: bool = False,
    ) -> Visit:
        """`seconds` are the dwell times of the first pages; NaN or None is an unknown one."""
        if len(urls) > MAX_VIEWS:
            raise SemwumError(f"A visit has at most {MAX_VIEWS:,} pages. Give the latest ones.")
        if len(seconds) > len(urls):
            raise SemwumError(
                f"There are {len(seconds)} dwell times for {len(urls)} pages. "
                "Give at most one for each page, in the same order."
            )
        padded = np.array([*seconds, *[np.nan] * (len(urls) - len(seconds))], float)
        if any(dwell < 0 or dwell == np.inf for dwell in padded[: len(seconds)]):
            raise SemwumError("A dwell time is a number of seconds, zero or more.")
        return cls(pages, urls, pages.resolve(urls), padded, revisits)

    @classmethod
    def each_alone(cls, pages: Pages, urls: Sequence[str]) -> list[Visit]:
        """A visit of one page for each URL."""
        views, unknown = pages.resolve(urls), np.array([np.nan])
        return [cls(pages, [url], views[at : at + 1], unknown) for at, url in enumerate(urls)]

    @cached_property
    def weights(self) -> scipy.sparse.csr_array:
        """The significance of its known pages, as one row."""
        known = self.views != UNKNOWN
        views = self.views[known]
        _, pages, values = significance(
            np.zeros_like(views), views, self.seconds[known], self.pages.effective_sizes
        )
        return scipy.sparse.csr_array((values, pages, [0, len(pages)]), shape=(1, len(self.pages)))
