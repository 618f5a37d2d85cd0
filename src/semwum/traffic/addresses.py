"""From a visitor's address to the little that is kept of it.

An address is kept as 22 bits: 14 for its network, and 8 for its place there. About a thousand IPv4
addresses share each value, so none can be read back, yet two values are surely two addresses.
"""

from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address

import numpy as np
import polars as pl

from semwum.arrays import scrambled
from semwum.columns import digests, first_of
from semwum.logs import PRIVATE_ADDRESS
from semwum.traffic.schema import NETWORK

PLACES = 2**8  # in one network
_NETWORKS = 2**14
_CLOUDFLARE = (
    r"^(?:(?:172\.(?:6[4-9]|7[01])|162\.15[89]|104\.(?:1[6-9]|2[0-7])|108\.162|141\.101|173\.245"
    r"|188\.114|198\.41)\.|(?:2400:cb00|2606:4700|2a06:98c0):)"
)


def describe_addresses(
    addresses: pl.Series, excluded: Sequence[IPv4Network | IPv6Network]
) -> pl.DataFrame:
    """For each address or host name: its full digest, its 22 bits, and its kind of network."""
    is_private = addresses.str.contains(PRIVATE_ADDRESS).fill_null(True)
    kinds = {"private": pl.lit(is_private), "CDN": pl.lit(addresses.str.contains(_CLOUDFLARE))}
    among = [_among(one, excluded) for one in addresses] if excluded else None
    return pl.select(
        address_digest=digests(addresses),
        address=_short_hash(addresses),
        network=first_of(kinds, NETWORK).fill_null("public"),
        excluded=pl.Series(among) if among else False,
    )


def _short_hash(addresses: pl.Series) -> pl.Series:
    """A network is a /24 or a /48. All the addresses of an IPv6 /64 have one place in it."""
    numbers = addresses.str.splitn(".", 4).struct.unnest().cast(pl.UInt8, strict=False)
    first, second, third, places = (column.cast(pl.UInt64) for column in numbers)
    networks = (first * 256 + second) * 256 + third
    if len(others := (networks + places).is_null().arg_true()):
        names = pl.DataFrame(map(_network_and_place, addresses[others].fill_null("")), orient="row")
        networks.scatter(others, digests(names[:, 0]))
        places.scatter(others, digests(names[:, 1]))
    hashed = scrambled(networks.to_numpy())
    place = ((hashed >> np.uint64(32)) + places.to_numpy()) % PLACES
    return pl.Series(hashed % _NETWORKS * PLACES + place, dtype=pl.UInt32)


def _network_and_place(address: str) -> tuple[str, str]:
    if ":" in address:
        with suppress(ValueError):
            groups = ip_address(address).exploded
            return groups[:14], groups[:19]
    return address, address  # a host name


def _among(text: str | None, networks: Sequence[IPv4Network | IPv6Network]) -> bool:
    try:
        address = ip_address(text or "")
    except ValueError:  # a host name
        return False
    return any(address in network for network in networks)
