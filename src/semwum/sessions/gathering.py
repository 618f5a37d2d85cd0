"""Gathering the parts of views that are cut into the arrays of `Sessions`."""

from dataclasses import replace

import numpy as np
import polars as pl

from semwum.core.arrays import Floats, Ints, offsets_of, spans
from semwum.runtime.parts import Parts
from semwum.sessions.arrivals import Arrivals
from semwum.sessions.continuation import serial_numbers, trip_hosts, with_visits
from semwum.sessions.cutting import visitor_digests
from semwum.sessions.pages import Pages
from semwum.sessions.weighted import Sessions
from semwum.traffic import as_entered

_FIRST, _TIME = pl.col("first"), pl.col("time")


def gather_sessions(views: Parts, arrivals: Parts, pages: Pages) -> tuple[Sessions, Parts]:
    """The sessions of views that are cut, oldest first; and each view's place in them, as `view`.

    `arrivals` has a row for each session. A table's row order breaks ties in time.
    """
    entered = views.pipe(as_entered)
    firsts = entered.filter(_FIRST).select("visitor", "moment", "order", "referrer_host")
    arrivals = firsts.map(with_visits, arrivals, trip_hosts(entered))
    counts = list(arrivals.select("head").results(len))
    described = views.select(
        *("first", "time", "offset", "visitor", "address", "agent", "signed_in", "went_on"),
        row=pl.when(role="event").then("order"),
    ).concat(_described)
    by_time = pl.arg_sort_by("start", "row", "address", "agent", "visitor")
    order, lengths = (
        described.select(by_time).to_series().to_numpy(),
        described["length"].to_numpy(),
    )
    offsets, heads = offsets_of(lengths[order]), np.empty(len(order), np.int64)
    heads[order] = offsets[:-1]
    ends = np.cumsum(counts)[:-1]
    places = Parts.of(
        pl.DataFrame({"view": spans(*of_part)}, {"view": pl.UInt32})
        for of_part in zip(np.split(heads, ends), np.split(lengths, ends), strict=True)
    )
    shown, seconds, sizes, via_widget = _of_views(views, places, offsets[-1])

    described = described.drop("row", "agent", "length")[order]
    began = arrivals.concat()[order]
    visits = began.drop_in_place("head").to_numpy() + np.append(0, ends).repeat(counts)[order]
    zones, signed_in, went_on = (
        described[name].to_numpy() for name in ("offset", "signed_in", "went_on")
    )
    sessions = Sessions(
        pages=replace(pages, sizes=page_sizes(shown, sizes, len(pages))),
        offsets=offsets,
        views=shown,
        seconds=seconds,
        starts=described["start"].to_numpy(),
        utc_offsets=zones if zones.any() else None,
        visitors=described.select(visitor_digests()).to_series().to_numpy(),
        sizes=None if np.isnan(sizes).all() else sizes,
        arrivals=Arrivals.of(began),
        via_widget=via_widget if via_widget.any() else None,
        signed_in=signed_in if signed_in.any() else None,
        went_on=went_on if went_on.any() else None,
        visit_numbers=serial_numbers(visits),
        visitor_numbers=serial_numbers(described["visitor"].to_numpy()),
    )
    return sessions.recounted(), places


def _described(views: pl.DataFrame) -> pl.DataFrame:
    """A row for each of a part's sessions."""
    heads = np.flatnonzero(views["first"].to_numpy())
    firsts = views.select("row", "address", "agent", "visitor", pl.col("offset").fill_null(0))
    return firsts[heads].with_columns(
        start=np.fmin.reduceat(views["time"].to_numpy(), heads),
        length=np.diff(heads, append=len(views)).astype(np.int32),
        signed_in=np.logical_or.reduceat(views["signed_in"].to_numpy(), heads),
        went_on=np.logical_or.reduceat(views["went_on"].to_numpy(), heads),
    )


def _of_views(views: Parts, places: Parts, count: int) -> list[np.ndarray]:
    """The page, the dwell and the size of each view, and whether the widget led to it."""
    arrays = [np.empty(count, kind) for kind in (np.int32, np.float64, np.float32, bool)]
    views = views.select("first", "time", "page", "bytes", "untimed", "^via_widget$")
    for part in views.results(_facts, places):
        at = part.drop_in_place("view").to_numpy()
        for array, column in zip(arrays, part, strict=True):
            array[at] = column.to_numpy()
    return arrays


def _facts(views: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    # A session's first view is its own, even if a pause on a page of links came before it.
    via_widget = pl.col("via_widget").fill_null(False) & ~_FIRST if "via_widget" in views else False
    seconds = pl.Series("seconds", _dwells(views))
    return views.select("page", seconds, "bytes", via_widget=via_widget).hstack(places)


def _dwells(views: pl.DataFrame) -> Floats:
    """The seconds from each view to the next of its session that has a known time, or NaN."""
    time, session = pl.when(pl.col("untimed").ne_missing(True)).then(_TIME), _FIRST.cum_sum()
    next_session, next_time = (
        pl.when(time.is_not_null()).then(one).shift(-1).backward_fill() for one in (session, time)
    )
    dwells = views.select(pl.when(next_session == session).then(next_time - time))
    seconds, times = dwells.to_series().to_numpy(writable=True), views["time"].to_numpy()
    heads = np.flatnonzero(views["first"].to_numpy())
    is_instant = np.fmin.reduceat(times, heads) == np.fmax.reduceat(times, heads)
    seconds[is_instant.repeat(np.diff(heads, append=len(views)))] = np.nan  # it tells no dwell
    return seconds


def page_sizes(views: Ints, sizes: Floats, pages: int) -> Floats:
    """The median of each page's full responses, or NaN."""
    table = pl.DataFrame({"page": views, "bytes": sizes}, nan_to_null=True)
    medians = table.group_by("page").agg(pl.median("bytes"))
    found = np.full(pages, np.nan)
    found[medians["page"].to_numpy()] = medians["bytes"].to_numpy()
    return found
