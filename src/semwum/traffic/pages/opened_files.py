"""Files that people open from a page, such as a gallery's photos, which count as assets."""

import polars as pl

_PAUSE = 10  # seconds; a page's own images seldom come so long after the visitor's last request
_LATE_SHARE = 0.7  # of a file's requests; slow lines make many of an embedded image's late too


def leads_to_file(views: pl.DataFrame, rows: pl.DataFrame, gap: float) -> pl.Series:
    """Whether each view's visitor opened a file before their next view, and within `gap` seconds.

    `rows` are the history's rows that `history_row` counts. A file is opened, and not embedded, if
    it is nearly always requested after a pause. A history knows a file only by its size.
    """
    is_late = (pl.col("visitor") == pl.col("visitor").shift()) & (pl.col("time").diff() > _PAUSE)
    late_share = pl.sum("late").over("file_bytes") / (pl.len().over("file_bytes") + 1)
    opened = (
        rows.select("visitor", "time", "file_bytes", late=is_late)
        .with_row_index("history_row")
        .drop_nulls("file_bytes")
        .filter("late", late_share > _LATE_SHARE)
    )
    places = views["history_row"].drop_nulls().sort()
    viewed = rows.select("visitor", "time")[places].with_columns(history_row=places, view=places)
    steps = opened.join_asof(viewed, on="history_row", suffix="_viewed").filter(
        pl.col("visitor") == pl.col("visitor_viewed"), pl.col("time") - pl.col("time_viewed") <= gap
    )
    return views["history_row"].is_in(steps["view"].implode()).fill_null(False)
