"""What a site's log can show of people, so that a sign is missed only where people give it.

A CDN may serve the assets, a proxy may strip agents or referrers, and a clock may be wrong.
"""

from typing import NamedTuple

import polars as pl

from semwum.logs import DAY
from semwum.traffic.requests.schema import BROWSERS
from semwum.traffic.totals import Totals, sums

PEOPLE_LOADING, ROBOTS_LOADING = 0.97, 0.07  # the shares that load assets, where a log has them
_FEW_REFERRERS = 0.01  # the share of visits with one, at which lacking one counts by half
_NEWEST = 0.1  # the share of a site's browsers that stand for its newest
_HAS_VIEWS, _LOADS = pl.col("views") > 0, pl.col("loads")
_AGE = (1970 + pl.col("time") / (365.25 * DAY) - pl.col("released")).clip(0)
_FOLLOWED = pl.col("followed") > 0
_SEARCHED = (pl.col("referrer_kind") == "search") & ~pl.col("is_file")
_HOME_ONLY = (pl.col("referrer_kind") == "none") & pl.col("home") & (pl.col("pages") == 1)
# Robots pose as searchers, or ask for / alone.
_CROWD = pl.when(_SEARCHED).then(0).when(_HOME_ONLY & ~pl.col("tagged")).then(1).alias("crowd")


class SiteContext(NamedTuple):
    """What all of a site's visits show. `with_context` says what each thing means."""

    shows_referrers: float
    shows_browsers: float
    shows_assets: pl.DataFrame  # for each `target`
    idle_people: pl.DataFrame  # for each `crowd`
    newest_age: float
    following: float  # the share of visits that follow a link


def count_context(visits: pl.DataFrame) -> Totals:
    """What a part's described visits show of the site."""
    is_first = pl.col("visitor").is_first_distinct()
    may_be_person = _HAS_VIEWS & (pl.col("reads_robots_txt") + pl.col("probes") == 0)
    site = sums(
        visits,
        [],
        visits=_HAS_VIEWS,
        referred=(pl.col("referrer_kind") != "none") | _FOLLOWED,
        browsers=_HAS_VIEWS & pl.col("client").is_in(BROWSERS),
        followed=_FOLLOWED,
        followed_loading=_FOLLOWED & _LOADS,
        searched=_SEARCHED,
        searched_loading=_SEARCHED & _LOADS,
    )
    is_newcomer, age = _LOADS & is_first, _AGE.round(1).cast(pl.Float32).alias("age")
    return Totals(
        site=site,
        crowds=sums(visits, [_CROWD], loading=_LOADS, idle=~_LOADS),
        entries=sums(
            visits, ["target"], newcomers=is_newcomer, loaded=is_newcomer & pl.col("loaded")
        ),
        ages=sums(
            visits.select("visitor", age, may_be_person.alias("ok")).filter("ok"),
            ["age"],
            visitors=is_first,
        ),
    )


def site_context(totals: Totals) -> SiteContext:
    site = totals["site"].row(0, named=True)
    visits, referred = max(1, site["visits"]), site["referred"]
    # Both kinds are mostly people. Robots among them only lower the share, so the higher one holds.
    loading = max(site[f"{kind}_loading"] / (site[kind] + 1) for kind in ("followed", "searched"))
    loading = min(loading, PEOPLE_LOADING)
    # Those of a crowd who load assets show how many people to expect among those who load none.
    idle_people = pl.col("loading") * (1 - loading) / loading if loading else pl.col("idle")
    idle_share = ((idle_people + 1) / (pl.col("idle") + 1)).clip(0, 1)
    # A page may have no assets: it then loads none even for newcomers who load them elsewhere.
    has_assets = ((2 * pl.col("loaded") + 1) / (pl.col("newcomers") + 1)).clip(0, 1)
    return SiteContext(
        shows_referrers=referred / (referred + 1 + _FEW_REFERRERS * visits),
        shows_browsers=min(1.0, 2 * site["browsers"] / visits),
        shows_assets=totals["entries"].select(
            "target", shows_assets=loading / PEOPLE_LOADING * has_assets
        ),
        idle_people=totals["crowds"].select("crowd", idle_people=idle_share),
        newest_age=_newest_age(totals["ages"]),
        following=site["followed"] / visits,
    )


def with_context(visits: pl.DataFrame, site: SiteContext) -> pl.DataFrame:
    """Add to each of a part's visits what the site's others show. The first four run from 0 to 1.

    | Column | Meaning |
    |---|---|
    | `shows_referrers`, `shows_browsers` | How far the log has referrers, and browsers' agents |
    | `shows_assets` | How far it has the assets of this visit's first page |
    | `idle_people` | Of the visits like it that load nothing, the share that people account for |
    | `browser_age` | Years behind the site's newest browsers |
    | `agents_at_address` | The visits that began at its address in that hour |
    | `subnet_links` | The logarithm of how much less its network follows links than the site |
    """
    visits = (
        visits.with_columns(_CROWD)
        .join(site.idle_people, "crowd", "left", maintain_order="left")
        .join(site.shows_assets, "target", "left", maintain_order="left")
    )
    followed, expected = _FOLLOWED.sum(), pl.sum("arrivals") * site.following
    return visits.with_columns(
        pl.col("shows_assets") * ~pl.col("is_file"),
        shows_referrers=site.shows_referrers,
        shows_browsers=site.shows_browsers,
        browser_age=(_AGE - site.newest_age).clip(0),
        agents_at_address=pl.len().over("address", pl.col("time") // 3600),
        subnet_links=((followed + 1) / (expected + 1)).over("subnet").log().clip(None, 0),
    )


def _newest_age(ages: pl.DataFrame) -> float:
    """The mean age in years of the site's newest browsers, given the `visitors` of each `age`."""
    below = (pl.col("visitors").cum_sum() / (_NEWEST * pl.sum("visitors"))).clip(0, 1)
    weight = below - below.shift(fill_value=0)
    return ages.drop_nulls().sort("age").select(weight.dot("age")).item()
