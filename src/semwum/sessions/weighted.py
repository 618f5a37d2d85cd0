"""Weighted sessions: the type that every later stage works on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy  # its `sparse` loads on first use, which reading logs never comes to

from semwum.core.arrays import Floats, Ints, Mask, batches, offsets_of, spans
from semwum.sessions.arrivals import Arrivals
from semwum.sessions.pages import UNKNOWN, Pages
from semwum.sessions.significance import significance
from semwum.traffic import MIN_VISITORS
from semwum.urls import page_key

BLOCK = 100_000  # sessions that a step with large temporary arrays works on at once


@dataclass(frozen=True, eq=False, repr=False)
class Sessions:
    """Sessions, oldest first, with their views laid end to end in viewing order.

    `read_sessions` and `Model.sessions` give them, and `Model.to_frame` shows them as a table.

    Examples
    --------
    >>> Sessions.of([["/a", "/b"], ["/a"]])
    <2 sessions of 3 views over 2 pages>
    """

    pages: Pages
    offsets: Ints  # session i is views[offsets[i] : offsets[i + 1]]
    views: Ints  # the page of each view
    seconds: Floats  # the dwell of each view; NaN where unknown, as for a session's last
    starts: Floats  # Unix time of each session; NaN where unknown
    visitors: Ints  # a digest of each session's visitor; a model keeps its last byte
    sizes: Floats | None = None  # the bytes of each view, or NaN; a model does not keep them
    arrivals: Arrivals | None = None  # how each began; None if no referrer or agent was logged
    via_widget: Mask | None = None  # whether the widget led to each view; None if it led to none
    signed_in: Mask | None = None  # whether each session enters a private section; None if none do
    went_on: Mask | None = None  # whether each opens a file or an excluded page; None if none do
    # Serial numbers for each session's visit, which goes on after a pause, and for its visitor.
    visit_numbers: Ints | None = None
    visitor_numbers: Ints | None = None
    utc_offsets: Floats | None = None  # of the site's clock at each start; None if that is UTC

    @classmethod
    def of(cls, paths: Iterable[Sequence[str]]) -> Sessions:
        """Sessions from lists of URLs, each by a visitor of its own and with no times.

        Parameters
        ----------
        paths
            For each session, its URLs in viewing order.

        Returns
        -------
        Sessions

        Examples
        --------
        >>> Sessions.of([["/a", "/a/", "/b"]]).lengths.tolist()
        [3]
        """
        paths = list(paths)
        urls = [url for path in paths for url in path]
        pages = Pages.of(list({page_key(url): url for url in urls}.values()))
        return cls(
            pages=pages,
            offsets=offsets_of(np.array([len(path) for path in paths], int)),
            views=pages.find(urls),
            seconds=np.full(len(urls), np.nan),
            starts=np.full(len(paths), np.nan),
            visitors=np.arange(len(paths), dtype=np.uint64),
        ).recounted()

    def __len__(self) -> int:
        return len(self.starts)

    def __repr__(self) -> str:
        return (
            f"<{len(self):,} sessions of {len(self.views):,} views over {len(self.pages):,} pages>"
        )

    @property
    def addresses(self) -> Ints:
        """The last bits of each session's visitor. Different values are different addresses."""
        return self.visitors.astype(np.uint16)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def rows(self) -> Ints:
        """The session of each view."""
        return np.arange(len(self)).repeat(self.lengths)

    @cached_property
    def view_counts(self) -> Ints:
        """The views of each page."""
        return np.bincount(self.views, minlength=len(self.pages))

    @cached_property
    def session_counts(self) -> Ints:
        """How many sessions view each page."""
        visited = (np.ones(len(self.views), bool), self.views.copy(), self.offsets.copy())
        matrix = scipy.sparse.csr_array(visited, shape=(len(self), len(self.pages)))
        matrix.sum_duplicates()
        return np.bincount(matrix.indices, minlength=len(self.pages))

    @cached_property
    def weights(self) -> scipy.sparse.csr_array:
        """Significance, sessions by pages."""
        if len(self) > BLOCK:
            parts = batches(np.arange(len(self)), BLOCK)
            return scipy.sparse.vstack([self.take(part).weights for part in parts], format="csr")
        sizes = self.pages.effective_sizes
        rows, pages, values = significance(self.rows, self.views, self.seconds, sizes)
        offsets = offsets_of(np.bincount(rows, minlength=len(self)))
        entries = values, pages.astype(np.int32), offsets.astype(np.int32)
        return scipy.sparse.csr_array(entries, shape=(len(self), len(self.pages)))

    @property
    def viewed(self) -> scipy.sparse.csr_array:
        """Sessions by pages: 1 for each page that a session has."""
        weights = self.weights
        entries = np.ones(weights.nnz, np.float32), weights.indices, weights.indptr
        return scipy.sparse.csr_array(entries, weights.shape)

    @cached_property
    def distinct(self) -> Ints:
        """How many different pages each session has."""
        return np.diff(self.weights.indptr)

    def path(self, session: int) -> Ints:
        """One session's pages, in viewing order."""
        return self.views[self.offsets[session] : self.offsets[session + 1]]

    @property
    def local_starts(self) -> Floats:
        """The `starts` by the site's own clock, so that whole days of them are the site's days."""
        return self.starts if self.utc_offsets is None else self.starts + self.utc_offsets

    def take(self, chosen: Ints | Mask) -> Sessions:
        """Some of the sessions, over the same pages."""
        lengths = self.lengths[chosen]
        at = spans(self.offsets[:-1][chosen], lengths)
        return replace(
            self,
            offsets=offsets_of(lengths),
            views=self.views[at],
            seconds=self.seconds[at],
            starts=self.starts[chosen],
            utc_offsets=None if self.utc_offsets is None else self.utc_offsets[chosen],
            visitors=self.visitors[chosen],
            sizes=None if self.sizes is None else self.sizes[at],
            arrivals=self.arrivals and self.arrivals.take(chosen),
            via_widget=None if self.via_widget is None else self.via_widget[at],
            signed_in=None if self.signed_in is None else self.signed_in[chosen],
            went_on=None if self.went_on is None else self.went_on[chosen],
            visit_numbers=None if self.visit_numbers is None else self.visit_numbers[chosen],
            visitor_numbers=None if self.visitor_numbers is None else self.visitor_numbers[chosen],
        )

    def without_widget_views(self) -> tuple[Sessions, Ints]:
        """The parts of sessions that the widget did not cause, and the session that each is from.

        A session is cut at each view that a widget's link led to, and at any return to that page,
        so that its neighbours do not seem to follow each other.
        """
        if self.via_widget is None:
            return self, np.arange(len(self))
        places, pairs = np.arange(len(self.views)), self.rows * len(self.pages) + self.views
        pairs = np.unique(pairs, return_inverse=True)[1]
        first_click = np.full(len(places), len(places))
        np.minimum.at(first_click, pairs[self.via_widget], places[self.via_widget])
        is_kept = places < first_click[pairs]
        opens = np.roll(~is_kept, 1)
        opens[self.offsets[:-1]] = True
        heads, offsets = places[opens & is_kept], np.flatnonzero(np.append(opens[is_kept], True))
        origins, seconds = self.rows[heads], self.seconds[is_kept]
        seconds[offsets[1:] - 1] = np.nan
        elapsed = np.append(0, np.nan_to_num(self.seconds).cumsum())
        parts = Sessions(
            pages=self.pages,
            offsets=offsets,
            views=self.views[is_kept],
            seconds=seconds,
            starts=self.starts[origins] + (elapsed[heads] - elapsed[self.offsets[origins]]),
            visitors=self.visitors[origins],
            sizes=None if self.sizes is None else self.sizes[is_kept],
            arrivals=self.arrivals and self.arrivals.take(origins),
            signed_in=None if self.signed_in is None else self.signed_in[origins],
        )
        order = np.argsort(parts.starts, kind="stable")
        return parts.take(order), origins[order]

    def over(self, pages: Pages) -> Sessions:
        """The same sessions, over a vocabulary that begins with their own."""
        return replace(self, pages=pages)

    def numbered_as(self, pages: Pages) -> Sessions:
        """The same sessions, with their pages in the order of `pages` if that has them all."""
        places = pages.find_digests(self.pages.digests)
        if (places == UNKNOWN).any():
            return self
        order = places.argsort()
        views = order.argsort().astype(self.views.dtype)[self.views]
        return replace(self, pages=self.pages.take(order), views=views)

    @cached_property
    def address_counts(self) -> Ints:
        """From how many different addresses each page was viewed."""
        at = self.views, self.addresses.repeat(self.lengths)
        seen_from = scipy.sparse.csr_array(
            (np.ones(len(self.views), bool), at), (len(self.pages), 1 << 16)
        )
        return np.diff(seen_from.indptr)

    def recounted(self) -> Sessions:
        """The same sessions over only the pages that they view, with visitors counted afresh."""
        viewed = self.view_counts > 0
        views = (viewed.cumsum(dtype=np.int32) - 1)[self.views]
        pages = replace(self.pages, shared=self.address_counts >= MIN_VISITORS)
        return replace(self, pages=pages.take(np.flatnonzero(viewed)), views=views)
