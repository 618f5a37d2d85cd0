"""Cutting page views into sessions."""

import numpy as np
import polars as pl

from semwum.arrays import Floats, Mask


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
    """Views sorted by visitor and time, now with each session's together and its `first` marked."""
    if views["from_table"].any():  # a row with no time stays behind the row before it
        group = ["visitor", "session"]
        place = pl.col("time").forward_fill().backward_fill().over(group, order_by="order")
        views = views.with_columns(place=place if views["time"].has_nulls() else "time")
        views = views.sort(*group, "place", "order")
    times = views["place" if "place" in views else "time"].to_numpy()
    changes = (pl.col(name).ne_missing(pl.col(name).shift()) for name in ("visitor", "session"))
    new = views.select(pl.any_horizontal(changes)).to_series().to_numpy()
    given = views["session"].is_not_null().to_numpy()
    return views.with_columns(first=session_starts(new, np.where(given, 0, times), gap, length))
