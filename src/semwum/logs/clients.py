"""The visitor's address and the site's host, among all that a request logs."""

import polars as pl

from semwum.logs.hosts import IP

PRIVATE_ADDRESS = (
    r"^(?:(?:10|127|192\.168|169\.254|172\.(?:1[6-9]|2[0-9]|3[01]))\.|::1$|f[cde]..:|-$)"
)
_VIRTUAL_HOST = r"^([\w.-]*[a-z_][\w.-]*(?::\d+)?|[\d.]+:\d+) (?:- )?([^ ]*[.:][^ ]* \S+ \S.*)"
_HOST_AS_IDENT = r"^\S+ ([\w.-]+\.[a-z]+)(?::\d+)? \S+$"  # as lighttpd logs it
_USER_NAME = r'^(?:\S+ )+?(?:-|[a-z][\w.-]*) [^-"\s]'  # after the ident of Common Log Format
_NO_USER = ["", "-", '""', "null"]


def resolve_clients(clients: pl.DataFrame) -> pl.DataFrame:
    """From `who`, `client`, `forwarded`, `user` and `host`: the `address`, `has_user` and `host`.

    The address is in lower case. The host is text as it was logged; `site_of` normalises it.
    """
    who = pl.col("who")
    is_named = who.str.contains(_USER_NAME) & ~who.str.contains(r'(?: -| "")$|- - ')
    clients = clients.with_columns(
        pl.col("client").fill_null(who.str.strip_suffix(" - -")),
        has_user=(is_named | ~pl.col("user").is_in(_NO_USER)).fill_null(False),
    )
    if clients["who"].count() and clients["client"].str.contains(" ", literal=True).any():
        clients = _split_who(clients)
    client = pl.col("client")
    address = pl.coalesce(
        _origin(pl.col("forwarded")) if clients["forwarded"].count() else pl.lit(None, pl.String),
        _origin(pl.when(client.str.contains("[:, ]")).then(client)),
        client.str.splitn(" ", 2).struct[0].str.strip_suffix(","),
    )
    return clients.select(address.str.to_lowercase().alias("address"), "has_user", "host")


def _split_who(clients: pl.DataFrame) -> pl.DataFrame:
    """Separate a virtual host and the user's name from the addresses in `who`."""
    who = pl.when(pl.col("client").str.contains(" ", literal=True)).then("who").str.to_lowercase()
    who = who.str.replace_all(r'["()]', "").str.strip_chars()
    clients, who = clients.with_columns(who=who), pl.col("who")
    addresses = who.str.replace(_VIRTUAL_HOST, "$2").str.replace(r" \S+ \S+$| - .*", "")
    return clients.with_columns(
        client=pl.coalesce(addresses, "client"),
        host=pl.coalesce(who.str.extract(_VIRTUAL_HOST), who.str.extract(_HOST_AS_IDENT), "host"),
    )


def _origin(chain: pl.Expr) -> pl.Expr:
    """The first public address of a chain of proxies, or else its first."""
    addresses = chain.str.replace_all(r"(?i)::ffff:", "").str.extract_all(IP)
    public = addresses.list.filter(~pl.element().str.contains(PRIVATE_ADDRESS))
    return pl.coalesce(public.list.first(), addresses.list.first())
