"""Robots that claim to be browsers, known by what they do."""

import numpy as np
import polars as pl

from semwum.columns import first_of
from semwum.logs.times import DAY
from semwum.traffic.tally import REASON
from semwum.traffic.traffic import Traffic

BURSTS = {20: 15, 40: 90, 100: 600, 150: 1800}  # this many views within so many seconds
VIEWS_A_DAY = 500
POLLS_A_DAY = 24  # views for each distinct page
ERRORS = 10  # missing pages, and more of them than views
_ENOUGH_TO_COMPARE = 50
_VISITOR = pl.col("visitor")


def with_verdicts(traffic: Traffic) -> pl.DataFrame:
    """The views, sorted by visitor and time, each with the `verdict` on its visitor, if a robot."""
    views = traffic.views.rechunk()  # in the order read, which the two stable sorts keep among ties
    places = np.argsort(views["time"].to_numpy(), kind="stable")
    by_time = pl.DataFrame({"visitor": views["visitor"][places], "place": places})
    views = views[by_time.sort("visitor", maintain_order=True)["place"]]
    opens = views.select(_VISITOR.ne_missing(_VISITOR.shift())).to_series()
    firsts = opens.arg_true().to_numpy()
    signs = views.select(burst=_is_burst(), followed=_followed_link(), searched="searched")
    visitors = views[firsts].with_columns(
        *(
            pl.Series(sign.name, np.logical_or.reduceat(sign.fill_null(False).to_numpy(), firsts))
            for sign in signs
        ),
        has_referrers=pl.col("searched").is_not_null(),
        views=np.diff(firsts, append=len(views)),
    )
    conduct = traffic.conduct.drop("address").group_by("visitor").sum()
    for more in (conduct, _busiest_days(views, visitors)):
        visitors = visitors.join(more, "visitor", "left", maintain_order="left")
    verdicts = visitors.select(pl.when(~pl.col("from_table")).then(_verdict())).to_series()
    return views.with_columns(verdict=verdicts[opens.cum_sum() - 1])


def _is_burst() -> pl.Expr:
    time = pl.col("time")
    return pl.any_horizontal(
        (_VISITOR.shift(count - 1) == _VISITOR) & (time - time.shift(count - 1) <= seconds)
        for count, seconds in BURSTS.items()
    )


def _followed_link() -> pl.Expr:
    """Whether a view came from another page that its visitor has just viewed."""
    source, target = pl.col("came_from"), pl.col("target")
    return (source != target) & pl.any_horizontal(
        (_VISITOR.shift(back) == _VISITOR) & (source == target.shift(back)) for back in (1, 2, 3)
    )


def _busiest_days(views: pl.DataFrame, visitors: pl.DataFrame) -> pl.DataFrame:
    busy = visitors.filter(pl.col("views") >= POLLS_A_DAY)["visitor"]
    return (
        views.select("visitor", "time", "target")
        .filter(_VISITOR.is_in(busy.implode()))
        .group_by("visitor", pl.col("time") // DAY)
        .agg(views=pl.len(), pages=pl.col("target").n_unique())
        .group_by("visitor")
        .agg(most=pl.max("views"), polls=(pl.col("views") / pl.col("pages")).max())
    )


def _verdict() -> pl.Expr:
    # A sign counts only where people do not show it: a CDN may serve all assets, and a proxy may
    # strip all agents. Those who come from a search engine are the surest sample of people.
    browser, searched, errors = pl.col("browser"), pl.col("searched"), pl.col("errors")
    loads = pl.col("loads").fill_null(0) > 0
    people_load = (searched.sum() >= _ENOUGH_TO_COMPARE) & (loads.filter(searched).mean() >= 0.8)
    # A reader who returns has the assets already, but does not arrive from the page itself.
    returned = searched | (pl.col("followed") & pl.col("came_from").ne_missing(pl.col("target")))
    lost = (errors >= ERRORS) & (errors > pl.col("views"))
    cases = {
        "robot: not a browser": ~browser & (browser.mean() >= 0.5),
        "robot: read robots.txt": pl.col("robots_txt") > 0,
        "robot: probing": (pl.col("probes") > 0) | lost,
        "robot: rate": pl.col("burst") | (pl.col("most") >= VIEWS_A_DAY),
        "robot: polling": pl.col("polls") >= POLLS_A_DAY,
        "robot: no assets": people_load & pl.col("has_referrers") & ~loads & ~returned,
    }
    return first_of(cases, REASON)
