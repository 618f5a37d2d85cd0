"""Which site a view belongs to, when a log holds several."""

import re
from dataclasses import dataclass, field

import polars as pl

from semwum.core.errors import SemwumError
from semwum.logs import ALL_HOSTS, site_of
from semwum.runtime.progress import notes
from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.totals import Totals, sums
from semwum.traffic.visitors.visits import CONTINUES_VISIT

_MIRROR_SHARE = 0.5
_DOMAIN = re.compile(r"[^.]+\.(?:(?:com?|org?|net?|ac|edu|gov?)\.[a-z]{2}|[a-z-]+)$")
_OWN = pl.coalesce("host", "site").alias("own")


@dataclass(frozen=True)
class HostChoice:
    name: str | None
    digest: int | None
    names: list[str]  # of all the log's own hosts, the busiest first
    other_hosts: list[int]  # the logged ones to drop
    other_sites: list[int]  # the same, of those that referrers name
    other_targets: list[int]  # the URLs that only those sites are known to have
    subdomains: dict[int, str] = field(default_factory=dict)  # the other hosts of this site
    subdomain_targets: dict[int, int] = field(default_factory=dict)  # the URLs that each one has

    def is_misplaced(self, target: pl.Series) -> pl.Expr:
        """Whether a request for a target went to a `host` of this site that does not have it."""
        if not self.subdomains:
            return pl.lit(False)
        serving = target.replace_strict(self.subdomain_targets, default=self.digest)
        return (pl.col("host") != serving).fill_null(False)

    def with_subdomains(self, pages: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
        """The pages, where those of subdomains have their host in their `url`.

        A widget's links stay on one host, so such a page is not offered, as an `action` is not.
        """
        hosts = {target: self.subdomains[one] for target, one in self.subdomain_targets.items()}
        if not hosts:
            return pages
        host = pl.col("target").replace_strict(hosts, default=None)
        spellings = urls.filter("is_page").select("page", host=host).group_by("page")
        located = spellings.agg(pl.when(~pl.col("host").has_nulls()).then(pl.min("host")))
        host, url = pl.col("digest").replace_strict(*located, default=None), pl.col("url")
        whole = pl.when(url.str.starts_with("/")).then("https://" + host + url)
        return pages.with_columns(
            url=pl.coalesce(whole, url), action=pl.col("action") | host.is_not_null()
        )

    def is_other(self) -> pl.Expr:
        """Whether a view, with its `host`, `site` and `target`, is another site's."""
        host, site = pl.col("host"), pl.col("site")
        by_page = pl.when(host.is_null()).then(pl.col("target").is_in(self.other_targets))
        by_site = pl.when(host.is_null()).then(site.is_in(self.other_sites))
        return pl.coalesce(host.is_in(self.other_hosts), by_site, by_page).fill_null(False)


def count_hosts(views: pl.DataFrame) -> Totals:
    """A part's views of each host and target, and the addresses that move between two hosts.

    `host` is as logged, and `site` as referrers tell it. In a log with referrers a move must be by
    a link, since the staff also switch between the site and their own tools.
    """
    may_be_link = (pl.col("role") == "event") | pl.col("referrer_kind").is_null()
    is_linked = may_be_link | (pl.col("referrer_host") == _OWN.shift())
    steps = views.select(
        "address",
        one=pl.min_horizontal(_OWN, _OWN.shift()),
        other=pl.max_horizontal(_OWN, _OWN.shift()),
        is_move=CONTINUES_VISIT & is_linked & _OWN.ne(_OWN.shift()),
    )
    return Totals(
        hosts=sums(views, ["host", _OWN, "target", "home"], views=pl.lit(1)),
        moves=sums(steps.filter("is_move").unique(), ["one", "other"], addresses=pl.lit(1)),
    )


def choose_host(totals: Totals, spelled: dict[int, str], wanted: str | None) -> HostChoice:
    """The site to keep, from the totals of `count_hosts`. `spelled` has the name of each host."""
    counts = totals["hosts"]
    by_host = counts.drop_nulls("own").group_by("own").agg(pl.sum("views"))
    ranked = sorted((-count, spelled.get(digest, ""), digest) for digest, count in by_host.rows())
    digests = {name: digest for _, name, digest in ranked if name}
    names = list(digests)
    if wanted not in (None, ALL_HOSTS) and len(counts) and not names:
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

    # A name that only referrers give may be an alias, a mirror or a translating proxy.
    is_ours = pl.col("target").is_in(counts.filter(own=digests[name])["target"].implode())
    inner = counts.filter(~pl.col("home")).drop_nulls("own")
    shares = inner.group_by("own").agg(
        share=pl.col("views").filter(is_ours).sum() / pl.sum("views")
    )
    distinct = shares.filter(pl.col("share") < _MIRROR_SHARE)["own"].to_list()
    related = [one for one in distinct if _domain(spelled.get(one, "")) == _domain(name)]
    subdomains = set() if wanted else _joined(totals["moves"], digests[name], related)
    ours = {digests[name], *subdomains}
    guessed = inner.filter(pl.col("host").is_null())
    sites = [site for site in guessed["own"].unique() if site in distinct and site not in ours]
    logged = [host for host in counts["host"].drop_nulls().unique() if host not in ours]
    foreign = guessed.group_by("target").agg(all=pl.col("own").is_in(sites).all()).filter("all")
    if others := [other for other in names if digests[other] in {*logged, *sites}]:
        notes.warning(
            "The input holds several sites%s. Only %s is kept; "
            "`host=` picks another (%s) or `all`.",
            "" if logged else ", to judge by its referrers",
            name,
            ", ".join(others[:5]) + (", ..." if len(others) > 5 else ""),
        )
    joined = {digest: other for other, digest in digests.items() if digest in subdomains}
    if joined:
        notes.info(
            "Visitors move between %s and %s, so they are one site. `host=` picks one alone.",
            name,
            ", ".join(joined.values()),
        )
    elsewhere = counts.filter(pl.col("own").is_in(subdomains), ~is_ours).sort("views", "own")
    targets = dict(elsewhere["target", "own"].rows())
    return HostChoice(
        name, digests[name], names, logged, sites, foreign["target"].to_list(), joined, targets
    )


def _domain(host: str) -> str:
    """`example.co.uk` for `shop.example.co.uk`."""
    return found[0] if (found := _DOMAIN.search(host)) else host


def _joined(moves: pl.DataFrame, site: int, related: list[int]) -> set[int]:
    """The related hosts that several people move to or from, starting at the site."""
    pairs = moves.filter(pl.col("addresses") >= MIN_VISITORS)["one", "other"].rows()
    usual, joined = [set(pair) for pair in pairs if set(pair) <= {site, *related}], {site}
    while found := {end for pair in usual if joined & pair for end in pair} - joined:
        joined |= found
    return joined - {site}
