"""Cutting page views into sessions."""

import numpy as np
import polars as pl

from semwum.arrays import Floats, Mask
from semwum.sessions.pages import Pages
from semwum.sessions.weighted import Sessions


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


def gathered(views: pl.DataFrame, pages: Pages) -> Sessions:
    """The sessions of views that are cut, oldest first. A table's row order breaks ties."""
    heads = np.flatnonzero(views["first"].to_numpy())
    offsets, times = np.append(heads, len(views)), views["time"].to_numpy()
    starts, ends = np.fmin.reduceat(times, heads), np.fmax.reduceat(times, heads)
    seconds = np.diff(times, append=np.nan)
    seconds[offsets[1:] - 1] = np.nan
    seconds[(starts == ends).repeat(np.diff(offsets))] = np.nan  # one time for all tells no dwell
    firsts = views.select("tie", "visitor")[heads].with_columns(start=starts)
    sessions = Sessions(
        pages=pages,
        offsets=offsets,
        views=views["page"].to_numpy(),
        seconds=seconds,
        starts=starts,
        visitors=firsts["visitor"].to_numpy(),
        sizes=views["bytes"].to_numpy() if views["bytes"].count() else None,
    )
    return sessions.take(firsts.select(pl.arg_sort_by("start", "tie", "visitor"))[:, 0].to_numpy())
