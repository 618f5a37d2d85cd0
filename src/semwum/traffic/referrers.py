"""What referrers tell: which site a page is on, and how its visitor got there."""

import polars as pl

from semwum.columns import per_distinct
from semwum.logs.hosts import site_of

_SEARCH_ENGINE = r"^https?://(?:[a-z]+\.)*(?:google|bing|duckduckgo|yahoo|ecosia|baidu|yandex)\."


def with_sites(views: pl.DataFrame, assets: pl.DataFrame) -> pl.DataFrame:
    """Add the `site` of views that have no host: the referrers of a page's assets name it."""
    assets = assets.filter(pl.col("host").is_null(), pl.col("referrer").str.starts_with("http"))
    if assets.is_empty():
        return views
    origin = "/".join(assets["referrer"][0].split("/")[:3]) + "/"
    if assets["referrer"].str.starts_with(origin).all():
        return views.with_columns(
            site=pl.when(pl.col("host").is_null()).then(site_of(pl.lit(origin)))
        )
    parts = pl.col("referrer").str.splitn("/", 4).struct
    pages = assets.select("visitor", target=_target(pl.col("referrer")), name=parts[2])
    pages = pages.unique(["visitor", "target"], keep="first")
    pages = per_distinct(pages, ["name"], lambda names: names.select(site=site_of(pl.first())))
    return views.join(pages.drop("name"), ["visitor", "target"], "left", maintain_order="left")


def with_arrivals(views: pl.DataFrame, assets: pl.DataFrame) -> pl.DataFrame:
    """Add whether a view was `searched` for, and the target that it `came_from`.

    The second only speaks for visitors who load no assets, so it is left null for the others.
    Another site's `/` is not this one's: the link must be on a host whose pages load the assets.
    """
    referrer, loaders = pl.col("referrer"), assets[assets["visitor"].arg_unique()]
    host = referrer.str.splitn("/", 4).struct[2].str.strip_prefix("www.")
    hosts = loaders.select(host.drop_nulls().unique()).to_series()
    is_own = host.is_in(hosts.implode()) if len(hosts) else referrer.str.starts_with("http")
    in_doubt = ~pl.col("visitor").is_in(loaders["visitor"].implode())
    link = pl.when(in_doubt, is_own).then(referrer)
    return views.with_columns(
        link=link, searched=referrer.str.contains(_SEARCH_ENGINE)
    ).with_columns(came_from=pl.when(pl.col("link").is_not_null()).then(_target(pl.col("link"))))


def _target(referrer: pl.Expr) -> pl.Expr:
    return ("/" + referrer.str.splitn("/", 4).struct[3]).hash()
