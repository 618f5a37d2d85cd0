"""Sessions as an event table that reads back the same."""

import numpy as np
import polars as pl

from semwum.sessions.weighted import Sessions


def view_times(sessions: Sessions) -> pl.Series:
    """When each view began, in UTC; null where its session has no time."""
    rows = sessions.rows
    dwell = np.round(np.nan_to_num(sessions.seconds) * 1e6).astype(np.int64)
    elapsed = dwell.cumsum() - dwell
    starts = (pl.Series(sessions.starts).fill_nan(None) * 1e6).round().cast(pl.Int64)
    times = starts[rows] + pl.Series(elapsed - elapsed[sessions.offsets[rows]])
    return times.cast(pl.Datetime("us", "UTC")).rename("time")


def event_table(sessions: Sessions) -> pl.DataFrame:
    """A row for each view: `session`, `visitor` (a digest), `time`, `page` and `bytes`.

    A view whose time is not known has none, unless that is so of all but the last of its session.
    """
    rows, views = sessions.rows, sessions.views
    visitors = pl.Series(
        [f"v{digest:016x}" for digest in sessions.visitors.tolist()], dtype=pl.String
    )
    sizes = pl.Series(sessions.pages.sizes[views] if sessions.sizes is None else sessions.sizes)
    # A view with no dwell, before a later one, was restored from that one's referrer.
    is_untimed = np.isnan(sessions.seconds) & (np.append(rows[1:], -1) == rows)
    is_untimed &= (np.bincount(rows, sessions.seconds >= 0) > 0)[rows]
    return pl.DataFrame(
        {
            "session": rows + 1,
            "visitor": visitors[rows],
            "time": view_times(sessions).scatter(np.flatnonzero(is_untimed), None),
            "page": pl.Series(sessions.pages.urls, dtype=pl.String)[views],
            "bytes": sizes.fill_nan(None).round().cast(pl.Int64),
        }
    )
