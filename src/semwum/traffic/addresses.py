"""Who asked: the visitor's address among all those of a line."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network, ip_address

import polars as pl

from semwum.columns import digests
from semwum.logs.hosts import IP, site_of

_PRIVATE = r"^(?:(?:10|127|192\.168|169\.254|172\.(?:1[6-9]|2[0-9]|3[01]))\.|::1$|f[cde]..:|-$)"
_CLOUDFLARE = (
    r"^(?:(?:172\.(?:6[4-9]|7[01])|162\.15[89]|104\.(?:1[6-9]|2[0-7])|108\.162|141\.101|173\.245"
    r"|188\.114|198\.41)\.|(?:2400:cb00|2606:4700|2a06:98c0):)"
)
_LOGGER_PREFIX = r"^.*?(?:[A-Za-z0-9\]]: |\| | std(?:out|err) [fp] )(\S+ \S+ \S)"
_VIRTUAL_HOST = r"^([\w.-]*[a-z_][\w.-]*(?::\d+)?|[\d.]+:\d+) (?:- )?([^ ]*[.:][^ ]* \S+ \S.*)"
_HOST_AS_IDENT = r"^\S+ ([\w.-]+\.[a-z]+)(?::\d+)? \S+$"  # as lighttpd logs it


def identify(clients: pl.DataFrame, excluded: Sequence[IPv4Network | IPv6Network]) -> pl.DataFrame:
    """From `who` or `client`, `forwarded` and `host`: the `address` as a digest, and its kind."""
    clients = clients.with_columns(
        pl.col("client").fill_null(pl.col("who").str.strip_suffix(" - -"))
    )
    if clients["who"].count() and clients["client"].str.contains(" ", literal=True).any():
        clients = _unpacked(clients)
    client = pl.col("client")
    text = clients.select(
        pl.coalesce(
            _origin(pl.col("forwarded"))
            if clients["forwarded"].count()
            else pl.lit(None, pl.String),
            _origin(pl.when(client.str.contains("[:, ]")).then(client)),
            client.str.splitn(" ", 2).struct[0].str.strip_suffix(","),
        ).str.to_lowercase()
    ).to_series()
    among = [_among(one, excluded) for one in text] if excluded else None
    return clients.select(
        host=site_of(pl.col("host")),
        address=digests(text),
        private=text.str.contains(_PRIVATE).fill_null(True),
        cdn=text.str.contains(_CLOUDFLARE).fill_null(False),
        excluded=pl.Series(among) if among else False,
    )


def _unpacked(clients: pl.DataFrame) -> pl.DataFrame:
    """Part a logger's prefix, a virtual host and the user's name from the addresses in `who`."""
    who = pl.when(pl.col("client").str.contains(" ", literal=True)).then("who").str.to_lowercase()
    who = who.str.replace(_LOGGER_PREFIX, "$1").str.replace_all(r'["()]', "").str.strip_chars()
    clients, who = clients.with_columns(who=who), pl.col("who")
    addresses = who.str.replace(_VIRTUAL_HOST, "$2").str.replace(r" \S+ \S+$| - .*", "")
    return clients.with_columns(
        client=pl.coalesce(addresses, "client"),
        host=pl.coalesce(who.str.extract(_VIRTUAL_HOST), who.str.extract(_HOST_AS_IDENT), "host"),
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
