"""Robots that claim to be browsers, known by what they do."""

import numpy as np
import polars as pl

from semwum.columns import first_of
from semwum.logs import DAY
from semwum.traffic.requests.schema import BROWSERS
from semwum.traffic.tally import REASON
from semwum.traffic.visitors.fleets import in_fleet_by_assets, in_fleet_by_links

BURSTS = {20: 15, 40: 90, 100: 600, 150: 1800}  # this many views within so many seconds
VIEWS_A_DAY = 500
POLLS_A_DAY = 24  # views for each distinct page
ERRORS = 10  # missing pages, and more of them than views
_ENOUGH_TO_COMPARE = 20  # visitors who are surely people
_LOADING_SHARE = 0.8  # of them, for assets to be expected of everyone
_VISITOR = pl.col("visitor")


def misconduct(requests: pl.DataFrame) -> pl.DataFrame:
    """For each `visitor` who did any of it: requests for `robots_txt`, `probes`, and `errors`."""
    is_refused = pl.col("status").is_between(400, 498)
    is_probe = pl.col("probe") & (is_refused | pl.col("kind").is_in(["probe", "API or cron"]))
    # A page's own broken calls and prefetches are not the visitor's doing.
    is_error = is_refused & pl.col("kind").is_null() & ~pl.col("prompt") & ~pl.col("prefetch")
    signs = requests.select("visitor", "robots_txt", probes=is_probe, errors=is_error)
    return signs.filter(pl.any_horizontal(pl.exclude("visitor"))).group_by("visitor").sum()


def robot_verdicts(views: pl.DataFrame, misconduct: pl.DataFrame) -> pl.Series:
    """For views by visitor and time, the reason to take each one's visitor for a robot, or null."""
    opens = views.select(_VISITOR.ne_missing(_VISITOR.shift())).to_series()
    firsts = opens.arg_true().to_numpy()
    is_link = pl.col("parent").is_not_null() & (pl.col("came_from") != pl.col("target"))
    signs = views.select(
        burst=_is_burst(),
        followed=is_link & ~pl.col("prompt"),
        searched=pl.col("referrer_kind") == "search",
        # No browser arrives at a page from that page, but comment spammers say that they do.
        forged=(pl.col("came_from") == pl.col("target")) & pl.col("parent").is_null(),
        expects_assets=~pl.col("is_file") & ~pl.col("target").is_in(_plain_pages(views).implode()),
    )
    columns = [
        "visitor",
        "address",
        "agent",
        "client",
        "referrer_kind",
        "visitor_loads",
        "folder",
        "target",
    ]
    visitors = views.select(columns)[firsts].with_columns(
        *(
            pl.Series(sign.name, np.logical_or.reduceat(sign.fill_null(False).to_numpy(), firsts))
            for sign in signs
        ),
        views=np.diff(firsts, append=len(views)),
    )
    for more in (misconduct, _busiest_days(views, visitors)):
        visitors = visitors.join(more, "visitor", "left", maintain_order="left")
    is_reader = pl.col("followed") & ~pl.col("forged")
    has_referrers = pl.col("referrer_kind").is_not_null()
    visitors = visitors.with_columns(idle=~pl.col("visitor_loads") & ~is_reader & has_referrers)
    return visitors.select(_verdict(visitors)).to_series()[opens.cum_sum() - 1]


def _is_burst() -> pl.Expr:
    """Whether a view ends a run of its visitor's that is too quick for one reader."""
    time = pl.col("time")
    return pl.any_horizontal(
        (_VISITOR.shift(count - 1) == _VISITOR) & (time - time.shift(count - 1) <= seconds)
        for count, seconds in BURSTS.items()
    )


def _plain_pages(views: pl.DataFrame) -> pl.Series:
    """The pages that load nothing, even for visitors who arrive there and load assets elsewhere."""
    arrivals = views.select("target", "loaded").filter(
        views["visitor_loads"] & views["came_from"].is_null()
    )
    pages = arrivals.group_by("target").agg(pl.any("loaded"))
    return pages.filter(~pl.col("loaded"))["target"]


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


def _verdict(visitors: pl.DataFrame) -> pl.Expr:
    # A sign counts only where people do not show it: a CDN may serve all assets, and a proxy may
    # strip all agents.
    is_browser, errors = pl.col("client").is_in(BROWSERS), pl.col("errors")
    is_lost = (errors >= ERRORS) & (errors > pl.col("views"))
    is_idle, loading = pl.col("idle"), _people_who_load(visitors)
    in_fleet = in_fleet_by_assets(loading) if loading >= _LOADING_SHARE else in_fleet_by_links()
    cases = {
        "robot: not a browser": ~is_browser & (is_browser.mean() >= 0.5),
        "robot: read robots.txt": pl.col("robots_txt") > 0,
        "robot: probing": (pl.col("probes") > 0) | is_lost,
        "robot: rate": pl.col("burst") | (pl.col("most") >= VIEWS_A_DAY),
        "robot: polling": pl.col("polls") >= POLLS_A_DAY,
        "robot: no assets": is_idle & ~pl.col("searched") & (loading >= _LOADING_SHARE),
        "robot: fleet": is_idle & pl.col("expects_assets") & in_fleet,
    }
    return first_of(cases, REASON)


def _people_who_load(visitors: pl.DataFrame) -> float:
    """The share of people who load assets, or 0 if there are too few to tell.

    Those who follow links and those who come from a search are samples of people. Robots may
    crowd either, so the higher share holds.
    """
    loads = visitors["visitor_loads"]
    samples = (
        loads.filter(visitors[sign] & visitors["expects_assets"])
        for sign in ("followed", "searched")
    )
    return max(
        float(sample.sum()) / len(sample) if len(sample) >= _ENOUGH_TO_COMPARE else 0
        for sample in samples
    )
