"""Who asked: the visitor's address among all those of a line."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network, ip_address

import polars as pl

from semwum.columns import digests
from semwum.logs import PRIVATE_ADDRESS, resolve_clients, site_of

_CLOUDFLARE = (
    r"^(?:(?:172\.(?:6[4-9]|7[01])|162\.15[89]|104\.(?:1[6-9]|2[0-7])|108\.162|141\.101|173\.245"
    r"|188\.114|198\.41)\.|(?:2400:cb00|2606:4700|2a06:98c0):)"
)


def identify(clients: pl.DataFrame, excluded: Sequence[IPv4Network | IPv6Network]) -> pl.DataFrame:
    """From `who` or `client`, `forwarded` and `host`: the `address` as a digest, and its kind."""
    clients = resolve_clients(clients)
    text = clients["address"]
    among = [_among(one, excluded) for one in text] if excluded else None
    return clients.select(
        host=site_of(pl.col("host")),
        address=digests(text),
        private=text.str.contains(PRIVATE_ADDRESS).fill_null(True),
        cdn=text.str.contains(_CLOUDFLARE).fill_null(False),
        excluded=pl.Series(among) if among else False,
    )


def _among(text: str | None, networks: Sequence[IPv4Network | IPv6Network]) -> bool:
    try:
        address = ip_address(text or "")
    except ValueError:  # a host name
        return False
    return any(address in network for network in networks)
