"""Cutting page views into sessions."""

import numpy as np
import polars as pl

from semwum.core.arrays import Floats, Mask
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
