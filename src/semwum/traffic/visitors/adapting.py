"""What a site's log can show of people, so that a sign is missed only where people give it.

A CDN may serve the assets, a proxy may strip agents or referrers, and a clock may be wrong.
"""

import math

import polars as pl

from semwum.logs import DAY
from semwum.traffic.requests.schema import BROWSERS
from semwum.traffic.totals import site_totals, with_totals

PEOPLE_LOADING, ROBOTS_LOADING = 0.97, 0.07  # the shares that load assets, where a log has them
_FEW_REFERRERS = 0.01  # the share of visits with one, at which lacking one counts by half
_AGE_SCALE = 0.1  # years, of the soft minimum that stands for the site's newest browsers
_HAS_VIEWS, _LOADS = pl.col("views") > 0, pl.col("loads")
_AGE = (1970 + pl.col("time") / (365.25 * DAY) - pl.col("released")).clip(0)


def with_site_context(parts: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Add to each visit what the site's other visits show. The first four run from 0 to 1.

    | Column | Meaning |
    |---|---|
    | `shows_referrers`, `shows_browsers` | How far the log has referrers, and browsers' agents |
    | `shows_assets` | How far it has the assets of this visit's first page |
    | `cached_searchers` | Of the searchers who load nothing, the share that people account for |
    | `browser_age` | Years behind the site's newest browsers |
    | `agents_at_address` | The visits that began at its address in that hour |
    | `subnet_links` | The logarithm of how much less its network follows links than the site |
    """
    followed = pl.col("followed") > 0
    searched = (pl.col("referrer_kind") == "search") & ~pl.col("is_file")
    site = site_totals(
        parts,
        visits=_HAS_VIEWS,
        referred=(pl.col("referrer_kind") != "none") | followed,
        browsers=_HAS_VIEWS & pl.col("client").is_in(BROWSERS),
        dated=_HAS_VIEWS & _AGE.is_not_null(),
        newness=_HAS_VIEWS * (-_AGE / _AGE_SCALE).exp(),
        followed=followed,
        followed_loading=followed & _LOADS,
        searched=searched,
        searched_loading=searched & _LOADS,
    )
    # Both kinds are mostly people. Robots among them only lower the share, so the higher one holds.
    loading = max(site[f"{kind}_loading"] / (site[kind] + 1) for kind in ("followed", "searched"))
    loading = min(loading, PEOPLE_LOADING)
    idle_people = site["searched_loading"] * (1 - loading) / loading if loading else math.inf
    idle_searchers = site["searched"] - site["searched_loading"]
    newest = -_AGE_SCALE * math.log(site["newness"] / site["dated"]) if site["newness"] else 0

    # A page may have no assets: it then loads none even for newcomers who load them elsewhere.
    is_newcomer = _LOADS & pl.col("visitor").is_first_distinct()
    parts = with_totals(
        parts, ["target"], newcomers=is_newcomer, loaded_here=is_newcomer & pl.col("loaded")
    )
    has_assets = ((2 * pl.col("loaded_here") + 1) / (pl.col("newcomers") + 1)).clip(0, 1)
    parts = [part.with_columns(hour=pl.col("time") // 3600) for part in parts]
    parts = with_totals(parts, ["address", "hour"], agents_at_address=pl.lit(1))
    parts = with_totals(
        parts, ["subnet"], in_subnet=pl.col("arrivals"), followed_in_subnet=followed
    )
    expected = pl.col("in_subnet") * site["followed"] / max(1, site["visits"])
    return [
        part.with_columns(
            shows_referrers=site["referred"]
            / (site["referred"] + 1 + _FEW_REFERRERS * site["visits"]),
            shows_browsers=min(1.0, 2 * site["browsers"] / max(1, site["visits"])),
            shows_assets=loading / PEOPLE_LOADING * has_assets * ~pl.col("is_file"),
            cached_searchers=min(1.0, (idle_people + 1) / (idle_searchers + 1)),
            browser_age=(_AGE - newest).clip(0),
            subnet_links=((pl.col("followed_in_subnet") + 1) / (expected + 1)).log().clip(None, 0),
        ).drop("newcomers", "loaded_here", "hour", "in_subnet", "followed_in_subnet")
        for part in parts
    ]
