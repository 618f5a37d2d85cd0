"""What a site's log can show of people, so that a sign is missed only where people give it.

A CDN may serve the assets, a proxy may strip agents or referrers, and a clock may be wrong.
"""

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
    loaded = is_newcomer & pl.col("loaded")
    return Totals(
        site=site,
        crowds=sums(visits, [_CROWD], loading=_LOADS, idle=~_LOADS),
        entries=sums(visits, ["target"], newcomers=is_newcomer, loaded_here=loaded),
        ages=sums(visits.lazy().filter(may_be_person), [age], visitors=is_first),
    )


def with_context(visits: pl.DataFrame, totals: Totals) -> pl.DataFrame:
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
    site = totals["site"].row(0, named=True)
    count, referred = max(1, site["visits"]), site["referred"]
    # Both kinds are mostly people. Robots among them only lower the share, so the higher one holds.
    loading = max(site[f"{kind}_loading"] / (site[kind] + 1) for kind in ("followed", "searched"))
    loading = min(loading, PEOPLE_LOADING)
    # Those of a crowd who load assets show how many people to expect among those who load none.
    idle_people = pl.col("loading") * (1 - loading) / loading if loading else pl.col("idle")
    # A page may have no assets: it then loads none even for newcomers who load them elsewhere.
    has_assets = ((2 * pl.col("loaded_here") + 1) / (pl.col("newcomers") + 1)).clip(0, 1)
    links = (_FOLLOWED.sum() + 1) / (pl.sum("arrivals") * site["followed"] / count + 1)
    visits = visits.with_columns(_CROWD)
    visits = visits.join(totals["crowds"], "crowd", "left", maintain_order="left")
    visits = visits.join(totals["entries"], "target", "left", maintain_order="left")
    return visits.with_columns(
        shows_referrers=referred / (referred + 1 + _FEW_REFERRERS * count),
        shows_browsers=min(1.0, 2 * site["browsers"] / count),
        shows_assets=loading / PEOPLE_LOADING * has_assets * ~pl.col("is_file"),
        idle_people=((idle_people + 1) / (pl.col("idle") + 1)).clip(0, 1),
        browser_age=(_AGE - _newest_age(totals["ages"])).clip(0),
        agents_at_address=pl.len().over("address", pl.col("time") // 3600),
        subnet_links=links.over("subnet").log().clip(None, 0),
    ).drop("crowd", "loading", "idle", "newcomers", "loaded_here")


def _newest_age(ages: pl.DataFrame) -> float:
    """The mean age in years of the site's newest browsers, given the `visitors` of each `age`."""
    below = (pl.col("visitors").cum_sum() / (_NEWEST * pl.sum("visitors"))).clip(0, 1)
    weight = below - below.shift(fill_value=0)
    return ages.drop_nulls().sort("age").select(weight.dot("age")).item()
