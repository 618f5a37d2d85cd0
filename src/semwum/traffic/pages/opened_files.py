"""Files that people open from a page, such as a gallery's photos, which count as assets."""

import polars as pl

from semwum.runtime.parts import Parts

_PAUSE = 10  # seconds; a page's own images seldom come so long after the visitor's last request
_LATE_SHARE = 0.7  # of a file's requests; slow lines make many of an embedded image's late too


def opened_files(rows: Parts) -> Parts:
    """The `history_row`, `visitor` and `time` of the loads in which a file was opened.

    A file is opened, and not embedded, if it is nearly always requested after a pause. A history
    knows a file only by its size.
    """
    is_late = (pl.col("visitor") == pl.col("visitor").shift()) & (pl.col("time").diff() > _PAUSE)
    place, size = pl.int_range(pl.len(), dtype=pl.UInt32), pl.col("file_bytes")
    files = rows.select("visitor", "time", size, history_row=place, late=is_late, requests=1)
    files = files.filter(size.is_not_null())
    counts = files.aggregate("file_bytes", pl.sum("late", "requests"))
    opened = counts.filter(pl.col("late") / (pl.col("requests") + 1) > _LATE_SHARE)["file_bytes"]
    return files.filter("late", size.is_in(opened.implode()))


def leads_to_file(views: pl.DataFrame, opened: pl.DataFrame, gap: float) -> pl.Expr:
    """Whether a view's visitor `opened` a file before their next view, and within `gap` seconds."""
    viewed = (
        views.select("sender", viewed="time", view="history_row").drop_nulls("view").sort("view")
    )
    steps = opened.join_asof(viewed, left_on="history_row", right_on="view").filter(
        pl.col("visitor") == pl.col("sender"), pl.col("time") - pl.col("viewed") <= gap
    )
    return pl.col("history_row").is_in(steps["view"].implode()).fill_null(False)
