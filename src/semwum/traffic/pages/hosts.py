"""Which site a view belongs to, when a log holds several."""

from dataclasses import dataclass

import polars as pl

from semwum.errors import SemwumError
from semwum.logs import ALL_HOSTS, site_of
from semwum.progress import notes

_MIRROR_SHARE = 0.5


@dataclass(frozen=True)
class HostChoice:
    name: str | None
    digest: int | None
    names: list[str]  # of all the log's own hosts, the busiest first
    other_hosts: list[int]  # the logged ones to drop
    other_sites: list[int]  # the same, of those that referrers name
    other_targets: list[int]  # the URLs that only those sites are known to have

    def is_other(self) -> pl.Expr:
        """Whether a view, with its `host`, `site` and `target`, is another site's."""
        host, site = pl.col("host"), pl.col("site")
        by_page = pl.when(host.is_null()).then(pl.col("target").is_in(self.other_targets))
        by_site = pl.when(host.is_null()).then(site.is_in(self.other_sites))
        return pl.coalesce(host.is_in(self.other_hosts), by_site, by_page).fill_null(False)


def choose_host(views: pl.DataFrame, spelled: dict[int, str], wanted: str | None) -> HostChoice:
    """The site to keep, from people's views with their `host`, `site`, `target` and `home`.

    `host` is as logged, `site` is as referrers tell it, and `spelled` has the name of each.
    """
    own = pl.coalesce("host", "site").alias("own")
    totals = views.select(own).drop_nulls().group_by("own").len()
    ranked = sorted((-count, spelled.get(digest, ""), digest) for digest, count in totals.rows())
    digests = {name: digest for _, name, digest in ranked if name}
    names = list(digests)
    if wanted not in (None, ALL_HOSTS) and len(views) and not names:
        notes.warning("The input names no host, so `host=` leaves nothing out.")
    if wanted == ALL_HOSTS or not names:
        return HostChoice(None, None, names, [], [], [])
    name = pl.select(site_of(pl.lit(wanted))).item() if wanted else names[0]
    if name not in names:
        raise SemwumError(
            f"No page view is for the host {wanted}. Give one of: {', '.join(names[:10])}."
        )
    if len(ranked) == 1:
        return HostChoice(name, digests[name], names, [], [], [])

    counts = views.group_by("host", own, "target", "home").agg(views=pl.len())
    # A name that only referrers give may be an alias, a mirror or a translating proxy.
    is_ours = pl.col("target").is_in(counts.filter(own=digests[name])["target"].implode())
    guessed = counts.filter(pl.col("host").is_null(), ~pl.col("home")).drop_nulls("own")
    shares = guessed.group_by("own").agg(
        share=pl.col("views").filter(is_ours).sum() / pl.sum("views")
    )
    sites = shares.filter(pl.col("share") < _MIRROR_SHARE)["own"].to_list()
    logged = [host for host in counts["host"].drop_nulls().unique() if host != digests[name]]
    foreign = guessed.group_by("target").agg(all=pl.col("own").is_in(sites).all()).filter("all")
    if others := [other for other in names if digests[other] in {*logged, *sites}]:
        notes.warning(
            "The input holds several sites%s. Only %s is kept; "
            "`host=` picks another (%s) or `all`.",
            "" if logged else ", to judge by its referrers",
            name,
            ", ".join(others[:5]) + (", ..." if len(others) > 5 else ""),
        )
    return HostChoice(name, digests[name], names, logged, sites, foreign["target"].to_list())
