"""Which site a view belongs to, when a log holds several."""

from dataclasses import dataclass

import polars as pl

from semwum.errors import SemwumError
from semwum.logs.hosts import site_of
from semwum.logs.settings import ALL_HOSTS
from semwum.progress import notes

_MIRROR_SHARE = 0.5


@dataclass(frozen=True)
class Choice:
    host: str | None
    hosts: list[str]  # the logged ones to drop
    sites: list[str]  # the same, of those that referrers name
    targets: pl.Series  # the URLs that only those sites are known to have

    def is_other(self) -> pl.Expr:
        host, site = pl.col("host"), pl.col("site")
        by_page = pl.when(host.is_null()).then(pl.col("target").is_in(self.targets.implode()))
        return pl.coalesce(host.is_in(self.hosts), site.is_in(self.sites), by_page)


def choose_host(counts: pl.DataFrame, wanted: str | None, home: pl.Series) -> Choice:
    """From people's `views` by `host`, `site` and `target`. Every site has the `home` targets."""
    counts = counts.with_columns(name=pl.coalesce("host", "site").cast(pl.String))
    totals = counts.drop_nulls("name").group_by("name").agg(pl.sum("views"))
    names = totals.sort("views", "name", descending=[True, False])["name"].to_list()
    if wanted not in (None, ALL_HOSTS) and len(counts) and not names:
        notes.warning("The input names no host, so --host leaves nothing out.")
    if wanted == ALL_HOSTS or not names:
        return Choice(None, [], [], home.clear())
    host = pl.select(site_of(pl.lit(wanted))).item() if wanted else names[0]
    if host not in names:
        raise SemwumError(
            f"No page view is for the host {wanted}. Give one of: {', '.join(names[:10])}."
        )
    # A name that only referrers give may be an alias, a mirror or a translating proxy.
    own = pl.col("target").is_in(counts.filter(name=host)["target"].implode())
    guessed = counts.drop_nulls("site").filter(~pl.col("target").is_in(home.implode()))
    shares = guessed.group_by("name").agg(share=pl.col("views").filter(own).sum() / pl.sum("views"))
    sites = shares.filter(pl.col("share") < _MIRROR_SHARE)["name"].to_list()
    hosts = counts.drop_nulls("host").filter(pl.col("name") != host)["name"].unique().to_list()
    foreign = guessed.group_by("target").agg(all=pl.col("name").is_in(sites).all()).filter("all")
    if others := [name for name in names if name in {*hosts, *sites}]:
        notes.warning(
            "The input holds several sites%s. Only %s is kept; --host picks another (%s) or `all`.",
            "" if hosts else ", to judge by its referrers",
            host,
            ", ".join(others[:5]) + (", ..." if len(others) > 5 else ""),
        )
    return Choice(host, hosts, sites, foreign["target"])
