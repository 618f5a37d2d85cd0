"""Robots that claim to be browsers, known by what they do."""

import polars as pl

from semwum.logs.columns import first_of
from semwum.logs.tally import REASON
from semwum.logs.times import DAY
from semwum.logs.traffic import Traffic

BURSTS = {20: 15, 40: 60, 150: 1800}  # this many views within so many seconds
VIEWS_A_DAY = 500
POLLS_A_DAY = 24  # views for each distinct page
ERRORS = 10  # missing pages, and more of them than views
_ENOUGH_TO_COMPARE = 50


def with_verdicts(traffic: Traffic) -> pl.DataFrame:
    """The views, sorted by visitor and time, each with the `verdict` on its visitor, if a robot."""
    views = traffic.views.sort("visitor", "time", "order")
    logged = views.lazy().filter(~pl.col("from_table"))
    visitor, time, target = pl.col("visitor"), pl.col("time"), pl.col("target")
    burst = pl.any_horizontal(
        (visitor == visitor.shift(count - 1)) & (time - time.shift(count - 1) <= seconds)
        for count, seconds in BURSTS.items()
    )
    followed = pl.any_horizontal(  # a link from another page that the visitor has just viewed
        (visitor == visitor.shift(back)) & (pl.col("came_from") == target.shift(back))
        for back in range(1, 4)
    ) & (pl.col("came_from") != target)
    visitors = (
        logged.with_columns(burst=burst, followed=followed)
        .group_by("visitor")
        .agg(
            pl.col("burst", "searched", "followed").any(),
            pl.first("browser"),
            views=pl.len(),
            told=pl.first("searched").is_not_null(),
        )
        .join(traffic.conduct.lazy().drop("address").group_by("visitor").sum(), "visitor", "left")
        .with_columns(pl.col("loads", "robots_txt", "probes", "errors").fill_null(0))
        .collect()
    )
    busy = visitors.lazy().filter(pl.col("views") >= POLLS_A_DAY)
    days = (
        logged.join(busy, "visitor", "semi")
        .group_by("visitor", time // DAY)
        .agg(views=pl.len(), pages=pl.col("target").n_unique())
        .group_by("visitor")
        .agg(most=pl.max("views"), polls=(pl.col("views") / pl.col("pages")).max())
        .collect()
    )
    verdicts = visitors.join(days, "visitor", "left").select("visitor", verdict=_verdict())
    return views.join(verdicts.drop_nulls(), "visitor", "left", maintain_order="left")


def _verdict() -> pl.Expr:
    # A sign counts only where people do not show it: a CDN may serve all assets, and a proxy may
    # strip all agents.
    browser, searched, loads = pl.col("browser"), pl.col("searched"), pl.col("loads") > 0
    people_load = (searched.sum() >= _ENOUGH_TO_COMPARE) & (loads.filter(searched).mean() >= 0.8)
    errors = pl.col("errors")
    cases = {
        "robot: not a browser": ~browser & (browser.mean() >= 0.5),
        "robot: read robots.txt": pl.col("robots_txt") > 0,
        "robot: probing": (pl.col("probes") > 0)
        | ((errors >= ERRORS) & (errors > pl.col("views"))),
        "robot: rate": pl.col("burst") | (pl.col("most") >= VIEWS_A_DAY),
        "robot: polling": pl.col("polls") >= POLLS_A_DAY,
        "robot: no assets": people_load & ~(loads | searched | pl.col("followed")) & pl.col("told"),
    }
    return first_of(cases, REASON)
