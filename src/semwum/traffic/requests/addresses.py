"""From a visitor's address to the little that is kept of it.

An address is kept as 22 bits: 14 for its network, and 8 for which member of it. About a thousand
IPv4 addresses share each value, so none can be read back, yet two values are two addresses.
"""

from contextlib import suppress
from ipaddress import IPv4Network, ip_address

import numpy as np
import polars as pl

from semwum.core.arrays import scrambled
from semwum.core.columns import digests, first_of
from semwum.logs import PRIVATE_ADDRESS
from semwum.traffic.requests.schema import NETWORK

ADDRESSES_A_NETWORK = 2**8
_NETWORKS = 2**14
_CLOUDFLARE_V4 = """
    103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 104.16.0.0/13 104.24.0.0/14 108.162.192.0/18
    131.0.72.0/22 141.101.64.0/18 162.158.0.0/15 172.64.0.0/13 173.245.48.0/20 188.114.96.0/20
    190.93.240.0/20 197.234.240.0/22 198.41.128.0/17
"""
_CLOUDFLARE_V6 = r"^(?:2400:cb00|2405:[8b][15]00|2606:4700|2803:f800|2a06:98c[0-7]|2c0f:f248):"


def describe_addresses(addresses: pl.Series) -> pl.DataFrame:
    """For each address or host name: its full digest, its 22 bits, and its kind of network."""
    is_private = addresses.str.contains(PRIVATE_ADDRESS).fill_null(True)
    octets = addresses.str.splitn(".", 4).struct.unnest().cast(pl.UInt8, strict=False)
    first, second, third, last = (column.cast(pl.UInt64) for column in octets)
    blocks = (first * 256 + second) * 256 + third  # each IPv4 address's /24
    ranges = map(IPv4Network, _CLOUDFLARE_V4.split())
    in_ranges = (pl.lit(blocks).is_between(int(one[0]) >> 8, int(one[-1]) >> 8) for one in ranges)
    is_cdn = pl.any_horizontal(*in_ranges, addresses.str.contains(_CLOUDFLARE_V6))
    kinds = {"private": pl.lit(is_private), "CDN": is_cdn}
    return pl.select(
        address_digest=digests(addresses),
        address=_short_hash(addresses, blocks, last),
        network=first_of(kinds, NETWORK).fill_null("public"),
    )


def _short_hash(addresses: pl.Series, networks: pl.Series, members: pl.Series) -> pl.Series:
    """The 22 bits, given the /24 and last byte of those that are IPv4.

    An IPv6 network is a /48, and each /64 in it is one member.
    """
    if len(others := (networks + members).is_null().arg_true()):
        names = pl.DataFrame(
            map(_network_and_member, addresses[others].fill_null("")), orient="row"
        )
        networks = networks.clone().scatter(others, digests(names[:, 0]))
        members = members.clone().scatter(others, digests(names[:, 1]))
    hashed = scrambled(networks.to_numpy())
    member = ((hashed >> np.uint64(32)) + members.to_numpy()) % ADDRESSES_A_NETWORK
    return pl.Series(hashed % _NETWORKS * ADDRESSES_A_NETWORK + member, dtype=pl.UInt32)


def _network_and_member(address: str) -> tuple[str, str]:
    if ":" in address:
        with suppress(ValueError):
            groups = ip_address(address).exploded
            return groups[:14], groups[:19]
    return address, address  # a host name
