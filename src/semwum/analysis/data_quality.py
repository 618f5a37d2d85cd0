"""The days on which the data itself broke, so that a change then may not be the visitors'."""

from datetime import date

import numpy as np
import polars as pl

from semwum.analysis.registry import analysis
from semwum.model import Model

# Between a day's figure and the usual one. The number of views varies far more than their shares.
MIN_RATIOS = {"missing rows": 20, "missing referrers": 5, "missing ids": 5}
MIN_ROWS = 20  # that a day lacks, or has too many
_USUAL = 0.75  # the quantile of the better days, which holds though over half the days are broken
_WORDINGS = {
    "missing rows": "the input has {:.0%} of its usual views",
    "missing referrers": "{:.0%} of the views have a referrer, against {:.0%} on a usual day",
    "missing ids": "{:.1%} of the views have no id, against {:.1%} on a usual day",
}


@analysis
def data_breaks(model: Model) -> pl.DataFrame:
    """The runs of days with hardly any views, few referrers, or five times the missing ids.

    Parameters
    ----------
    model
        A mined model.

    Returns
    -------
    polars.DataFrame
        A row for each run, from its `first` day to its `last`. Its `problem` is `missing rows`,
        `missing referrers` or `missing ids`. `share` is that of its rows that have a referrer or
        lack an id, against the `usual_share`. For missing rows, it is the part of the usual number.
        A `description` says so in a sentence.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import data_breaks
    >>> len(data_breaks(semwum.load("site.semwum")))
    0
    """
    known = vars(model.daily_counts) if model.daily_counts else {}
    days = pl.DataFrame(known, dict.fromkeys(["days", "rows", "referred", "anonymous"], pl.Int64))
    day, rows, referred, anonymous = map(pl.col, days.columns)
    if len(days):
        every = np.arange(days["days"][0], days["days"][-1] + 1)
        days = pl.DataFrame({"days": every}).join(days, "days", "left").fill_null(0).sort("days")
    # Weekends may be quiet, and the first and last days may be incomplete.
    is_inner = day.is_between(day.min(), day.max(), closed="none")
    usual_rows = pl.min_horizontal(rows.median(), rows.median().over(day % 7)) * is_inner
    cases = {
        "missing rows": (rows, usual_rows, pl.lit(1.0)),
        "missing referrers": (referred, rows, _share(referred, rows).quantile(_USUAL)),
        "missing ids": (anonymous, rows, _share(anonymous, rows).quantile(1 - _USUAL)),
    }
    runs = [_runs(days, problem, *parts) for problem, parts in cases.items()]
    found = pl.concat(runs).sort("first", "problem")
    descriptions = [_description(*row) for row in found.rows()]
    return found.with_columns(description=pl.Series(descriptions, dtype=pl.String))


def _share(count: pl.Expr, total: pl.Expr) -> pl.Expr:
    return (count / total).fill_nan(None)


def _runs(
    days: pl.DataFrame, problem: str, count: pl.Expr, total: pl.Expr, usual: pl.Expr
) -> pl.DataFrame:
    """The runs of days whose `count` is far from the `usual` share of their `total`."""
    days = days.select("days", count=count, total=total, usual_share=usual)
    found, expected = pl.col("count"), pl.col("total") * pl.col("usual_share")
    more, less = (found, expected) if problem == "missing ids" else (expected, found)
    broken = days.filter(more >= MIN_RATIOS[problem] * less, more - less >= MIN_ROWS)
    return (
        broken.group_by(run=pl.col("days") - pl.int_range(pl.len()))
        .agg(
            first=pl.min("days").cast(pl.Date),
            last=pl.max("days").cast(pl.Date),
            problem=pl.lit(problem),
            share=pl.sum("count") / pl.sum("total"),
            usual_share=pl.first("usual_share"),
        )
        .drop("run")
    )


def _description(first: date, last: date, problem: str, share: float, usual: float) -> str:
    days = f"On {first}" if first == last else f"From {first} to {last}"
    return f"{days}, {_WORDINGS[problem].format(share, usual)}."
