"""Cutting page views into sessions."""

import numpy as np
import polars as pl

from semwum.core.arrays import Floats, Ints, Mask
from semwum.sessions.arrivals import Arrivals
from semwum.sessions.pages import Pages
from semwum.sessions.weighted import Sessions
from semwum.traffic import ADDRESS_BITS_OF_VISITOR


def session_starts(new_visitor: Mask, times: Floats, gap: float, length: float) -> Mask:
    """Which views open a session, given views by visitor and time.

    A visitor's views form one session until a gap passes `gap` or the session passes `length`.
    """
    steps = np.nan_to_num(np.diff(times, prepend=times[:1]))
    starts = new_visitor | (steps > gap)
    clock = np.round(np.where(starts, 0, steps) * 1000).cumsum()  # whole milliseconds add exactly
    heads = np.flatnonzero(starts)
    ends = np.append(heads[1:], len(times))[: len(heads)]
    while len(heads):  # each round cuts one session off every run that is still too long
        heads = clock.searchsorted(clock[heads] + length * 1000, side="right")
        heads, ends = heads[heads < ends], ends[heads < ends]
        starts[heads] = True
    return starts


def cut(views: pl.DataFrame, gap: float, length: float) -> pl.DataFrame:
    """Views by visitor and time, now with each session's together and its `first` marked.

    A table's sessions stand as given. One goes on in another table unless `length` has passed.
    """
    moment, table = pl.col("time"), pl.col("order") // 2**32
    group = ["visitor", "session"]
    if (views["role"] == "event").any():
        if views["time"].has_nulls():  # a row with no time stays behind the row before it
            moment = moment.forward_fill().backward_fill().over(*group, table, order_by="order")
        views = views.sort(*group, moment, pl.when(role="event").then("order"), maintain_order=True)
    views = views.with_columns(moment=moment)
    changes = [pl.col(name).ne_missing(pl.col(name).shift()) for name in group]
    is_apart = (pl.col("moment").diff() > length).fill_null(True)
    is_reused = pl.col("session").is_not_null() & (table != table.shift()) & is_apart
    new = views.select(pl.any_horizontal(*changes, is_reused).fill_null(True)).to_series()
    times = np.where(views["session"].is_not_null().to_numpy(), 0, views["moment"].to_numpy())
    return views.with_columns(first=session_starts(new.to_numpy(), times, gap, length))


def visitor_digests() -> pl.Expr:
    """Each view's visitor, with its last bits replaced by its address's."""
    values = 2**ADDRESS_BITS_OF_VISITOR
    return pl.col("visitor") // values * values + pl.col("address") % values


def any_view(views: pl.DataFrame, flag: str) -> Mask:
    """Whether each session of views that are cut has a view with this flag."""
    heads = np.flatnonzero(views["first"].to_numpy())
    return np.logical_or.reduceat(views[flag].to_numpy(), heads)


def oldest_first(views: pl.DataFrame) -> Ints:
    """The sessions of views that are cut, in order of time. A table's row order breaks ties."""
    heads = np.flatnonzero(views["first"].to_numpy())
    starts = np.fmin.reduceat(views["time"].to_numpy(), heads)
    firsts = views.select("role", "order", "address", "agent", "visitor")[heads]
    ties = pl.when(role="event").then("order"), "address", "agent", "visitor"
    return firsts.select(pl.arg_sort_by(pl.Series(starts), *ties)).to_series().to_numpy()


def gathered(views: pl.DataFrame, pages: Pages, arrivals: Arrivals | None) -> Sessions:
    """The sessions of views that are cut, in the views' order."""
    heads = np.flatnonzero(views["first"].to_numpy())
    offsets, times = np.append(heads, len(views)), views["time"].to_numpy()
    starts, ends = np.fmin.reduceat(times, heads), np.fmax.reduceat(times, heads)
    seconds = _dwells(views)
    seconds[(starts == ends).repeat(np.diff(offsets))] = np.nan  # one time for all tells no dwell
    # A session's first view is its own, even if a pause on a page of links came before it.
    via_widget = views.get_column("via_widget", default=pl.Series([False])) & ~views["first"]
    zones = views["offset"].backward_fill().fill_null(0)[heads]  # a restored view has none
    return Sessions(
        pages=pages,
        offsets=offsets,
        views=views["page"].to_numpy(),
        seconds=seconds,
        starts=starts,
        utc_offsets=zones.to_numpy() if (zones != 0).any() else None,
        visitors=views.select(visitor_digests()).to_series().to_numpy()[heads],
        sizes=views["bytes"].to_numpy() if views["bytes"].count() else None,
        arrivals=arrivals,
        via_widget=via_widget.fill_null(False).to_numpy() if via_widget.any() else None,
        signed_in=any_view(views, "signed_in") if views["signed_in"].any() else None,
        went_on=any_view(views, "went_on") if views["went_on"].any() else None,
    )


def _dwells(views: pl.DataFrame) -> Floats:
    """The seconds from each view to the next of its session that has a known time, or NaN."""
    is_untimed = views.get_column("untimed", default=pl.Series([False])).fill_null(False)
    time, session = pl.when(~is_untimed).then("time"), pl.col("first").cum_sum()
    next_session, next_time = (
        pl.when(time.is_not_null()).then(one).shift(-1).backward_fill() for one in (session, time)
    )
    dwells = views.select(pl.when(next_session == session).then(next_time - time))
    return dwells.to_series().to_numpy(writable=True)


def page_sizes(views: pl.DataFrame, pages: int) -> Floats:
    """The median of each page's full responses, or NaN."""
    medians = views.group_by("page").agg(pl.median("bytes"))
    sizes = np.full(pages, np.nan)
    sizes[medians["page"].to_numpy()] = medians["bytes"].to_numpy()
    return sizes
