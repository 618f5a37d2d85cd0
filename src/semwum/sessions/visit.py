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
    """What someone who wants recommendations has viewed so far.

    Parameters
    ----------
    pages : Pages
        The model's pages. `pages.urls` has the URL of each page number.
    urls : sequence of str
        The viewed URLs as they were given, in viewing order.
    views : array of int
        The page number of each, or -1 if it is no public page of the model.
    seconds : array of float
        The time spent on each, or NaN if it is unknown.
    revisits : bool
        Whether the viewed pages may be recommended.

    Examples
    --------
    >>> import semwum
    >>> pages = semwum.load("site.semwum").sessions.pages
    >>> known, unknown = Visit.of(pages, ["/admissions/", "/no-such-page"]).views.tolist()
    >>> pages.urls[known], unknown
    ('/admissions/', -1)
    """

    pages: Pages
    urls: Sequence[str]
    views: Ints
    seconds: Floats
    revisits: bool = False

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
