"""What a site's log can show of people, so that a sign is missed only where people give it.

A CDN may serve the assets, a proxy may strip agents or referrers, and a clock may be wrong.
"""

import polars as pl

from semwum.logs import DAY
from semwum.traffic.requests.schema import BROWSERS
from semwum.traffic.totals import site_totals, totals, with_totals

PEOPLE_LOADING, ROBOTS_LOADING = 0.97, 0.07  # the shares that load assets, where a log has them
_FEW_REFERRERS = 0.01  # the share of visits with one, at which lacking one counts by half
_NEWEST = 0.1  # the share of a site's browsers that stand for its newest
_HAS_VIEWS, _LOADS = pl.col("views") > 0, pl.col("loads")
_AGE = (1970 + pl.col("time") / (365.25 * DAY) - pl.col("released")).clip(0)


def with_site_context(parts: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Add to each visit what the site's other visits show. The first four run from 0 to 1.

    | Column | Meaning |
    |---|---|
    | `shows_referrers`, `shows_browsers` | How far the log has referrers, and browsers' agents |
    | `shows_assets` | How far it has the assets of this visit's first page |
    | `idle_people` | Of the visits like it that load nothing, the share that people account for |
    | `browser_age` | Years behind the site's newest browsers |
    | `agents_at_address` | The visits that began at its address in that hour |
    | `subnet_links` | The logarithm of how much less its network follows links than the site |
    """
    given, followed = parts[0].columns, pl.col("followed") > 0
    searched = (pl.col("referrer_kind") == "search") & ~pl.col("is_file")
    site = site_totals(
        parts,
        visits=_HAS_VIEWS,
        referred=(pl.col("referrer_kind") != "none") | followed,
        browsers=_HAS_VIEWS & pl.col("client").is_in(BROWSERS),
        followed=followed,
        followed_loading=followed & _LOADS,
        searched=searched,
        searched_loading=searched & _LOADS,
    )
    # Both kinds are mostly people. Robots among them only lower the share, so the higher one holds.
    loading = max(site[f"{kind}_loading"] / (site[kind] + 1) for kind in ("followed", "searched"))
    loading = min(loading, PEOPLE_LOADING)
    newest = _newest_age(parts)

    # Robots pose as searchers, or ask for / alone. Of either kind, those who load assets show how
    # many people to expect among those who load none.
    home_only = (pl.col("referrer_kind") == "none") & pl.col("home") & (pl.col("pages") == 1)
    kind = pl.when(searched).then(0).when(home_only & ~pl.col("tagged")).then(1)
    parts = [part.with_columns(kind=kind) for part in parts]
    parts = with_totals(parts, ["kind"], loading=_LOADS, idle=~_LOADS)
    idle_people = pl.col("loading") * (1 - loading) / loading if loading else pl.col("idle")
    idle_share = pl.when(pl.col("kind") >= 0).then((idle_people + 1) / (pl.col("idle") + 1))

    # A page may have no assets: it then loads none even for newcomers who load them elsewhere.
    is_newcomer = _LOADS & pl.col("visitor").is_first_distinct()
    parts = with_totals(
        parts, ["target"], newcomers=is_newcomer, loaded_here=is_newcomer & pl.col("loaded")
    )
    has_assets = ((2 * pl.col("loaded_here") + 1) / (pl.col("newcomers") + 1)).clip(0, 1)
    parts = [part.with_columns(hour=pl.col("time") // 3600) for part in parts]
    parts = with_totals(parts, ["address", "hour"], in_hour=pl.lit(1))
    parts = with_totals(
        parts, ["subnet"], in_subnet=pl.col("arrivals"), followed_in_subnet=followed
    )
    expected = pl.col("in_subnet") * site["followed"] / max(1, site["visits"])
    referred = site["referred"]
    context: dict[str, pl.Expr | float] = {
        "shows_referrers": referred / (referred + 1 + _FEW_REFERRERS * site["visits"]),
        "shows_browsers": min(1.0, 2 * site["browsers"] / max(1, site["visits"])),
        "shows_assets": loading / PEOPLE_LOADING * has_assets * ~pl.col("is_file"),
        "idle_people": idle_share.clip(0, 1),
        "browser_age": (_AGE - newest).clip(0),
        "agents_at_address": pl.col("in_hour"),
        "subnet_links": ((pl.col("followed_in_subnet") + 1) / (expected + 1)).log().clip(None, 0),
    }
    kept = [name for name in given if name not in context]
    return [part.select(*kept, **context) for part in parts]


def _newest_age(parts: list[pl.DataFrame]) -> float:
    """The mean age in years of the site's newest browsers, each visitor's once."""
    may_be_person = _HAS_VIEWS & (pl.col("reads_robots_txt") + pl.col("probes") == 0)
    ages = [part.filter(may_be_person).select("visitor", age=_AGE.round(1)) for part in parts]
    histogram = totals(ages, ["age"], visitors=pl.col("visitor").is_first_distinct())
    below = (pl.col("visitors").cum_sum() / (_NEWEST * pl.sum("visitors"))).clip(0, 1)
    weight = below - below.shift(fill_value=0)
    return histogram.drop_nulls().sort("age").select(weight.dot("age")).item()
