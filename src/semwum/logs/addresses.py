"""Who asked: the visitor's address among those of a line, and whether proxies hide it."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network, ip_address

import polars as pl

from semwum.errors import SemwumError
from semwum.logs.columns import digests
from semwum.logs.hosts import site_of

IP = r"(?:[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9a-fA-F]{0,4}(?::[0-9a-fA-F]{0,4}){2,7}(?:\.[0-9]+)*)"
_PRIVATE = r"^(?:(?:10|127|192\.168|169\.254|172\.(?:1[6-9]|2[0-9]|3[01]))\.|::1$|f[cde]..:|unix:)"
_CLOUDFLARE = (
    r"^(?:(?:172\.(?:6[4-9]|7[01])|162\.15[89]|104\.(?:1[6-9]|2[0-7])|108\.162|141\.101|173\.245"
    r"|188\.114|198\.41)\.|(?:2400:cb00|2606:4700|2a06:98c0):)"
)
_LOGGER_PREFIX = r"^.*?(?:[A-Za-z0-9\]]: |\| | std(?:out|err) [FP] )(\S+ \S+ \S)"
_VIRTUAL_HOST = r"^([\w.-]*[a-z_][\w.-]*(?::\d+)?|[\d.]+:\d+) (?:- )?([^ ]*[.:][^ ]* \S+ \S.*)"

FEW = 16  # as many addresses as a load balancer may have
_ENOUGH_VIEWS = 30
_MOST = 0.9


def identify(clients: pl.DataFrame, excluded: Sequence[IPv4Network | IPv6Network]) -> pl.DataFrame:
    """From `who` or `client`, and `forwarded`: the `address` as a digest, and what else they say."""
    bare = pl.col("who").str.strip_suffix(" - -")
    crowded = pl.when(bare.str.contains(" ", literal=True)).then("who").str.to_lowercase()
    crowded = crowded.str.replace(_LOGGER_PREFIX, "$1").str.replace_all(r'["()]', "")
    clients = clients.with_columns(bare=bare, crowded=crowded.str.strip_chars())
    addresses = (
        pl.col("crowded").str.replace(_VIRTUAL_HOST, "$2").str.replace(r" \S+ \S+$| - .*", "")
    )
    found = clients.select(
        text=pl.coalesce(
            _origin(pl.col("forwarded")),
            _origin(addresses),
            addresses.str.extract(r"^([^ ,]+)"),
            _origin(pl.when(pl.col("client").str.contains(r"[:,]")).then("client")),
            "client",
            "bare",
        )
        .str.to_lowercase()
        .str.strip_prefix("::ffff:"),
        host=pl.coalesce(
            pl.col("crowded").str.extract(_VIRTUAL_HOST),
            pl.col("crowded").str.extract(r"^\S+ ([\w.-]+\.[a-z]+)(?::\d+)? \S+$"),  # lighttpd
            "host",
        ),
    )
    text = found["text"]
    return found.select(
        host=site_of(pl.col("host")),
        address=digests(text),
        private=text.str.contains(_PRIVATE).fill_null(True) | (text == "-"),
        cdn=text.str.contains(_CLOUDFLARE).fill_null(False),
        excluded=pl.Series([_among(one, excluded) for one in text], dtype=bool)
        if excluded
        else False,
    )


def crowds(views: pl.DataFrame) -> pl.DataFrame:
    """For the check on proxies: the busiest addresses one by one, and a sum of the others."""
    each = views.group_by("address").agg(
        pl.first("private", "cdn"),
        views=pl.len(),
        visitors=pl.col("visitor").n_unique(),
        named=pl.col("browser").is_not_null().any(),
    )
    each = each.sort("views", "address", descending=True).with_row_index("rank")
    return each.group_by(pl.col("rank").clip(0, FEW), "cdn").agg(
        pl.sum("views", "visitors"),
        pl.all_horizontal("private").all(),
        pl.any("named"),
        addresses=pl.len(),
    )


def refuse_proxies(crowds: pl.DataFrame) -> None:
    """Stop if nearly all views come through a CDN, or from a few addresses that many share."""
    views, visitors = crowds["views"].sum(), crowds["visitors"].sum()
    alone = crowds.filter(addresses=1, cdn=False).top_k(FEW, by="views")
    shared = pl.col("visitors") >= pl.when("private").then(4).otherwise(10)
    if not crowds["named"].any() and crowds["addresses"].sum() <= 3:  # no agents tell people apart
        shared = pl.col("private") & (pl.col("views") >= 300)
    proxies = pl.concat([alone.filter(shared), crowds.filter("cdn")])
    hidden = proxies["views"].sum()
    if hidden >= max(_ENOUGH_VIEWS, _MOST * views) and proxies["visitors"].sum() >= 0.8 * visitors:
        count = int(proxies["addresses"].sum())
        raise SemwumError(
            f"{hidden / views:.0%} of the page views come from {count:,} proxy or CDN "
            f"address{'es' * (count > 1)}, and the log has no forwarded-for field, so visitors "
            "cannot be told apart. Log the X-Forwarded-For header: add "
            '"$http_x_forwarded_for" to nginx\'s log_format, "%{X-Forwarded-For}i" to Apache\'s '
            "LogFormat, or a custom field in IIS. If these are the visitors' own addresses, "
            "give --allow-proxy."
        )


def _origin(chain: pl.Expr) -> pl.Expr:
    """The first public address of a chain of proxies, or else its first."""
    addresses = chain.str.replace_all(r"(?i)::ffff:", "").str.extract_all(IP)
    public = addresses.list.filter(~pl.element().str.contains(_PRIVATE))
    return pl.coalesce(public.list.first(), addresses.list.first())


def _among(text: str | None, networks: Sequence[IPv4Network | IPv6Network]) -> bool:
    try:
        address = ip_address(text or "")
    except ValueError:  # a host name
        return False
    return any(address in network for network in networks)
